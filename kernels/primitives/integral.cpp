#include "kernels/primitives/integral.h"

#include "kernels/core/error.h"
#include "kernels/primitives/bands.h"
#include "kernels/primitives/simd.h"

#include <numeric>
#include <vector>

namespace framerace::primitives {

namespace {

/// First the last row of each band, from the bands' totals; then the other rows of all bands at once.
template <typename Entry, bool Squared>
void integrate(const ImageView& gray, Entry* table, ThreadPool& pool, const std::stop_token& stop) {
    const std::size_t pitch = integralPitch(gray.width);
    const int width = gray.width;
    const Bands bands(gray.size());
    const auto term = [](Entry pixel) { return Squared ? pixel * pixel : pixel; };

    const auto fillRows = [&](int first, int end) {
        for (int y = first; y < end; ++y) {
            const std::uint8_t* pixels = gray.row(y);
            const Entry* above = table + y * pitch;
            Entry* row = table + (y + 1) * pitch;
            Entry total = row[0] = 0;
            if constexpr (std::is_same_v<Entry, std::uint32_t> && !Squared)
                simd().integrateRow(pixels, above + 1, row + 1, width);
            else
                for (int x = 0, count = width; x < count; ++x)
                    row[x + 1] = above[x + 1] + (total += term(pixels[x]));
        }
    };
    std::fill_n(table, width + 1, 0);
    // The extra pass pays only if several threads share it.
    constexpr int fewestSharedBands = 8;
    if (pool.threads() == 1 || bands.count() < fewestSharedBands) {
        for (int band = 0; band < bands.count(); ++band) {
            throwIfStopped(stop);
            fillRows(bands.first(band), bands.end(band));
        }
        return;
    }

    const auto totalOfBand = [&](int band, int) {
        Entry* __restrict last = table + bands.end(band) * pitch;
        std::fill_n(last, width + 1, 0);
        for (int y = bands.first(band); y < bands.end(band); ++y) {
            const std::uint8_t* __restrict pixels = gray.row(y);
            for (int x = 0, count = width; x < count; ++x)
                last[x + 1] += term(pixels[x]);
        }
        std::partial_sum(last, last + width + 1, last);
    };
    pool.forEach(bands.count(), totalOfBand, stop);

    for (int band = 1; band < bands.count(); ++band) {
        Entry* last = table + bands.end(band) * pitch;
        std::transform(last, last + width + 1, table + bands.first(band) * pitch, last, std::plus());
    }

    pool.forEach(
        bands.count(), [&](int band, int) { fillRows(bands.first(band), bands.end(band) - 1); }, stop);
}

} // namespace

template <typename Entry>
void integral(const ImageView& gray, Entry* sums, ThreadPool& pool, const std::stop_token& stop) {
    integrate<Entry, false>(gray, sums, pool, stop);
}

template <typename Entry>
void squareIntegral(const ImageView& gray, Entry* squares, ThreadPool& pool, const std::stop_token& stop) {
    integrate<Entry, true>(gray, squares, pool, stop);
}

template <typename Entry>
void tiltedIntegral(const Entry* sums, Size image, Entry* tilted, const std::stop_token& stop) {
    const std::size_t pitch = integralPitch(image.width);
    const int width = image.width;
    // Indexed by diagonal, so a row advances all of them in place.
    std::vector<Entry> rightSides(width + image.height + 1);
    std::vector<Entry> leftSides(rightSides.size());
    std::fill_n(tilted, width + 1, 0);
    for (int y = 1; y <= image.height; ++y) {
        throwIfStopped(stop);
        const Entry* row = sums + y * pitch;
        const Entry* above = row - pitch;
        Entry* right = rightSides.data() + y;
        Entry* left = leftSides.data() + (image.height - y);
        right[width] = above[width];
        for (int x = 0; x <= width; ++x)
            right[x] += row[x] - above[x];
        for (int x = 0; x < width; ++x)
            left[x + 1] += row[x] - above[x];
        std::transform(right, right + width + 1, left, tilted + y * pitch, std::minus());
    }
}

template void integral(const ImageView&, std::uint32_t*, ThreadPool&, const std::stop_token&);
template void integral(const ImageView&, std::uint64_t*, ThreadPool&, const std::stop_token&);
template void squareIntegral(const ImageView&, std::uint32_t*, ThreadPool&, const std::stop_token&);
template void squareIntegral(const ImageView&, std::uint64_t*, ThreadPool&, const std::stop_token&);
template void tiltedIntegral(const std::uint32_t*, Size, std::uint32_t*, const std::stop_token&);
template void tiltedIntegral(const std::uint64_t*, Size, std::uint64_t*, const std::stop_token&);

} // namespace framerace::primitives
