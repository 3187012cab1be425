#pragma once

// NumPy's arrays through NumPy's own C interface. nanobind's conversions go through the interpreter, which
// takes longer than all else that a call adds, once a large picture has emptied the CPU's caches.

#include "python/native/call.h"

#include <cstdint>
#include <initializer_list>
#include <span>

namespace framerace::python {

/// The module calls it once, before any of the others.
void importNumpy();

/// An array of one or two dimensions, with no gaps, over values that `owner` keeps alive.
template <typename T>
nb::object arrayOver(T* values, std::initializer_list<std::size_t> shape, nb::capsule owner);

struct NumpyArray {
    nb::object object; ///< Keeps the rest alive.
    const void* data = nullptr;
    std::span<const std::int64_t> shape;
    std::span<const std::int64_t> strides; ///< In bytes.
    bool holdsBytes = false;               ///< Whether its type is uint8.
};

/// The same as `numpy.asarray`.
NumpyArray asArray(nb::handle object);

} // namespace framerace::python
