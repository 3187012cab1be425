#pragma once

#include "kernels/core/error.h"

#include <cstddef>
#include <string>

namespace framerace {

/// The bytes that the machine and every control group above the process have left.
std::size_t availableMemory(const std::string& rootFolder = "/");

/// Throws OutOfMemory if the machine, or the process's container, has less than this left. Linux would
/// grant the memory and then kill the process for using it. Costs nothing for small amounts. Memory counts as
/// taken only once it is written, so ask for the sum of buffers that are allocated together.
/// `purpose` is as for withMemory().
void requireMemory(std::size_t bytes, const char* purpose = "");

/// Returns what `allocate` does, which takes about `bytes`. If they cannot be had, the OutOfMemory names
/// `purpose`, such as "the support vectors".
auto withMemory(std::size_t bytes, const std::string& purpose, const auto& allocate) {
    try {
        requireMemory(bytes);
        return allocate();
    } catch (const std::bad_alloc&) {
        throw OutOfMemory(bytes, purpose);
    }
}

} // namespace framerace
