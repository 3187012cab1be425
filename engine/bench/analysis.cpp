#include "engine/bench/analysis.h"

#include "engine/bench/baseline.h"
#include "engine/bench/wording.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace framerace::bench {

namespace {

constexpr double bytesPerMsAtOneGbPerS = 1e6;

double finiteOrNone(double value) {
    return std::isfinite(value) && value > 0 ? value : noValue;
}

BackendKind kindOf(const Results& results, const std::string& backend) {
    return results.job.algorithm->backend(backend).kind;
}

/// The sum of one of the bandwidths over the point's cards.
double gpuBandwidth(const Results& results, const Point& point, double measure::GpuBandwidth::*which) {
    double sum = 0;
    for (const int card : point.cards()) {
        const GpuRecord* record = results.machine.gpu(card);
        sum += record ? record->bandwidth.*which : noValue;
    }
    return sum;
}

double copyMs(const Results& results, const Point& point) {
    return point.upload.by(results.plan.statistic).value + point.download.by(results.plan.statistic).value;
}

/// The one that comes nearest to the fastest of them, over all settings. Where it has no time that counts, it
/// scores nothing.
std::string bestOf(const Results& results, const std::vector<std::string>& backends) {
    std::map<std::string, double> scores;
    for (auto first = results.points.begin(); first != results.points.end();) {
        std::map<std::string, double> speeds;
        double fastest = 0;
        for (const Point& point : results.beside(*first)) {
            ++first;
            if (point.counts() && contains(backends, point.backend))
                fastest = std::max(fastest, speeds[point.backend] = 1 / timeOf(results, point).value);
        }
        for (const auto& [backend, speed] : speeds)
            scores[backend] += speed / fastest;
    }
    return std::ranges::max(backends, {}, [&](const std::string& backend) { return scores[backend]; });
}

} // namespace

Estimate timeOf(const Results& results, const Point& point, Span span) {
    if (!point.counts())
        return {};
    return (span == Span::Compute ? point.compute : point.endToEnd).by(results.plan.statistic);
}

Speedup speedupOf(const Results& results, const Point& point, const std::string& baseline, Span span) {
    if (!point.checked())
        return {};
    const Point* over = nullptr;
    for (const Point* other : baselinesOf(results, point, baseline))
        if (!over || timeOf(results, *other, span).value < timeOf(results, *over, span).value)
            over = other;
    if (over == &point)
        return {Estimate::exactly(1), over};
    if (!over)
        return {};
    return {ratioOf(timeOf(results, *over, span), timeOf(results, point, span)), over};
}

Units unitsOf(const Results& results) {
    const std::string& items = results.job.algorithm->items;
    if (items.empty() || results.plan.wholeJob)
        return {"frame", "megapixels per second", "MP/s"};
    return {"call", "million " + items + " per second", "M " + items + "/s"};
}

Estimate throughputOf(const Results& results, const Point& point) {
    if (point.wholeJob)
        return ratioOf(Estimate::exactly(1000 * point.wholeJob->megapixels), timeOf(results, point));
    const double pixels = point.meanPixels > 0 ? point.meanPixels : static_cast<double>(point.size.area());
    const double count = point.data.empty() ? pixels : static_cast<double>(point.items);
    return ratioOf(Estimate::exactly(count / 1000), timeOf(results, point));
}

std::optional<std::size_t> workerAxis(const Results& results, const Point& point) {
    if (kindOf(results, point.backend) == BackendKind::Reference)
        return {};
    if (const auto axis = results.plan.axisIndex(workersAxis(results.job)); axis || !point.openCl.empty())
        return axis;
    return results.plan.axisIndex(point.onGpu() ? gpusAxis : threadsAxis);
}

Estimate efficiencyOf(const Results& results, const Point& point) {
    const auto axis = workerAxis(results, point);
    if (!axis || !point.counts() || point.sharesCard())
        return {};
    const auto workers = [&](const Point& of) { return std::stod(of.setting[*axis]); };
    if (workers(point) == 0)
        return {};
    const Point* fewest = &point;
    for (const Point& other : results.points)
        if (other.backend == point.backend && other.counts() && alongAxis(point, other, *axis) &&
            workers(other) > 0 && workers(other) < workers(*fewest))
            fewest = &other;
    if (fewest == &point)
        return Estimate::exactly(1);
    return ratioOf(timeOf(results, *fewest), timeOf(results, point))
        .scaled(workers(*fewest) / workers(point));
}

