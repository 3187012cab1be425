#pragma once

// What libvips does not tell about a TIFF file: which of its directories are pictures, and what their extra
// bands mean.

#include "engine/media/vips_module/interface.h"

#include <tiffio.h>

namespace framerace::vips {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

template <typename T>
T tag(TIFF* tiff, ttag_t id) {
    T value = 0;
    TIFFGetFieldDefaulted(tiff, id, &value);
    return value;
}

template <typename T>
std::vector<T> tagList(TIFF* tiff, ttag_t id) {
    std::uint16_t count = 0;
    T* values = nullptr;
    return TIFFGetField(tiff, id, &count, &values) != 0 ? std::vector<T>(values, values + count)
                                                        : std::vector<T>();
}

struct TiffPage {
    toff_t offset = 0;
    int directory = 0;
    int subDirectory = -1; ///< -1 for the directory itself.

    struct Form {
        std::uint32_t width = 0;
        std::uint32_t height = 0;
        std::uint16_t bits = 0;
        std::uint16_t bands = 0;
        std::uint16_t sampleFormat = 0;
        std::uint16_t photometric = 0;
        std::uint16_t compression = 0;
        std::uint16_t orientation = 0;
        bool planar = false;
        bool tiled = false;
        bool premultiplied = false;
        int alphaFromEnd = 0; ///< 1 if alpha is the last band, and 0 if there is none.
        std::optional<double> missing;
    } form;
};

/// The pages at full size, without thumbnails and masks, or none if the file is damaged. Sets what `contents`
/// says of raw pictures, odd samples and lost pages.
std::vector<TiffPage> findTiffPages(const std::string& path, Contents& contents);

/// Says which of the layout's bands are colours and which is alpha.
void assignBands(SampleLayout& layout, bool cmyk, int alphaFromEnd);

} // namespace framerace::vips
