#include "engine/custom/trials.h"

#include "engine/custom/project.h"
#include "engine/data/arrays.h"
#include "engine/run/open_input.h"
#include "engine/support/random.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::custom {

namespace {

/// Around the sizes of a warp and of the usual blocks, and with a single row or column.
constexpr std::array<Size, 16> awkwardSizes{{{1, 1},
                                             {2, 1},
                                             {1, 2},
                                             {3, 3},
                                             {7, 5},
                                             {1, 37},
                                             {41, 1},
                                             {16, 16},
                                             {17, 15},
                                             {31, 33},
                                             {32, 32},
                                             {3, 515},
                                             {1027, 3},
                                             {65, 63},
                                             {129, 67},
                                             {255, 257}}};

bool takesNumbers(const Job& job) {
    return job.algorithm->input == InputKind::Numbers;
}

Size sizeOf(const Job& trial) {
    return takesNumbers(trial) ? Size{trial.params.integer(countParam), 1} : *trial.framing.size;
}

Job withSize(Job job, Size size) {
    job.input = job.algorithm->sample;
    job.reading = {};
    job.framing = {};
    if (takesNumbers(job))
        job.params.set(countParam, static_cast<int>(size.area()));
    else
        job.framing.size = size;
    return job;
}

/// `share` is from 0 for the least value to 1 for the greatest.
ParamValue valueAt(const ParamSpec& spec, double share) {
    if (spec.type() == ParamType::Flag)
        return share >= 0.5;
    if (spec.type() == ParamType::Choice)
        return spec.choices.at(
            std::min(static_cast<std::size_t>(share * spec.choices.size()), spec.choices.size() - 1));
    const double value = spec.logarithmic ? spec.min * std::pow(spec.max / spec.min, share)
                                          : std::lerp(spec.min, spec.max, share);
    if (spec.type() == ParamType::Real) // Few digits are easier to read and to type.
        return std::clamp(*toNumber<double>(fmt::format("{:.3g}", value)), spec.min, spec.max);
    const auto whole = static_cast<int>(std::lround(value));
    return !spec.odd || whole % 2 != 0 ? whole : whole + (whole < spec.max ? 1 : -1);
}

/// The cases that are one step simpler: a shorter side, or a parameter at or nearer to its default.
std::vector<Job> simplerThan(const Job& trial, const std::vector<ParamSpec>& params) {
    std::vector<Job> simpler;
    const auto [width, height] = sizeOf(trial);
    for (const Size size : {Size{width / 2, height}, Size{width, height / 2}, Size{width * 7 / 8, height},
                            Size{width, height * 7 / 8}, Size{width - 1, height}, Size{width, height - 1}})
        if (!size.empty())
            simpler.push_back(withSize(trial, size));
    for (const ParamSpec& spec : params) {
        const ParamValue& value = trial.params.at(spec.id);
        if (value == spec.defaultValue)
            continue;
        simpler.emplace_back(trial).params.set(spec.id, spec.defaultValue);
        if (spec.type() != ParamType::Integer)
            continue;
        const int step = spec.odd ? 2 : 1;
        const std::int64_t distance = std::int64_t{std::get<int>(spec.defaultValue)} - std::get<int>(value);
        for (const std::int64_t move :
             {distance / 2 / step * step, std::int64_t{distance > 0 ? step : -step}})
            if (move != 0)
                simpler.emplace_back(trial).params.set(spec.id,
                                                       static_cast<int>(std::get<int>(value) + move));
    }
    return simpler;
}

} // namespace

std::vector<Job> trialsOf(const Job& job) {
    const std::vector<ParamSpec> params = manifestOf(*job.algorithm).params;
    std::vector<Job> trials;
    std::uint64_t draws = 0;
    const auto add = [&](Size size, const std::function<double()>& share) {
        Job trial = withSize(job, size);
        for (const ParamSpec& spec : share ? params : std::vector<ParamSpec>())
            trial.params.set(spec.id, valueAt(spec, share()));
        if (std::ranges::count(trials, trial) == 0)
            trials.push_back(trial);
    };
    for (const Size size : awkwardSizes) {
        add(size, {});
        // Large values on the largest sizes could take the reference minutes.
        if (constexpr int fewPixels = 5000; size.area() < fewPixels)
            add(size, [&] { return randomFloat(0, draws++); });
    }
    add({33, 35}, [] { return 0; });
    add({33, 35}, [] { return 1; });
    std::ranges::stable_sort(trials, {}, [](const Job& trial) { return sizeOf(trial).area(); });
    return trials;
}

std::optional<TrialFailure> Trials::failureOn(Job job, const std::string& backend,
                                              const std::stop_token& stop) {
    job.backend = backendOfFile(referenceName);
    const std::string key = toCommandLine(job);
    try {
        if (!m_sample)
            m_sample = openInput(job.input, {}, job.algorithm->input)->read(stop);
        if (!m_expected.contains(key))
            m_expected.emplace(key, m_runner.run(job, makeInput(*m_sample, job), Timing::Audited, stop));
        const Result& expected = m_expected.at(key);
        std::string wrong = expected.flaw;
        // Where the reference is at fault, there is nothing to hold a contender to.
        if (std::exchange(job.backend, backend) != backend) {
            if (!wrong.empty())
                return std::nullopt;
            wrong = judge(*job.algorithm, expected.output,
                          m_runner.run(job, expected.input, Timing::Audited, stop))
                        .detail;
        }
        return wrong.empty() ? std::nullopt : std::optional(TrialFailure{job, wrong});
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        return TrialFailure{job, messageOf(error), false};
    }
}

std::optional<TrialFailure> Trials::firstFailure(const std::string& backend, const std::stop_token& stop) {
    std::optional<TrialFailure> failure;
    for (auto trial = m_trials.begin(); trial != m_trials.end() && !failure; ++trial)
        failure = failureOn(*trial, backend, stop);
    if (!failure)
        return failure;

    // Each crash costs a new worker, so those get few tries.
    constexpr double budgetMs = 3000;
    const auto start = Clock::now();
    const std::vector<ParamSpec> params = manifestOf(*failure->job.algorithm).params;
    std::vector<Job> candidates = simplerThan(failure->job, params);
    for (std::size_t at = 0; at < candidates.size() && millisecondsBetween(start, Clock::now()) < budgetMs;) {
        const auto smaller = failureOn(candidates[at++], backend, stop);
        if (!smaller || smaller->job.backend != failure->job.backend)
            continue;
        failure = smaller;
        candidates = simplerThan(failure->job, params);
        at = 0;
    }
    return failure;
}

std::string describeTrial(const Job& trial) {
    std::vector<std::string> parts{takesNumbers(trial) ? counted(sizeOf(trial).width, "number", "numbers")
                                                       : toText(sizeOf(trial))};
    for (const ParamSpec& spec : manifestOf(*trial.algorithm).params)
        parts.push_back(spec.id + " " + toText(trial.params.at(spec.id)));
    return join(parts, ", ");
}

} // namespace framerace::custom
