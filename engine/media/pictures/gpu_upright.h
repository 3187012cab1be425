#pragma once

// Turns a picture upright on the GPU, and makes it gray on the way if that is wanted.

#include "kernels/core/image.h"
#include "kernels/core/portable.h"

struct CUstream_st;

namespace framerace {

struct UprightCopy {
    ImageView from;
    int orientation = 1; ///< As in EXIF.
    std::uint8_t* to = nullptr;
    int channels = 1; ///< Of `to`, whose rows have no padding.

    FRAMERACE_HD int width() const { return orientation >= 5 ? from.height : from.width; }
    FRAMERACE_HD int height() const { return orientation >= 5 ? from.width : from.height; }

    /// Writes one pixel of the upright picture.
    FRAMERACE_HD void operator()(int x, int y) const {
        const int turn = (orientation - 1) % 4;
        const int u = turn == 1 || turn == 2 ? width() - 1 - x : x;
        const int v = turn >= 2 ? height() - 1 - y : y;
        const std::uint8_t* source =
            from.data + (orientation >= 5 ? u * from.stride + static_cast<std::size_t>(v) * from.channels
                                          : v * from.stride + static_cast<std::size_t>(u) * from.channels);
        std::uint8_t* target = to + (static_cast<std::size_t>(y) * width() + x) * channels;
        if (channels != from.channels)
            *target = grayOf(source[0], source[1], source[2]);
        else
            for (int channel = 0; channel < channels; ++channel)
                target[channel] = source[channel];
    }
};

/// Only in a build with CUDA.
void enqueue(const UprightCopy& copy, CUstream_st* stream);

} // namespace framerace
