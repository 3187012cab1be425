#include "engine/bench/figure_parts.h"

#include "engine/bench/baseline.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

struct Phase {
    const char* name;
    Timings Point::*timings;
    Colour colour; ///< No back end's; neighbours differ in lightness, for gray print.
};

constexpr std::array<Phase, 4> phases{{{"allocation", &Point::prepare, 0xDDDDDD},
                                       {"upload", &Point::upload, 0x56B4E9},
                                       {"compute", &Point::compute, 0x6A51A3},
                                       {"download", &Point::download, 0xF0E442}}};

struct Bar {
    const Results* run;
    const Point* point;
    std::string label;

    /// In steady state no sample holds the allocation.
    Estimate length(const Phase& phase) const {
        const bool counted = phase.timings != &Point::prepare || run->plan.firstCall;
        return counted ? (point->*phase.timings).by(run->plan.statistic) : Estimate();
    }

    double total() const {
        double sum = 0;
        for (const Phase& phase : phases)
            sum += length(phase).known() ? length(phase).value : 0;
        return sum;
    }
};

/// Beside a GPU's phases, the one phase of a CPU would only shrink them to slivers.
std::vector<Bar> barsOf(const std::vector<Results>& runs) {
    std::vector<Bar> bars;
    for (const Results& run : runs) {
        const bool gpuOnly = run.gpuRaced();
        for (const Point& point : run.points)
            if (point.counts() && point.onGpu() == gpuOnly)
                bars.push_back({&run, &point,
                                phrase({runs.size() > 1 ? run.name : "", describeBackend(run, point.backend),
                                        describeSetting(run, point.setting)},
                                       ", ")});
    }
    return bars;
}

std::string oneOffCosts(const Results& run) {
    std::vector<std::string> costs;
    costs.reserve(run.machine.gpus.size());
    for (const GpuRecord& gpu : run.machine.gpus)
        costs.push_back(
            fmt::format("creating the context of GPU {}, {} ms", gpu.index, formatNumber(gpu.contextMs)));
    if (run.machine.openCl)
        costs.push_back(
            fmt::format("creating the OpenCL context, {} ms", formatNumber(run.machine.openCl->contextMs)));
    std::vector<double> allocations;
    for (const Point& point : run.points)
        if (point.counts() && point.onGpu() && point.prepare.count() > 0)
            allocations.push_back(point.prepare.median().value);
    if (!run.plan.firstCall && !allocations.empty())
        costs.push_back(fmt::format("allocation, up to {} ms",
                                    formatNumber(*std::max_element(allocations.begin(), allocations.end()))));
    return "Phases are timed one after the other; end to end they may overlap. Paid once and not shown: " +
           phrase(costs, "; ") + ".";
}

std::string firstAxisOf(const Results& results) {
    return results.plan.axes.empty() ? "nothing" : results.plan.axes[0].name;
}

bool wantsLogY(const Figure& figure) {
    constexpr double widestLinearRange = 12;
    double least = figure.guide.value_or(INFINITY);
    double most = figure.guide.value_or(0);
    for (const Series& series : figure.series) {
        for (const Datum& datum : series.data) {
            if (datum.y.value > 0) {
                least = std::min(least, datum.y.value);
                most = std::max(most, datum.y.value);
            }
        }
    }
    return figure.kind != ChartKind::Efficiency && most > widestLinearRange * least;
}

/// A zero has no place on a logarithmic axis; it becomes a gap here, so that the CSV leaves it out too.
void chooseYScale(Figure& figure, const ChartOptions& options) {
    if (!figure.hasCurves())
        return;
    figure.logY = options.logY.value_or(wantsLogY(figure));
    for (Series& series : figure.series) {
        for (Datum& datum : series.data) {
            if (figure.logY && datum.y.value <= 0)
                datum.y = {};
            else if (figure.logY && datum.y.low <= 0)
                datum.y.low = datum.y.value;
        }
    }
}

const char* whyEmpty(const Results& first, ChartKind kind) {
    if (first.points.empty())
        return "Nothing has been measured yet.";
    if (kind == ChartKind::HeatMap && first.plan.axes.size() < 2)
        return "A heat map needs a sweep over two axes.";
    if (kind == ChartKind::Speedup || kind == ChartKind::HeatMap)
        return "A speedup needs agreeing times from a back end and its baseline.";
    if (kind == ChartKind::Efficiency)
        return "Efficiency needs a sweep over workers, CPU threads or different GPUs.";
    if (kind == ChartKind::Energy && first.plan.wholeJob)
        return "Energy is not available: a whole-job race does not measure it.";
    if (kind == ChartKind::Energy)
        return first.plan.quick ? "Energy is not available: quick mode does not measure it."
                                : "Energy is not available: neither NVML nor RAPL could be read.";
    return "No back end has agreeing times.";
}

} // namespace

bool Series::empty() const {
    return std::none_of(data.begin(), data.end(), [](const Datum& datum) { return datum.y.known(); });
}

std::string tickLabel(const Results& results, const std::string& axis, const std::string& value) {
    if (const auto whole = toNumber<int>(value); whole >= 1000 && axis != gpusAxis)
        return split(counted(*whole, "", ""), ' ').front();
    return axis == gpusAxis ? describeChoice(results, axis, value) : describeValue(axis, value);
}

