#include "engine/custom/library.h"

#include "engine/custom/compile.h"
#include "engine/custom/supervisor.h"
#include "kernels/core/thread_pool.h"

#include <fmt/format.h>

#include <dlfcn.h>

namespace framerace::custom {

Library& Library::load(const Project& project, const std::string& file, const Params& params, int gpu,
                       const std::stop_token& stop) {
    const Compiled compiled = compile(project, file, params, gpu, stop);
    if (compiled.build.status == BuildStatus::NoCompiler)
        throw UnavailableError(fmt::format("{} cannot be compiled: {}", file, compiled.build.problem));
    if (compiled.build.status == BuildStatus::Failed)
        throw InputError(compiled.build.problem);

    static std::mutex mutex;
    static auto& loaded = *new std::map<std::string, Library>; // The watch on time limits outlives statics.
    std::unique_lock all(mutex);
    Library& library = loaded[compiled.library];
    all.unlock();
    const std::scoped_lock lock(library.m_loadMutex);
    if (library.m_run != nullptr)
        return library;
    library.m_file = file;
    library.m_path = compiled.library;
    // Loading runs the constructors of the file's static variables. It is no call, so a short limit does not
    // apply.
    constexpr double leastSeconds = 10;
    const Supervised supervised(library.m_file, library.m_path,
                                std::max(leastSeconds, params.real(timeLimitParam)), stop);
    void* handle = ::dlopen(library.m_path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr)
        throw UnavailableError(fmt::format("{} cannot be loaded: {}", file, ::dlerror()));
    library.m_begin = reinterpret_cast<decltype(m_begin)>(::dlsym(handle, "frameraceBegin"));
    library.m_run = reinterpret_cast<decltype(m_run)>(::dlsym(handle, "frameraceRun"));
    if (library.m_run == nullptr)
        throw InputError(file + " must include <framerace/kernel.h> and define run()");
    return library;
}

void Library::begin(const Resources& resources) const {
    static const int cores = availableThreads();
    const int threads = resources.threads > 0 ? std::min(resources.threads, cores) : cores;
    if (const char* failure = m_begin(threads, resources.gpus.front(), superviseThisThread))
        throw UnavailableError(fmt::format("{} cannot start CUDA: {}", m_file, failure));
}

void Library::call(const Call& call, Processor& processor, double limitSeconds, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    const auto reserved = processor.reserve();
    throwIfStopped(stop);
    const Supervised supervised(m_file, m_path, limitSeconds, stop);
    std::string failure;
    try {
        if (const char* status = m_run(call))
            failure = std::string("a launch or a call of CUDA failed: ") + status;
    } catch (const Error& error) {
        failure = error.what();
    } catch (const std::exception& error) {
        failure = "it threw an exception: " + messageOf(error);
    } catch (...) {
        failure = "it threw an exception";
    }
    if (const std::string lost = processor.finish(); !lost.empty())
        supervised.giveUp("crashed on the GPU: " + lost);
    if (!failure.empty())
        throw UnavailableError(fmt::format("{} failed: {}", m_file, failure));
}

} // namespace framerace::custom
