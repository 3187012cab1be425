#pragma once

#include "kernels/canny/gpu_layout.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace framerace::canny::gpu {

/// Two integers between -2048 and 2048, each as a sign and a magnitude in 16 bits. Read as half-precision
/// floats, those bits are the same multiples of `unit`, so a GPU works on both at once and never rounds.
struct Halves {
    static constexpr float unit = 0x1p-24F;
    static constexpr int largest = 2047;
    static constexpr std::uint32_t signs = 0x80008000;

    std::uint32_t bits;

#ifdef __CUDA_ARCH__
    __device__ Halves operator+(Halves other) const {
        return of(__hadd2(native(), other.native()));
    }
    __device__ Halves operator-(Halves other) const {
        return of(__hsub2(native(), other.native()));
    }
    __device__ Halves twicePlus(Halves other) const {
        return of(__hfma2(native(), __float2half2_rn(2), other.native()));
    }
    __device__ Halves size() const {
        return of(__habs2(native()));
    }
    __device__ float operator[](int index) const {
        return index == 0 ? __low2float(native()) : __high2float(native());
    }

private:
    __device__ __half2 native() const {
        return bitCast<__half2_raw>(bits);
    }
    __device__ static Halves of(__half2_raw value) {
        return {bitCast<std::uint32_t>(value)};
    }
#else
    Halves operator+(Halves other) const {
        return of(at(0) + other.at(0), at(1) + other.at(1));
    }
    Halves operator-(Halves other) const {
        return of(at(0) - other.at(0), at(1) - other.at(1));
    }
    Halves twicePlus(Halves other) const {
        return *this + *this + other;
    }
    Halves size() const {
        return {bits & ~signs};
    }
    float operator[](int index) const {
        return unit * static_cast<float>(at(index));
    }

private:
    int at(int index) const {
        const int half = static_cast<int>(bits >> 16 * index & 0xFFFF);
        return half < 0x8000 ? half : 0x8000 - half;
    }
    static Halves of(int first, int second) {
        const auto half = [](int value) -> std::uint16_t { return value < 0 ? 0x8000 - value : value; };
        return {half(first) | std::uint32_t{half(second)} << 16};
    }
#endif
};

} // namespace framerace::canny::gpu
