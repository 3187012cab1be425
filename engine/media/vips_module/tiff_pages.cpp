#include "engine/media/vips_module/tiff_pages.h"

#include <charconv>
#include <cstdlib>
#include <cstring>

namespace framerace::vips {

namespace {

/// The value by which a map from GDAL marks places without data.
std::optional<double> missingValueOf(TIFF* tiff) {
    const TIFFField* field = TIFFFindField(tiff, TIFFTAG_GDAL_NODATA, TIFF_ASCII);
    std::uint32_t length = 0;
    const char* text = nullptr;
    // Versions of libtiff that do not know the tag give its length first.
    if (field != nullptr && TIFFFieldPassCount(field) != 0)
        TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &length, &text);
    else if (field != nullptr)
        TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &text);
    double value = 0;
    if (text == nullptr ||
        std::from_chars(text, text + (length > 0 ? length : std::strlen(text)), value).ec != std::errc())
        return std::nullopt;
    return value;
}

/// Names samples that neither libvips nor tiff_samples.cpp reads, or is empty.
std::string oddSamplesOf(const TiffPage::Form& form) {
    if (form.sampleFormat == SAMPLEFORMAT_COMPLEXINT || form.sampleFormat == SAMPLEFORMAT_COMPLEXIEEEFP)
        return "complex numbers";
    const bool floats = form.sampleFormat == SAMPLEFORMAT_IEEEFP;
    if (form.bits <= 16 || form.bits == 32 || (floats && form.bits == 64))
        return "";
    return std::to_string(form.bits) + (floats ? "-bit floats" : "-bit integers");
}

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
    form.missing = missingValueOf(tiff);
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
    // Of a volume in one directory, only the first slice is read.
    const long promised = std::max<long>(pagesOfImageJ(tiff), tag<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH));
    contents.oddSamples = oddSamplesOf(first.form);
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
