#pragma once

#include "kernels/canny/plan.h"

namespace framerace::canny {

/// Row kernels run on whole vectors, so they may read and write this many values past the end of a row.
/// Only the caller's image and the mask are never overrun.
constexpr int rowSlack = 256;

/// One row of gradients and their magnitudes. Each array has the narrowest type that holds its values: see
/// hasShortGradients() and hasLongMagnitudes().
struct GradientRow {
    void* x;
    void* y;
    void* magnitude;
};

inline bool hasShortGradients(const Params& params) {
    return params.gradient == Gradient::Sobel && params.aperture < 7;
}

inline bool hasLongMagnitudes(const Params& params) {
    return params.aperture > 127; // 2 * (255 * 129)^2 is past 2^31.
}

/// The SIMD loops of the CPU target. `count` is the number of outputs.
struct RowKernels {
    using Pixel = std::uint16_t;
    using Word = std::uint64_t;

    /// Widens `count` pixels of the image into one row for each of the plan's planes.
    void (*load)(const Plan& plan, const std::uint8_t* pixels, int channels, int count, Pixel* const* planes);
    /// The filter down 2 * radius + 1 rows, not rounded.
    void (*smoothColumns)(const Plan& plan, const Pixel* const* rows, int count, Pixel* sums);
    /// The filter along count + 2 * radius such sums, rounded to pixels.
    void (*smoothRow)(const Plan& plan, const Pixel* sums, int count, Pixel* pixels);
    /// The gradients of the middle one of `aperture` rows, each of count + aperture - 1 pixels.
    /// The wide gradient needs the rows' column sums in `sums`; Sobel uses it and `spare` as scratch.
    void (*differentiate)(const Plan& plan, const Pixel* const* rows, int count, Pixel* sums, Pixel* spare,
                          const GradientRow& out);
    /// Adds one row to column sums and, unless it is null, takes another away.
    void (*slideSums)(const Pixel* entering, const Pixel* leaving, int count, Pixel* sums);
    /// Replaces the gradients in `best` where those of `other` are larger.
    void (*keepSteepest)(const Plan& plan, const GradientRow& other, int count, const GradientRow& best);
    /// Sorts the peaks of rows[1] into strong and weak bits. Pixel 0 is at index 1 of the three rows.
    void (*suppress)(const Plan& plan, const GradientRow* rows, int count, Word* strong, Word* weak);
    /// One pass of hysteresis, down and back up, over `count` words in rows of `stride`: weak bits that touch
    /// strong ones turn strong. It does much of the work but promises nothing.
    void (*sweep)(Word* strong, Word* weak, std::ptrdiff_t stride, std::ptrdiff_t count);
    void (*expandBits)(const Word* bits, int count, std::uint8_t* bytes);
};

/// The kernels for the best instruction set that this processor has.
const RowKernels& rowKernels();

} // namespace framerace::canny
