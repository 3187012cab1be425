#pragma once

// The one conversion from 8-bit YUV to BGR, which the CPU's and the GPU's decoders share. Its 16-bit
// arithmetic is rounded as libswscale's is on x86, so untagged video has the pixels that cv::VideoCapture
// gives.

#include "kernels/core/geometry.h"
#include "kernels/core/portable.h"

#include <cstddef>
#include <cstdint>

namespace framerace::video {

/// Factors in units of 1/8192.
struct YuvMatrix {
    std::int16_t black = 0;
    std::int16_t luma = 0;
    std::int16_t blueU = 0;
    std::int16_t greenU = 0;
    std::int16_t greenV = 0;
    std::int16_t redV = 0;
};

/// How a stored picture becomes upright: first the transposition, then the flips.
struct Orientation {
    bool transpose = false;
    bool flipX = false;
    bool flipY = false;

    bool operator==(const Orientation&) const = default;
    FRAMERACE_HD Size apply(Size size) const { return transpose ? Size{size.height, size.width} : size; }
};

/// Planes with one U and V for every two pixels of a row.
struct YuvPlanes {
    Size size;
    const std::uint8_t* y = nullptr;
    const std::uint8_t* u = nullptr;
    const std::uint8_t* v = nullptr;
    std::ptrdiff_t lumaStride = 0;
    std::ptrdiff_t chromaStride = 0;
    int chromaStep = 1;     ///< 2 where U and V alternate in one plane.
    int chromaRowShift = 1; ///< 1 where two rows share their U and V, else 0.
};

/// What U and V add to each colour.
struct ChromaTerms {
    std::int16_t blue;
    std::int16_t green;
    std::int16_t red;
};

FRAMERACE_HD std::int16_t scaledSample(std::int16_t sample, std::int16_t zero, std::int16_t factor) {
    return static_cast<std::int16_t>((static_cast<std::int16_t>((sample - zero) * 8) * factor) >> 16);
}

FRAMERACE_HD ChromaTerms chromaTerms(const YuvMatrix& matrix, std::uint8_t u, std::uint8_t v) {
    return {
        scaledSample(u, 128, matrix.blueU),
        static_cast<std::int16_t>(scaledSample(u, 128, matrix.greenU) + scaledSample(v, 128, matrix.greenV)),
        scaledSample(v, 128, matrix.redV)};
}

FRAMERACE_HD std::uint8_t clampedSum(std::int16_t luma, std::int16_t term) {
    const auto sum = static_cast<std::int16_t>(luma + term);
    const std::int16_t positive = sum < 0 ? std::int16_t{0} : sum;
    return static_cast<std::uint8_t>(positive > 255 ? std::int16_t{255} : positive);
}

/// Writes one pixel as BGR, or as the gray value of that BGR.
template <int Channels>
FRAMERACE_HD void storePixel(const YuvMatrix& matrix, std::uint8_t y, ChromaTerms terms, std::uint8_t* to) {
    const std::int16_t luma = scaledSample(y, matrix.black, matrix.luma);
    const std::uint8_t blue = clampedSum(luma, terms.blue);
    const std::uint8_t green = clampedSum(luma, terms.green);
    const std::uint8_t red = clampedSum(luma, terms.red);
    if constexpr (Channels == 1) {
        to[0] = static_cast<std::uint8_t>(grayOf(blue, green, red));
    } else {
        to[0] = blue;
        to[1] = green;
        to[2] = red;
    }
}

/// The work of one GPU thread: pixel (x, y) of the upright picture, whose rows have no padding.
template <int Channels>
FRAMERACE_HD void convertPixel(const YuvPlanes& planes, const YuvMatrix& matrix, Orientation orientation,
                               int x, int y, std::uint8_t* picture) {
    const Size upright = orientation.apply(planes.size);
    const int across = orientation.flipX ? upright.width - 1 - x : x;
    const int down = orientation.flipY ? upright.height - 1 - y : y;
    const int column = orientation.transpose ? down : across;
    const int row = orientation.transpose ? across : down;
    const std::ptrdiff_t chroma =
        (row >> planes.chromaRowShift) * planes.chromaStride + column / 2 * planes.chromaStep;
    storePixel<Channels>(matrix, planes.y[row * planes.lumaStride + column],
                         chromaTerms(matrix, planes.u[chroma], planes.v[chroma]),
                         picture + (static_cast<std::ptrdiff_t>(y) * upright.width + x) * Channels);
}

/// Converts planes whose chromaStep is 1 on the CPU, into rows without padding. Only the module has it.
void convertYuv(const YuvPlanes& planes, const YuvMatrix& matrix, int channels, std::uint8_t* picture);

} // namespace framerace::video
