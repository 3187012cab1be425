#pragma once

#include "kernels/core/image.h"

#include <stop_token>

namespace framerace::ui {

/// Where an image lies on a canvas: its pixel (i, j) covers the square of side `scale` at
/// (x + i * scale, y + j * scale).
struct Placement {
    Size canvas;
    double scale = 1;
    double x = 0;
    double y = 0;

    bool operator==(const Placement&) const = default;
};

enum class Filter {
    Area, ///< The mean of what a canvas pixel covers. Enlarged pixels are crisp squares.

    Lines,   ///< As Area, but a line one pixel wide stays visible however far it is reduced.
    Peak,    ///< The largest value covered, so that not even a single pixel is lost.
    Nearest, ///< For values that must not be mixed.
};

/// The canvas with `image`, of 1 or 3 channels, placed on it, and 0 elsewhere. Throws Cancelled.
Image resample(const ImageView& image, const Placement& placement, Filter filter, std::stop_token stop = {});

} // namespace framerace::ui
