#pragma once

// What the per-thread logic needs of CUDA, with plain C++ in its place on the host, where threads take turns.

#include "kernels/core/portable.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#if FRAMERACE_WITH_CUDA
#include <vector_types.h>
#endif

namespace framerace::svm {

#if !FRAMERACE_WITH_CUDA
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

/// Adds to a sum that other threads add to as well.
template <typename T>
FRAMERACE_HD void addTo(T* sum, T amount) {
#ifdef __CUDA_ARCH__
    atomicAdd(sum, amount);
#else
    *sum += amount;
#endif
}

/// To within two units in the last place, for a divisor below 2^126.
FRAMERACE_HD float roughQuotient(float dividend, float divisor) {
#ifdef __CUDA_ARCH__
    return __fdividef(dividend, divisor);
#else
    return dividend / divisor;
#endif
}

template <typename To, typename From>
FRAMERACE_HD To bitsAs(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to = 0;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

} // namespace framerace::svm
