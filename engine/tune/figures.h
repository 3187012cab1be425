#pragma once

// A search's results as charts. A plotted point that stands for a setting has its place in Results::points as
// its Datum::item.

#include "engine/bench/panels.h"
#include "engine/tune/results.h"

namespace framerace::tune {

enum class Chart { PrecisionRecall, HeatMap, Curve, Classes, Time };

struct ChartInfo {
    Chart chart;
    const char* id; ///< On the command line.
    const char* title;
};

/// In the order of Chart.
inline constexpr std::array<ChartInfo, 5> chartInfos{
    {{Chart::PrecisionRecall, "precision-recall", "Precision against recall"},
     {Chart::HeatMap, "heatmap", "Heat map"},
     {Chart::Curve, "curve", "Score along an axis"},
     {Chart::Classes, "classes", "Recall by class"},
     {Chart::Time, "time", "Score against time"}}};

inline const ChartInfo& infoOf(Chart chart) {
    return chartInfos.at(static_cast<std::size_t>(chart));
}

/// The charts that this search can have, whatever it has found so far. There are at least two, and the first
/// two are the usual ones.
std::vector<Chart> chartsOf(const Results& results);

/// Throws InputError unless it is one of chartsOf().
Chart parseChart(const std::string& id, const Results& results);

/// `chosen` is marked beside the best, and the chart of classes shows it in place of the best.
bench::Figure figureOf(const Results& results, Chart chart, const Point* chosen = nullptr);

/// The charts side by side, under the search's title and caption.
bench::PanelSet panelsOf(const Results& results, const std::vector<Chart>& charts);

} // namespace framerace::tune
