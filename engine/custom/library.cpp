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
    const std::scoped_lock lock(library.m_mutex);
    if (library.m_entry != nullptr)
        return library;
    library.m_file = file;
    library.m_path = compiled.library;
    // Loading runs the constructors of the file's static variables. It is no call, so a short limit does not apply.
    constexpr double leastSeconds = 10;
    const Supervised supervised(library.m_file, library.m_path, std::max(leastSeconds, params.real(timeLimitParam)));
    void* handle = ::dlopen(library.m_path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr)
        throw UnavailableError(fmt::format("{} cannot be loaded: {}", file, ::dlerror()));
    const auto entry = reinterpret_cast<Entry>(::dlsym(handle, "frameraceEnter"));
    if (entry == nullptr)
        throw InputError(file + " must include <framerace/kernel.h> and define run()");
    if (const char* failure = entry(nullptr, 1, gpu))
        throw UnavailableError(fmt::format("{} cannot start CUDA: {}", file, failure));
    library.m_entry = entry;
    return library;
}

void Library::call(const Call& call, Processor& processor, const Resources& resources, double limitSeconds) {
    static const int cores = availableThreads();
    const int threads = resources.threads > 0 ? std::min(resources.threads, cores) : cores;
    const int gpu = resources.gpus.front();
    const std::scoped_lock lock(m_mutex);
    const auto reserved = processor.reserve();
    const Supervised supervised(m_file, m_path, limitSeconds);
    std::string failure;
    try {
        if (const char* status = m_entry(&call, threads, gpu))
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
    if (failure.empty())
        return;
    m_entry(nullptr, threads, gpu); // An exception has left CUDA's error for the next call to find.
    throw UnavailableError(fmt::format("{} failed: {}", m_file, failure));
}

} // namespace framerace::custom
