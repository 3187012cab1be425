#include "engine/media/vips_module/tiff_samples.h"
#include "kernels/core/error.h"

#include <tiffio.h>
#include <vips/vips.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <optional>
#include <utility>

namespace framerace::vips {

namespace {

using Picture = std::shared_ptr<VipsImage>;

/// Takes over the result of a libvips call, or gives null after a failure. The text of libvips' errors is
/// shared by all threads, so it is not used.
Picture resultOf(int status, VipsImage* const& made) {
    if (status == 0)
        return {made, g_object_unref};
    vips_error_clear();
    return nullptr;
}

std::optional<SampleType> typeOf(VipsBandFormat format) {
    switch (format) {
    case VIPS_FORMAT_UCHAR:
        return std::uint8_t();
    case VIPS_FORMAT_CHAR:
        return std::int8_t();
    case VIPS_FORMAT_USHORT:
        return std::uint16_t();
    case VIPS_FORMAT_SHORT:
        return std::int16_t();
    case VIPS_FORMAT_UINT:
        return std::uint32_t();
    case VIPS_FORMAT_INT:
        return std::int32_t();
    case VIPS_FORMAT_FLOAT:
        return float();
    case VIPS_FORMAT_DOUBLE:
        return double();
    default:
        return std::nullopt;
    }
}

/// Unpacks Radiance's pixels and converts those in CIELAB, so that the bands are gray, RGB or CMYK.
Picture withPlainBands(Picture picture) {
    VipsImage* made = nullptr;
    if (picture && picture->Coding != VIPS_CODING_NONE)
        picture = resultOf(vips_image_decode(picture.get(), &made), made);
    if (picture && (picture->Type == VIPS_INTERPRETATION_LAB || picture->Type == VIPS_INTERPRETATION_LABS ||
                    picture->Type == VIPS_INTERPRETATION_XYZ))
        picture = resultOf(vips_colourspace(picture.get(), &made, VIPS_INTERPRETATION_sRGB, nullptr), made);
    return picture;
}

/// libvips reads what there is of a GIF without a word.
bool lacksGifTrailer(const std::string& path) {
    return std::ifstream(path, std::ios::binary).seekg(-1, std::ios::end).get() != ';';
}

/// The rows of a picture from `top` on. They are computed on the calling thread.
class RowsOfPicture final : public Page {
public:
    RowsOfPicture(Picture picture, int top, const SampleLayout& layout)
        : m_picture(std::move(picture)), m_top(top), m_layout(layout) {}

    const SampleLayout& layout() const override { return m_layout; }

    bool read(std::uint8_t* samples, const std::stop_token& stop) override {
        constexpr int stripRows = 16;
        const std::unique_ptr<VipsRegion, decltype(&g_object_unref)> region(vips_region_new(m_picture.get()),
                                                                            g_object_unref);
        const std::size_t rowBytes = VIPS_IMAGE_SIZEOF_LINE(m_picture.get());
        const auto [width, height] = m_layout.size;
        for (int y = 0; y < height; y += stripRows) {
            throwIfStopped(stop);
            const VipsRect strip{0, m_top + y, width, std::min(stripRows, height - y)};
            if (!region || vips_region_prepare(region.get(), &strip) != 0) {
                vips_error_clear();
                return false;
            }
            for (int row = 0; row < strip.height; ++row, samples += rowBytes)
                std::memcpy(samples, VIPS_REGION_ADDR(region.get(), 0, strip.top + row), rowBytes);
        }
        return true;
    }

private:
    Picture m_picture;
    int m_top;
    SampleLayout m_layout;
};

class LoadedFile final : public File {
public:
    LoadedFile(std::string loader, std::string path) : m_loader(std::move(loader)), m_path(std::move(path)) {
        if (m_loader == "tiffload") {
            m_tiffPages = findTiffPages(m_path, m_contents);
            m_contents.pages = std::max(1, static_cast<int>(m_tiffPages.size()));
        } else if (hasPages()) {
            examinePages();
        }
    }

    const Contents& contents() const override { return m_contents; }

    std::unique_ptr<Page> open(int page) override {
        if (!m_tiffPages.empty() && needsLibtiff(m_tiffPages[page].form, m_contents.pages))
            return openWithLibtiff(tiffOfThread(), m_tiffPages[page]);
        if (!m_contents.sequential)
            return pageOf(load(page, 1), page, 0, 1);
        // libvips gives a run of pages as one tall picture, whose height is limited.
        constexpr int mostRows = 8'000'000;
        if (!m_run || page != m_next) {
            m_runStart = page;
            m_runPages = std::clamp(mostRows / m_pageHeight, 1, m_contents.pages - page);
            m_run = load(page, m_runPages);
        }
        m_next = page + 1;
        const bool last = m_next == m_runStart + m_runPages;
        return pageOf(last ? std::exchange(m_run, nullptr) : m_run, page, page - m_runStart, m_runPages);
    }

private:
    bool isAnimation() const { return m_loader == "gifload" || m_loader == "webpload"; }
    bool hasPages() const { return isAnimation() || m_loader == "heifload"; }

