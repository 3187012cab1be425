#include "kernels/cascade/document.h"

#include "kernels/core/error.h"

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <limits>
#include <memory>
#include <system_error>

namespace framerace::cascade {

namespace {

// The largest cascade that OpenCV ever shipped has 3.6 MB and 190,000 tags.
constexpr std::size_t maxMebibytes = 32;
constexpr std::size_t maxBytes = maxMebibytes << 20;
constexpr std::ptrdiff_t maxTags = 2'000'000;
constexpr std::size_t chunkBytes = 1 << 16;
constexpr std::size_t maxShownCharacters = 40;
constexpr std::string_view space = " \t\r\n";

std::string tooLarge() {
    return fmt::format("the file holds more than {} MiB, which is too large for a cascade", maxMebibytes);
}

/// Text from the file, fit for a message.
std::string shown(std::string_view text) {
    std::string safe(text.substr(0, maxShownCharacters));
    std::ranges::replace_if(
        safe, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return safe;
}

/// A comment splits an element's text into several nodes.
std::string textOf(pugi::xml_node element) {
    std::string text;
    for (const pugi::xml_node part : element.children())
        if (part.type() == pugi::node_pcdata)
            text.append(part.value()).push_back(' ');
    return text;
}

std::size_t findWebPageTag(std::string_view text) {
    constexpr std::size_t headBytes = 4096;
    std::string head(text.substr(0, headBytes));
    for (char& c : head)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return std::min(head.find("<!doctype html"), head.find("<html"));
}

} // namespace

std::string readBytes(const std::string& path) {
    const auto failure = [&] {
        return InputError(fmt::format("{}: {}", path, std::generic_category().message(errno)));
    };
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
    if (!file)
        throw failure();
    std::string bytes;
    std::array<char, chunkBytes> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        if (bytes.size() + count > maxBytes)
            throw InputError(fmt::format("{}: {}", path, tooLarge()));
        bytes.append(chunk.data(), count);
    }
    if (std::ferror(file.get()) != 0)
        throw failure();
    return bytes;
}

Document::Document(std::string_view contents, std::string name) : m_name(std::move(name)) {
    if (contents.size() > maxBytes)
        failAt(0, tooLarge());
    if (contents.starts_with("\x1f\x8b"))
        inflate(contents);
    else
        m_text = contents;
    parse();
}

void Document::inflate(std::string_view packed) {
    constexpr int gzipHeader = 16;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + gzipHeader) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    std::array<char, chunkBytes> chunk{};
    for (int status = Z_OK; status != Z_STREAM_END;) {
        stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
        stream.avail_out = chunk.size();
        status = ::inflate(&stream, Z_NO_FLUSH);
        if (stream.total_out > maxBytes)
            failAt(m_text.size(), tooLarge());
        m_text.append(chunk.data(), chunk.size() - stream.avail_out);
        if (status == Z_BUF_ERROR)
            failAt(m_text.size(), "the file is truncated: its gzip data ends early");
        if (status != Z_OK && status != Z_STREAM_END)
            failAt(m_text.size(), "the gzip data is corrupt");
    }
}

void Document::parse() {
    if (m_text.find_first_not_of(space) == std::string::npos)
        failAt(0, "the file is empty");
    if (m_text.starts_with("\xff\xfe") || m_text.starts_with("\xfe\xff"))
        failAt(0, "the file is in UTF-16; save it as UTF-8");
    if (std::ranges::count(m_text, '<') > maxTags)
        failAt(0, fmt::format("the file has more than {} tags, which is too large for a cascade", maxTags));

    // Without conversions, offsets into the tree are offsets into the file, and stray bytes do no harm.
    const pugi::xml_parse_result result =
        m_xml.load_buffer(m_text.data(), m_text.size(), pugi::parse_minimal, pugi::encoding_utf8);
    if (const std::size_t tag = findWebPageTag(m_text);
        tag != std::string::npos && m_xml.child("opencv_storage").empty())
        failAt(tag, "this is a web page, not a cascade; download the raw file instead");
    if (result.status == pugi::status_no_document_element)
        failAt(0, "this is not an XML file");
    if (!result) {
        const auto offset = static_cast<std::size_t>(result.offset);
        const std::string_view rest = std::string_view(m_text).substr(std::min(offset, m_text.size()));
        const bool atEnd =
            rest.find('<', 1) == std::string::npos && m_text.rfind("</opencv_storage>") == std::string::npos;
        failAt(offset, atEnd ? "the file is truncated: it ends inside an element"
                             : fmt::format("the XML is malformed: {}", result.description()));
    }
}

void Document::failAt(std::size_t offset, const std::string& cause) const {
    const auto before = std::string_view(m_text).substr(0, offset);
    throw InputError(fmt::format("{}, line {}: {}", m_name, 1 + std::ranges::count(before, '\n'), cause));
}

void Document::fail(pugi::xml_node where, const std::string& cause) const {
    failAt(std::max<std::ptrdiff_t>(where.offset_debug(), 0), cause);
}

pugi::xml_node Document::child(pugi::xml_node parent, const char* tag) const {
    const pugi::xml_node found = parent.child(tag);
    if (!found)
        fail(parent, fmt::format("<{}> has no <{}>", shown(parent.name()), tag));
    return found;
}

std::vector<pugi::xml_node> Document::items(pugi::xml_node list, std::size_t most) const {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node item : list.children()) {
        if (item.type() != pugi::node_element)
            continue;
        if (found.size() == most)
            fail(item, fmt::format("<{}> has more than {} items", shown(list.name()), most));
        found.push_back(item);
    }
    if (found.empty())
        fail(list, fmt::format("<{}> is empty", shown(list.name())));
    return found;
}

std::string Document::word(pugi::xml_node element) {
    constexpr std::string_view padding = " \t\r\n\"";
    std::string text = textOf(element);
    text.erase(text.find_last_not_of(padding) + 1);
    text.erase(0, text.find_first_not_of(padding));
    return shown(text);
}

std::vector<double> Document::numbers(pugi::xml_node element) const {
    const std::string text = textOf(element);
    std::vector<double> values;
    for (std::size_t begin = text.find_first_not_of(space); begin != std::string::npos;) {
        const std::size_t end = text.find_first_of(space, begin);
        const std::string_view token = std::string_view(text).substr(begin, end - begin);
        const char* last = token.data() + token.size();
        double value = 0;
        const auto parsed = std::from_chars(token.data() + (token.starts_with('+') ? 1 : 0), last, value);
        if (parsed.ec != std::errc() || parsed.ptr != last ||
            !(std::abs(value) <= std::numeric_limits<float>::max()))
            fail(element, fmt::format("'{}' in <{}> is not a number in the range of a float", shown(token),
                                      shown(element.name())));
        values.push_back(value);
        begin = text.find_first_not_of(space, end);
    }
    return values;
}

std::vector<double> Document::numbers(pugi::xml_node element, std::size_t count) const {
    std::vector<double> values = numbers(element);
    if (values.size() != count)
        fail(element,
             fmt::format("<{}> holds {} numbers instead of {}", shown(element.name()), values.size(), count));
    return values;
}

int Document::whole(pugi::xml_node where, double value) const {
    if (value != std::floor(value) || value < std::numeric_limits<int>::min() ||
        value > std::numeric_limits<int>::max())
        fail(where, fmt::format("{} in <{}> is not a 32-bit integer", value, shown(where.name())));
    return static_cast<int>(value);
}

} // namespace framerace::cascade
