#include "engine/run/maps.h"

#include "engine/support/match.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace {

namespace {

using Map = std::optional<ScalarMap>;

Map heatOf(const Numbers& numbers, Size region) {
    if (!covers(numbers, region))
        return std::nullopt;

    const auto draw = [&](const auto& matrix) {
        double lowest = 0;
        double highest = 0;
        for (const double value : matrix.view().values()) {
            lowest = std::isfinite(value) ? std::min(lowest, value) : lowest;
            highest = std::isfinite(value) ? std::max(highest, value) : highest;
        }
        const double scale = highest > lowest ? 254 / (highest - lowest) : 0;
        const auto shade = [&](double value) {
            return std::isfinite(value) ? 1 + (value - lowest) * scale : 0;
        };
        Image values(region, 1);
        for (int y = 0; y < region.height; ++y) {
            const auto* row = matrix.data() + indexAt(numbers, region, 0, y);
            for (int x = 0; x < region.width; ++x)
                values.row(y)[x] = static_cast<std::uint8_t>(shade(static_cast<double>(row[x])));
        }
        const auto label = [](double end) {
            return std::abs(end) < 100 ? fmt::format("{:.3g}", end) : fmt::format("{:.0f}", end);
        };
        return ScalarMap{values, Palette::Heat, label(lowest), label(highest)};
    };
    return std::visit(draw, numbers.values);
}

} // namespace

Map mapOf(const Result& result) {
    return match(
        result.output, [](const Picture& picture) { return Map(ScalarMap{picture.pixels}); },
        [&](const Numbers& numbers) { return heatOf(numbers, result.input.region.size()); },
        [](const Mask&) { return Map(); }, [](const Detections&) { return Map(); },
        [](const Labels&) { return Map(); });
}

} // namespace framerace
