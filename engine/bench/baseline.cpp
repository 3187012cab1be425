#include "engine/bench/baseline.h"

#include "engine/bench/analysis.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

constexpr const char* itself = "itself";

struct Parts {
    std::string backend;
    std::string axis; ///< Empty if none is held.
    std::string value;
};

Parts partsOf(const std::string& baseline) {
    const std::size_t colon = baseline.find(':');
    const std::size_t equals = baseline.find('=', colon);
    if (equals == std::string::npos)
        return {baseline};
    return {baseline.substr(0, colon), baseline.substr(colon + 1, equals - colon - 1),
            baseline.substr(equals + 1)};
}

Parts asMeasured(const Results& results, Parts parts) {
    const auto axis = results.plan.axisIndex(parts.axis);
    const auto wanted = axis ? positionOf(parts.axis, parts.value) : std::nullopt;
    if (!wanted)
        return parts;
    std::optional<double> nearest;
    for (const Point& point : results.points) {
        const auto position = positionOf(parts.axis, point.setting[*axis]);
        if (point.backend == parts.backend && point.counts() && position <= wanted && position > nearest) {
            nearest = position;
            parts.value = point.setting[*axis];
        }
    }
    return parts;
}

/// True if all settings do the same work, so that the fastest among them is the one to beat.
bool onlyTunes(const Results& results) {

    return std::ranges::all_of(results.plan.axes, [&](const Axis& axis) {
        const ParamSpec* spec = results.job.algorithm->findParam(axis.name);
        return spec != nullptr && spec->tuning;
    });
}

/// True for such as "GPU path". The CPU does the same at each value, so its ratios would be only noise.
bool concernsOnlyGpus(const Results& results, const std::string& axis) {
    const ParamSpec* spec = results.job.algorithm->findParam(axis);
    return spec != nullptr && spec->gpuOnly;
}

std::string describe(const Results& results, const Parts& parts) {
    if (parts.backend == itself)
        return describeChoice(results, parts.axis, parts.value);
    std::string name = describeBackend(results, parts.backend);
    if (parts.axis.empty())
        return name;
    const bool threads =
        parts.axis == threadsAxis || (parts.axis == workersAxis(results.job) &&
                                      results.job.algorithm->backend(parts.backend).kind == BackendKind::Cpu);
    return name + (threads ? " on " : " at ") +
           describeChoice(results, threads ? threadsAxis : parts.axis, parts.value);
}

} // namespace

std::string checkedBaseline(const std::string& baseline, const Plan& plan, const Algorithm& algorithm) {
    if (baseline.empty() || baseline == "fastest")
        return "";
    const Parts parts = partsOf(baseline);
    std::string backend =
        parts.backend == itself && !parts.axis.empty() ? itself : algorithm.backend(parts.backend).id;
    if (parts.backend == baseline)
        return backend;
    const auto axis = plan.axisIndex(parts.axis);
    const std::string value = axis ? checkedValue(parts.axis, parts.value, algorithm) : parts.value;
    if (!axis || !contains(plan.axes[*axis].values, value))
        throw InputError(
            fmt::format("the baseline {} needs {}={} in the sweep", baseline, parts.axis, value));
    return fmt::format("{}:{}={}", backend, parts.axis, value);
}

std::vector<const Point*> baselinesOf(const Results& results, const Point& point,
                                      const std::string& baseline) {
    const Parts parts = asMeasured(results, partsOf(baseline));
    if (parts.backend == itself && !point.onGpu() && concernsOnlyGpus(results, parts.axis))
        return {};
    const auto free = results.plan.axisIndex(baseline.empty() ? workersAxis(results.job) : parts.axis);
    const auto matches = [&](const Point& other) {
        if (baseline.empty())
            return !other.onGpu() && other.backend != point.backend;
        return other.backend == (parts.backend == itself ? point.backend : parts.backend) &&
               (parts.axis.empty() ? &other != &point : free && other.setting[*free] == parts.value);
    };
    const bool anywhere = !free || (baseline.empty() && onlyTunes(results));
    std::vector<const Point*> found;
    for (const Point& other : free ? results.points : results.beside(point))
        if (other.counts() && matches(other) && (anywhere || alongAxis(point, other, *free)))
            found.push_back(&other);
    return found;
}

bool isOwnBaseline(const Results& results, const Setting& setting, const std::string& baseline) {
    const Parts parts = partsOf(baseline);
    const auto axis = results.plan.axisIndex(parts.axis);
    return parts.backend == itself && axis && setting[*axis] == parts.value;
}

std::string describeBaseline(const Results& results, const std::string& baseline) {
    return describe(results, asMeasured(results, partsOf(baseline)));
}

std::string noteOnBaseline(const Results& results, const std::string& baseline) {
    if (!results.plan.axisIndex(partsOf(baseline).axis))
        return "";
    const std::string asked = describe(results, partsOf(baseline));
    const std::string used = describeBaseline(results, baseline);
    return asked == used ? "" : fmt::format("The baseline is {}, as {} was not measured.", used, asked);
}

} // namespace framerace::bench
