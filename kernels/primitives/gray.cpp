#include "kernels/primitives/gray.h"

#include "kernels/primitives/bands.h"

#include <cstring>

namespace framerace::primitives {

namespace {

template <int Channels>
void convertRow(const std::uint8_t* __restrict from, std::uint8_t* __restrict to, int width) {
    for (int x = 0; x < width; ++x, from += Channels)
        to[x] = Channels < 3 ? from[0] : grayOf(from[0], from[1], from[2]);
}

} // namespace

void toGray(const ImageView& image, std::uint8_t* gray, std::size_t pitch, ThreadPool& pool,
            const std::stop_token& stop) {
    const Bands bands(image.size());
    const auto convert = image.channels == 2   ? convertRow<2>
                         : image.channels == 3 ? convertRow<3>
                                               : convertRow<4>;
    const auto convertBand = [&](int band, int) {
        for (int y = bands.first(band); y < bands.end(band); ++y) {
            if (image.channels == 1)
                std::memcpy(gray + y * pitch, image.row(y), image.width);
            else
                convert(image.row(y), gray + y * pitch, image.width);
        }
    };
    pool.forEach(bands.count(), convertBand, stop);
}

} // namespace framerace::primitives
