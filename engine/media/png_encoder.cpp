#include "engine/media/png_encoder.h"

#include <QtEndian>
#include <libdeflate.h>

#include <algorithm>
#include <cstring>

namespace framerace {

namespace {

std::string bigEndianWord(std::size_t value) {
    std::string bytes(4, 0);
    qToBigEndian(static_cast<quint32>(value), bytes.data());
    return bytes;
}

void appendPngChunk(std::string& file, std::string_view type, std::string_view data) {
    file += bigEndianWord(data.size());
    const std::size_t start = file.size();
    file.append(type).append(data);
    file += bigEndianWord(libdeflate_crc32(0, file.data() + start, file.size() - start));
}

/// Goes by a few rows, since a wrong guess only makes the file larger.
bool looksLikeMask(const ImageView& image) {
    constexpr int rowStep = 32;
    for (int y = 0; y < image.height; y += rowStep)
        if (std::any_of(image.row(y), image.row(y) + image.rowBytes(),
                        [](std::uint8_t value) { return value != 0 && value != 255; }))
            return false;
    return image.channels == 1;
}

/// Each row as RGB after the number of its filter. A mask packs best as it is, and a photo as the
/// differences from the row above.
Image filteredRows(const ImageView& image) {
    constexpr std::uint8_t noFilter = 0;
    constexpr std::uint8_t upFilter = 2;
    const bool mask = looksLikeMask(image);
    const std::size_t count = image.rowBytes();
    Image rows({static_cast<int>(count) + 1, image.height}, 1);
    for (int y = 0; y < image.height; ++y) {
        std::uint8_t* values = rows.row(y) + 1;
        values[-1] = mask || y == 0 ? noFilter : upFilter;
        if (values[-1] == noFilter)
            std::memcpy(values, image.row(y), count);
        else
            std::transform(image.row(y), image.row(y) + count, image.row(y - 1), values, std::minus());
        for (std::size_t at = 0; image.channels == 3 && at < count; at += 3)
            std::swap(values[at], values[at + 2]);
    }
    return rows;
}

} // namespace

std::string encodePng(const ImageView& image) {
    constexpr int fastestLevel = 1;
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(fastestLevel), libdeflate_free_compressor);
    if (!compressor)
        throw std::bad_alloc();
    const Image rows = filteredRows(image);
    const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), rows.bytes());
    const auto packed = std::make_unique_for_overwrite<char[]>(room);
    const std::size_t size =
        libdeflate_zlib_compress(compressor.get(), rows.data(), rows.bytes(), packed.get(), room);

    constexpr char bitDepth = 8;
    const char colourType = image.channels == 1 ? 0 : 2;
    std::string file = "\x89PNG\r\n\x1A\n";
    appendPngChunk(file, "IHDR",
                   bigEndianWord(image.width) + bigEndianWord(image.height) +
                       std::string{bitDepth, colourType, 0, 0, 0});
    // Readers limit the size of a chunk.
    constexpr std::size_t chunkBytes = 1 << 20;
    for (std::size_t at = 0; at < size; at += chunkBytes)
        appendPngChunk(file, "IDAT", {packed.get() + at, std::min(chunkBytes, size - at)});
    appendPngChunk(file, "IEND", "");
    return file;
}

} // namespace framerace
