#include "gui/charts/axis_scale.h"

#include "engine/bench/wording.h"

#include <cmath>
#include <ranges>

namespace framerace::charts {

namespace {

std::vector<double> linearTicks(double low, double high, int most) {
    const double least = (high - low) / most;
    const double power = std::pow(10, std::floor(std::log10(least)));
    double step = 10 * power;
    for (const double multiple : {5.0, 2.0, 1.0})
        if (multiple * power >= least)
            step = multiple * power;
    std::vector<double> ticks;
    for (int index = 0; index <= most; ++index)
        if (const double tick = (std::ceil(low / step) + index) * step; tick <= high)
            ticks.push_back(tick);
    return ticks;
}

std::vector<double> logTicks(double low, double high, const std::vector<double>& multiples) {
    std::vector<double> ticks;
    for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high; ++power)
        for (const double multiple : multiples)
            if (const double tick = multiple * std::pow(10, power); tick >= low && tick <= high)
                ticks.push_back(tick);
    return ticks;
}

} // namespace

AxisScale AxisScale::around(const std::vector<double>& values, bool log, bool fromZero) {
    constexpr double margin = 0.05;
    if (values.empty())
        return {log ? 0.1 : 0, 1, log};
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    if (log) {
        const double factor = *most > *least ? std::pow(*most / *least, margin) : 2;
        return {*least / factor, *most * factor, true};
    }
    const double low = fromZero ? 0 : *least;
    const double reach =
        *most > low ? margin * (*most - low) : std::max(std::abs(low) / 2, low == 0 ? 1.0 : 0);
    return {fromZero ? 0 : low - reach, *most + (fromZero ? 2 * reach : reach), false};
}

AxisScale AxisScale::within(const bench::AxisSpan& span) const {
    AxisScale scale{span.low.value_or(low), span.high.value_or(high), log};
    if (scale.low < scale.high)
        return scale;
    // The one end that was set lies beyond all the data.
    if (span.low)
        scale.high = log ? scale.low * (high / low) : scale.low + (high - low);
    else
        scale.low = log ? scale.high / (high / low) : scale.high - (high - low);
    return scale;
}

double AxisScale::share(double value) const {
    return log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

std::vector<bench::Tick> AxisScale::roundTicks(int most, const std::string& suffix) const {
    constexpr std::size_t fewest = 3;
    most = std::max<int>(most, fewest);
    std::vector<double> positions;
    if (log)
        for (const std::vector<double>& multiples : {std::vector<double>{1, 2, 5}, {1, 3}, {1}})
            if (positions = logTicks(low, high, multiples); std::ssize(positions) <= most)
                break;
    if (positions.size() < fewest)
        positions = linearTicks(low, high, most);
    std::vector<bench::Tick> ticks;
    ticks.reserve(positions.size());
    for (const double position : positions)
        ticks.push_back({position, bench::formatShort(position, 6) + suffix});
    return ticks;
}

std::vector<bench::Tick> AxisScale::thinned(const std::vector<bench::Tick>& ticks, double length,
                                            const QFontMetricsF& metrics, Qt::Orientation orientation) const {
    std::vector<bench::Tick> kept;
    double free = std::numeric_limits<double>::infinity();
    for (const bench::Tick& tick : std::views::reverse(ticks)) {
        const double extent = orientation == Qt::Vertical
                                  ? metrics.ascent()
                                  : metrics.horizontalAdvance(QString::fromStdString(tick.label + " "));
        const double centre = share(tick.position) * length;
        if (centre + extent / 2 <= free) {
            kept.insert(kept.begin(), tick);
            free = centre - extent / 2;
        }
    }
    return kept;
}

} // namespace framerace::charts
