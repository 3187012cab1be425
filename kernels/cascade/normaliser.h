#pragma once

// The bits of normaliserOf() without double, which a GeForce runs at 1/64 of its rate in float.

#include "kernels/cascade/window_math.h"

namespace framerace::cascade {

/// Returned in place of a normaliser where float cannot tell how double rounds.
constexpr float undecidedNormaliser = -1;

/// 1 / sqrt(x) to within a factor of 1 ± 2^-22.
struct InverseRootEstimate {
    FRAMERACE_HD float operator()(float x) const {
#ifdef __CUDA_ARCH__
        return rsqrtf(x);
#else
        return 1 / std::sqrt(x);
#endif
    }
};

/// normaliserOf(), or undecidedNormaliser for about one window in 20,000 and for those of over 2^17 pixels.
template <typename Estimate = InverseRootEstimate>
FRAMERACE_HD float normaliserInFloat(int area, std::uint32_t sum, std::uint64_t squares,
                                     Estimate estimate = {}) {
    // Up to this area double holds the spread exactly, and a variance of at most 127.5² keeps it below 2^48.
    if (area > 1 << 17)
        return undecidedNormaliser;
    const auto spread =
        static_cast<std::int64_t>(static_cast<std::uint32_t>(area) * squares - std::uint64_t{sum} * sum);
    if (spread <= 0)
        return 0;
    const float upper = static_cast<float>(static_cast<std::uint32_t>(spread >> 24)) * 0x1p24F;
    const auto lower = static_cast<float>(static_cast<std::uint32_t>(spread) & 0xFFFFFF);
    const float high = upper + lower;
    const float low = lower - (high - upper); // high + low is the spread.

    // With e = 1 - spread * root², the true value is root * (1 + e / 2 + 3e² / 8 + ...). As |e| < 2^-20, the
    // terms that are left out and the roundings in e come to less than 2^-40 of it, and so do double's own.
    const float root = estimate(high);
    const float square = root * root;
    const float e = fmaf(-low, square, fmaf(-high, fmaf(root, root, -square), fmaf(-high, square, 1)));
    constexpr float margin = 0x1p-39F;
    const float normaliser = fmaf(root, fmaf(e, 0.5F, -margin), root);
    // Rounding keeps the order, so what lies between two values that round alike rounds like them.
    const bool roundsAlike = normaliser == fmaf(root, fmaf(e, 0.5F, margin), root);
    const float flatness = static_cast<float>(area) * normaliser;
    if (!roundsAlike || flatness == 0.1F)
        return undecidedNormaliser;
    return flatness < 0.1F ? normaliser : 0;
}

#ifdef __CUDACC__
/// Not inlined, so that the compiler cannot start on it before it is known to be needed.
__device__ __noinline__ inline float rareNormaliser(int area, std::uint32_t sum, std::uint64_t squares) {
    return normaliserOf({0, 0, area, 1}, sum, squares);
}
#endif

/// Always equal to normaliserOf().
FRAMERACE_HD float quickNormaliserOf(const Box& inner, std::uint32_t sum, std::uint64_t squares) {
    const float normaliser = normaliserInFloat(inner.width * inner.height, sum, squares);
    if (normaliser != undecidedNormaliser) [[likely]]
        return normaliser;
#ifdef __CUDA_ARCH__
    return rareNormaliser(inner.width * inner.height, sum, squares);
#else
    return normaliserOf(inner, sum, squares);
#endif
}

} // namespace framerace::cascade
