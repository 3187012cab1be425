#pragma once

// Between Python's arrays and the kernels' views.

#include "kernels/core/matrix.h"
#include "python/native/numpy_api.h"

#include <nanobind/ndarray.h>

#include <cstdint>
#include <limits>
#include <span>

namespace framerace::python {

/// An array in the host's memory with no gaps.
template <typename T, int Dimensions>
using HostArray = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

/// Rows with no gaps, in the memory of the host or of a GPU.
template <typename T>
using Table = nb::ndarray<const T, nb::ndim<2>, nb::c_contig>;

/// The handle of the CUDA stream on which the caller's library has queued its work.
using StreamHandle = std::uintptr_t;

inline int sideOf(std::size_t length) {
    if (length > std::numeric_limits<int>::max())
        throw InputError("the array is too large: each side must be shorter than 2^31");
    return static_cast<int>(length);
}

/// The GPU that holds an array, or noGpu. Throws InputError if the execution cannot read it there.
int gpuOf(const auto& array, const Execution& execution) {
    if (array.device_type() == nb::device::cpu::value)
        return noGpu;
    if (execution.target != Target::Cuda || execution.gpus.front() != array.device_id())
        throw InputError("the array is on GPU " + std::to_string(array.device_id()) +
                         ": pass device=\"cuda:" + std::to_string(array.device_id()) +
                         "\", or copy the array to the host");
    return array.device_id();
}

/// Waits until an array on that GPU is complete. Does nothing for noGpu.
void awaitStream(int gpu, StreamHandle stream);

template <typename T, typename... Constraints>
MatrixView<T> matrixOf(const nb::ndarray<const T, Constraints...>& array) {
    return {array.data(), sideOf(array.shape(0)), sideOf(array.shape(1))};
}

template <typename T, typename... Constraints>
std::span<const T> spanOf(const nb::ndarray<const T, Constraints...>& array) {
    return {array.data(), array.size()};
}

/// A NumPy array that takes over the values.
template <typename T>
nb::object resultOf(std::vector<T> values, std::initializer_list<std::size_t> shape) {
    values.reserve(1); // Even an empty array needs an address.
    auto held = std::make_unique<std::vector<T>>(std::move(values));
    nb::capsule owner(held.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
    return arrayOver(held.release()->data(), shape, std::move(owner));
}

template <typename T>
nb::object resultOf(std::vector<T> values) {
    const std::size_t size = values.size();
    return resultOf(std::move(values), {size});
}

} // namespace framerace::python
