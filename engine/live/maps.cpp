#include "engine/live/maps.h"

#include <fmt/core.h>

namespace framerace {

std::optional<ScalarMap> mapOf(const Result& result) {
    if (const auto* picture = std::get_if<Picture>(&result.output))
        return ScalarMap{picture->pixels};
    const auto* numbers = std::get_if<Numbers>(&result.output);
    const Size region = result.input.region.size();
    if (numbers == nullptr || region.empty() || numbers->shape().area() < region.area())
        return std::nullopt;

    const auto draw = [&](const auto& matrix) {
        const auto highest = static_cast<double>(std::ranges::max(matrix.view().values()));
        const double scale = highest > 0 ? 254 / highest : 0;
        Image values(region, 1);
        for (int y = 0; y < region.height; ++y) {
            const auto* row = matrix.data() + indexAt(*numbers, region, 0, y);
            for (int x = 0; x < region.width; ++x)
                values.row(y)[x] = static_cast<std::uint8_t>(1 + static_cast<double>(row[x]) * scale);
        }
        return ScalarMap{values, Palette::Heat, "0",
                         highest < 100 ? fmt::format("{:.3g}", highest) : fmt::format("{:.0f}", highest)};
    };
    return std::visit(draw, numbers->values);
}

} // namespace framerace
