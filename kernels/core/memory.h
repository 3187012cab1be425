#pragma once

#include <cstddef>
#include <string>

namespace framerace {

/// The bytes that the machine and every control group above the process have left.
std::size_t availableMemory(const std::string& rootFolder = "/");

/// Throws std::bad_alloc if the machine, or the process's container, has less than this left. Linux would
/// grant the memory and then kill the process for using it. Costs nothing for small amounts. Memory counts as
/// taken only once it is written, so ask for the sum of buffers that are allocated together.
void requireMemory(std::size_t bytes);

} // namespace framerace
