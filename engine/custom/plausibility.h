#pragma once

#include <string>

namespace framerace::custom {

/// Why a call cannot have read and written so many bytes in so short a time, or "". `gpu` is noGpu for the
/// CPU. It leaves wide room for caches, so it never accuses code that is merely quick. It may take a moment
/// to measure the memory.
std::string whyTooQuick(double milliseconds, std::size_t bytes, int gpu);

} // namespace framerace::custom
