#pragma once

// What the per-thread logic needs of CUDA, with plain C++ in its place on the host, where threads take turns.

#include "kernels/cuda/intrinsics.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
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

/// Neither number is negative, so their bits sort as they do.
FRAMERACE_HD void raiseTo(float* largest, float value) {
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<int*>(largest), __float_as_int(value));
#else
    *largest = std::max(*largest, value);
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

/// One instruction on a GPU, which std::max of floats is not.
template <typename T>
FRAMERACE_HD T larger(T a, T b) {
#ifdef __CUDA_ARCH__
    return max(a, b);
#else
    return std::max(a, b);
#endif
}

/// The product that suits the type of the sums. `Warp` has both, as kernels/cuda/tensor.cuh describes them.
template <typename Warp, typename Sum>
FRAMERACE_HD void multiply(Sum (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
    if constexpr (std::is_same_v<Sum, int>)
        Warp::multiplyBytes(sums, a, b0, b1);
    else
        Warp::multiplyHalves(sums, a, b0, b1);
}

} // namespace framerace::knn::gpu
