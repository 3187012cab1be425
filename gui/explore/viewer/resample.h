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
    /// For a mask. A lone line stays visible however far it is reduced, and where lines crowd, the tone shows
    /// their density.
    Lines,
    Peak,    ///< The largest value covered, so that not even a single pixel is lost.
    Nearest, ///< For values that must not be mixed.
};

/// The canvas with `image`, of 1 or 3 channels, placed on it, and 0 elsewhere. Throws Cancelled.
Image resample(const ImageView& image, const Placement& placement, Filter filter, std::stop_token stop = {});

/// Three layers of a canvas, as the opacity of each.
struct DifferenceLayers {
    Image shared;
    Image onlyOwn;
    Image onlyOther;
};

/// Places the masks of a comparison so that each takes its share of the canvas, and a lone difference is
/// never lost. `own` holds `onlyOwn`; if it is empty, nothing is shared. Throws Cancelled.
DifferenceLayers resampleDifference(const ImageView& own, const ImageView& onlyOwn,
                                    const ImageView& onlyOther, const Placement& placement,
                                    const std::stop_token& stop = {});

} // namespace framerace::ui
