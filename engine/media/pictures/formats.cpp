#include "engine/media/pictures/formats.h"

#include "engine/support/files.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace framerace {

namespace {

using namespace std::string_view_literals;
using Start = std::string_view;

bool holdsAt(Start start, std::size_t at, std::string_view text) {
    return start.size() >= at && start.substr(at).starts_with(text);
}

/// For the formats that are made of boxes, as MP4 is.
bool hasMainBrand(Start start, std::initializer_list<std::string_view> brands) {
    return holdsAt(start, 4, "ftyp") &&
           std::ranges::any_of(brands, [&](std::string_view brand) { return holdsAt(start, 8, brand); });
}

bool startsLikeAvif(Start start) {
    return hasMainBrand(start, {"avif", "avis"}) ||
           (hasMainBrand(start, {"mif1"}) && start.substr(0, 40).find("avif") != Start::npos);
}

bool startsLikeTiff(Start start) {
    return start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv) || start.starts_with("II+\0"sv) ||
           start.starts_with("MM\0+"sv);
}

/// The other makers' files start like any TIFF.
bool startsLikeCameraRaw(Start start) {
    return (startsLikeTiff(start) && holdsAt(start, 8, "CR\2")) || hasMainBrand(start, {"crx "}) ||
           start.starts_with("FUJIFILMCCD-RAW") || start.starts_with("IIRO\b\0"sv) ||
           start.starts_with("IIU\0"sv);
}

/// A table's header may start with "P1" too, so the width must follow.
bool startsLikePnm(Start start) {
    if (start.size() < 3 || start[0] != 'P' || "123456fF"sv.find(start[1]) == Start::npos)
        return false;
    const std::size_t next = start.find_first_not_of(" \t\r\n", 2);
    return next != Start::npos &&
           (start[next] == '#' || (next > 2 && std::isdigit(static_cast<unsigned char>(start[next])) != 0));
}

constexpr std::string_view exportAdvice = "export it as PNG, TIFF or JPEG";

constexpr PictureFormat pictureFormats[] = {
    {"JPEG", "jpg jpeg jpe jfif jif", [](Start s) { return s.starts_with("\xFF\xD8\xFF"); }},
    {"PNG", "png apng", [](Start s) { return s.starts_with("\x89PNG\r\n\x1A\n"); }, "pngload"},
    {.name = "camera raw",
     .extensions = "cr2 cr3 nef nrw arw raf orf rw2 pef srw",
     .startsLike = startsLikeCameraRaw,
     .advice = "develop it into a TIFF or JPEG first, for instance with darktable"},
    {"TIFF", "tif tiff dng", startsLikeTiff, "tiffload", true},
    {"GIF", "gif", [](Start s) { return s.starts_with("GIF87a") || s.starts_with("GIF89a"); }, "gifload",
     true},
    {"WebP", "webp", [](Start s) { return s.starts_with("RIFF") && holdsAt(s, 8, "WEBP"); }, "webpload",
     true},
    {"PFM", "pfm", [](Start s) { return startsLikePnm(s) && (s[1] == 'f' || s[1] == 'F'); }, nullptr, false,
     "convert it to a TIFF with float samples"},
    {"PNM", "pgm ppm pbm pnm", startsLikePnm},
    {"AVIF", "avif", startsLikeAvif, "heifload", true},
    {"HEIC", "heic heif hif",
     [](Start s) {
         return hasMainBrand(s, {"heic", "heix", "heim", "heis", "hevc", "mif1", "msf1"});
     },
     "heifload", true},
    {"JPEG 2000", "jp2 j2k jpf jpx j2c",
     [](Start s) { return s.starts_with("\0\0\0\fjP  "sv) || s.starts_with("\xFF\x4F\xFF\x51"); },
     "jp2kload"},
    {"JPEG XL", "jxl", [](Start s) { return s.starts_with("\0\0\0\fJXL "sv) || s.starts_with("\xFF\n"); },
     "jxlload"},
    {"OpenEXR", "exr", [](Start s) { return s.starts_with("v/1\1"); }, "openexrload"},
    {"Radiance HDR", "hdr", [](Start s) { return s.starts_with("#?RADIANCE") || s.starts_with("#?RGBE"); },
     "radload"},
    {"FITS", "fits fit fts", [](Start s) { return s.starts_with("SIMPLE  ="); }, "fitsload"},
    {.name = "PDF",
     .extensions = "pdf",
     .startsLike = [](Start s) { return s.starts_with("%PDF-"); },
     .advice = "turn its pages into pictures, for instance with pdftoppm -png"},
    {.name = "PostScript",
     .extensions = "eps ps",
     .startsLike = [](Start s) { return s.starts_with("%!PS"); },
     .advice = exportAdvice},
    {.name = "Photoshop",
     .extensions = "psd psb",
     .startsLike = [](Start s) { return s.starts_with("8BPS\0"sv); },
     .advice = exportAdvice},
    {.name = "GIMP",
     .extensions = "xcf",
     .startsLike = [](Start s) { return s.starts_with("gimp xcf "); },
     .advice = exportAdvice},
    {.name = "DICOM",
     .extensions = "dcm",
     .startsLike = [](Start s) { return holdsAt(s, 128, "DICM") && s.find('\0') != Start::npos; },
     .advice = "convert it to a 16-bit PNG, for instance with dcmj2pnm +on2"},
};

} // namespace

const PictureFormat* formatOfContent(std::string_view start) {
    const auto* found =
        std::ranges::find_if(pictureFormats, [&](const auto& format) { return format.startsLike(start); });
    return found != std::end(pictureFormats) ? found : nullptr;
}

const PictureFormat* formatOfName(const std::string& path) {
    static const auto byExtension = [] {
        std::map<std::string, const PictureFormat*> all;
        for (const PictureFormat& format : pictureFormats)
            for (const std::string& extension : split(format.extensions, ' '))
                all[extension] = &format;
        return all;
    }();
    const auto found = byExtension.find(extensionOf(path));
    return found != byExtension.end() ? found->second : nullptr;
}

std::vector<std::string> extensionsOfFormats() {
    std::vector<std::string> extensions;
    for (const PictureFormat& format : pictureFormats)
        if (format.advice.empty())
            std::ranges::move(split(format.extensions, ' '), std::back_inserter(extensions));
    return extensions;
}

bool isPictureSequence(std::string_view start) {
    return hasMainBrand(start, {"avis", "msf1", "hevc"});
}

} // namespace framerace
