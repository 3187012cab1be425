#pragma once

// What the per-thread logic of several algorithms needs of CUDA, with plain C++ in its place on the host.

#include "kernels/core/portable.h"

#if FRAMERACE_WITH_CUDA
#include <vector_types.h>
#endif

namespace framerace {

#if !FRAMERACE_WITH_CUDA
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
#endif

/// Reads memory that the kernel does not write.
template <typename T>
FRAMERACE_HD T loadConstant(const T* from) {
#ifdef __CUDA_ARCH__
    return __ldg(from);
#else
    return *from;
#endif
}

} // namespace framerace
