#pragma once

#include <cstddef>

namespace framerace::test {

/// The bytes asked of operator new by all threads since the program began; always 0 under a sanitizer.
std::size_t heapBytesRequested();

} // namespace framerace::test
