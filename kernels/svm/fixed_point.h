#pragma once

// Kernel values for training without double, which a GeForce runs at 1/64 of its rate in float.
//
// The centred rows are scaled and rounded to 32-bit integers. Their dot products and squared distances are
// then exact in 64 bits, so the only errors are that one rounding and the kernel function's own.

#include "kernels/svm/decision.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <stop_token>

namespace framerace::svm {

/// 2^-(fraction / 2^32) in units of 2^-32, to within 15 of them: each term loses at most one to
/// truncation, in alternating directions, and half of one in its coefficient.
FRAMERACE_HD std::uint32_t halvedBy(std::uint32_t fraction) {
    constexpr int terms = 11;
    // ln(2)^k / k! from k = 1, in the same units: 2^-f = 1 - f (c1 - f (c2 - ...)).
    constexpr std::uint32_t coefficients[terms] = {
        2977044472, 1031764991, 238388332, 41309550, 5726720, 661577, 65510, 5676, 437, 30, 2};
    std::uint32_t sum = 0;
    FRAMERACE_UNROLL
    for (int k = terms - 1; k >= 0; --k)
        sum = static_cast<std::uint32_t>(std::uint64_t{coefficients[k] - sum} * fraction >> 32);
    return ~sum;
}

/// A kernel on rows of integers.
struct FixedPointKernel {
    Kernel kernel;
    double scale = 0; ///< From a centred feature to its integer. No row is longer than 2^31.
    float unit = 0;   ///< 1 / scale², which is a power of two unless the kernel is RBF.
    int shift = 0;    ///< For RBF, a squared distance of 2^(32 + shift) halves the value.

    FRAMERACE_HD int integerOf(double centred) const { return static_cast<int>(rint(centred * scale)); }

    /// Of two rows, from their dot product and the sum of their squared norms.
    FRAMERACE_HD static std::uint64_t squaredDistance(std::int64_t dot, std::uint64_t squaredNorms) {
        return squaredNorms - 2 * static_cast<std::uint64_t>(dot);
    }

    FRAMERACE_HD float rbf(std::uint64_t squaredDistance) const {
        constexpr std::uint64_t mostHalvings = 90; // Keeps the value a normal float.
        const std::uint64_t exponent = squaredDistance >> shift;
        const auto halvings = static_cast<std::uint32_t>(std::min(exponent >> 32, +mostHalvings));
        const std::uint32_t bits = (127 - 32 - halvings) << 23;
        float factor = 0;
        memcpy(&factor, &bits, sizeof(factor));
        return static_cast<float>(halvedBy(static_cast<std::uint32_t>(exponent))) * factor;
    }

    /// A dot product or a squared distance in the rows' own units, for any kernel but RBF.
    template <typename Integer>
    FRAMERACE_HD float inFloat(Integer sum) const {
        return static_cast<float>(sum) * unit;
    }

    /// The last step of these two kernels needs double, but only once for a value and not for each feature.
    FRAMERACE_HD float polynomialOrSigmoid(std::int64_t dot) const {
        const double argument = std::fma(kernel.gamma * unit, static_cast<double>(dot), kernel.coef0);
        return static_cast<float>(kernel.type == KernelType::Sigmoid ? std::tanh(argument)
                                                                     : raised(argument, kernel.degree));
    }
};

/// The norms of rows, from their centre.
struct RowNorms {
    double longest = 0;
    double median = 0;
};

RowNorms normsOf(const MatrixView<double>& rows, std::span<const double> centre, const std::stop_token& stop);

/// Empty unless rounding the rows is proven to move a kernel value by less than keeping it as float can: by
/// 2^-24 of the largest value for RBF, and of the value of a row of median norm with itself for the others.
std::optional<FixedPointKernel> fixedPointKernel(const Kernel& kernel, int columns, const RowNorms& norms);

} // namespace framerace::svm
