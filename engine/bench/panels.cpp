#include "engine/bench/panels.h"

#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

/// Lets `panel` cover the data of `other` too, on each axis that they have in common.
void shareAxes(Figure& panel, const Figure& other) {
    if (!panel.hasCurves() || !other.hasCurves())
        return;
    const bool sameX = !panel.categorical && panel.xLabel == other.xLabel && panel.logX == other.logX;
    const bool sameY = panel.kind == other.kind && panel.unit == other.unit && panel.logY == other.logY;
    for (const Series& series : other.series) {
        for (const Datum& datum : series.data) {
            if (sameX)
                panel.xAxis.covers.push_back(datum.x);
            if (sameY)
                panel.yAxis.covers.insert(panel.yAxis.covers.end(),
                                          {datum.y.value, datum.y.low, datum.y.high});
        }
    }
}

/// A logarithmic axis that one panel needs is used by all that show the same quantity.
void shareLogScales(std::vector<Figure>& panels, const std::vector<Results>& runs, const FigureSpec& spec) {
    for (std::size_t index = 0; index < panels.size(); ++index) {
        ChartOptions options = spec.panels[index];
        const auto needsLog = [&](const Figure& other) { return other.logY && other.kind == options.kind; };
        if (options.logY || panels[index].logY || options.y.low.value_or(1) <= 0 ||
            std::ranges::none_of(panels, needsLog))
            continue;
        options.logY = true;
        panels[index] = figureOf(runsOf(runs, options), options);
    }
}

} // namespace

std::vector<Results> runsOf(const std::vector<Results>& runs, const ChartOptions& panel) {
    if (panel.runs.empty())
        return runs;
    std::vector<Results> chosen;
    for (const int index : panel.runs) {
        if (index >= std::ssize(runs))
            throw InputError(fmt::format("a panel shows run {}, but the figure was given {}", index + 1,
                                         counted(std::ssize(runs), "run", "runs")));
        chosen.push_back(runs[index]);
    }
    return chosen;
}

PanelSet panelsOf(const std::vector<Results>& runs, const FigureSpec& spec) {
    check(spec);
    PanelSet set;
    std::vector<std::string> titles;
    std::vector<std::string> captions;
    for (const ChartOptions& options : spec.panels) {
        const Figure& panel = set.panels.emplace_back(figureOf(runsOf(runs, options), options));
        addOnce(titles, panel.title);
        for (const auto& [id, edit] : options.series)
            if (std::ranges::count(panel.choices, id, &SeriesChoice::id) == 0)
                addOnce(set.notes, fmt::format("The chart has no series \"{}\" to change.", id));
    }
    shareLogScales(set.panels, runs, spec);
    set.title = spec.title.empty() ? phrase(titles, "; ") : spec.title;
    const bool several = set.panels.size() > 1;
    for (std::size_t index = 0; index < set.panels.size(); ++index) {
        Figure& panel = set.panels[index];
        const std::string& own = spec.panels[index].title;
        const std::string letter = several ? fmt::format("({})", static_cast<char>('a' + index)) : "";
        const std::string usual =
            titles.size() > 1 ? panel.title : chartKinds[static_cast<std::size_t>(panel.kind)].title;
        panel.title = phrase({letter, several && own.empty() ? usual : own}, " ");
        for (const Figure& other : set.panels)
            if (&other != &panel)
                shareAxes(panel, other);

        // What an earlier panel's caption has said is not said again.
        const std::string caption = std::exchange(panel.caption, "");
        const auto said = std::ranges::find_if(
            captions, [&](const std::string& earlier) { return caption.starts_with(earlier); });
        const std::string fresh = said == captions.end() ? caption : trimmed(caption.substr(said->size()));
        if (!fresh.empty() && set.caption.find(fresh) == std::string::npos)
            set.caption = phrase(
                {set.caption, phrase({index > 0 || titles.size() > 1 ? letter : "", fresh}, " ")}, "\n");
        captions.push_back(caption);
    }
    return set;
}

ChartOptions usualChartOf(const std::vector<Results>& runs) {
    const Plan& plan = runs.at(0).plan;
    ChartOptions options{plan.chart, plan.baseline};
    const bool besideRecorded = runs.size() > 1 && runs.back().recorded;
    if ((besideRecorded && plan.chart == ChartKind::Speedup && plan.baseline.empty()) ||
        (!runs[0].points.empty() && figureOf({runs[0]}, options).series.empty()))
        options.kind = ChartKind::Time;
    return options;
}

} // namespace framerace::bench
