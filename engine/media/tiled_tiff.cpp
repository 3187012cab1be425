#include "engine/media/tiled_tiff.h"

#include <tiffio.h>

#include <memory>
#include <vector>

namespace framerace {

namespace {

/// Far more than any writer uses, and no danger to the memory.
constexpr tmsize_t maxTileBytes = 256 << 20;

template <typename T>
T tag(TIFF* tiff, ttag_t id) {
    T value = 0;
    TIFFGetFieldDefaulted(tiff, id, &value);
    return value;
}

/// Keeps all 16 bits, so that a narrow range of values can be stretched.
QImage readDeep(TIFF* tiff, QSize size, int samples) {
    QImage image(size, samples == 1 ? QImage::Format_Grayscale16 : QImage::Format_RGBX64);
    const auto tileWidth = static_cast<int>(tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH));
    const auto tileHeight = static_cast<int>(tag<std::uint32_t>(tiff, TIFFTAG_TILELENGTH));
    std::vector<std::uint16_t> tile(TIFFTileSize(tiff) / 2);
    if (image.isNull() || tileWidth < size.width())
        return {};
    image.fill(Qt::white);
    for (int y = 0; y < size.height(); ++y) {
        if (y % tileHeight == 0 && TIFFReadTile(tiff, tile.data(), 0, y, 0, 0) < 0)
            return {};
        const std::uint16_t* from = &tile[static_cast<std::size_t>(y % tileHeight) * tileWidth * samples];
        auto* to = reinterpret_cast<std::uint16_t*>(image.scanLine(y));
        for (int x = 0; x < size.width(); ++x, from += samples, to += image.depth() / 16)
            std::copy_n(from, samples, to);
    }
    return image;
}

} // namespace

QImage readTiledTiff(const std::string& path) {
    TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
    const std::unique_ptr<TIFF, void (*)(TIFF*)> owner(TIFFOpen(path.c_str(), "r"), TIFFClose);
    TIFF* tiff = owner.get();
    if (tiff == nullptr || TIFFIsTiled(tiff) == 0 || TIFFTileSize(tiff) <= 0 ||
        TIFFTileSize(tiff) > maxTileBytes)
        return {};
    const QSize size(static_cast<int>(tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
                     static_cast<int>(tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH)));
    const auto is = [&](ttag_t id, int value) { return tag<std::uint16_t>(tiff, id) == value; };
    const int samples = tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
    if (is(TIFFTAG_BITSPERSAMPLE, 16) && is(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT) &&
        is(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) && is(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) &&
        (samples == 1 ? is(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)
                      : samples == 3 && is(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB)))
        return readDeep(tiff, size, samples);

    QImage image(size, QImage::Format_RGBA8888_Premultiplied);
    const bool read =
        !image.isNull() && TIFFReadRGBAImageOriented(tiff, size.width(), size.height(),
                                                     reinterpret_cast<std::uint32_t*>(image.bits()),
                                                     ORIENTATION_TOPLEFT, 1) != 0;
    return read ? image : QImage();
}

} // namespace framerace
