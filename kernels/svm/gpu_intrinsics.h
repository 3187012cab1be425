#pragma once

// What the per-thread logic needs of CUDA, with plain C++ in its place on the host, where threads take turns.

#include "kernels/cuda/intrinsics.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace framerace::svm {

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
