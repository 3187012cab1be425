#include "engine/media/pictures/decoders.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <span>

// These need <cstdio> and each other, in this order.
#include <jpeglib.h>

#include <jerror.h>

namespace framerace {

namespace {

/// libjpeg's state for one file. Its callbacks leave by exceptions, where C programs use longjmp.
class JpegReader {
public:
    explicit JpegReader(Decoding& decoding) : m_decoding(decoding) {
        m_jpeg.err = jpeg_std_error(&m_errors);
        m_jpeg.client_data = this;
        m_errors.error_exit = [](j_common_ptr jpeg) { of(jpeg).fail(); };
        m_errors.emit_message = [](j_common_ptr jpeg, int /*level*/) { of(jpeg).notice(); };
        m_progress.progress_monitor = [](j_common_ptr jpeg) { of(jpeg).checkProgress(); };
        jpeg_create_decompress(&m_jpeg);
        m_jpeg.progress = &m_progress;
    }
    ~JpegReader() { jpeg_destroy_decompress(&m_jpeg); }
    JpegReader(const JpegReader&) = delete;
    JpegReader& operator=(const JpegReader&) = delete;

    Image read(std::string_view bytes) {
        jpeg_mem_src(&m_jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_save_markers(&m_jpeg, JPEG_APP0 + 1, 0xFFFF);
        jpeg_read_header(&m_jpeg, TRUE);
        const int orientation = findOrientation();
        const Size stored{static_cast<int>(m_jpeg.image_width), static_cast<int>(m_jpeg.image_height)};
        const int channels = m_jpeg.num_components == 1 ? 1 : 3;
        const DecodeRequest& request = m_decoding.request();
        if (request.decodeOnGpu && stored.area() <= maxPixels && suitsGpu(bytes))
            if (auto picture = request.decodeOnGpu({bytes, stored, channels, orientation}, m_decoding))
                return *picture;

        m_jpeg.out_color_space = isCmyk() ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
        if (request.longestSide > 0)
            m_jpeg.scale_denom =
                std::clamp(std::max(stored.width, stored.height) / request.longestSide, 1, 8);
        jpeg_calc_output_dimensions(&m_jpeg);
        const Size size{static_cast<int>(m_jpeg.output_width), static_cast<int>(m_jpeg.output_height)};
        const bool holdsCoefficients = jpeg_has_multiple_scans(&m_jpeg) != FALSE;
        m_decoding.makeRoom(size, channels,
                            holdsCoefficients ? stored.area() * m_jpeg.num_components * sizeof(JCOEF) : 0,
                            orientation);
        jpeg_start_decompress(&m_jpeg);
        if (m_ended && lacksScans())
            m_decoding.refuseAsDamaged();
        const Image picture = readRows(size, channels);
        if (m_damaged)
            m_decoding.notes.emplace_back("the JPEG data is damaged, so a part of the picture may be wrong");
        return m_decoding.upright(picture, orientation);
    }

private:
    static JpegReader& of(j_common_ptr jpeg) { return *static_cast<JpegReader*>(jpeg->client_data); }

    bool isCmyk() const { return m_jpeg.num_components == 4; }

    [[noreturn]] void fail() const {
        if (m_errors.msg_code == JERR_OUT_OF_MEMORY)
            throw std::bad_alloc();
        if (m_errors.msg_code == JERR_BAD_PRECISION || m_errors.msg_code == JERR_SOF_UNSUPPORTED)
            m_decoding.refuse("a lossless or 12-bit JPEG cannot be read; convert it to PNG or TIFF");
        m_decoding.refuseAsDamaged();
    }

    /// libjpeg fills what is missing with gray, and only warns.
    void notice() {
        const int code = m_errors.msg_code;
        m_ended |= code == JWRN_JPEG_EOF;
        const bool dataLost = code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC ||
                              code == JWRN_HUFF_BAD_CODE || code == JWRN_BOGUS_PROGRESSION;
        // Arithmetic coding goes on past the end without any warning.
        if (m_ended && (dataLost || m_jpeg.arith_code != FALSE))
            m_decoding.refuseAsDamaged();
        m_damaged |= dataLost;
    }

    void checkProgress() const {
        constexpr int mostScans = 500; // Each takes a pass over the picture, however short it is.
        throwIfStopped(m_decoding.request().stop);
        if (m_jpeg.input_scan_number > mostScans)
            m_decoding.refuseAsDamaged();
    }

    /// Tells a file that is cut between two scans from one that lacks only its end marker.
    bool lacksScans() const {
        for (int component = 0; component < m_jpeg.num_components; ++component)
            if (m_jpeg.comp_info[component].quant_table == nullptr ||
                (m_jpeg.coef_bits != nullptr &&
                 std::ranges::count(m_jpeg.coef_bits[component], 0) < DCTSIZE2))
                return true;
        return false;
    }

    int findOrientation() const {
        for (const jpeg_marker_struct* marker = m_jpeg.marker_list; marker != nullptr; marker = marker->next)
            if (const std::string_view block(reinterpret_cast<const char*>(marker->data),
                                             marker->data_length);
                block.starts_with("Exif"))
                return exifOrientation(block);
        return 1;
    }

    /// The GPU would not notice that a file is cut off, so it gets only those that have their end marker.
    bool suitsGpu(std::string_view bytes) {
        const std::string_view scan = bytes.substr(bytes.size() - m_jpeg.src->bytes_in_buffer);
        return (m_jpeg.jpeg_color_space == JCS_YCbCr || m_jpeg.jpeg_color_space == JCS_GRAYSCALE) &&
               !m_ended && jpeg_has_multiple_scans(&m_jpeg) == FALSE && m_jpeg.arith_code == FALSE &&
               (scan.ends_with("\xFF\xD9") || scan.find("\xFF\xD9") != std::string_view::npos);
    }

    Image readRows(Size size, int channels) {
        std::vector<std::uint8_t> inks(isCmyk() ? 4 * size.width : 0);
        return m_decoding.fill(size, channels, [&](std::uint8_t* row, int /*y*/) {
            JSAMPROW target = isCmyk() ? inks.data() : row;
            jpeg_read_scanlines(&m_jpeg, &target, 1);
            // The inks are stored inverted. The rounding is OpenCV's.
            for (std::size_t at = 0; at < inks.size(); at += 4) {
                const int black = inks[at + 3];
                for (int ink = 2; ink >= 0; --ink)
                    *row++ = static_cast<std::uint8_t>(black - ((255 - inks[at + ink]) * black >> 8));
            }
        });
    }

    Decoding& m_decoding;
    jpeg_decompress_struct m_jpeg{};
    jpeg_error_mgr m_errors{};
    jpeg_progress_mgr m_progress{};
    bool m_ended = false; ///< The file has ended without its marker.
    bool m_damaged = false;
};

} // namespace

Image decodeJpeg(std::string_view bytes, Decoding& decoding) {
    return JpegReader(decoding).read(bytes);
}

} // namespace framerace
