#pragma once

// Integral images as cv::integral defines them: one row and one column larger than the image, starting with
// zeros. Entries wrap around, which leaves the sum of a rectangle right as long as that sum fits.

#include "kernels/core/image.h"
#include "kernels/core/portable.h"
#include "kernels/core/thread_pool.h"

namespace framerace::primitives {

/// Entries from one row of a table to the next. Rows are aligned for the GPU's widest stores.
FRAMERACE_HD std::size_t integralPitch(int imageWidth) {
    return roundUp(static_cast<std::size_t>(imageWidth) + 1, std::size_t{32});
}

inline std::size_t integralEntries(Size image) {
    return integralPitch(image.width) * (image.height + 1);
}

/// Each fills a table of integralEntries() of 32 or 64 bits. The padding of its rows is unspecified.
template <typename Entry>
void integral(const ImageView& gray, Entry* sums, ThreadPool& pool, const std::stop_token& stop = {});
template <typename Entry>
void squareIntegral(const ImageView& gray, Entry* squares, ThreadPool& pool,
                    const std::stop_token& stop = {});
/// Derives the tilted table from the upright one.
template <typename Entry>
void tiltedIntegral(const Entry* sums, Size image, Entry* tilted, const std::stop_token& stop = {});

// A tilted entry is the sum of the triangle that widens upwards from it: all that is left of the triangle's
// right side, less all that is left of its left side. Both are running sums along diagonals. The diagonals
// here wrap around, so that there are image.width + 1 of them, all equally long and independent of each
// other.

/// The first step, for one diagonal. `column(x)` is the offset of an entry within its row.
template <typename Entry, typename Column>
FRAMERACE_HD void sumRightSides(const Entry* __restrict__ sums, Entry* __restrict__ tilted, std::size_t pitch,
                                Size image, int diagonal, Column column) {
    Entry total = 0;
    tilted[column(diagonal)] = 0;
    FRAMERACE_UNROLL_BY_8
    for (int y = 1, x = diagonal; y <= image.height; ++y) {
        x = x == 0 ? image.width : x - 1;
        const std::size_t at = y * pitch + column(x);
        const Entry above = sums[at - pitch];
        total = sums[at] + (x == image.width ? 0 : total - above);
        tilted[at] = total;
    }
}

/// The second step, once the first is complete for every diagonal.
template <typename Entry, typename Column>
FRAMERACE_HD void subtractLeftSides(const Entry* __restrict__ sums, Entry* __restrict__ tilted,
                                    std::size_t pitch, Size image, int diagonal, Column column) {
    Entry total = 0;
    FRAMERACE_UNROLL_BY_8
    for (int y = 1, x = diagonal; y <= image.height; ++y) {
        const std::size_t left = y * pitch + column(x);
        const Entry row = sums[left] - sums[left - pitch];
        x = x == image.width ? 0 : x + 1;
        total = x == 0 ? 0 : total + row;
        tilted[y * pitch + column(x)] -= total;
    }
}

} // namespace framerace::primitives
