#pragma once

#include "engine/custom/build.h"
#include "engine/custom/folder.h"

namespace framerace::custom {

/// Fills in the diagnostics, the kernels and the log from what GCC, Clang or nvcc printed for `build.file`.
void readCompilerLog(const std::string& printed, const Sources& sources, FileBuild& build);

/// Such as "tiled.cu:12:5: expected a ";"".
std::string toText(const Diagnostic& diagnostic);

} // namespace framerace::custom
