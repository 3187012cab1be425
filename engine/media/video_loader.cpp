#include "engine/media/video_loader.h"

#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <unistd.h>

namespace framerace {

namespace {

const video::Module& load() {
    const std::string path = installedPath("lib/framerace/libframerace_video.so");
    if (::access(path.c_str(), F_OK) != 0)
        throw UnavailableError(
            fmt::format("videos and cameras need the video module, and {} is missing; build "
                        "Framerace with FRAMERACE_VIDEO=ON",
                        path));
    void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* found = library != nullptr ? ::dlsym(library, video::moduleSymbol) : nullptr;
    if (found == nullptr)
        throw UnavailableError(
            fmt::format("videos and cameras need the video module, which cannot be loaded: {}", ::dlerror()));
    return *static_cast<const video::Module*>(found);
}

} // namespace

const video::Module& videoModule() {
    static const video::Module& loaded = load();
    return loaded;
}

} // namespace framerace
