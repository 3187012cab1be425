#include "engine/media/pictures/decoding.h"

#include "engine/support/opencv.h"
#include "engine/support/text.h"
#include "kernels/core/memory.h"

#include <fmt/format.h>
#include <libexif/exif-data.h>
#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

/// Removes the alpha channel, so that colours hidden under transparency give no edges. `to` may be `from`.
void layOnWhite(const std::uint8_t* from, std::uint8_t* to, int width, int colours) {
    for (int x = 0; x < width; ++x, from += colours + 1, to += colours) {
        const int alpha = from[colours];
        for (int colour = 0; colour < colours; ++colour) {
            const int covered = from[colour] * alpha;
            to[colour] = static_cast<std::uint8_t>(((covered + (covered >> 8) + 128) >> 8) + 255 - alpha);
        }
    }
}

} // namespace

void Decoding::makeRoom(Size size, int channels, std::size_t workingBytes, int orientation) {
    if (size.empty())
        refuseAsDamaged();
    if (size.area() > maxPixels)
        refuse(fmt::format("{}x{} is more than the limit of {}", size.width, size.height,
                           counted(maxPixels, "pixel", "pixels")));
    m_size = size;
    makeRoom(workingBytes + size.area() * channelsKept(channels) * (orientation > 1 ? 2 : 1));
}

void Decoding::makeRoom(std::size_t bytes) {
    m_bytesNeeded += bytes;
    if (m_request.reserve)
        m_request.reserve(bytes);
    requireMemory(bytes);
}

Image Decoding::allocate(Size size, int channels) const {
    return m_request.pool != nullptr ? m_request.pool->take(size, channels) : Image(size, channels);
}

Image Decoding::fill(Size size, int channels, const std::function<void(std::uint8_t*, int)>& readRow) const {
    Image picture = allocate(size, channelsKept(channels));
    const bool direct = picture.channels() == channels;
    const int colours = channels < 3 ? 1 : 3;
    const bool toGray = colours != picture.channels();
    std::vector<std::uint8_t> row(direct ? 0 : static_cast<std::size_t>(size.width) * channels);
    for (int y = 0; y < size.height; ++y) {
        throwIfStopped(m_request.stop);
        readRow(direct ? picture.row(y) : row.data(), y);
        if (channels != colours)
            layOnWhite(row.data(), toGray ? row.data() : picture.row(y), size.width, colours);
        if (toGray)
            cv::cvtColor(cv::Mat(1, size.width, CV_8UC3, row.data()),
                         cv::Mat(1, size.width, CV_8UC1, picture.row(y)), cv::COLOR_BGR2GRAY);
    }
    return picture;
}

Image Decoding::upright(const Image& picture, int orientation) const {
    if (orientation < 2 || orientation > 8)
        return picture;
    const bool transposed = orientation >= 5;
    Image turned =
        allocate(transposed ? Size{picture.height(), picture.width()} : picture.size(), picture.channels());
    if (transposed)
        cv::transpose(toMat(picture.view()), toMat(turned));
    // OpenCV's codes for flipping left and right, both ways, and top and bottom.
    constexpr int flips[] = {1, -1, 0};
    if (orientation != 5)
        cv::flip(toMat(transposed ? turned.view() : picture.view()), toMat(turned),
                 flips[(orientation - 2) % 4]);
    return turned;
}

void Decoding::refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: {}", m_name, why));
}

void Decoding::refuseAsDamaged() const {
    refuse(fmt::format("the {} data is corrupt or cut off, or of a kind that cannot be read", m_format));
}

void Decoding::refuseAsTooLarge() const {
    const std::string what = m_size.empty()
                                 ? "reading its file"
                                 : fmt::format("decoding {}x{} pixels", m_size.width, m_size.height);
    throw PictureTooLarge(fmt::format("{}: there is not enough memory to open this picture: {} takes {} MB",
                                      m_name, what, (m_bytesNeeded + 999'999) / 1'000'000));
}

int exifOrientation(std::string_view block) {
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
        exif_data_unref);
    const ExifEntry* entry =
        exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2)
        return 1;
    const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

} // namespace framerace
