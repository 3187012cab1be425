#pragma once

#include "engine/custom/processor.h"
#include "engine/custom/project.h"

namespace framerace {
class Call;
}

namespace framerace::custom {

/// A compiled source file in this process. It stays loaded, since the CUDA runtime in it cannot be unloaded
/// safely.
class Library {
public:
    /// Compiles the file if need be. Throws InputError if that fails, and UnavailableError without a
    /// compiler.
    static Library& load(const Project& project, const std::string& file, const Params& params, int gpu,
                         const std::stop_token& stop);

    /// Starts OpenMP's threads or selects the GPU for the calling thread. Throws UnavailableError.
    void begin(const Resources& resources) const;
    /// Calls run() and waits for all that it has started. Only one thread does so at a time, since the code
    /// may keep static variables. Throws UnavailableError.
    void call(const Call& call, Processor& processor, double limitSeconds, const std::stop_token& stop);

private:
    std::string m_file;
    std::string m_path;
    std::mutex m_loadMutex;
    std::mutex m_mutex;
    const char* (*m_begin)(int, int, void (*)()) = nullptr;
    const char* (*m_run)(const Call&) = nullptr;
};

} // namespace framerace::custom
