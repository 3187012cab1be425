#include "kernels/canny/plan.h"

#include <algorithm>
#include <cmath>

namespace framerace::canny {

namespace {

/// The taps of a symmetric filter from its end up to, but without, its centre.
using HalfFilter = std::array<int, maxFilterSize / 2>;

HalfFilter gaussianHalfFilter(int radius, double sigma) {
    static constexpr HalfFilter tabled[] = {{}, {64}, {16, 64}, {8, 28, 56}, {4, 13, 30, 51}};
    if (sigma == 0 && radius < std::ssize(tabled))
        return tabled[radius];
    if (sigma == 0)
        sigma = 0.15 * (2 * radius + 1) + 0.35;

    const auto bell = [&](int distance) { return std::exp(-0.5 * distance * distance / (sigma * sigma)); };
    double total = 1;
    for (int distance = radius; distance > 0; --distance)
        total += 2 * bell(distance);
    HalfFilter halfFilter{};
    double carried = 0;
    for (int i = 0; i < radius; ++i) {
        carried += gaussianTotal * bell(radius - i) / total;
        halfFilter[i] = static_cast<int>(std::nearbyint(carried));
        carried -= halfFilter[i];
    }
    return halfFilter;
}

/// A peak is above its neighbour and so above 0, which makes a negative threshold the same as 0.
std::int64_t toMagnitude(double threshold, const Params& params) {
    const double aboveEveryGradient = params.gradient == Gradient::Sobel ? 32767 : 1e6;
    const bool scaled = params.gradient == Gradient::Sobel && params.aperture == 7;
    const double value = std::clamp(scaled ? threshold / 16 : threshold, 0.0, aboveEveryGradient);
    return static_cast<std::int64_t>(params.norm == Norm::L2 ? value * value : value);
}

} // namespace

Plan::Plan(const Params& values, int channels)
    : params(values),
      planes(values.color == Color::Channels ? channels : 1),
      radius(values.filterSize / 2),
      low(toMagnitude(std::min(values.low, values.high), values)),
      high(toMagnitude(std::max(values.low, values.high), values)) {
    if (values.smoothing == Smoothing::Box) {
        tapTotal = values.filterSize;
        std::fill_n(taps.begin(), tapTotal, 1);
        return;
    }
    const HalfFilter halfFilter = gaussianHalfFilter(radius, values.sigma);
    int zeros = 0;
    while (zeros < radius && halfFilter[zeros] == 0)
        ++zeros;
    radius -= zeros;
    tapTotal = radius == 0 ? 1 : gaussianTotal;
    int centre = tapTotal;
    for (int i = 0; i < radius; ++i) {
        taps[i] = taps[2 * radius - i] = halfFilter[zeros + i];
        centre -= 2 * taps[i];
    }
    taps[radius] = centre;
}

} // namespace framerace::canny
