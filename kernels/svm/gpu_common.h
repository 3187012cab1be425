#pragma once

// What prediction and training share on the GPU.

#include "kernels/cuda/runtime.h"
#include "kernels/svm/gpu_space.h"

namespace framerace::svm {

/// How many times as long an operation takes in double as in float: 2 on an H100, and 64 on most GeForces.
inline int slowdownOfDouble(int device) {
    int slowdown = 1;
    cuda::check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, device),
                "asking for its speed");
    return std::max(slowdown, 1);
}

/// Multiply-adds in double that keep a device busy for some tens of milliseconds. No more are queued between
/// two looks at the stop token.
inline double workPerSlice(int device) {
    return 0x1p33 * cuda::device(device).multiprocessors / slowdownOfDouble(device);
}

/// What one kernel value costs, in multiply-adds.
inline double workPerValue(int columns) {
    return columns + 48.0;
}

template <typename Buffer>
auto* reserved(Buffer& buffer, std::size_t count) {
    buffer.reserve(count);
    return buffer.data();
}

/// Copies host values into a buffer that grows to hold them. They must stay until the stream has run.
template <typename T>
T* uploadTo(cuda::DeviceBuffer<T>& buffer, const T* values, std::size_t count, const cuda::Stream& stream) {
    cuda::copyAsync(reserved(buffer, count), values, count, stream);
    return buffer.data();
}

} // namespace framerace::svm
