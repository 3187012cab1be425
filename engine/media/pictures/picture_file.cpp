#include "engine/media/pictures/picture_file.h"

#include "engine/media/image_file.h"
#include "engine/media/pictures/decoders.h"
#include "engine/media/pictures/vips_file.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <filesystem>

namespace framerace {

namespace {

/// A file without a name, since a pipe cannot be read twice.
std::shared_ptr<std::FILE> copyOfPipe(const std::string& path) {
    const std::string bytes = readFile(path);
    if (std::FILE* made = std::tmpfile()) {
        std::shared_ptr<std::FILE> copy(made, [](std::FILE* file) { std::fclose(file); });
        if (std::fwrite(bytes.data(), 1, bytes.size(), made) == bytes.size() && std::fflush(made) == 0)
            return copy;
    }
    throw InputError(fmt::format("{}: cannot be kept in a temporary file: {}", path,
                                 std::generic_category().message(errno)));
}

/// True for the formats whose further frames none of our libraries gives.
bool hidesAnimation(const PictureFormat* format, std::string_view start) {
    if (format == nullptr)
        return false;
    if (format->name == "PNG")
        return start.substr(0, start.find("IDAT")).find(std::string_view("\0\0\0\bacTL", 8)) != start.npos;
    return isPictureSequence(start);
}

} // namespace

std::string PictureFile::path() const {
    if (m_pipeCopy)
        return fmt::format("/proc/self/fd/{}", ::fileno(m_pipeCopy.get()));
    if (!isSampleName(m_name))
        return m_name;
    const auto known = samples();
    if (std::ranges::count(known, m_name) == 0)
        throw InputError(fmt::format("{}: there is no such sample; there are {}", m_name, join(known, ", ")));
    return dataPath(fmt::format("samples/{}.png", m_name.substr(samplePrefix.size())));
}

void PictureFile::findPages() {
    if (std::error_code ignored; std::filesystem::is_other(m_name, ignored))
        m_pipeCopy = copyOfPipe(m_name);
    try {
        const PictureFormat* format = formatOfContent(readFile(path(), signatureBytes));
        if (format == nullptr || !format->mayHavePages)
            return;
        const DecodeRequest request;
        auto file = std::make_shared<VipsFile>(*format, path(), Decoding(request, m_name, ""));
        if (file->contents().pages > 1)
            m_pages = std::move(file);
    } catch (const InputError&) {
        m_pages.reset();
    }
}

int PictureFile::pages() const {
    return m_pages ? m_pages->contents().pages : 1;
}

bool PictureFile::sequential() const {
    return m_pages && m_pages->contents().sequential;
}

std::vector<int> PictureFile::delays() const {
    return m_pages ? m_pages->contents().delays : std::vector<int>();
}

Image PictureFile::decode(Decoding& decoding, DecodeTimes& times) const {
    const std::string file = path();
    const std::string start = readFile(file, signatureBytes);
    if (start.empty())
        decoding.refuse("the file is empty");
    const PictureFormat* format = formatOfContent(start);
    // Most raw files start like a TIFF, whose first page is a thumbnail.
    if (const PictureFormat* named = formatOfName(m_name);
        named != nullptr && !named->advice.empty() && format != nullptr && format->name == "TIFF")
        format = named;
    if (format != nullptr && !format->advice.empty())
        decoding.refuse(fmt::format("a {} file cannot be read; {}", format->name, format->advice));
    if (format != nullptr)
        decoding.setFormat(std::string(format->name));
    if (hidesAnimation(format, start))
        decoding.notes.emplace_back(
            "only the first frame of this animation was read; convert it to GIF or WebP");

    const auto decoder = format == nullptr        ? decodeWithQt
                         : format->name == "JPEG" ? decodeJpeg
                         : isOrdinaryPng(start)   ? decodeOrdinaryPng
                         : format->name == "PNM"  ? decodePnm
                                                  : nullptr;
    if (decoder == nullptr) {
        VipsFile stored(*format, file, decoding);
        if (stored.contents().pages > 1)
            decoding.notes.emplace_back(
                fmt::format("only the first of {} pages was read, since the file is not named as a {} file",
                            stored.contents().pages, format->name));
        return stored.decode(0, decoding);
    }
    std::error_code unknown;
    if (const std::size_t size = std::filesystem::file_size(file, unknown); !unknown)
        decoding.makeRoom(size);
    const auto began = Clock::now();
    const std::string bytes = readFile(file, std::string::npos, decoding.request().stop);
    times.read = millisecondsBetween(began, Clock::now());
    return decoder(bytes, decoding);
}

Frame PictureFile::read(int page, const DecodeRequest& request) const {
    // Waiting for room is no work.
    double waited = 0;
    DecodeRequest timed = request;
    timed.reserve = [&](std::size_t bytes) {
        const auto asked = Clock::now();
        if (request.reserve)
            request.reserve(bytes);
        waited += millisecondsBetween(asked, Clock::now());
    };
    const auto began = Clock::now();
    Frame frame{.name = m_name, .page = m_pages ? std::optional(page) : std::nullopt};
    Decoding decoding(timed, m_pages ? fmt::format("{}, page {}", m_name, page) : m_name, "picture's");
    try {
        frame.content = m_pages ? m_pages->decode(page, decoding) : decode(decoding, frame.times);
    } catch (const std::bad_alloc&) {
        decoding.refuseAsTooLarge();
    }
    frame.notes = std::move(decoding.notes);
    frame.captured = Clock::now();
    frame.times.decode = millisecondsBetween(began, frame.captured) - frame.times.read - waited;
    return frame;
}

} // namespace framerace
