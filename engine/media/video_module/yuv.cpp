#include "engine/media/video_module/yuv.h"

#include <vector>

#ifdef __x86_64__
#define FRAMERACE_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define FRAMERACE_ALSO_FOR_AVX2
#endif

namespace framerace::video {

namespace {

/// The chroma terms of each pixel of a row.
struct TermRows {
    std::int16_t* blue;
    std::int16_t* green;
    std::int16_t* red;
};

FRAMERACE_ALSO_FOR_AVX2 void spreadChroma(YuvMatrix matrix, const std::uint8_t* u, const std::uint8_t* v,
                                          int count, std::int16_t* __restrict blue,
                                          std::int16_t* __restrict green, std::int16_t* __restrict red) {
    for (int x = 0; x < count; ++x) {
        const ChromaTerms terms = chromaTerms(matrix, u[x], v[x]);
        blue[2 * x] = blue[2 * x + 1] = terms.blue;
        green[2 * x] = green[2 * x + 1] = terms.green;
        red[2 * x] = red[2 * x + 1] = terms.red;
    }
}

FRAMERACE_ALSO_FOR_AVX2 void storeRow(YuvMatrix matrix, const std::uint8_t* luma, TermRows terms, int width,
                                      int channels, std::uint8_t* __restrict to) {
    if (channels == 1) {
        for (int x = 0; x < width; ++x)
            storePixel<1>(matrix, luma[x], {terms.blue[x], terms.green[x], terms.red[x]}, to + x);
    } else {
        for (int x = 0; x < width; ++x)
            storePixel<3>(matrix, luma[x], {terms.blue[x], terms.green[x], terms.red[x]}, to + 3 * x);
    }
}

} // namespace

void convertYuv(const YuvPlanes& planes, const YuvMatrix& matrix, int channels, std::uint8_t* picture) {
    const std::ptrdiff_t width = planes.size.width;
    const int pairs = divUp(planes.size.width, 2);
    std::vector<std::int16_t> storage(6 * pairs);
    const TermRows terms{storage.data(), storage.data() + 2 * pairs, storage.data() + 4 * pairs};
    for (int row = 0; row < planes.size.height; ++row) {
        const std::ptrdiff_t chroma = (row >> planes.chromaRowShift) * planes.chromaStride;
        if ((row & planes.chromaRowShift) == 0)
            spreadChroma(matrix, planes.u + chroma, planes.v + chroma, pairs, terms.blue, terms.green,
                         terms.red);
        storeRow(matrix, planes.y + row * planes.lumaStride, terms, planes.size.width, channels,
                 picture + row * width * channels);
    }
}

} // namespace framerace::video
