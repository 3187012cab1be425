#pragma once

// Memory for the masks that Python receives. Fresh pages would cost more than finding the edges does, so the
// memory of a mask that was dropped serves the next one. All of it needs the GIL.

#include "kernels/core/image.h"
#include "python/native/arrays.h"

namespace framerace::python {

struct Mask {
    nb::object array;
    std::uint8_t* data = nullptr;
};

/// An uninitialised array that owns its memory. It is pageable if too many pinned ones are alive already.
Mask newMask(std::size_t rows, std::size_t rowBytes, HostMemory wanted);

/// Frees the memory that waits for reuse.
void freeSpareMasks();

} // namespace framerace::python
