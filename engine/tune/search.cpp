#include "engine/tune/search.h"

#include "engine/bench/wording.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::tune {

namespace {

/// A plain number, or a power such as 2^-5.
std::optional<double> numberOrPower(const std::string& text) {
    const auto parts = split(text, '^');
    if (parts.size() != 2)
        return bench::finiteNumber(text);
    const auto base = bench::finiteNumber(parts[0]);
    const auto exponent = bench::finiteNumber(parts[1]);
    return base && exponent && *base > 0 ? std::optional(std::pow(*base, *exponent)) : std::nullopt;
}

/// Spells out a power or a geometric range. Any other value stays as it is.
std::vector<std::string> spelledOut(const std::string& value, const ParamSpec& spec) {
    const auto spell = [&](double number) {
        return fmt::format("{:.12g}", spec.type() == ParamType::Integer ? std::round(number) : number);
    };
    const std::size_t dots = value.find("..");
    const std::size_t colon = value.find(":x");
    if (value.find('^') == value.npos && colon == value.npos)
        return {value};
    if (const auto number = numberOrPower(value))
        return {spell(*number)};

    const bool shaped = dots != value.npos && colon != value.npos && dots < colon;
    const double from = shaped ? numberOrPower(value.substr(0, dots)).value_or(0) : 0;
    const double to = shaped ? numberOrPower(value.substr(dots + 2, colon - dots - 2)).value_or(0) : 0;
    const double factor = shaped ? numberOrPower(value.substr(colon + 2)).value_or(0) : 0;
    if (!(from > 0 && to >= from && factor > 1))
        throw InputError(fmt::format("\"{}\" is not a geometric range of {}, which rises from above 0, such "
                                     "as 1..1000:x10 or 2^-5..2^15:x4",
                                     value, spec.id));
    constexpr double rounding = 1e-9;
    // One value too many is enough for the error that bench::parseAxis() gives.
    const double steps =
        std::min<double>(std::log(to / from) / std::log(factor) + rounding, bench::maxAxisValues);
    std::vector<std::string> values;
    for (int step = 0; step <= steps; ++step)
        values.push_back(spell(from * std::pow(factor, step)));
    return values;
}

void requireAxis(const std::string& name, const Algorithm& algorithm) {
    if (const auto names = tune::axisNames(algorithm); !bench::contains(names, name))
        throw InputError(fmt::format("a search of {} cannot sweep \"{}\"; it can sweep {}", algorithm.id,
                                     name, join(names, ", ")));
}

Axis checkedAxis(const Axis& axis, const Algorithm& algorithm) {
    return bench::checked(bench::Plan{.axes = {axis}}, sweepable(algorithm)).axes.front();
}

void checkKind(const Search& search, const Algorithm& algorithm) {
    if (!isDetector(algorithm)) {
        if (!search.truth.empty() || !search.label.empty() || search.overlap != defaultOverlap)
            throw InputError(fmt::format(
                "true boxes, their label and their overlap are for detectors, and {} is a classifier",
                algorithm.id));
        if (search.folds < 2 || search.folds > maxFolds)
            throw InputError(fmt::format("folds must be from 2 to {}, not {}", maxFolds, search.folds));
        return;
    }
    if (search.folds != defaultFolds)
        throw InputError(fmt::format("folds are for classifiers, and {} is a detector", algorithm.id));
    if (search.truth.empty())
        throw InputError("a detector's search needs the true boxes of the pictures");
    if (!(search.overlap > 0 && search.overlap <= 1))
        throw InputError(fmt::format("overlap must be above 0 and at most 1, not {}", search.overlap));
}

} // namespace

Measure parseMeasure(const std::string& id) {
    for (const MeasureInfo& info : measures)
        if (id == info.id)
            return info.measure;
    throw InputError(fmt::format("the measure must be one of {}, not '{}'", joinIds(measures), id));
}

std::size_t Search::settingCount() const {
    std::size_t count = 1;
    for (const Axis& axis : axes)
        count = std::min(count * axis.values.size(), std::size_t{1} << 40);
    return count;
}

std::vector<std::string> tunableIn(const Catalog& catalog) {
    std::vector<std::string> ids;
    for (const AlgorithmPtr& algorithm : catalog.all())
        if (algorithm->tuning)
            ids.push_back(algorithm->id);
    return ids;
}

std::optional<Job> tunableJob(const Job& job, const Catalog& catalog) {
    if (job.algorithm->tuning)
        return job;
    for (const AlgorithmPtr& user : catalog.all()) {
        if (!user->tuning || user->trainedBy != job.algorithm->id)
            continue;
        Job served = job;
        served.algorithm = user;
        served.params = user->defaults();
        for (const auto& [id, value] : job.params.values())
            served.params.set(id, value);
        return served;
    }
    return {};
}

Algorithm sweepable(Algorithm algorithm) {
    if (isDetector(algorithm))
        algorithm.params.push_back({.id = maxSideAxis,
                                    .label = "Longest side",
                                    .defaultValue = 0,
                                    .max = maxPixels,
                                    .unset = "full"});
    return algorithm;
}

std::vector<std::string> axisNames(const Algorithm& algorithm) {
    std::vector<std::string> names;
    std::ranges::transform(sweepable(algorithm).params, std::back_inserter(names), &ParamSpec::id);
    if (isDetector(algorithm))
        names.push_back(bench::sizeAxis);
    return names;
}

