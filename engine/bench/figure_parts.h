#pragma once

// The kinds of chart, for figure.cpp. Each fills in the axes and the series.

#include "engine/bench/figure.h"

namespace framerace::bench {

void addCurves(Figure& figure, const std::vector<Results>& runs, const ChartOptions& options);
void addPhases(Figure& figure, const std::vector<Results>& runs);
/// What takes the place of the phases in a whole-job race.
void addStages(Figure& figure, const std::vector<Results>& runs);
void addHeatMap(Figure& figure, const Results& results, const ChartOptions& options);

/// True for a recorded run beside the user's own, to which it adds only its GPU.
bool showsOnlyItsGpu(const std::vector<Results>& runs, const Results& run);

/// Names the baseline on the axis if all curves that are shown share it, and otherwise in each curve's name.
void labelSpeedups(Figure& figure, const std::vector<Results>& runs);

/// The label of an axis's value on a chart.
std::string tickLabel(const Results& results, const std::string& axis, const std::string& value);

} // namespace framerace::bench
