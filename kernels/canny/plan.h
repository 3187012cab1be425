#pragma once

#include "kernels/canny/canny.h"
#include "kernels/core/portable.h"

#include <array>

namespace framerace::canny {

/// The parameters as the integers that the tuned targets work with.
struct Plan {
    Plan() = default;
    Plan(const Params& values, int channels);

    Params params;
    int planes = 1; ///< How many channels are smoothed and differentiated.
    int radius = 0; ///< Of the filter without the zeros at its ends; 0 if it changes nothing.
    std::array<std::uint8_t, maxFilterSize> taps{}; ///< The first 2 * radius + 1 count. Unused for radius 0.
    int tapTotal = 1;     ///< A smoothed pixel is its weighted sum over the square of this.
    std::int64_t low = 0; ///< In the units of a magnitude, which for L2 is a square.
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
    return position < 0 ? 0 : position < length ? position : length - 1;
}

/// Non-maximum suppression. The rows hold magnitudes, and each points at the pixel's own column.
template <typename Magnitude>
FRAMERACE_HD bool isPeak(int gx, int gy, const Magnitude* above, const Magnitude* row,
                         const Magnitude* below) {
    const int x = gx < 0 ? -gx : gx;
    const int y = gy < 0 ? -gy : gy;
    const int excess = y > 2 * x ? y - 2 * x : 0; // Keeps the wide gradient's largest values within 32 bits.
    const Magnitude here = row[0];
    if (y << tangentShift < tangent22 * x)
        return here > row[-1] && here >= row[1];
    if (excess << tangentShift > tangent22 * x)
        return here > above[0] && here >= below[0];
    if ((gx ^ gy) < 0)
        return here > above[1] && here > below[-1];
    return here > above[-1] && here > below[1];
}

} // namespace framerace::canny
