#pragma once

#include "engine/bench/figure.h"

#include <QFontMetricsF>

namespace framerace::charts {

/// The span of one axis of a chart.
struct AxisScale {
    double low = 0;
    double high = 1;
    bool log = false;

    /// Holds all the values with a margin; has a width even for one value or none.
    static AxisScale around(const std::vector<double>& values, bool log, bool fromZero);

    /// With the ends that the user has set.
    AxisScale within(const bench::AxisSpan& span) const;

    /// From 0 at `low` to 1 at `high`.
    double share(double value) const;
    /// At most about `most` round numbers.
    std::vector<bench::Tick> roundTicks(int most, const std::string& suffix = {}) const;
    /// Without the ticks whose labels would run into an earlier one on an axis `length` pixels long.
    std::vector<bench::Tick> thinned(const std::vector<bench::Tick>& ticks, double length,
                                     const QFontMetricsF& metrics, Qt::Orientation orientation) const;
};

} // namespace framerace::charts