double copyShare(const Results& results, const Point& point) {
    if (point.onCuda() && point.traffic.uploaded == 0)
        return std::nan(""); // Its copies are inside its compute time, as in training.
    const double prepare = results.plan.firstCall ? point.prepare.by(results.plan.statistic).value : 0;
    const double copies = copyMs(results, point);
    return finiteOrNone(copies / (prepare + copies + timeOf(results, point, Span::Compute).value));
}

double memoryShare(const Results& results, const Point& point) {
    const double bandwidth = point.onGpu() ? gpuBandwidth(results, point, &measure::GpuBandwidth::memory)
                                           : results.machine.memoryBandwidth;
    return finiteOrNone(static_cast<double>(point.leastBytes) / (bandwidth * bytesPerMsAtOneGbPerS) /
                        timeOf(results, point, Span::Compute).value);
}

double busShare(const Results& results, const Point& point) {
    if (!point.counts() || !point.onCuda())
        return noValue;
    const double ideal = static_cast<double>(point.traffic.uploaded) /
                             gpuBandwidth(results, point, &measure::GpuBandwidth::upload) +
                         static_cast<double>(point.traffic.downloaded) /
                             gpuBandwidth(results, point, &measure::GpuBandwidth::download);
    return finiteOrNone(ideal / bytesPerMsAtOneGbPerS / copyMs(results, point));
}

double joulesPerFrame(const Point& point) {
    // An integrated GPU is part of the CPU's package.
    if (!point.counts() || !(point.onGpu() && !point.onIntegratedGpu() ? point.gpuJoules : point.cpuJoules))
        return noValue;
    return finiteOrNone(point.cpuJoules.value_or(0) + point.gpuJoules.value_or(0));
}

std::string subjectOf(const Results& results) {
    const bool gpu = results.gpuRaced();
    for (const BackendKind kind : {BackendKind::Gpu, BackendKind::Cpu, BackendKind::Peer, BackendKind::OpenCl,
                                   BackendKind::Reference}) {
        std::vector<std::string> candidates;
        for (const Point& point : results.points)
            if (point.measured() && point.onGpu() == gpu && kindOf(results, point.backend) == kind)
                addOnce(candidates, point.backend);
        if (!candidates.empty())
            return candidates.size() == 1 ? candidates[0] : bestOf(results, candidates);
    }
    return "";
}

std::string describeGpu(const Results& results, const Point& point) {
    if (results.job.algorithm->isUsers())
        return point.backend + " on the GPU";
    return point.openCl.empty() ? "the GPU" : fmt::format("the {} under OpenCL", point.openCl);
}

std::string referenceOf(const Results& results) {
    const BackendSpec* reference = results.job.algorithm->findBackend(BackendKind::Reference);
    return reference != nullptr ? reference->id : "";
}

std::string describeBackend(const Results& results, const std::string& backend) {
    const auto& device = results.machine.openCl;
    const BackendSpec* openCl = results.job.algorithm->findBackend(BackendKind::OpenCl);
    return device && openCl != nullptr && backend == openCl->id
               ? fmt::format("{} ({})", backend, device->kind)
               : backend;
}

std::string describeRivals(const Results& results, const std::string& subject) {
    std::vector<std::string> rivals;
    bool tunedRaced = false;
    for (const Point& point : results.points) {
        if (point.counts() && !point.onGpu() && point.backend != subject) {
            addOnce(rivals, describeBackend(results, point.backend));
            tunedRaced = tunedRaced || kindOf(results, point.backend) == BackendKind::Cpu;
        }
    }
    if (rivals.size() > 1 && tunedRaced)
        return fastestCpu;
    return (rivals.size() > 1 ? "the faster of " : "") + phrase(rivals, " and ") +
           (rivals.size() == 1 && tunedRaced && results.plan.axisIndex(workersAxis(results.job))
                ? " at its best"
                : "");
}

std::optional<double> positionOf(const std::string& axis, const std::string& value) {
    if (axis == sizeAxis)
        return static_cast<double>(parseSize(value, axis).area()) / 1e6;
    return finiteNumber(value);
}

