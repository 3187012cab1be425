#pragma once

#include "kernels/canny/canny.h"
#include "kernels/core/portable.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace framerace::canny {

/// The parameters as the integers that the tuned targets work with.
struct Plan {
    Plan() = default;
    Plan(const Params& values, int channels);

    Params params;
    int planes = 1; ///< How many channels are smoothed and differentiated.
    int radius = 0; ///< Of the filter without the zeros at its ends; 0 if it changes nothing.
    std::array<std::uint8_t, maxFilterSize> taps{}; ///< The first 2 * radius + 1 count.
    int tapTotal = 1;     ///< A smoothed pixel is its weighted sum over the square of this.
    std::int64_t low = 0; ///< In the units of a magnitude, which for L2 is a square. Fits an int for Sobel.
    std::int64_t high = 0;

    /// The weight at `index`, which may lie outside the filter.
    unsigned tap(int index) const { return index >= 0 && index <= 2 * radius ? taps[index] : 0; }
    int gradientRadius() const { return params.aperture / 2; }
};

constexpr int gaussianTotal = 256;

/// tan(22.5 degrees) in fixed point; tan(67.5 degrees) is 2 more.
constexpr int tangentShift = 15;
constexpr int tangent22 = 13573;

/// Tap `index` of Sobel's smoothing filter, a row of Pascal's triangle; 0 outside it.
FRAMERACE_HD constexpr int sobelSmoothing(int aperture, int index) {
    if (index < 0 || index >= aperture)
        return 0;
    int value = 1;
    for (int i = 0; i < index; ++i)
        value = value * (aperture - 1 - i) / (i + 1);
    return value;
}

FRAMERACE_HD constexpr int sobelDerivative(int aperture, int index) {
    return sobelSmoothing(aperture - 2, index - 2) - sobelSmoothing(aperture - 2, index);
}

/// The position inside [0, length) that the smoothing filter reads for `position`.
FRAMERACE_HD int reflect(int position, int length) {
    position = position < 0 ? -position : position;
    if (position < length)
        return position;
    const int period = 2 * length - 2;
    if (position > period)
        position = period == 0 ? 0 : position % period;
    return position < length ? position : period - position;
}

/// The position inside [0, length) that a gradient reads for `position`.
FRAMERACE_HD int replicate(int position, int length) {
    return std::max(0, std::min(position, length - 1));
}

/// Non-maximum suppression: a pixel is a peak if its magnitude is above the value returned.
/// The rows hold magnitudes, and each points at the pixel's own column.
template <typename Magnitude>
FRAMERACE_HD Magnitude peakBar(int gx, int gy, const Magnitude* above, const Magnitude* row,
                               const Magnitude* below) {
    const int x = std::abs(gx);
    const int y = std::abs(gy);
    // Negative below 22.5 degrees, and above 2 * x in fixed point beyond 67.5.
    const int rise = y * (1 << tangentShift) - tangent22 * x;
    const bool steep = sizeof(Magnitude) > sizeof(int) ? rise > (std::int64_t{x} << (tangentShift + 1))
                                                       : rise > x << (tangentShift + 1);
    Magnitude bar = std::max(above[-1], below[1]);
    if ((gx ^ gy) < 0)
        bar = std::max(above[1], below[-1]);
    if (steep)
        bar = std::max<Magnitude>(above[0], below[0] - 1);
    if (rise < 0)
        bar = std::max<Magnitude>(row[-1], row[1] - 1);
    return bar;
}

} // namespace framerace::canny