    /// libtiff walks through all directories the first time that one is chosen, so each thread keeps the last
    /// stack open that it has read from.
    std::shared_ptr<TIFF> tiffOfThread() const {
        thread_local std::pair<std::uint64_t, std::shared_ptr<TIFF>> last;
        if (last.first == m_serial)
            return last.second;
        std::shared_ptr<TIFF> tiff = Tiff(TIFFOpen(m_path.c_str(), "rmO"), TIFFClose);
        if (m_contents.pages > 1)
            last = {m_serial, tiff};
        return tiff;
    }

    void examinePages() {
        const Picture first = load(0, 1);
        if (!first)
            return;
        m_contents.pages = std::max(1, vips_image_get_n_pages(first.get()));
        m_contents.sequential = isAnimation() && m_contents.pages > 1;
        m_contents.pagesLost = m_loader == "gifload" && lacksGifTrailer(m_path);
        m_pageHeight = first->Ysize;
        int* delays = nullptr;
        int count = 0;
        if (m_contents.sequential && vips_image_get_typeof(first.get(), "delay") != 0 &&
            vips_image_get_array_int(first.get(), "delay", &delays, &count) == 0 && count == m_contents.pages)
            m_contents.delays.assign(delays, delays + count);
    }

    Picture load(int page, int count) const {
        VipsImage* made = nullptr;
        const auto call = [&](auto... options) {
            return withPlainBands(
                resultOf(vips_call(m_loader.c_str(), m_path.c_str(), &made, "access", VIPS_ACCESS_SEQUENTIAL,
                                   "memory", TRUE, "fail_on", VIPS_FAIL_ON_ERROR, options..., nullptr),
                         made));
        };
        if (m_tiffPages.empty())
            return hasPages() ? call("page", page, "n", count) : call();
        const TiffPage& tiff = m_tiffPages[page];
        return call("page", tiff.directory, "n", count, "subifd", tiff.subDirectory);
    }

    /// The page that is part `part` of the `parts` in the picture.
    std::unique_ptr<Page> pageOf(const Picture& picture, int page, int part, int parts) const {
        const auto type = picture ? typeOf(picture->BandFmt) : std::nullopt;
        if (!type)
            return nullptr;
        SampleLayout layout{.size = {picture->Xsize, picture->Ysize / parts},
                            .type = *type,
                            .bands = picture->Bands,
                            .orientation = vips_image_get_orientation(picture.get())};
        const bool cmyk = picture->Type == VIPS_INTERPRETATION_CMYK && layout.bands >= 4;
        // libvips takes any band beyond the colours for alpha, which it is not in every TIFF or in FITS.
        const bool spare = m_loader != "fitsload" && (layout.bands == 2 || layout.bands == (cmyk ? 5 : 4));
        assignBands(layout, cmyk, m_tiffPages.empty() ? int{spare} : m_tiffPages[page].form.alphaFromEnd);
        if (!m_tiffPages.empty())
            layout.missing = m_tiffPages[page].form.missing;
        return std::make_unique<RowsOfPicture>(picture, part * layout.size.height, layout);
    }

    static inline std::atomic<std::uint64_t> filesOpened = 0;
    std::uint64_t m_serial = ++filesOpened;
    std::string m_loader;
    std::string m_path;
    Contents m_contents;
    std::vector<TiffPage> m_tiffPages;

    int m_pageHeight = 1;
    Picture m_run; ///< The frames of an animation from m_runStart on.
    int m_runStart = 0;
    int m_runPages = 0;
    int m_next = 0;
};

bool start() {
    static const bool started = [] {
        g_log_set_handler(
            "VIPS", static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO),
            [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
        if (VIPS_INIT("framerace") != 0)
            return false;
        vips_cache_set_max(0);   // It would hand out the old pixels of a file that has changed.
        vips_concurrency_set(1); // The program decodes many pictures at once.
        TIFFSetErrorHandler(nullptr);
        TIFFSetWarningHandler(nullptr);
        return true;
    }();
    return started;
}

bool hasLoader(const char* loader) {
    return start() && vips_type_find("VipsOperation", loader) != 0;
}

std::unique_ptr<File> openFile(const char* loader, const std::string& path) {
    return std::make_unique<LoadedFile>(loader, path);
}

} // namespace

} // namespace framerace::vips

extern "C" __attribute__((visibility("default")))
const framerace::vips::Module frameraceVipsModule1{framerace::vips::hasLoader, framerace::vips::openFile};