bool isNumeric(const Axis& axis) {
    std::set<double> positions;
    for (const std::string& value : axis.values)
        if (const auto position = positionOf(axis.name, value))
            positions.insert(*position);
    return positions.size() == axis.values.size();
}

namespace {

bool isCount(const ParamSpec& spec) {
    return !spec.singular.empty();
}

std::string describeCount(const ParamSpec& spec, std::int64_t count) {
    return counted(count, spec.singular, lowerCaseStart(spec.label));
}

std::string describeParameter(const ParamSpec& spec, const std::string& value) {
    return (spec.id.size() == 1 || spec.label == spec.id ? spec.id + " =" : lowerCaseStart(spec.label)) +
           " " + value;
}

} // namespace

std::string axisTitle(const Algorithm& algorithm, const std::string& axis) {
    if (axis == sizeAxis)
        return "Image size";
    if (axis == threadsAxis)
        return "CPU threads";
    return axis == gpusAxis ? "GPU count" : algorithm.param(axis).label;
}

std::string describeValue(const std::string& axis, const std::string& value) {
    return axis == sizeAxis ? phrase(split(value, 'x'), "×") : value;
}

std::string describeChoice(const Results& results, const std::string& axis, const std::string& value) {
    if (axis == sizeAxis)
        return describeValue(axis, value);
    const char* plural = value == "1" ? "" : "s";
    if (axis == threadsAxis)
        return fmt::format("{} thread{}", value, plural);
    if (axis == workersAxis(results.job))
        return fmt::format("{} worker{}", value == "0" ? "all" : value, plural);
    if (axis == gpusAxis) {
        const Point probe{.gpus = jobAt(results.job, {.axes = {{axis}}}, {value}).resources.gpus};
        const std::size_t cards = probe.cards().size();
        return probe.sharesCard()
                   ? fmt::format("{} workers on {}", value, cards == 1 ? "one card" : "shared cards")
                   : fmt::format("{} GPU{}", value, plural);
    }
    const ParamSpec& spec = results.job.algorithm->param(axis);
    if (const auto count = toNumber<int>(value); count > 0 && isCount(spec))
        return describeCount(spec, *count);
    return spec.tuning && !spec.choices.empty() && spec.label != spec.id
               ? value + " " + lowerCaseStart(spec.label)
               : describeParameter(spec, value);
}

std::string describePosition(const Results& results, const std::string& axis, double position) {
    if (axis == sizeAxis)
        return formatShort(position, 2) + "\u00A0MP";
    if (axis == workersAxis(results.job))
        return formatShort(position, 2) + "\u00A0workers";
    if (axis == threadsAxis || axis == gpusAxis)
        return formatShort(position, 2) + (axis == gpusAxis ? "\u00A0GPUs" : "\u00A0threads");
    const ParamSpec& spec = results.job.algorithm->param(axis);
    if (!isCount(spec))
        return describeParameter(spec, formatShort(position));
    if (position < 10)
        return formatShort(position, 2) + " " + lowerCaseStart(spec.label);
    // It is interpolated, so further digits would only look exact.
    const double unit = std::pow(10, std::floor(std::log10(position)) - 1);
    return describeCount(spec, std::llround(std::round(position / unit) * unit));
}

std::string describeSetting(const Results& results, const Setting& setting) {
    std::vector<std::string> parts(setting.size());
    for (std::size_t index = 0; index < setting.size(); ++index)
        parts[index] = describeChoice(results, results.plan.axes[index].name, setting[index]);
    return phrase(parts, ", ");
}

std::optional<BreakEven> findBreakEven(const std::vector<std::pair<double, double>>& curve) {
    const auto wins = [&](std::size_t index) { return curve[index].second > 1; };
    if (curve.empty() || wins(0) == wins(curve.size() - 1))
        return {};
    const bool winsAbove = !wins(0);
    std::size_t left = winsAbove ? curve.size() - 2 : 0;
    while (wins(left) == wins(left + 1))
        left = winsAbove ? left - 1 : left + 1;

    // A straight line on logarithmic axes, as times follow power laws.
    const auto [x0, y0] = curve[left];
    const auto [x1, y1] = curve[left + 1];
    const double share = std::log(y0) / std::log(y0 / y1);
    return BreakEven{x0 > 0 ? x0 * std::pow(x1 / x0, share) : std::lerp(x0, x1, share), winsAbove};
}

} // namespace framerace::bench
