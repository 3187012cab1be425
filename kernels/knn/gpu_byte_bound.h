#pragma once

// The error bound of the filter in bytes, which docs/knn.md proves. Its scores have the form of those in
// bound.h, but are exact integers, and the error of rounding each row is measured.

#include "kernels/core/portable.h"

#include <cmath>

namespace framerace::knn::gpu {

/// With more features, scores could overflow.
constexpr int maxByteFeatures = 16384;
constexpr float largestByte = 127;
/// As rejectAll and acceptAll.
constexpr int rejectAllBytes = -(1 << 30);
constexpr int acceptAllBytes = 1 << 29;

/// Sums of squares over a row's features: of their bytes, and of what rounding to those has changed. It has
/// no initialisers, so that it can lie in shared memory.
struct ByteNorms {
    int row;
    float error;

    FRAMERACE_HD void operator+=(const ByteNorms& other) {
        row += other.row;
        error += other.error;
    }
};

class ByteBound {
public:
    ByteBound() = default;
    /// `scale` is from 2^-90 to 2^90.
    ByteBound(int dimensions, float scale)
        : m_scale(scale), m_scalingError(0x1p-14F * std::sqrt(static_cast<float>(dimensions))) {}

    /// A feature before it is rounded to an integer.
    FRAMERACE_HD float scaled(float value, float centre) const {
        return std::fmin(std::fmax((value - centre) * m_scale, -largestByte), largestByte);
    }

    static FRAMERACE_HD int referenceTerm(const ByteNorms& norms) { return -(norms.row / 2); }

    /// `reach` is Bound::reach() of the query's limit, and `worstError` the largest among the references.
    FRAMERACE_HD int queryTerm(const ByteNorms& norms, double reach, float worstError) const {
        const float rounding = 1.01F * (std::sqrt(norms.error) + std::sqrt(worstError)) + m_scalingError;
        const double radius = m_scale * reach + rounding;
        return static_cast<int>(std::fmin(std::ceil((radius * radius - norms.row) / 2), acceptAllBytes));
    }

private:
    float m_scale = 1;
    float m_scalingError = 0; ///< The most that the float arithmetic of scaled() can part two rows.
};

} // namespace framerace::knn::gpu
