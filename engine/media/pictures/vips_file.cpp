#include "engine/media/pictures/vips_file.h"

#include "engine/support/files.h"

#include <dlfcn.h>

#include <bit>
#include <filesystem>
#include <limits>

namespace framerace {

namespace {

struct LoadedVips {
    const vips::Module* module = nullptr;
    std::string problem;
};

LoadedVips loadVips() {
    const std::string path = installedPath("lib/framerace/libframerace_vips.so");
    void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* found = library != nullptr ? ::dlsym(library, vips::moduleSymbol) : nullptr;
    return {static_cast<const vips::Module*>(found), found != nullptr ? "" : ::dlerror()};
}

/// All the samples of a page.
struct StoredPage {
    vips::Layout layout;
    std::shared_ptr<std::uint8_t> samples;

    template <typename T>
    std::span<const T> as() const {
        return {reinterpret_cast<const T*>(samples.get()),
                static_cast<std::size_t>(layout.size.area()) * layout.bands};
    }
};

std::size_t storedBytes(const vips::Layout& layout) {
    return std::visit([](auto zero) { return sizeof zero; }, layout.type) * layout.size.area() * layout.bands;
}

int rowChannels(const vips::Layout& layout) {
    return std::min(layout.colours, 3) + (layout.alphaBand > 0 ? 1 : 0);
}

/// The samples are missing if the page is damaged.
StoredPage readStored(vips::Page& page, const std::stop_token& stop) {
    auto samples = allocateHost(storedBytes(page.layout()), HostMemory::Pageable);
    return {page.layout(), page.read(samples.get(), stop) ? samples : nullptr};
}

bool isDeep(const vips::Layout& layout) {
    return !std::holds_alternative<std::uint8_t>(layout.type);
}

/// Chooses one scaling for the `count` pages that `pageAt` gives, of which `first` describes the first. Pages
/// that are damaged or have another type do not count.
SampleScaling findScaling(const vips::Layout& first, int count,
                          const std::function<StoredPage(int)>& pageAt) {
    const auto find = [&]<typename T>(T /*zero*/) {
        const bool stated = std::is_unsigned_v<T> && first.white > 0;
        const int bits = stated ? std::bit_width(static_cast<unsigned>(first.white)) : 8 * sizeof(T);
        RangeFinder<T> finder(first.size.area() * first.colours * count, bits);
        for (int at = 0; at < count; ++at) {
            const StoredPage page = pageAt(at);
            if (!page.samples || page.layout.type != first.type)
                continue;
            const std::span<const T> samples = page.as<T>();
            const bool allColours = page.layout.bands == page.layout.colours;
            for (std::size_t i = 0; i < samples.size(); i += allColours ? samples.size() : page.layout.bands)
                finder.add(allColours ? samples : samples.subspan(i, page.layout.colours));
        }
        SampleScaling scaling = finder.scaling();
        if (stated && scaling.note.empty())
            scaling.range.high = first.white;
        return scaling;
    };
    return std::visit(find, first.type);
}

/// A SampleScaling for samples of one type, by a table where they are few enough.
template <typename T>
class Narrower {
public:
    explicit Narrower(const SampleRange& range) : m_scaling{range, {}} {
        if constexpr (sizeof(T) <= 2) {
            m_table.resize(1 << (8 * sizeof(T)));
            for (std::size_t bits = 0; bits < m_table.size(); ++bits)
                m_table[bits] = m_scaling(static_cast<T>(bits));
        }
    }

