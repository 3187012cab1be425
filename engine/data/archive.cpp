#include "engine/data/archive.h"

#include "engine/data/fields.h"
#include "engine/data/table.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <utility>

namespace framerace {

namespace {

constexpr std::string_view gzipMagic = "\x1F\x8B";

[[noreturn]] void refusePacked(const DataFile& file) {
    throw InputError(file.name + ": cannot be unpacked, as it is damaged, cut off or encrypted");
}

/// Calls `read(buffer, size)` until it gives no more bytes. `used` counts them over all members of a file.
std::shared_ptr<const std::string> collectUnpacked(const DataFile& file, std::size_t& used,
                                                   const std::stop_token& stop, const auto& read) {
    constexpr std::size_t mostBytes = std::size_t{1} << 31;
    auto bytes = std::make_shared<std::string>();
    std::array<char, 1 << 16> block{};
    while (const std::size_t count = read(block.data(), block.size())) {
        throwIfStopped(stop);
        used += count;
        if (used > mostBytes)
            throw InputError(file.name + ": unpacks to more than the limit of 2 GiB");
        if (const std::size_t grown = 2 * (bytes->size() + count); bytes->size() + count > bytes->capacity())
            withRoom(grown, file.name, "the unpacked file", [&] { bytes->reserve(grown); });
        bytes->append(block.data(), count);
    }
    return bytes;
}

/// By zlib, because libarchive does not compare gzip's checksum and so passes damaged data on.
std::shared_ptr<const std::string> gunzipped(const DataFile& file, const std::stop_token& stop) {
    constexpr int gzipHeader = 16;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + gzipHeader) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(file.bytes->data());
    stream.avail_in = static_cast<uInt>(file.bytes->size());
    bool ended = false;
    std::size_t used = 0;
    return collectUnpacked(file, used, stop, [&](char* buffer, std::size_t size) {
        stream.next_out = reinterpret_cast<Bytef*>(buffer);
        stream.avail_out = size;
        while (!ended && stream.avail_out > 0) {
            const int status = ::inflate(&stream, Z_NO_FLUSH);
            if (status != Z_OK && status != Z_STREAM_END)
                refusePacked(file);
            // Another stream may follow, as bgzip and `cat a.gz b.gz` make them.
            if (status == Z_STREAM_END) {
                ended = file.bytes->find_first_not_of('\0', file.bytes->size() - stream.avail_in) ==
                        std::string::npos;
                inflateReset(&stream);
            }
        }
        return size - stream.avail_out;
    });
}

/// What macOS adds to the archives that it makes.
bool isFinderFile(const std::string& name) {
    const std::string_view last = std::string_view(name).substr(name.rfind('/') + 1);
    return last.starts_with("._") || last == ".DS_Store";
}

[[noreturn]] void refuseMembers(const DataFile& file, const std::vector<DataFile>& members) {
    constexpr std::size_t mostShown = 5;
    std::vector<std::string> names;
    for (const DataFile& member : members) {
        if (member.name.starts_with("xl/"))
            throw InputError(file.name +
                             ": is an Excel workbook, which Framerace does not read; save it as CSV");
        if (member.name == "content.xml")
            throw InputError(file.name +
                             ": is an OpenDocument file, which Framerace does not read; save it as CSV");
        if (names.size() <= mostShown)
            names.push_back(names.size() < mostShown ? excerpt(member.name) : "…");
    }
    throw InputError(
        fmt::format("{}: is an archive of {} files ({}); unpack it, and open the one with the data",
                    file.name, members.size(), join(names, ", ")));
}

} // namespace

std::vector<DataFile> membersOf(const DataFile& file, const std::function<bool(const std::string&)>& wanted,
                                const std::stop_token& stop) {
    if (file.bytes->empty())
        return {};
    const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
    archive* const reader = owner.get();
    for (const auto support :
         {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_filter_lz4, archive_read_support_filter_compress,
          archive_read_support_format_zip, archive_read_support_format_tar, archive_read_support_format_raw})
        support(reader);
    if (archive_read_open_memory(reader, file.bytes->data(), file.bytes->size()) != ARCHIVE_OK)
        refusePacked(file);

    const auto read = [&](char* buffer, std::size_t size) {
        const auto count = archive_read_data(reader, buffer, size);
        if (count < 0)
            refusePacked(file);
        return static_cast<std::size_t>(count);
    };
    std::vector<DataFile> members;
    std::size_t used = 0;
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
        throwIfStopped(stop);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) // It warns of names that the locale cannot spell.
            refusePacked(file);
        const bool stream = archive_format(reader) == ARCHIVE_FORMAT_RAW;
        if (stream && archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE)
            return {};
        const char* path = stream ? nullptr : archive_entry_pathname(entry);
        const std::string name = path != nullptr ? path : "";
        if (archive_entry_filetype(entry) == AE_IFREG && !isFinderFile(name))
            members.push_back({name, wanted(name) ? collectUnpacked(file, used, stop, read) : nullptr});
    }
    return members;
}

bool isZip(std::string_view bytes) {
    return bytes.starts_with("PK\3\4");
}

DataFile unpacked(DataFile file, const std::stop_token& stop) {
    constexpr int mostLayers = 3; // Such as a gzip file in a tar archive in a gzip file.
    for (int layer = 0; layer < mostLayers; ++layer) {
        if (file.bytes->starts_with(gzipMagic)) {
            file.bytes = gunzipped(file, stop);
            continue;
        }
        const auto isArray = [&](const std::string& name) {
            return isZip(*file.bytes) && name.ends_with(".npy");
        };
        bool first = true;
        const std::vector<DataFile> members = membersOf(
            file, [&](const std::string& name) { return std::exchange(first, false) && !isArray(name); },
            stop);
        if (std::ranges::all_of(members, isArray, &DataFile::name))
            break;
        if (members.size() > 1)
            refuseMembers(file, members);
        file.bytes = members.front().bytes;
    }
    return file;
}

} // namespace framerace
