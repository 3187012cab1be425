#pragma once

// A chart as plain data. Drawing it and writing it as CSV both start from here, so they cannot differ.

#include "engine/bench/analysis.h"
#include "engine/model/colours.h"

namespace framerace::bench {

struct ChartOptions {
    ChartKind kind = ChartKind::Speedup;
    std::string baseline;     ///< See baseline.h.
    std::optional<bool> logX; ///< Unset goes by the range of the data.
    std::optional<bool> logY;
};

struct Datum {
    double x = 0;
    std::string label; ///< The setting, in words.
    Estimate y;        ///< Unknown in a gap.
};

enum class Line { Solid, Dashed, Dotted, None };

/// A curve; in a heat map a row; in a chart of phases one phase of every bar.
struct Series {
    std::string name;
    Colour colour = 0;
    double shade = 0; ///< From 0 to 1: sets it apart from other series of its colour.
    int marker = 0;   ///< Numbers the shapes.
    Line line = Line::Solid;
    std::vector<Datum> data; ///< In rising order of x.

    bool empty() const;
};

struct Tick {
    double position = 0;
    std::string label;
};

struct Figure {
    ChartKind kind = ChartKind::Speedup;
    std::string title;
    std::string caption;
    std::string xLabel;
    std::string yLabel;
    std::string valueLabel;  ///< What the values are, where that is not `yLabel`.
    std::string unit;        ///< Follows a value: "×", " ms".
    std::vector<Tick> ticks; ///< Along x; empty for round numbers.
    bool categorical = false;
    bool logX = false;
    bool logY = false;
    std::optional<double> guide;  ///< A level to measure against, such as 1×.
    std::vector<Tick> breakEvens; ///< On the guide.
    std::vector<Tick> totals;     ///< Of each bar.
    std::vector<Series> series;
    std::string whyEmpty; ///< Set exactly if there are no series.

    bool hasCurves() const { return kind != ChartKind::Phases && kind != ChartKind::HeatMap; }
};

/// Why the runs cannot share a chart, or "".
std::string whyNoOverlay(const Results& first, const Results& second);

/// Overlays one or more runs; a heat map shows the first. Throws InputError if they cannot share a chart, or
/// for a baseline that the algorithm does not have.
Figure figureOf(const std::vector<Results>& runs, const ChartOptions& options);

} // namespace framerace::bench
