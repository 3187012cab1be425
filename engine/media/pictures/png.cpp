#include "engine/media/pictures/decoders.h"

#include <png.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace framerace {

namespace {

/// libpng's state for one file. Its callbacks leave by exceptions, where C programs use longjmp.
class PngReader {
public:
    PngReader(std::string_view bytes, Decoding& decoding)
        : m_rest(bytes),
          m_decoding(decoding),
          m_png(
              png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {})),
          m_info(png_create_info_struct(m_png)) {}
    ~PngReader() { png_destroy_read_struct(&m_png, &m_info, nullptr); }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;

    Image read() {
        if (m_info == nullptr)
            throw std::bad_alloc();
        png_set_read_fn(m_png, this, feed);
        png_set_user_limits(m_png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_read_info(m_png, m_info);
        const Size size{static_cast<int>(png_get_image_width(m_png, m_info)),
                        static_cast<int>(png_get_image_height(m_png, m_info))};
        const bool transparent = png_get_valid(m_png, m_info, PNG_INFO_tRNS) != 0 ||
                                 (png_get_color_type(m_png, m_info) & PNG_COLOR_MASK_ALPHA) != 0;
        const int channels = (isGray() ? 1 : 3) + (transparent ? 1 : 0);
        const int passes = png_set_interlace_handling(m_png);
        // The passes of an interlaced picture each fill a part of every row, so all rows are kept.
        const int rowsKept = passes > 1 ? size.height : 1;
        m_decoding.makeRoom(size, channels, std::size_t{4} * size.width * (rowsKept + std::size_t{2}),
                            findOrientation());

        png_set_expand(m_png);
        png_set_bgr(m_png);
        png_read_update_info(m_png, m_info);
        // A palette expands to colours, even if all are gray.
        const int stored = png_get_channels(m_png, m_info);
        Image rows({size.width, rowsKept}, stored);
        for (int pass = 1; pass < passes; ++pass) {
            throwIfStopped(m_decoding.request().stop);
            for (int y = 0; y < size.height; ++y)
                png_read_row(m_png, rows.row(y), nullptr);
        }
        const Image picture = m_decoding.fill(size, channels, [&](std::uint8_t* row, int y) {
            std::uint8_t* from = passes == 1 && stored == channels ? row : rows.row(y % rowsKept);
            png_read_row(m_png, from, nullptr);
            if (stored != channels)
                for (std::size_t x = 0; x < static_cast<std::size_t>(size.width); ++x)
                    std::copy_n(from + x * stored + 2, channels, row + x * channels);
            else if (from != row)
                std::copy_n(from, rows.stride(), row);
        });
        // The orientation may follow the pixels. Nothing else there matters, not even a missing end.
        if (m_rest.find("eXIf") != std::string_view::npos)
            png_read_end(m_png, m_info);
        return m_decoding.upright(picture, findOrientation());
    }

private:
    static void fail(png_structp png, png_const_charp /*text*/) {
        static_cast<PngReader*>(png_get_error_ptr(png))->m_decoding.refuseAsDamaged();
    }

    static void feed(png_structp png, png_bytep to, std::size_t count) {
        std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->m_rest;
        if (rest.size() < count)
            png_error(png, "cut off");
        std::memcpy(to, rest.data(), count);
        rest.remove_prefix(count);
    }

    bool isGray() const {
        const int type = png_get_color_type(m_png, m_info);
        if (type != PNG_COLOR_TYPE_PALETTE)
            return (type & PNG_COLOR_MASK_COLOR) == 0;
        png_colorp palette = nullptr;
        int count = 0;
        png_get_PLTE(m_png, m_info, &palette, &count);
        return std::ranges::all_of(std::span(palette, count), [](const png_color& entry) {
            return entry.red == entry.green && entry.red == entry.blue;
        });
    }

    int findOrientation() const {
        png_uint_32 length = 0;
        png_bytep exif = nullptr;
        if (png_get_eXIf_1(m_png, m_info, &length, &exif) == 0)
            return 1;
        return exifOrientation(
            std::string("Exif\0\0", 6).append(reinterpret_cast<const char*>(exif), length));
    }

    std::string_view m_rest;
    Decoding& m_decoding;
    png_structp m_png;
    png_infop m_info;
};

} // namespace

bool isOrdinaryPng(std::string_view start) {
    constexpr std::size_t depthAt = 24;
    return start.starts_with("\x89PNG") && start.size() > depthAt && start.substr(12, 4) == "IHDR" &&
           start[depthAt] != 16;
}

Image decodeOrdinaryPng(std::string_view bytes, Decoding& decoding) {
    return PngReader(bytes, decoding).read();
}

} // namespace framerace
