#pragma once

#include "engine/custom/build.h"

namespace framerace::custom {

/// Fills in the diagnostics, the kernels and the log from what GCC, Clang or nvcc printed for `build.file`.
void readCompilerLog(const std::string& printed, FileBuild& build);

/// Such as "tiled.cu:12:5: expected a ";"".
std::string toText(const Diagnostic& diagnostic);

} // namespace framerace::custom
