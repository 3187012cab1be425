#pragma once

// What the per-thread logic needs of CUDA, with plain C++ in its place on the host, where threads take turns.

#include "kernels/cuda/intrinsics.h"

#include <bit>
#include <cstdint>
#include <utility>

namespace framerace::knn::gpu {

/// Reads memory that is not worth keeping in the caches.
template <typename T>
FRAMERACE_HD T loadOnce(const T* from) {
#ifdef __CUDA_ARCH__
    return __ldcs(from);
#else
    return *from;
#endif
}

/// Reads what another block of the same kernel has written.
template <typename T>
FRAMERACE_HD T loadFresh(const T* from) {
#ifdef __CUDA_ARCH__
    return __ldcg(from);
#else
    return *from;
#endif
}

FRAMERACE_HD int fetchAdd(int* counter, int amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(counter, amount);
#else
    return std::exchange(*counter, *counter + amount);
#endif
}

FRAMERACE_HD int countBits(unsigned bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return std::popcount(bits);
#endif
}

/// In this and the next, `bits` is not 0.
FRAMERACE_HD int lowestBit(unsigned bits) {
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return std::countr_zero(bits);
#endif
}

FRAMERACE_HD int highestBit(unsigned bits) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(bits);
#else
    return 31 - std::countl_zero(bits);
#endif
}

/// Shifts `bits` up by one, and puts the sign of `value` below them.
FRAMERACE_HD unsigned appendSign(unsigned bits, float value) {
#ifdef __CUDA_ARCH__
    return __funnelshift_r(__float_as_uint(value), bits, 31);
#else
    return bits << 1 | std::bit_cast<unsigned>(value) >> 31;
#endif
}

} // namespace framerace::knn::gpu
