#pragma once

// The ensemble and its scales in integers. This is the definition that all back ends follow.
//
// At each scale the image is covered by a grid of square cells, each an enlarged pixel of the cascade's
// window. Features lie on that grid, and windows move by `stride` cells.
//
//   corner     The integral image at a corner of the grid. Between pixels it is interpolated, which gives the
//              exact sum over a fractional area. It is rounded down to 1/256, multiplied by 2^exponent and
//              rounded down again.
//   value      The weighted sum of a feature's rectangles, from their corners. It fits 32 bits.
//   contrast   The window's standard deviation, at least minDeviation: for the `inner` box of whole pixels,
//              max(floor(sqrt((area * squares - sum^2) >> spreadShift)), leastRoot) * gain >> 16.
//   votes      The sum over all stumps of alpha, negated where value < threshold * contrast.

#include "kernels/cascade/model.h"
#include "kernels/core/portable.h"

namespace framerace::window {

/// Positions and scales are in 1/256 of a pixel.
constexpr int subpixelBits = 8;
constexpr int subpixels = 1 << subpixelBits;
/// A flatter window counts as having this deviation, so that its noise is not amplified into features.
constexpr int minDeviation = 10;

struct Stump {
    struct Rect {
        Box box;
        int weight = 0;
    };

    std::vector<Rect> rects;
    bool tilted = false;
    int threshold = 0;
    int alpha = 0;
};

struct Ensemble {
    Size window;
    std::vector<Stump> stumps;
    /// No value and no threshold times contrast is larger, in gray levels times cells.
    double reach = 0;
    int thresholdBits = 0; ///< Binary places of the thresholds.
    double zeroVotes = 0;  ///< The votes that score 0,
    double unitVotes = 1;  ///< and how many more score 1.

    double scoreOf(int votes) const { return (votes - zeroVotes) / unitVotes; }
    /// The fewest votes that reach `score`.
    int votesFor(double score) const;
};

/// The model begins with that many Haar stumps. Throws InputError if their values cannot fit 32 bits.
Ensemble makeEnsemble(const cascade::Model& model, int features);

/// Only 32-bit members: scan.cl reads it too.
struct Scale {
    int cell = 0; ///< Its side, in subpixels.
    int columns = 0;
    int rows = 0; ///< Of windows.
    int exponent = 0;
    int innerWidth = 0; ///< The window less one cell on every side, in pixels.
    int innerHeight = 0;
    int spreadShift = 0;
    std::uint32_t leastRoot = 0;
    std::uint32_t gain = 0;

    /// The whole pixel that is nearest to a line of the grid.
    FRAMERACE_HD int pixelAt(int line) const { return (line * cell + subpixels / 2) >> subpixelBits; }
    /// A length is rounded half down, so that no box sticks out of the image.
    int lengthOf(int cells) const { return (cells * cell + subpixels / 2 - 1) >> subpixelBits; }
};

/// From small to large, up to the size of the image or until values would no longer fit.
std::vector<Scale> makeScales(const Ensemble& ensemble, Size image, int stride, double factor);

} // namespace framerace::window