    std::uint8_t operator()(T sample) const {
        if constexpr (sizeof(T) <= 2)
            return m_table[static_cast<std::make_unsigned_t<T>>(sample)];
        else
            return m_scaling(sample);
    }

private:
    SampleScaling m_scaling;
    std::vector<std::uint8_t> m_table;
};

template <typename T>
Image narrowed(const StoredPage& page, const SampleRange& range, const Decoding& decoding) {
    const vips::Layout& layout = page.layout;
    const Narrower<T> colour(range);
    const SampleScaling alpha{{0, std::is_floating_point_v<T> ? 1.0 : std::numeric_limits<T>::max()}, {}};
    const auto readRow = [&, width = layout.size.width, bands = layout.bands, colours = layout.colours,
                          alphaBand = layout.alphaBand](std::uint8_t* row, int y) {
        const T* pixel = page.as<T>().data() + static_cast<std::size_t>(y) * width * bands;
        for (int x = 0; x < width; ++x, pixel += bands) {
            for (int band = std::min(colours, 3) - 1; band >= 0; --band)
                *row++ = colours == 4 ? (255 - colour(pixel[band])) * (255 - colour(pixel[3])) / 255
                                      : colour(pixel[band]);
            if (alphaBand > 0)
                *row++ = alpha(pixel[alphaBand]);
        }
    };
    return decoding.fill(layout.size, rowChannels(layout), readRow);
}

} // namespace

VipsFile::VipsFile(const PictureFormat& format, const std::string& path, const Decoding& decoding) {
    static const LoadedVips loaded = loadVips();
    if (loaded.module == nullptr)
        decoding.refuse(
            fmt::format("reading this {} file needs the libvips module, which cannot be loaded: {}",
                        format.name, loaded.problem));
    if (!loaded.module->hasLoader(format.vipsLoader))
        decoding.refuse(
            fmt::format("the libvips of this installation cannot read {} files; convert it to PNG, "
                        "TIFF or JPEG, or use the Debian package of Framerace",
                        format.name));
    m_file = loaded.module->open(format.vipsLoader, std::filesystem::absolute(path));
}

const VipsFile::StackScaling& VipsFile::stackScaling(Decoding& decoding) {
    // Of a larger stack, some evenly spaced pages stand for all.
    constexpr std::int64_t mostSamples = 1 << 28;
    constexpr int pagesSampled = 32;
    const std::scoped_lock lock(m_mutex);
    if (m_stackScaling)
        return *m_stackScaling;
    const auto first = m_file->open(0);
    if (!first || !isDeep(first->layout()))
        return m_stackScaling.emplace();
    const vips::Layout& layout = first->layout();
    const int pages = contents().pages;
    const int count = layout.size.area() > mostSamples / pages ? std::min(pages, pagesSampled) : pages;
    const auto pageAt = [&](int at) {
        const auto page = m_file->open(static_cast<int>(std::int64_t{at} * (pages - 1) / (count - 1)));
        return page && page->layout().size.area() <= maxPixels ? readStored(*page, decoding.request().stop)
                                                               : StoredPage();
    };
    return m_stackScaling.emplace(StackScaling{layout.type, findScaling(layout, count, pageAt)});
}

Image VipsFile::decode(int page, Decoding& decoding) {
    if (contents().cameraRaw)
        decoding.refuse(fmt::format("a camera raw file cannot be read; {}", formatOfName("a.nef")->advice));
    const std::optional<SampleRange>& given = decoding.request().range;
    const StackScaling* stack = contents().pages > 1 && !given ? &stackScaling(decoding) : nullptr;
    const auto opened = m_file->open(page);
    if (!opened)
        decoding.refuseAsDamaged();
    const vips::Layout& layout = opened->layout();
    decoding.makeRoom(layout.size, rowChannels(layout), storedBytes(layout), layout.orientation);
    const StoredPage stored = readStored(*opened, decoding.request().stop);
    if (!stored.samples)
        decoding.refuseAsDamaged();

    const SampleScaling scaling = !isDeep(layout)
                                      ? SampleScaling{{0, layout.white > 0 ? layout.white : 255.0}, {}}
                                  : given ? SampleScaling{*given, {}}
                                  : stack != nullptr && stack->type == layout.type
                                      ? stack->scaling
                                      : findScaling(layout, 1, [&](int) { return stored; });
    if (!scaling.note.empty())
        decoding.notes.push_back(scaling.note);
    if (layout.bands > layout.colours + (layout.alphaBand > 0 ? 1 : 0))
        decoding.notes.emplace_back(layout.colours == 1
                                        ? fmt::format("only the first of {} bands was read", layout.bands)
                                        : fmt::format("only the first {} of {} bands were read, as {}",
                                                      layout.colours, layout.bands,
                                                      layout.colours == 4 ? "CMYK" : "RGB"));
    if (contents().pagesLost && page == contents().pages - 1)
        decoding.notes.emplace_back(fmt::format(
            "the file has more pages than the {} that could be found; it may be cut off", page + 1));
    const Image picture = std::visit(
        [&]<typename T>(T /*zero*/) { return narrowed<T>(stored, scaling.range, decoding); }, layout.type);
    return decoding.upright(picture, layout.orientation);
}

} // namespace framerace
