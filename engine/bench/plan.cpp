#include "engine/bench/plan.h"

#include "engine/bench/baseline.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace framerace::bench {

namespace {

constexpr int maxGpus = 64;

constexpr Schedule fullSchedule{
    .rounds = 12, .spacingMs = 250, .turnMs = 60, .mostSamplesPerTurn = 12, .capMs = 10000};
constexpr Schedule quickSchedule{
    .rounds = 6, .spacingMs = 100, .turnMs = 15, .mostSamplesPerTurn = 5, .capMs = 2000};

std::string checkedCount(const std::string& axis, const std::string& text, int most) {
    const double count = finiteNumber(text).value_or(0);
    if (count < 1 || count > most || count != std::floor(count))
        throw InputError(fmt::format("{} must be a whole number from 1 to {}, not \"{}\"", axis, most, text));
    return std::to_string(static_cast<int>(count));
}

std::string checkedSize(const std::string& text) {
    const Size size = parseSize(text, sizeAxis);
    if (size.empty() || size.area() > maxPixels)
        throw InputError(fmt::format("size must have from 1 to {} pixels, not \"{}\"", maxPixels, text));
    return toText(size);
}

void requireAxisName(const std::string& name, const Algorithm& algorithm) {
    const auto names = axisNames(algorithm);
    if (!contains(names, name))
        throw InputError(
            fmt::format("{} cannot sweep \"{}\"; it can sweep {}", algorithm.id, name, phrase(names, ", ")));
}

[[noreturn]] void throwTooManyValues(const std::string& axis) {
    throw InputError(fmt::format("the sweep of {} has more than {} values", axis, maxAxisValues));
}

double defaultStep(const std::string& axis, const Algorithm& algorithm) {
    if (axis == sizeAxis || axis == threadsAxis || axis == gpusAxis)
        return 1;
    const ParamSpec& spec = algorithm.param(axis);
    return spec.odd ? 2 : spec.step;
}

/// Adds one value or, if it starts with a number and two dots and is not a choice such as "0..1", a range.
void addValues(Axis& axis, const std::string& text, const Algorithm& algorithm) {
    const std::size_t dots = text.find("..");
    const auto from = finiteNumber(text.substr(0, dots));
    const ParamSpec* spec = algorithm.findParam(axis.name);
    if (!from || dots == std::string::npos || (spec != nullptr && contains(spec->choices, text))) {
        axis.values.push_back(text);
        return;
    }
    const auto rest = split(text.substr(dots + 2), ':');
    const auto to = finiteNumber(rest[0]);
    const auto step = rest.size() > 1 ? finiteNumber(rest[1]) : defaultStep(axis.name, algorithm);
    if (!to || !step || *to < *from || *step <= 0 || rest.size() > 2)
        throw InputError(
            fmt::format("\"{}\" is not a rising range of {}, such as 3..15 or 3..15:4", text, axis.name));
    constexpr double rounding = 1e-9;
    const double steps = std::floor((*to - *from) / *step + rounding);
    if (steps >= maxAxisValues)
        throwTooManyValues(axis.name);
    for (int index = 0; index <= static_cast<int>(steps); ++index)
        axis.values.push_back(fmt::format("{:.12g}", *from + index * *step));
}

Axis checked(const Axis& axis, const Algorithm& algorithm) {
    requireAxisName(axis.name, algorithm);
    if (axis.values.empty())
        throw InputError(fmt::format("the sweep of {} has no values", axis.name));
    if (axis.values.size() > maxAxisValues)
        throwTooManyValues(axis.name);
    Axis result{axis.name};
    for (const std::string& value : axis.values)
        addOnce(result.values, checkedValue(axis.name, value, algorithm));
    return result;
}

void checkWholeJob(const Plan& plan, const Algorithm& algorithm) {
    if (plan.frames < 0 || (plan.frames > 0 && !plan.wholeJob))
        throw InputError("a count of frames applies to a whole-job race only, and is at least 1");
    if (plan.frame && (plan.wholeJob || *plan.frame < 0))
        throw InputError("the number of one frame applies to a race of the call alone, and is at least 0");
    if (plan.wholeJob && algorithm.input == InputKind::Table)
        throw InputError(fmt::format("a whole-job race needs pictures or a video, and {} works on a data set",
                                     algorithm.id));
    if (plan.wholeJob && (plan.firstCall || plan.pageable || plan.flushCache))
        throw InputError("first calls, pageable memory and flushed caches apply to a race of the call alone");
}

std::vector<int> firstGpus(std::vector<int> gpus, std::size_t count) {
    for (int other = 0; gpus.size() < count; ++other)
        addOnce(gpus, other);
    gpus.resize(count);
    return gpus;
}

} // namespace

ChartKind parseChartKind(const std::string& id) {
    for (const ChartKindInfo& info : chartKinds)
        if (id == info.id)
            return info.kind;
    throw InputError(fmt::format("kind must be one of {}, not '{}'", joinIds(chartKinds), id));
}

bool Plan::includes(const std::string& backend) const {
    return backends.empty() || contains(backends, backend);
}

std::optional<std::size_t> Plan::axisIndex(const std::string& name) const {
    for (std::size_t index = 0; index < axes.size(); ++index)
        if (axes[index].name == name)
            return index;
    return {};
}

std::vector<Setting> Plan::settings() const {
    std::vector<Setting> all(1);
    for (const Axis& axis : axes) {
        std::vector<Setting> longer;
        for (const std::string& value : axis.values)
            for (const Setting& setting : all)
                longer.emplace_back(setting).push_back(value);
        all = std::move(longer);
    }
    return all;
}

