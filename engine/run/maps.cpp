#include "engine/run/maps.h"

#include <fmt/format.h>

#include "engine/support/match.h"

namespace framerace {

namespace {

using Map = std::optional<ScalarMap>;

Map heatOf(const Numbers& numbers, Size region) {
    if (region.empty() || numbers.shape().area() < region.area())
        return std::nullopt;

    const auto draw = [&](const auto& matrix) {
        const auto highest = static_cast<double>(std::ranges::max(matrix.view().values()));
        const double scale = highest > 0 ? 254 / highest : 0;
        Image values(region, 1);
        for (int y = 0; y < region.height; ++y) {
            const auto* row = matrix.data() + indexAt(numbers, region, 0, y);
            for (int x = 0; x < region.width; ++x)
                values.row(y)[x] = static_cast<std::uint8_t>(1 + static_cast<double>(row[x]) * scale);
        }
        return ScalarMap{values, Palette::Heat, "0",
                         highest < 100 ? fmt::format("{:.3g}", highest) : fmt::format("{:.0f}", highest)};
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
