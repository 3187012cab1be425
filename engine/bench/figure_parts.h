#pragma once

// The kinds of chart, for figure.cpp. Each fills in the axes and the series.

#include "engine/bench/figure.h"

namespace framerace::bench {

void addCurves(Figure& figure, const std::vector<Results>& runs, const ChartOptions& options);
void addPhases(Figure& figure, const std::vector<Results>& runs);
/// What takes the place of the phases in a whole-job race.
void addStages(Figure& figure, const std::vector<Results>& runs);
void addHeatMap(Figure& figure, const Results& results, const ChartOptions& options);

/// The label of an axis's value on a chart.
std::string tickLabel(const Results& results, const std::string& axis, const std::string& value);

} // namespace framerace::bench
