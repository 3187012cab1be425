#pragma once

#include <stop_token>
#include <string>

namespace framerace::custom {

/// Why a call cannot have read and written so many bytes in so short a time, or "". `gpu` is noGpu for the
/// CPU. It leaves wide room for caches, so it never accuses code that is merely quick. It may measure the
/// memory, so nothing must be timed meanwhile. Throws only Cancelled.
std::string whyTooQuick(double milliseconds, std::size_t bytes, int gpu, const std::stop_token& stop);

} // namespace framerace::custom