std::string axisLabel(const Algorithm& algorithm, const std::string& name) {
    const Algorithm own = sweepable(algorithm);
    const ParamSpec* spec = own.findParam(name);
    return spec != nullptr ? spec->label : bench::upperCaseStart(name);
}

Axis parseSweep(const std::string& text, const Algorithm& algorithm) {
    const std::size_t equals = text.find('=');
    if (equals == text.npos)
        return bench::parseAxis(text, algorithm); // It says how a sweep is written.
    const std::string name = bench::trimmed(text.substr(0, equals));
    requireAxis(name, algorithm);
    const Algorithm own = sweepable(algorithm);
    const ParamSpec* spec = own.findParam(name);
    const bool numeric = spec != nullptr && spec->numeric();
    std::vector<std::string> values;
    for (const std::string& part : split(text.substr(equals + 1), ','))
        if (const std::string value = bench::trimmed(part); !value.empty())
            std::ranges::copy(numeric ? spelledOut(value, *spec) : std::vector{value},
                              std::back_inserter(values));
    // Only numbers have ranges: "0..1" is also the name of a scaling.
    return numeric ? bench::parseAxis(name + "=" + join(values, ","), own)
                   : checkedAxis({name, values}, algorithm);
}

std::vector<Axis> usualAxes(const Job& job) {
    std::vector<Axis> axes;
    for (const ParamSweep& sweep : job.algorithm->tuning->sweeps(job.params))
        if (job.params.at(sweep.param) == job.algorithm->param(sweep.param).defaultValue)
            axes.push_back(parseSweep(sweep.param + "=" + join(sweep.values, ","), *job.algorithm));
    return axes;
}

Search usualSearch(const Algorithm& algorithm) {
    return {.goal = {std::ranges::find(measures, isDetector(algorithm), &MeasureInfo::ofDetectors)->measure}};
}

void check(const Goal& goal, const Algorithm& algorithm) {
    if (infoOf(goal.measure).ofDetectors != isDetector(algorithm)) {
        std::vector<MeasureInfo> own;
        for (const MeasureInfo& info : measures)
            if (info.ofDetectors == isDetector(algorithm))
                own.push_back(info);
        throw InputError(fmt::format("{} has no measure '{}'; it has {}", algorithm.id,
                                     infoOf(goal.measure).id, joinIds(own)));
    }
    if (!(goal.timeLimitMs >= 0 && std::isfinite(goal.timeLimitMs)))
        throw InputError(fmt::format("the time limit must be 0 or more, not {}", goal.timeLimitMs));
}

Search checked(Search search, const Algorithm& algorithm) {
    checkKind(search, algorithm);
    check(search.goal, algorithm);
    if (!(search.holdOut >= 0 && search.holdOut <= maxHoldOut))
        throw InputError(
            fmt::format("the held-out share must be from 0 to {}, not {}", maxHoldOut, search.holdOut));
    for (Axis& axis : search.axes) {
        requireAxis(axis.name, algorithm);
        if (std::ranges::count(search.axes, axis.name, &Axis::name) > 1)
            throw InputError(fmt::format("{} is swept twice", axis.name));
        axis = checkedAxis(axis, algorithm);
    }
    if (search.plan().axisIndex(maxSideAxis) && search.plan().axisIndex(bench::sizeAxis))
        throw InputError("size and max-side cannot both be swept");
    if (search.settingCount() > maxSettings)
        throw InputError(
            fmt::format("the search has more than {}", counted(maxSettings, "setting", "settings")));
    return search;
}

Job jobAt(Job job, const Search& search, Setting setting) {
    bench::Plan plan = search.plan();
    if (const auto place = plan.axisIndex(maxSideAxis)) {
        job.framing = {.mirror = job.framing.mirror, .maxSide = std::stoi(setting[*place])};
        plan.axes.erase(plan.axes.begin() + static_cast<std::ptrdiff_t>(*place));
        setting.erase(setting.begin() + static_cast<std::ptrdiff_t>(*place));
    }
    return bench::jobAt(std::move(job), plan, setting);
}

std::string toCommandLine(const Job& job, const Search& search) {
    std::vector<std::string> words{"framerace", "tune", job.algorithm->id, asOperand(job.input)};
    const auto add = [&](bool wanted, const char* flag, const auto& value) {
        if (wanted)
            words.insert(words.end(), {flag, fmt::format("{}", value)});
    };
    std::ranges::copy(toFlags(job), std::back_inserter(words));
    add(!search.truth.empty(), "--truth", asOperand(search.truth));
    add(!search.label.empty(), "--label", search.label);
    add(search.overlap != defaultOverlap, "--overlap", search.overlap);
    add(search.folds != defaultFolds, "--folds", search.folds);
    for (const Axis& axis : search.axes)
        add(true, "--sweep", axis.name + "=" + join(axis.values, ","));
    add(search.holdOut > 0, "--hold-out", search.holdOut);
    add(search.goal.measure != usualSearch(*job.algorithm).goal.measure, "--best-by",
        infoOf(search.goal.measure).id);
    if (const double limit = search.goal.timeLimitMs; limit > 0) {
        const double rate = std::round(1000 / limit);
        const bool givenAsRate = limit != std::round(limit) && limit == 1000 / rate;
        add(true, givenAsRate ? "--min-fps" : "--time-limit", givenAsRate ? rate : limit);
    }
    return shellLine(words);
}

} // namespace framerace::tune
