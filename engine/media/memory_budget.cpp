#include "engine/media/memory_budget.h"

#include "kernels/core/memory.h"

#include <sys/resource.h>

#include <algorithm>

namespace framerace {

std::size_t memoryForStage() {
    rlimit addressSpace{RLIM_INFINITY, RLIM_INFINITY};
    ::getrlimit(RLIMIT_AS, &addressSpace);
    return std::min<std::size_t>(availableMemory(), addressSpace.rlim_cur) / 4;
}

} // namespace framerace
