#pragma once

// A chart as plain data. Drawing it and writing it as CSV both start from here, so they cannot differ.

#include "engine/bench/analysis.h"
#include "engine/model/colours.h"

namespace framerace::bench {

struct Datum {
    double x = 0;
    std::string label; ///< The setting, in words.
    Estimate y;        ///< Unknown in a gap.
    int item = -1;     ///< What a click on it reports; -1 if it cannot be clicked.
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
    std::string
        id; ///< For the user's edits. It does not depend on the runs' names; if empty, it is the name.
    std::string over;      ///< The baseline of a speedup.
    bool optional = false; ///< Hidden unless it is asked for.
    int rhythm = 0;        ///< From 1 on, numbers the long dashes that break up a solid line, for gray print.

    bool empty() const;
};

struct Tick {
    double position = 0;
    std::string label;
};

/// A series as the user can choose it.
struct SeriesChoice {
    std::string id;
    std::string name; ///< Before any renaming.
    bool shown = true;
    bool optional = false;
};

/// The span of an axis, apart from what the chart's own data needs.
struct AxisSpan {
    std::optional<double> low;
    std::optional<double> high;
    std::vector<double> covers; ///< The values of other panels.

    bool holds(double value) const { return value >= low.value_or(value) && value <= high.value_or(value); }
};

struct BreakEvenMark {
    double position = 0;
    std::string label;
    std::string series; ///< Its id.
};

/// A ring around a point, or a frame around a cell of a heat map.
struct Mark {
    double x = 0;
    double y = 0;
    std::string label;
    bool solid = true; ///< Otherwise its line is dotted.
};

struct Figure {
    ChartKind kind = ChartKind::Speedup;
    std::string title;
    std::string caption;
    std::string xLabel;
    std::string yLabel;
    std::string valueLabel;  ///< Above the plot: what the values are, or how to read them.
    std::string unit;        ///< Follows a value: "×", " ms".
    std::vector<Tick> ticks; ///< Along x; empty for round numbers.
    bool categorical = false;
    bool logX = false;
    bool logY = false;
    std::optional<double> guide;           ///< A level to measure against, such as 1×.
    std::vector<BreakEvenMark> breakEvens; ///< On the guide.
    std::vector<Tick> totals;              ///< Of each bar.
    AxisSpan xAxis;                        ///< The horizontal one, also in a chart of bars.
    AxisSpan yAxis;
    std::vector<Series> series; ///< Those that are shown.
    std::vector<SeriesChoice> choices;
    std::string whyEmpty; ///< Set exactly if there are no series.

    std::vector<Mark> marks;
    std::optional<Tick> limit;       ///< A vertical line among curves.
    bool fromZero = true;            ///< Whether a linear vertical axis of curves holds 0.
    std::optional<double> heatFloor; ///< Lower values get the colour of this one.
    std::optional<int> decimals;     ///< Of a value under the pointer; unset for three digits.

    bool hasCurves() const { return kind != ChartKind::Phases && kind != ChartKind::HeatMap; }
};

/// Why the runs cannot share a chart, or "".
std::string whyNoOverlay(const Results& first, const Results& second);

/// Overlays one or more runs, and applies the edits of `options` other than its choice of runs; a heat map
/// shows the first. Throws InputError if they cannot share a chart, or for a baseline that the algorithm does
/// not have.
Figure figureOf(const std::vector<Results>& runs, const ChartOptions& options);

} // namespace framerace::bench