void addPhases(Figure& figure, const std::vector<Results>& runs) {
    const std::vector<Bar> bars = barsOf(runs);
    double shortest = INFINITY;
    double longest = 0;
    bool gpu = false;
    for (const Bar& bar : bars) {
        shortest = std::min(shortest, bar.total());
        longest = std::max(longest, bar.total());
        gpu = gpu || bar.point->onGpu();
    }
    // Stacks cannot be logarithmic, so bars of very different lengths are shown as shares.
    constexpr double widestAbsoluteRange = 8;
    const bool shares = (gpu || runs[0].plan.firstCall) && longest > widestAbsoluteRange * shortest;

    figure.categorical = true;
    figure.yLabel = shares ? "Share of the time (%)" : "Time (ms)";
    figure.unit = shares ? "\u00A0%" : "\u00A0ms";
    for (const Phase& phase : phases)
        figure.series.push_back({.name = phase.name, .colour = phase.colour});
    for (const Bar& bar : bars) {
        const auto row = static_cast<double>(figure.ticks.size());
        figure.ticks.push_back({row, bar.label});
        figure.totals.push_back({row, formatNumber(bar.total()) + "\u00A0ms"});
        for (std::size_t index = 0; index < phases.size(); ++index)
            figure.series[index].data.push_back(
                {row, bar.label, bar.length(phases[index]).scaled(shares ? 100 / bar.total() : 1)});
    }
    if (runs[0].gpuRaced())
        figure.caption = oneOffCosts(runs[0]);
}

void addHeatMap(Figure& figure, const Results& results, const ChartOptions& options) {
    if (results.plan.axes.size() < 2)
        return;
    const Axis& across = results.plan.axes[0];
    const Axis& down = results.plan.axes[1];
    const std::string subject = subjectOf(results);
    figure.categorical = true;
    figure.xLabel = axisTitle(*results.job.algorithm, across.name);
    figure.yLabel = axisTitle(*results.job.algorithm, down.name);
    figure.unit = "×";
    figure.valueLabel = fmt::format("Speedup of {}{} over {}", describeBackend(results, subject),
                                    results.plan.wholeJob ? ", for the whole job,"
                                                          : (results.gpuRaced() ? ", with copies," : ""),
                                    options.baseline.empty() ? describeRivals(results, subject)
                                                             : describeBaseline(results, options.baseline));
    for (const std::string& value : across.values)
        figure.ticks.push_back(
            {static_cast<double>(figure.ticks.size()), tickLabel(results, across.name, value)});
    for (const std::string& rowValue : down.values) {
        Series& row = figure.series.emplace_back(Series{tickLabel(results, down.name, rowValue)});
        for (const std::string& value : across.values) {
            const Setting setting{value, rowValue};
            const Point* point = results.find(setting, subject);
            row.data.push_back({static_cast<double>(row.data.size()), describeSetting(results, setting),
                                point ? speedupOf(results, *point, options.baseline).factor : Estimate()});
        }
    }
}

std::string whyNoOverlay(const Results& first, const Results& second) {
    if (first.plan.wholeJob != second.plan.wholeJob)
        return fmt::format("only one of {} and {} is a whole-job race, so they cannot share a chart",
                           first.name, second.name);
    if (firstAxisOf(first) == firstAxisOf(second))
        return "";
    return fmt::format("{} sweeps {} and {} sweeps {}, so they cannot share a chart", first.name,
                       firstAxisOf(first), second.name, firstAxisOf(second));
}

Figure figureOf(const std::vector<Results>& runs, const ChartOptions& options) {
    const Results& first = runs.at(0);
    for (const Results& run : runs)
        if (const std::string why = whyNoOverlay(first, run); !why.empty())
            throw InputError(why);
    checkedBaseline(options.baseline, first.plan, *first.job.algorithm);

    Figure figure{.kind = options.kind, .title = titleOf(first)};
    if (options.kind == ChartKind::HeatMap)
        addHeatMap(figure, first, options);
    else if (options.kind == ChartKind::Phases && first.plan.wholeJob)
        addStages(figure, runs);
    else if (options.kind == ChartKind::Phases)
        addPhases(figure, runs);
    else
        addCurves(figure, runs, options);
    chooseYScale(figure, options);
    if (options.kind == ChartKind::Speedup || options.kind == ChartKind::HeatMap)
        figure.caption = phrase({figure.caption, noteOnBaseline(first, options.baseline)}, " ");

    // A heat map keeps its empty rows, which are gaps.
    const auto empty = std::mem_fn(&Series::empty);
    if (options.kind != ChartKind::HeatMap || std::all_of(figure.series.begin(), figure.series.end(), empty))
        std::erase_if(figure.series, empty);
    if (figure.series.empty())
        figure.whyEmpty = whyEmpty(first, options.kind);

    const bool overlaid = runs.size() > 1 && options.kind != ChartKind::HeatMap;
    std::vector<std::string> captions;
    for (const Results& run : std::span(runs).first(overlaid ? runs.size() : 1))
        if (!run.points.empty())
            captions.push_back((overlaid ? run.name + ": " : "") + captionOf(run));
    figure.caption = phrase({phrase(captions, "\n"), figure.caption}, overlaid ? "\n" : " ");
    return figure;
}

} // namespace framerace::bench
