#include "engine/media/vips_module/tiff_samples.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <optional>

namespace framerace::vips {

namespace {

bool isYCbCr(const TiffPage::Form& form) {
    return form.photometric == PHOTOMETRIC_YCBCR && form.compression != COMPRESSION_JPEG;
}

bool isPacked(const TiffPage::Form& form) {
    return form.sampleFormat == SAMPLEFORMAT_UINT && form.bits > 8 && form.bits < 16;
}

/// The type that holds the samples, if they are gray or RGB values that need no further conversion.
std::optional<SampleType> plainTypeOf(const TiffPage::Form& form) {
    if (form.photometric > PHOTOMETRIC_RGB || form.premultiplied)
        return std::nullopt;
    const bool isSigned = form.sampleFormat == SAMPLEFORMAT_INT;
    if (form.sampleFormat == SAMPLEFORMAT_IEEEFP && (form.bits == 16 || form.bits == 32 || form.bits == 64))
        return form.bits == 64 ? SampleType(double()) : float();
    if (!isSigned && form.sampleFormat != SAMPLEFORMAT_UINT)
        return std::nullopt;
    if (form.bits == 8)
        return isSigned ? SampleType(std::int8_t()) : std::uint8_t();
    if (form.bits == 16 || isPacked(form))
        return isSigned ? SampleType(std::int16_t()) : std::uint16_t();
    if (form.bits == 32)
        return isSigned ? SampleType(std::int32_t()) : std::uint32_t();
    return std::nullopt;
}

float floatOfHalf(std::uint16_t half) {
    const int exponent = half >> 10 & 31;
    const auto fraction = static_cast<float>((half & 1023) + (exponent > 0 ? 1024 : 0));
    const float size = exponent == 31 ? HUGE_VALF : std::ldexp(fraction, std::max(exponent, 1) - 25);
    return half >> 15 != 0 ? -size : size;
}

/// Sample `at` of a row, which may be read two bytes beyond its end.
template <typename T>
T sampleOf(const std::uint8_t* row, std::size_t at, int bits) {
    T value{};
    if (bits == 8 * sizeof(T)) {
        std::memcpy(&value, row + at * sizeof(T), sizeof(T));
        return value;
    }
    if constexpr (std::is_same_v<T, float>)
        return floatOfHalf(sampleOf<std::uint16_t>(row, at, bits));
    const std::uint8_t* first = row + at * bits / 8;
    return static_cast<T>((first[0] << 16 | first[1] << 8 | first[2]) >> (24 - bits - at * bits % 8) &
                          ((1 << bits) - 1));
}

class LibtiffPage final : public Page {
public:
    LibtiffPage(std::shared_ptr<TIFF> tiff, toff_t offset, const TiffPage::Form& form)
        : m_tiff(std::move(tiff)),
          m_offset(offset),
          m_form(form),
          m_layout{.size = {static_cast<int>(form.width), static_cast<int>(form.height)},
                   .bands = isYCbCr(form) ? 4 : form.bands,
                   .orientation = form.orientation} {
        assignBands(m_layout, form.photometric == PHOTOMETRIC_SEPARATED && form.bands >= 4,
                    isYCbCr(form) ? 1 : form.alphaFromEnd);
        m_layout.type = plainTypeOf(form).value_or(SampleType());
        m_layout.white = isPacked(form) ? (1 << form.bits) - 1 : 0;
        m_layout.missing = form.missing;
    }

    const SampleLayout& layout() const override { return m_layout; }

    bool read(std::uint8_t* samples, const std::stop_token& stop) override {
        TIFF* tiff = m_tiff.get();
        if (TIFFSetSubDirectory(tiff, m_offset) == 0)
            return false;
        // Asking for the file's own orientation keeps the rows as they are stored.
        if (isYCbCr(m_form))
            return TIFFReadRGBAImageOriented(tiff, m_form.width, m_form.height,
                                             reinterpret_cast<std::uint32_t*>(samples), m_form.orientation,
                                             1) != 0;
        return std::visit(
            [&]<typename T>(T /*zero*/) { return readBlocks(reinterpret_cast<T*>(samples), stop); },
            m_layout.type);
    }

private:
    template <typename T>
    T sampleAt(const std::uint8_t* row, std::size_t at) const {
        const T value = sampleOf<T>(row, at, m_form.bits);
        if (m_form.photometric != PHOTOMETRIC_MINISWHITE)
            return value;
        if constexpr (std::is_floating_point_v<T>)
            return -value;
        else
            return static_cast<T>(m_layout.white > 0 ? m_layout.white - value : ~value);
    }

    /// Goes through the tiles or strips of every plane.
    template <typename T>
    bool readBlocks(T* samples, const std::stop_token& stop) const {
        TIFF* tiff = m_tiff.get();
        const bool tiled = m_form.tiled;
        const std::size_t width = m_form.width;
        const std::size_t height = m_form.height;
        const std::size_t blockWidth = tiled ? tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
        const std::size_t blockHeight =
            tag<std::uint32_t>(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
        const int planes = m_form.planar ? m_form.bands : 1;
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
                    to[at * planes] = sampleAt<T>(&block[y * rowBytes], at);
            }
        }
        return true;
    }

    std::shared_ptr<TIFF> m_tiff;
    toff_t m_offset;
    TiffPage::Form m_form;
    SampleLayout m_layout;
};

} // namespace

bool needsLibtiff(const TiffPage::Form& form, int pages) {
    constexpr int longStack = 32;
    const bool oddFloat = form.sampleFormat == SAMPLEFORMAT_IEEEFP &&
                          (form.bits != 32 || form.photometric == PHOTOMETRIC_MINISWHITE);
    const bool oddPlanes = form.planar && (form.tiled || form.bands > 1);
    return isYCbCr(form) ||
           (plainTypeOf(form) && (oddFloat || isPacked(form) || oddPlanes || pages >= longStack));
}

std::unique_ptr<Page> openWithLibtiff(std::shared_ptr<TIFF> tiff, const TiffPage& page) {
    if (!tiff || page.form.bands == 0 || std::max(page.form.width, page.form.height) > INT_MAX)
        return nullptr;
    return std::make_unique<LibtiffPage>(std::move(tiff), page.offset, page.form);
}

} // namespace framerace::vips
