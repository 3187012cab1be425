#pragma once

// The compilers of this machine, and how they are called.

#include "engine/custom/program_run.h"
#include "engine/custom/project.h"

namespace framerace::custom {

struct Compiler {
    std::string path;     ///< Empty if there is none.
    std::string identity; ///< Changes when another version is installed.
    std::string whyMissing;
};

/// The one for that source file. It is looked for anew each time, so one that is installed later is found.
Compiler compilerFor(const std::string& file);

/// What nvcc should compile for to suit that GPU, such as "sm_86". If there is no such GPU, it is the oldest
/// generation that Framerace supports. May load the driver.
std::string architectureFor(const Compiler& nvcc, int gpu);

/// The arguments that make a shared object of the file, but for macros and the paths of kernel.h and the
/// output.
std::vector<std::string> argumentsFor(const Compiler& compiler, const std::string& file,
                                      const Manifest& manifest, const std::string& architecture);

/// Waits for a free core first. Throws as runProgram() does.
ProgramRun runCompiler(const Compiler& compiler, std::vector<std::string> arguments,
                       const std::string& folder, const std::stop_token& stop);

} // namespace framerace::custom
