#pragma once

#include <cstddef>

namespace framerace {

/// Throws std::bad_alloc if the machine, or the process's container, has less than this left. Linux would
/// grant the memory and then kill the process for using it. Costs nothing for small amounts.
void requireMemory(std::size_t bytes);

} // namespace framerace
