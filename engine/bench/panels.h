#pragma once

#include "engine/bench/figure.h"

namespace framerace::bench {

/// The charts of one figure, under one title and caption.
struct PanelSet {
    std::string title;
    std::string caption;
    std::vector<Figure> panels;
    std::vector<std::string> notes; ///< Choices that these runs could not follow.
};

/// The runs that a panel shows. Throws InputError if it names one that is not there.
std::vector<Results> runsOf(const std::vector<Results>& runs, const ChartOptions& panel);

/// Several panels are lettered, and axes that show the same quantity get the same range. Throws InputError.
PanelSet panelsOf(const std::vector<Results>& runs, const FigureSpec& spec);

/// The chart to show unless the user chooses. It is the plan's, or the times if that would be empty, or would
/// compare speedups across machines with a recorded run.
ChartOptions usualChartOf(const std::vector<Results>& runs);

} // namespace framerace::bench
