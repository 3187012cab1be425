#include "engine/bench/figure_parts.h"

#include "engine/bench/baseline.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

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
    figure.logY = options.logY.value_or(wantsLogY(figure) && options.y.low.value_or(1) > 0);
    for (Series& series : figure.series) {
        for (Datum& datum : series.data) {
            if (figure.logY && datum.y.value <= 0)
                datum.y = {};
            else if (figure.logY && datum.y.low <= 0)
                datum.y = {datum.y.value};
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

void chooseSeries(Figure& figure, const ChartOptions& options) {
    const bool onlyOptional = std::ranges::all_of(figure.series, &Series::optional);
    for (Series& series : figure.series) {
        series.id = series.id.empty() ? series.name : series.id;
        const auto edit = options.series.find(series.id);
        const bool optional = series.optional && !onlyOptional;
        const bool shown = edit == options.series.end() ? !optional : edit->second.shown.value_or(!optional);
        figure.choices.push_back(
            {series.id, series.name + (optional ? " over " + series.over : ""), shown, optional});
    }
    const auto isHidden = [&](const std::string& id) {
        return !std::ranges::find(figure.choices, id, &SeriesChoice::id)->shown;
    };
    std::erase_if(figure.series, [&](const Series& series) { return isHidden(series.id); });
    std::erase_if(figure.breakEvens, [&](const BreakEvenMark& mark) { return isHidden(mark.series); });
}

void editAxis(AxisSpan& span, std::string& label, const AxisEdit& edit, bool numeric, bool log) {
    label = edit.label.empty() ? label : edit.label;
    if ((edit.low || edit.high) && !numeric)
        throw InputError("an axis of categories has no range to set");
    if (log && std::min(edit.low.value_or(1), edit.high.value_or(1)) <= 0)
        throw InputError("the range of a logarithmic axis must lie above 0");
    span = {edit.low, edit.high};
}

void applyEdits(Figure& figure, const ChartOptions& options) {
    for (Series& series : figure.series)
        if (const auto edit = options.series.find(series.id);
            edit != options.series.end() && !edit->second.name.empty())
            series.name = edit->second.name;
    const bool bars = figure.kind == ChartKind::Phases; // Their values lie along the horizontal axis.
    editAxis(figure.xAxis, bars ? figure.yLabel : figure.xLabel, options.x, bars || !figure.categorical,
             figure.logX);
    editAxis(figure.yAxis, bars ? figure.xLabel : figure.yLabel, options.y, figure.hasCurves(), figure.logY);
    std::erase_if(figure.breakEvens, [&](const BreakEvenMark& mark) {
        return !figure.xAxis.holds(mark.position) || !figure.yAxis.holds(1);
    });
}

std::string noteOnRecorded(const std::vector<Results>& runs) {
    const Results& own = runs.front();
    const Results& recorded = runs.back();
    if (!showsOnlyItsGpu(runs, recorded))
        return "";
    const auto workOf = [](const Results& run) {
        return std::tuple(run.job.params, run.job.input, run.job.framing,
                          run.plan.axes.size() > 1 ? run.plan.axes[1] : Axis());
    };
    const bool sameWork = workOf(own) == workOf(recorded);
    return fmt::format("The GPU's times were {}, in another machine{}.", recorded.name,
                       sameWork ? "" : ", with another input or other parameters");
}

/// A plan's title may name a chart that could not be drawn.
std::string titleFor(const std::vector<Results>& runs, ChartKind kind) {
    std::vector<std::string> titles;
    for (const Results& run : runs) {
        const ChartKind planned = run.plan.chart;
        const bool namesOtherChart =
            kind != planned && (planned == ChartKind::Energy || planned == ChartKind::Efficiency);
        if (titles.empty() || run.job.algorithm->id != runs[0].job.algorithm->id)
            addOnce(titles, namesOtherChart ? run.job.algorithm->title : titleOf(run));
    }
    return phrase(titles, "; ");
}

} // namespace

bool showsOnlyItsGpu(const std::vector<Results>& runs, const Results& run) {
    return run.recorded && !runs[0].recorded;
}

bool Series::empty() const {
    return std::none_of(data.begin(), data.end(), [](const Datum& datum) { return datum.y.known(); });
}

std::string tickLabel(const Results& results, const std::string& axis, const std::string& value) {
    if (const auto whole = toNumber<int>(value); whole >= 1000 && axis != gpusAxis)
        return groupedDigits(*whole);
    return axis == gpusAxis ? describeChoice(results, axis, value) : describeValue(axis, value);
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

    Figure figure{.kind = options.kind, .title = titleFor(runs, options.kind)};
    if (options.kind == ChartKind::HeatMap)
        addHeatMap(figure, first, options);
    else if (options.kind == ChartKind::Phases && first.plan.wholeJob)
        addStages(figure, runs);
    else if (options.kind == ChartKind::Phases)
        addPhases(figure, runs);
    else
        addCurves(figure, runs, options);
    if (options.kind == ChartKind::Speedup || options.kind == ChartKind::HeatMap)
        figure.caption = phrase({figure.caption, noteOnBaseline(first, options.baseline)}, " ");

    // A heat map keeps its empty rows, which are gaps.
    const auto empty = std::mem_fn(&Series::empty);
    if (options.kind != ChartKind::HeatMap || std::all_of(figure.series.begin(), figure.series.end(), empty))
        std::erase_if(figure.series, empty);
    chooseSeries(figure, options);
    if (figure.series.empty())
        figure.whyEmpty = figure.choices.empty() ? whyEmpty(first, options.kind) : "Every series is hidden.";
    if (options.kind == ChartKind::Speedup)
        labelSpeedups(figure, runs);
    if (options.kind != ChartKind::HeatMap)
        figure.valueLabel = phrase({noteOnRecorded(runs), figure.valueLabel}, " ");
    chooseYScale(figure, options);
    applyEdits(figure, options);

    const bool overlaid = runs.size() > 1 && options.kind != ChartKind::HeatMap;
    std::vector<std::string> captions;
    for (const Results& run : std::span(runs).first(overlaid ? runs.size() : 1))
        if (!run.points.empty())
            captions.push_back(phrase({overlaid && !run.recorded ? run.name : "", captionOf(run)}, ": "));
    figure.caption = phrase({phrase(captions, "\n"), figure.caption}, overlaid ? "\n" : " ");
    return figure;
}

} // namespace framerace::bench
