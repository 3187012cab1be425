#pragma once

#include "engine/bench/results.h"

namespace framerace::bench {

/// Why the point's compute time cannot be true, since the memory could not have delivered its bytes so soon;
/// or
/// "". It leaves wide room for caches, so it never accuses code that is merely quick.
std::string whyTooQuick(const Point& point, const Machine& machine);

} // namespace framerace::bench
