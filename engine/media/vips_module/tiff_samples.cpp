#include "engine/media/vips_module/tiff_samples.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <climits>
#include <cstring>

namespace framerace::vips {

namespace {

bool isYCbCr(const TiffPage::Form& form) {
    return form.photometric == PHOTOMETRIC_YCBCR && form.compression != COMPRESSION_JPEG;
}

class LibtiffPage final : public Page {
public:
    LibtiffPage(Tiff tiff, const TiffPage::Form& form)
        : m_tiff(std::move(tiff)),
          m_form(form),
          m_layout{.size = {static_cast<int>(form.width), static_cast<int>(form.height)},
                   .bands = isYCbCr(form) ? 4 : form.bands,
                   .orientation = form.orientation} {
        assignBands(m_layout, form.photometric == PHOTOMETRIC_SEPARATED && form.bands >= 4,
                    isYCbCr(form) ? 1 : form.alphaFromEnd);
        if (isYCbCr(form))
            return;
        m_layout.type = form.bits == 64 ? SampleType(double()) : SampleType(std::uint16_t());
        m_layout.white = form.bits == 64 ? 0 : (1 << form.bits) - 1;
    }

    const SampleLayout& layout() const override { return m_layout; }

    bool read(std::uint8_t* samples, const std::stop_token& stop) override {
        TIFF* tiff = m_tiff.get();
        // Asking for the file's own orientation keeps the rows as they are stored.
        if (isYCbCr(m_form))
            return TIFFReadRGBAImageOriented(tiff, m_form.width, m_form.height,
                                             reinterpret_cast<std::uint32_t*>(samples), m_form.orientation,
                                             1) != 0;
        const bool inverted = m_form.photometric == PHOTOMETRIC_MINISWHITE;
        if (m_form.bits == 64)
            return readBlocks(reinterpret_cast<double*>(samples), stop,
                              [&](const std::uint8_t* row, std::size_t at) {
                                  double value = 0;
                                  std::memcpy(&value, row + at * sizeof value, sizeof value);
                                  return inverted ? -value : value;
                              });
        return readBlocks(
            reinterpret_cast<std::uint16_t*>(samples), stop, [&](const std::uint8_t* row, std::size_t at) {
                const std::size_t bit = at * m_form.bits;
                const int around = row[bit / 8] << 16 | row[bit / 8 + 1] << 8 | row[bit / 8 + 2];
                const int value = around >> (24 - m_form.bits - bit % 8) & m_layout.white;
                return static_cast<std::uint16_t>(inverted ? m_layout.white - value : value);
            });
    }

private:
    /// Goes through the tiles or strips of every plane.
    template <typename T>
    bool readBlocks(T* samples, const std::stop_token& stop, const auto& sampleAt) const {
        TIFF* tiff = m_tiff.get();
        const bool tiled = TIFFIsTiled(tiff) != 0;
        const std::size_t width = m_form.width;
        const std::size_t height = m_form.height;
        const std::size_t blockWidth = tiled ? tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
        const std::size_t blockHeight =
            tag<std::uint32_t>(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
        const int planes = m_form.planarConfig == PLANARCONFIG_SEPARATE ? m_form.bands : 1;
        const int together = m_form.bands / planes;
        const std::size_t rowBytes = (blockWidth * together * m_form.bits + 7) / 8;
        constexpr std::size_t largestTile = 256 << 20;
        if (blockWidth == 0 || blockHeight == 0 ||
            (tiled && rowBytes > largestTile / std::min(blockHeight, height)))
            return false;
        std::vector<std::uint8_t> block(rowBytes * std::min(blockHeight, height) + 2);
        const auto readBlock = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        const std::size_t across = (width + blockWidth - 1) / blockWidth;
        const std::size_t perPlane = across * ((height + blockHeight - 1) / blockHeight);
        for (std::size_t number = 0; number < perPlane * planes; ++number) {
            throwIfStopped(stop);
            const std::size_t left = number % across * blockWidth;
            const std::size_t top = number % perPlane / across * blockHeight;
            const std::size_t rows = std::min(blockHeight, height - top);
            const auto bytes = static_cast<tmsize_t>(rows * rowBytes);
            if (readBlock(tiff, number, block.data(), bytes) != bytes)
                return false;
            for (std::size_t y = 0; y < rows; ++y) {
                T* to = samples + ((top + y) * width + left) * m_form.bands + number / perPlane;
                for (std::size_t at = 0; at < std::min(blockWidth, width - left) * together; ++at)
                    to[at * planes] = sampleAt(&block[y * rowBytes], at);
            }
        }
        return true;
    }

    Tiff m_tiff;
    TiffPage::Form m_form;
    SampleLayout m_layout;
};

} // namespace

bool needsLibtiff(const TiffPage::Form& form) {
    return isYCbCr(form) || (form.sampleFormat == SAMPLEFORMAT_IEEEFP && form.bits == 64) ||
           (form.sampleFormat == SAMPLEFORMAT_UINT && form.bits > 8 && form.bits < 16 &&
            form.photometric <= PHOTOMETRIC_RGB);
}

std::unique_ptr<Page> openWithLibtiff(const std::string& path, const TiffPage& page) {
    Tiff tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose);
    if (!tiff || TIFFSetDirectory(tiff.get(), page.directory) == 0 || page.form.bands == 0 ||
        std::max(page.form.width, page.form.height) > INT_MAX)
        return nullptr;
    if (const auto offsets = tagList<toff_t>(tiff.get(), TIFFTAG_SUBIFD);
        page.subDirectory >= 0 && (page.subDirectory >= std::ssize(offsets) ||
                                   TIFFSetSubDirectory(tiff.get(), offsets[page.subDirectory]) == 0))
        return nullptr;
    return std::make_unique<LibtiffPage>(std::move(tiff), page.form);
}

} // namespace framerace::vips