Schedule Plan::schedule() const {
    Schedule schedule = quick ? quickSchedule : fullSchedule;
    schedule.fixedSamples = samples;
    if (samples > 0)
        schedule.rounds = std::min(schedule.rounds, samples);
    if (timeCap > 0)
        schedule.capMs = timeCap * 1000;
    return schedule;
}

std::vector<std::string> axisNames(const Algorithm& algorithm) {
    std::vector<std::string> names;
    if (algorithm.input != InputKind::Table)
        names.push_back(sizeAxis);
    for (const ParamSpec& spec : algorithm.params)
        names.push_back(spec.id);
    names.insert(names.end(), {threadsAxis, gpusAxis});
    return names;
}

std::string checkedValue(const std::string& axis, const std::string& text, const Algorithm& algorithm) {
    if (axis == sizeAxis)
        return checkedSize(text);
    if (axis == threadsAxis || axis == gpusAxis)
        return checkedCount(axis, text, axis == gpusAxis ? maxGpus : maxThreads);
    return toText(algorithm.param(axis).parse(text));
}

Axis parseAxis(const std::string& text, const Algorithm& algorithm) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
        throw InputError(fmt::format("a sweep is written NAME=V1,V2,..., not \"{}\"", text));
    Axis axis{trimmed(text.substr(0, equals))};
    requireAxisName(axis.name, algorithm);
    for (const std::string& value : split(text.substr(equals + 1), ','))
        if (!trimmed(value).empty())
            addValues(axis, trimmed(value), algorithm);
    return checked(axis, algorithm);
}

Plan checked(Plan plan, const Algorithm& algorithm) {
    if (plan.axes.size() > maxAxes)
        throw InputError(fmt::format("a benchmark sweeps one or two axes, not {}", plan.axes.size()));
    std::size_t settings = 1;
    for (Axis& axis : plan.axes) {
        axis = checked(axis, algorithm);
        settings *= axis.values.size();
    }
    if (plan.axes.size() == 2 && plan.axes[0].name == plan.axes[1].name)
        throw InputError(fmt::format("{} is swept twice", plan.axes[0].name));
    if (settings > maxSettings)
        throw InputError(fmt::format("the sweep has {} settings; the most is {}", settings, maxSettings));
    if (plan.samples < 0 || plan.samples > maxFixedSamples)
        throw InputError(fmt::format("samples must be from 1 to {}, not {}", maxFixedSamples, plan.samples));
    if (!(plan.timeCap >= 0 && plan.timeCap <= maxTimeCap))
        throw InputError(
            fmt::format("the time cap must be from 0 to {} seconds, not {}", maxTimeCap, plan.timeCap));
    checkWholeJob(plan, algorithm);

    std::vector<std::string> backends;
    for (const std::string& id : plan.backends)
        addOnce(backends, algorithm.backend(id).id);
    plan.backends = std::move(backends);
    plan.baseline = checkedBaseline(plan.baseline, plan, algorithm);
    return plan;
}

std::string workersAxis(const Job& job) {
    const ParamSpec* spec = job.algorithm->workersParam();
    return spec != nullptr ? spec->id : "";
}

int workersOf(const Job& job) {
    return job.algorithm->workersParam() != nullptr ? job.params.integer(workersAxis(job)) : 0;
}

Job jobAt(Job job, const Plan& plan, const Setting& setting) {
    for (std::size_t index = 0; index < plan.axes.size(); ++index) {
        const std::string& name = plan.axes[index].name;
        const std::string& value = setting[index];
        if (name == sizeAxis) {
            job.framing.size = parseSize(value, name);
            job.framing.region.reset(); // It would hide the change of size from the algorithm.
        } else if (name == threadsAxis) {
            job.resources.threads = std::stoi(value);
        } else if (name == gpusAxis) {
            job.resources.gpus = firstGpus(job.resources.gpus, std::stoul(value));
        } else {
            job.params.set(name, job.algorithm->param(name).parse(value));
        }
    }
    return job;
}

std::string toCommandLine(const Job& job, const Plan& plan) {
    std::vector<std::string> words{"framerace", "bench", job.algorithm->id, asOperand(job.input)};
    const auto add = [&](bool wanted, const std::vector<std::string>& more) {
        if (wanted)
            words.insert(words.end(), more.begin(), more.end());
    };
    add(true, toFlags(job));
    for (const Axis& axis : plan.axes)
        add(true, {"--sweep", axis.name + "=" + phrase(axis.values, ",")});
    add(!plan.backends.empty(), {"--backends", phrase(plan.backends, ",")});
    add(plan.wholeJob, {"--whole-job"});
    add(plan.frames > 0, {"--frames", std::to_string(plan.frames)});
    add(plan.frame.has_value(), {"--frame", std::to_string(plan.frame.value_or(0))});
    add(plan.firstCall, {"--first-call"});
    add(plan.pageable, {"--pageable"});
    add(plan.flushCache, {"--flush-cache"});
    add(plan.quick, {"--quick"});
    add(plan.samples > 0, {"--samples", std::to_string(plan.samples)});
    add(plan.timeCap > 0, {"--time-cap", fmt::format("{}", plan.timeCap)});
    add(plan.statistic == Statistic::Mean, {"--mean"});
    add(plan.chart != plan.usualChart(), {"--kind", chartKinds[static_cast<std::size_t>(plan.chart)].id});
    add(!plan.baseline.empty(), {"--baseline", plan.baseline});
    add(!plan.title.empty(), {"--title", plan.title});
    return shellLine(words);
}

} // namespace framerace::bench
