#include "kernels/primitives/pictures_serial.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace::primitives::serial {

namespace {

void forEachPixel(const ImageView& image, const std::stop_token& stop, const auto& visit) {
    for (int y = 0; y < image.height; ++y) {
        throwIfStopped(stop);
        for (int x = 0; x < image.width; ++x)
            visit(x, y, image.row(y) + static_cast<std::size_t>(x) * image.channels);
    }
}

/// An entry is the triangle that widens upwards from the pixel above it and to its left. That is the two
/// triangles of the row above, less their overlap, plus the two pixels that neither has.
template <typename Entry>
void tilted(const ImageView& gray, Entry* table, std::size_t pitch, const std::stop_token& stop) {
    const auto at = [&](int x, int y) { return y > 0 ? table[y * pitch + x] : 0; };
    const auto pixel = [&](int x, int y) -> Entry { return y >= 0 ? gray.row(y)[x] : 0; };
    for (int y = 1; y <= gray.height; ++y) {
        throwIfStopped(stop);
        table[y * pitch] = at(1, y - 1);
        for (int x = 1; x <= gray.width; ++x) {
            // A triangle whose tip lies beyond the right edge equals the overlap.
            const Entry right = x < gray.width ? at(x + 1, y - 1) - at(x, y - 2) : 0;
            table[y * pitch + x] = at(x - 1, y - 1) + right + pixel(x - 1, y - 1) + pixel(x - 1, y - 2);
        }
    }
}

} // namespace

void toGray(const ImageView& image, std::uint8_t* gray, const std::stop_token& stop) {
    forEachPixel(image, stop, [&](int, int, const std::uint8_t* bgr) {
        *gray++ =
            image.channels < 3 ? bgr[0] : (3735 * bgr[0] + 19235 * bgr[1] + 9798 * bgr[2] + 16384) >> 15;
    });
}

void equalize(const ImageView& gray, std::uint8_t* to, const std::stop_token& stop) {
    std::array<std::int64_t, 256> counts{};
    forEachPixel(gray, stop, [&](int, int, const std::uint8_t* pixel) { ++counts[*pixel]; });
    int darkest = 0;
    while (counts[darkest] == 0)
        ++darkest;
    const std::int64_t brighter = gray.size().area() - counts[darkest];

    std::array<std::uint8_t, 256> values{};
    values[darkest] = brighter == 0 ? darkest : 0;
    std::int64_t upToLevel = 0;
    for (int level = darkest + 1; level < 256 && brighter > 0; ++level) {
        upToLevel += counts[level];
        values[level] = std::lrint(static_cast<float>(upToLevel) * (255.0F / static_cast<float>(brighter)));
    }
    forEachPixel(gray, stop, [&](int, int, const std::uint8_t* pixel) { *to++ = values[*pixel]; });
}

template <typename Entry>
void integral(const ImageView& gray, IntegralKind kind, Entry* table, std::size_t pitch,
              const std::stop_token& stop) {
    std::fill_n(table, gray.width + 1, 0);
    if (kind == IntegralKind::Tilted) {
        tilted(gray, table, pitch, stop);
        return;
    }
    for (int y = 0; y < gray.height; ++y) {
        throwIfStopped(stop);
        const std::uint8_t* pixels = gray.row(y);
        const Entry* above = table + y * pitch;
        Entry* row = table + (y + 1) * pitch;
        Entry rowSum = row[0] = 0;
        for (int x = 0; x < gray.width; ++x) {
            rowSum += kind == IntegralKind::Squared ? pixels[x] * pixels[x] : pixels[x];
            row[x + 1] = above[x + 1] + rowSum;
        }
    }
}

template void integral(const ImageView&, IntegralKind, std::uint32_t*, std::size_t, const std::stop_token&);
template void integral(const ImageView&, IntegralKind, std::uint64_t*, std::size_t, const std::stop_token&);

} // namespace framerace::primitives::serial
