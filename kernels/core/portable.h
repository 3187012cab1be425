#pragma once

/// Marks per-thread logic that runs in kernels and is also compiled, and tested, on the host.
#ifdef __CUDACC__
#define FRAMERACE_HD __host__ __device__ __forceinline__
#else
#define FRAMERACE_HD inline
#endif

/// How kernels unroll the next loop.
#ifdef __CUDA_ARCH__
#define FRAMERACE_UNROLL _Pragma("unroll")
#define FRAMERACE_UNROLL_BY_2 _Pragma("unroll 2")
#define FRAMERACE_UNROLL_BY_8 _Pragma("unroll 8")
#define FRAMERACE_NO_UNROLL _Pragma("unroll 1")
#else
#define FRAMERACE_UNROLL
#define FRAMERACE_UNROLL_BY_2
#define FRAMERACE_UNROLL_BY_8
#define FRAMERACE_NO_UNROLL
#endif

namespace framerace {

template <typename T>
FRAMERACE_HD constexpr T divUp(T value, T divisor) {
    return (value + divisor - 1) / divisor;
}

template <typename T>
FRAMERACE_HD constexpr T roundUp(T value, T multiple) {
    return divUp(value, multiple) * multiple;
}

/// The gray value of cv::cvtColor.
FRAMERACE_HD constexpr unsigned grayOf(unsigned blue, unsigned green, unsigned red) {
    return (3735 * blue + 19235 * green + 9798 * red + 16384) >> 15;
}

} // namespace framerace
