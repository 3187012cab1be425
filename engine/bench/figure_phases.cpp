#include "engine/bench/figure_parts.h"

#include "engine/bench/wording.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

struct Phase {
    const char* name;
    Timings Point::*timings;
    Colour colour;             ///< Neighbours differ in lightness, for gray print.
    std::optional<bool> onGpu; ///< Unset if it is part of every bar.
};

constexpr std::array<Phase, 5> phases{{{"allocation", &Point::prepare, 0xDDDDDD},
                                       {"upload", &Point::upload, 0x56B4E9},
                                       {"compute", &Point::compute, 0x6A51A3, true},
                                       {"compute on the CPU", &Point::compute, 0x8C8C8C, false},
                                       {"download", &Point::download, 0xF0E442}}};

struct Bar {
    const Results* run;
    const Point* point;
    std::string setting; ///< Its values, as an axis would show them.

    /// In steady state no sample holds the allocation.
    Estimate length(const Phase& phase) const {
        const bool counted = (phase.timings != &Point::prepare || run->plan.firstCall) &&
                             phase.onGpu.value_or(point->onGpu()) == point->onGpu();
        return counted ? (point->*phase.timings).by(run->plan.statistic) : Estimate();
    }

    double total() const {
        double sum = 0;
        for (const Phase& phase : phases)
            sum += length(phase).known() ? length(phase).value : 0;
        return sum;
    }
};

bool isFastestOnCpu(const Results& run, const Point& point) {
    return std::ranges::none_of(run.beside(point), [&](const Point& other) {
        return !other.onGpu() && timeOf(run, other).value < timeOf(run, point).value;
    });
}

std::string labelOf(const Results& run, const Setting& setting) {
    std::vector<std::string> values(setting.size());
    for (std::size_t axis = 0; axis < setting.size(); ++axis)
        values[axis] = tickLabel(run, run.plan.axes[axis].name, setting[axis]);
    return phrase(values, ", ");
}

/// Those of one setting lie together. Beside a GPU, only the fastest CPU back end has a bar, since a slow one
/// would shrink the rest to slivers.
std::vector<Bar> barsOf(const std::vector<Results>& runs) {
    const bool gpu = std::ranges::any_of(runs, &Results::gpuRaced);
    std::vector<Bar> bars;
    for (const Results& run : runs) {
        for (const Point& point : run.points) {
            const bool shown =
                point.onGpu() || !gpu || (isFastestOnCpu(run, point) && !showsOnlyItsGpu(runs, run));
            if (!point.counts() || !shown)
                continue;
            const Bar bar{&run, &point, labelOf(run, point.setting)};
            const auto last = std::ranges::find(bars.rbegin(), bars.rend(), bar.setting, &Bar::setting);
            bars.insert(last == bars.rend() ? bars.end() : last.base(), bar);
        }
    }
    if (const auto& axes = runs[0].plan.axes; runs.size() > 1 && !axes.empty())
        std::ranges::stable_sort(
            bars, {}, [&](const Bar& bar) { return positionOf(axes[0].name, bar.point->setting[0]); });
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

} // namespace

void addPhases(Figure& figure, const std::vector<Results>& runs) {
    const std::vector<Bar> bars = barsOf(runs);
    std::map<std::string, double> longestAt;
    for (const Bar& bar : bars)
        longestAt[bar.setting] = std::max(longestAt[bar.setting], bar.total());
    // Stacks cannot be logarithmic, so settings of very different lengths each get a scale of their own.
    constexpr double widestAbsoluteRange = 8;
    const auto [shortest, longest] =
        std::ranges::minmax_element(longestAt, {}, [](const auto& entry) { return entry.second; });
    const bool shares = !bars.empty() && longest->second > widestAbsoluteRange * shortest->second;

    figure.categorical = true;
    for (const Axis& axis : runs[0].plan.axes)
        figure.xLabel = phrase({figure.xLabel, axisTitle(*runs[0].job.algorithm, axis.name)}, ", ");
    figure.yLabel = shares ? "Time, as a share of each setting's longest bar (%)" : "Time (ms)";
    figure.unit = shares ? "\u00A0%" : "\u00A0ms";
    for (const Phase& phase : phases)
        figure.series.push_back({.name = phase.name, .colour = phase.colour});
    double row = -1;
    for (const Bar& bar : bars) {
        constexpr double gap = 0.4;
        const bool follows = &bar != bars.data() && (&bar - 1)->setting == bar.setting;
        row += follows || &bar == bars.data() || longestAt.size() == bars.size() ? 1 : 1 + gap;
        const std::string run = runs.size() == 1       ? ""
                                : bar.run->recorded    ? "recorded"
                                : runs.back().recorded ? ""
                                                       : bar.run->name;
        const std::string backend = phrase({run, describeBackend(*bar.run, bar.point->backend)}, " ");
        figure.ticks.push_back({row, phrase({follows ? "" : bar.setting, backend}, ": ")});
        figure.totals.push_back({row, formatNumber(bar.total()) + "\u00A0ms"});
        for (std::size_t index = 0; index < phases.size(); ++index)
            figure.series[index].data.push_back(
                {row, phrase({backend, describeSetting(*bar.run, bar.point->setting)}, ", "),
                 bar.length(phases[index]).scaled(shares ? 100 / longestAt[bar.setting] : 1)});
    }
    if (const auto run = std::ranges::find_if(runs, &Results::gpuRaced); run != runs.end())
        figure.caption = oneOffCosts(*run);
}

} // namespace framerace::bench
