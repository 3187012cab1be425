#include "kernels/primitives/equalize.h"

#include "kernels/primitives/bands.h"

#include <array>
#include <vector>

namespace framerace::primitives {

void equalize(const ImageView& gray, std::uint8_t* to, std::size_t pitch, ThreadPool& pool,
              const std::stop_token& stop) {
    using Histogram = std::array<std::uint32_t, grayLevels>;
    // Equal neighbours count in different histograms, so they do not wait for each other.
    constexpr int interleaved = 4;
    const Bands bands(gray.size());
    std::vector<Histogram> partial(pool.threads() * interleaved);
    const auto count = [&](int band, int worker) {
        Histogram* own = &partial[worker * interleaved];
        for (int y = bands.first(band); y < bands.end(band); ++y) {
            const std::uint8_t* row = gray.row(y);
            for (int x = 0, width = gray.width; x < width; ++x)
                ++own[x % interleaved][row[x]];
        }
    };
    pool.forEach(bands.count(), count, stop);

    Histogram histogram{};
    for (const Histogram& part : partial)
        std::ranges::transform(histogram, part, histogram.begin(), std::plus());
    std::array<std::uint8_t, grayLevels> table{};
    for (int value = 0; value < grayLevels; ++value)
        table[value] = equalizedValue(histogram.data(), value);

    const auto replace = [&](int band, int) {
        for (int y = bands.first(band); y < bands.end(band); ++y) {
            const std::uint8_t* row = gray.row(y);
            std::transform(row, row + gray.width, to + y * pitch,
                           [&](std::uint8_t value) { return table[value]; });
        }
    };
    pool.forEach(bands.count(), replace, stop);
}

} // namespace framerace::primitives
