#include "engine/custom/workshop/trial.h"

#include "engine/custom/build.h"

#include <algorithm>

namespace framerace::custom {

Output referenceOutput(Job job, const Input& input, const std::stop_token& stop) {
    job.backend = job.algorithm->findBackend(BackendKind::Reference)->id;
    return Runner().run(job, input, Timing::Phases, stop).output;
}

Trial runTrial(const Job& job, const Input& input, const Output& expected, const std::stop_token& stop) {
    constexpr std::size_t fewestRuns = 3;
    constexpr std::size_t mostRuns = 21;
    constexpr double budgetMs = 200;
    try {
        Runner runner;
        const auto run = [&](Timing timing) { return runner.run(job, input, timing, stop); };
        const auto faultOf = [&](const Result& result) -> std::optional<Trial> {
            const Agreement agreement = judge(*job.algorithm, expected, result);
            if (agreement.identical())
                return {};
            return Trial{.outcome = Outcome::Wrong, .reason = agreement.detail};
        };
        if (const auto fault = faultOf(run(Timing::Audited)))
            return *fault;
        std::vector<double> times;
        const auto begun = Clock::now();
        for (bool enough = false; !enough;) {
            const Result result = run(Timing::Phases);
            times.push_back(result.times.compute);
            enough = times.size() == mostRuns ||
                     (times.size() >= fewestRuns && millisecondsBetween(begun, Clock::now()) > budgetMs);
            if (const auto fault = enough ? faultOf(result) : std::nullopt)
                return *fault;
        }
        std::ranges::sort(times);
        return {Outcome::Timed, times[times.size() / 2]};
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        return {.outcome = Outcome::CannotRun, .reason = withLabels(explain(error), job.algorithm.get())};
    }
}

bool areComparable(const Algorithm& one, const Algorithm& other) {
    const auto kindsOf = [](const Algorithm& algorithm) {
        const Manifest manifest = manifestOf(algorithm);
        return std::tuple(manifest.input, manifest.output, manifest.outputCount, manifest.outputType);
    };
    return kindsOf(one) == kindsOf(other);
}

std::map<std::string, Trial> tryVersion(const Job& job, const Sources& sources, const Input& input,
                                        const std::stop_token& stop) {
    std::map<std::string, Trial> trials;
    try {
        Job earlier = withVersion(job, std::make_shared<Algorithm>(openSources(job.algorithm->id, sources)));
        if (!areComparable(*earlier.algorithm, *job.algorithm))
            return {};
        build(earlier, {}, stop); // Side by side, and before any timing.
        const Output expected = referenceOutput(earlier, input, stop);
        for (const BackendSpec& backend : earlier.algorithm->backends) {
            if (backend.kind == BackendKind::Reference && earlier.algorithm->backends.size() > 1)
                continue;
            earlier.backend = backend.id;
            if (const Trial trial = runTrial(earlier, input, expected, stop);
                trial.outcome != Outcome::CannotRun)
                trials[backend.id] = trial;
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception&) {
        return {};
    }
    return trials;
}

Job withVersion(Job job, AlgorithmPtr version) {
    Params params = version->defaults();
    for (const ParamSpec& spec : version->params) {
        const ParamSpec* before = job.algorithm->findParam(spec.id);
        if (before == nullptr || job.params.at(spec.id) == before->defaultValue)
            continue;
        try {
            spec.check(job.params.at(spec.id));
            params.set(spec.id, job.params.at(spec.id));
        } catch (const InputError&) { // The new default takes its place.
        }
    }
    if (version->findBackend(job.backend) == nullptr)
        job.backend = "auto";
    job.algorithm = std::move(version);
    job.params = std::move(params);
    return job;
}

} // namespace framerace::custom
