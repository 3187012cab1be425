#pragma once

// What the user has chosen about a figure. It holds no data, so it can be applied to a newer run.

#include "engine/bench/plan.h"

namespace framerace::bench {

struct SeriesEdit {
    std::optional<bool> shown;
    std::string name; ///< Empty for its own.

    bool operator==(const SeriesEdit&) const = default;
};

/// Whatever is unset goes by the data.
struct AxisEdit {
    std::string label;
    std::optional<double> low;
    std::optional<double> high;

    bool operator==(const AxisEdit&) const = default;
};

/// One chart, which may be a panel of a figure.
struct ChartOptions {
    ChartKind kind = ChartKind::Speedup;
    std::string baseline;     ///< See baseline.h.
    std::optional<bool> logX; ///< Unset goes by the range of the data.
    std::optional<bool> logY;
    std::string title; ///< Above the panel.
    AxisEdit x;        ///< The horizontal axis.
    AxisEdit y;
    std::map<std::string, SeriesEdit> series; ///< By Series::id.
    std::vector<int> runs;                    ///< Counted from 0; empty for all.

    bool operator==(const ChartOptions&) const = default;
};

inline constexpr std::size_t maxPanels = 6;
inline constexpr Size smallestChart{200, 150};
inline constexpr int longestChartSide = 10000;
inline constexpr int lowestDpi = 48;
inline constexpr int highestDpi = 1200;
inline constexpr double smallestPoints = 4;
inline constexpr double largestPoints = 72;
inline constexpr double shortestSideCm = 3;
inline constexpr double longestSideCm = 120;

struct FigureSpec {
    std::vector<ChartOptions> panels{1};
    int columns = 0;   ///< Of panels; 0 for as many as fit.
    std::string title; ///< Empty for that of the runs.
    bool showsTitle = true;
    bool showsCaption = true;
    std::string font; ///< A family; empty for the program's own.
    std::optional<double> points;
    std::optional<double> widthCm;
    std::optional<double> heightCm; ///< Unset for what the contents need.
    std::optional<int> dpi;
    std::optional<Size> pixels; ///< With the DPI, another way to give the width and the height.

    bool operator==(const FigureSpec&) const = default;
};

/// A common place for a figure.
struct FigurePreset {
    const char* id;
    const char* title;
    double widthCm;
    double points;
    bool showsTitle; ///< None shows the caption. A paper sets its own, and a slide has no room for one.

    void applyTo(FigureSpec& spec) const;
};

inline constexpr std::array<FigurePreset, 3> figurePresets{{{"column", "One column", 8.5, 8, false},
                                                            {"page", "Two columns", 17.8, 8, false},
                                                            {"slide", "Slide", 30, 16, true}}};

/// Throws InputError for a value out of range.
void check(const FigureSpec& spec);

Json toJson(const FigureSpec& spec);
/// Throws InputError.
FigureSpec figureFromJson(const Json& json);

} // namespace framerace::bench
