#include "engine/media/pictures/vips_file.h"

#include "engine/support/files.h"

#include <dlfcn.h>

#include <filesystem>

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

/// The samples are missing if the page is damaged.
StoredSamples readStored(vips::Page& page, const std::stop_token& stop) {
    auto samples = allocateHost(page.layout().bytes(), HostMemory::Pageable);
    return {page.layout(), page.read(samples.get(), stop) ? samples : nullptr};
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
    if (!first || !first->layout().deep())
        return m_stackScaling.emplace();
    const SampleLayout& layout = first->layout();
    const int pages = contents().pages;
    const int count = layout.size.area() > mostSamples / pages ? std::min(pages, pagesSampled) : pages;
    const auto pageAt = [&](int at) {
        const auto page = m_file->open(static_cast<int>(std::int64_t{at} * (pages - 1) / (count - 1)));
        return page && page->layout().size.area() <= maxPixels ? readStored(*page, decoding.request().stop)
                                                               : StoredSamples();
    };
    return m_stackScaling.emplace(StackScaling{layout.type, findScaling(layout, count, pageAt)});
}

Image VipsFile::decode(int page, Decoding& decoding) {
    if (contents().cameraRaw)
        decoding.refuse(fmt::format("a camera raw file cannot be read; {}", formatOfName("a.nef")->advice));
    const StackScaling* stack =
        contents().pages > 1 && !decoding.request().range ? &stackScaling(decoding) : nullptr;
    const auto opened = m_file->open(page);
    if (!opened && !contents().oddSamples.empty())
        decoding.refuse(
            fmt::format("a TIFF of {} cannot be read; save it with 16-bit integers or 32-bit floats",
                        contents().oddSamples));
    if (!opened)
        decoding.refuseAsDamaged();
    const SampleLayout& layout = opened->layout();
    makeRoom(layout, decoding);
    const StoredSamples stored = readStored(*opened, decoding.request().stop);
    if (!stored.samples)
        decoding.refuseAsDamaged();

    if (contents().pagesLost && page == contents().pages - 1)
        decoding.notes.emplace_back(
            fmt::format("the file seems to be cut off, or to hold more pages than the {} found", page + 1));
    return toPicture(stored, stack != nullptr && stack->type == layout.type ? &stack->scaling : nullptr,
                     decoding);
}

} // namespace framerace
