#pragma once

// Compiling on this machine, with a cache on disk that goes by content.

#include "engine/custom/build.h"
#include "engine/custom/project.h"

namespace framerace::custom {

struct Compiled {
    FileBuild build;
    std::string library; ///< The path of the shared object, if it was built.
};

/// The tuning macros that the file mentions, or a header that it includes. No other can change its code.
std::vector<Macro> macrosUsedBy(const Project& project, const std::string& file);

/// One file with the values that `params` gives the macros. `gpu` is the one that a .cu file should suit.
/// Throws Cancelled, or UnavailableError if nothing can be written or the compiler cannot be started.
Compiled compile(const Project& project, const std::string& file, const Params& params, int gpu,
                 const std::stop_token& stop);

/// Calls `task` for each index below `count`, on at most that many threads, which may block. Passes on what
/// it throws.
void runSideBySide(std::size_t count, std::size_t mostThreads, const std::function<void(std::size_t)>& task);

/// Each of the files at each of the settings, side by side, in the order of the settings.
std::vector<FileBuild> compileAll(const Project& project, const std::vector<std::string>& files,
                                  const std::vector<Params>& settings, int gpu, const std::stop_token& stop);

} // namespace framerace::custom
