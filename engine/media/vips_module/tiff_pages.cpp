#include "engine/media/vips_module/tiff_pages.h"

#include <cstdlib>
#include <cstring>

namespace framerace::vips {

namespace {

TiffPage::Form formOf(TIFF* tiff) {
    TiffPage::Form form{tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                        tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                        tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE),
                        tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL),
                        tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT),
                        tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC),
                        tag<std::uint16_t>(tiff, TIFFTAG_COMPRESSION),
                        tag<std::uint16_t>(tiff, TIFFTAG_ORIENTATION),
                        tag<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
                        TIFFIsTiled(tiff) != 0};
    const auto extras = tagList<std::uint16_t>(tiff, TIFFTAG_EXTRASAMPLES);
    for (std::size_t at = 0; at < extras.size() && form.alphaFromEnd == 0; ++at) {
        form.premultiplied = extras[at] == EXTRASAMPLE_ASSOCALPHA;
        if (form.premultiplied || extras[at] == EXTRASAMPLE_UNASSALPHA)
            form.alphaFromEnd = static_cast<int>(extras.size() - at);
    }
    return form;
}

bool isFullPicture(TIFF* tiff) {
    return (tag<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

/// ImageJ writes only the first directory of a stack that is larger than 4 GB.
long pagesOfImageJ(TIFF* tiff) {
    const char* description = tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION);
    constexpr std::string_view key = "\nimages=";
    const std::string_view text = description != nullptr ? description : "";
    const std::size_t at = text.find(key);
    return text.starts_with("ImageJ=") && at != std::string_view::npos
               ? std::strtol(description + at + key.size(), nullptr, 10)
               : 0;
}

} // namespace

std::vector<TiffPage> findTiffPages(const std::string& path, Contents& contents) {
    const Tiff file(TIFFOpen(path.c_str(), "rO"), TIFFClose);
    if (!file)
        return {};
    TIFF* tiff = file.get();
    const TiffPage first{.offset = TIFFCurrentDirOffset(tiff), .form = formOf(tiff)};
    const long promised = pagesOfImageJ(tiff);
    std::vector<TiffPage> pages;
    for (int directory = 0; !contents.pagesLost; ++directory) {
        if (isFullPicture(tiff)) {
            pages.push_back({TIFFCurrentDirOffset(tiff), directory, -1, formOf(tiff)});
        } else if (const auto offsets = tagList<toff_t>(tiff, TIFFTAG_SUBIFD); !offsets.empty()) {
            // A DNG starts with a thumbnail, below which the picture lies.
            const Tiff below(TIFFOpen(path.c_str(), "rO"), TIFFClose);
            for (std::size_t at = 0; below && at < offsets.size(); ++at)
                if (TIFFSetSubDirectory(below.get(), offsets[at]) != 0 && isFullPicture(below.get()))
                    pages.push_back({offsets[at], directory, static_cast<int>(at), formOf(below.get())});
        }
        if (TIFFLastDirectory(tiff) != 0)
            break;
        contents.pagesLost = TIFFReadDirectory(tiff) == 0;
    }
    contents.pagesLost |= promised > std::ssize(pages);
    constexpr int linearRaw = 34892;
    for (const TiffPage& page : pages)
        contents.cameraRaw |= page.form.photometric == PHOTOMETRIC_CFA || page.form.photometric == linearRaw;
    return pages.empty() ? std::vector{first} : pages;
}

void assignBands(SampleLayout& layout, bool cmyk, int alphaFromEnd) {
    layout.alphaBand = alphaFromEnd > 0 ? std::max(0, layout.bands - alphaFromEnd) : 0;
    const int before = layout.alphaBand > 0 ? layout.alphaBand : layout.bands;
    layout.colours = cmyk ? 4 : before >= 3 ? 3 : 1;
}

} // namespace framerace::vips
