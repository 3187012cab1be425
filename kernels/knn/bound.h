#pragma once

// The filter's error bound, which docs/knn.md proves. Rows are centred, scaled, clamped and rounded. Then
//
//     score = referenceTerm + queryTerm + query . reference
//
// is positive, however it is rounded, for every reference whose exact distance is within the query's limit.

#include "kernels/core/portable.h"

#include <cmath>

namespace framerace::knn {

/// A term that makes every score negative. Two of them do not overflow.
constexpr float rejectAll = -1e38F;
/// A query's term that makes every score positive, unless the reference's is rejectAll.
constexpr float acceptAll = 1e30F;

/// What the bound must know of the arithmetic that computes scores.
struct Arithmetic {
    float largest = 0;       ///< Scaled features are clamped to this size.
    float smallest = 0;      ///< Smaller ones may become 0.
    double rounding = 0;     ///< The relative error of a scaled feature.
    double accumulation = 0; ///< The error that each feature adds to a score, in units of 2^-23.
};

/// Halves on tensor cores, which truncate each addend and each sum of a group of at least four products.
constexpr Arithmetic halfArithmetic{65504, 0x1p-14F, 0x1p-11 + 0x1p-23, 1.5};
/// Floats, with or without fused multiply-add.
constexpr Arithmetic floatArithmetic{0x1p30F, 0x1p-40F, 0x1p-23, 0.5};

class Bound {
public:
    Bound() = default;
    /// `scale` is a power of two from 2^-90 to 2^90.
    Bound(const Arithmetic& arithmetic, int dimensions, float scale)
        : m_scale(scale),
          m_largest(arithmetic.largest),
          m_smallest(arithmetic.smallest),
          m_stretch(std::exp((dimensions / 4.0 + 9) * 0x1p-23)),
          m_underflow(dimensions * 0x1p-149),
          m_rounding(1.01 * arithmetic.rounding),
          m_flushed(3 * arithmetic.smallest * std::sqrt(dimensions)),
          m_gamma(std::expm1((arithmetic.accumulation * roundUp(dimensions + 0LL, 32LL) + 8) * 0x1p-23)) {}

    float scale() const { return m_scale; }

    /// A feature as the filter sees it, before any rounding to half precision.
    FRAMERACE_HD float scaled(float value, float centre) const {
        const float moved = (value - centre) * m_scale;
        if (std::fabs(moved) < m_smallest)
            return 0;
        return moved > m_largest ? m_largest : moved < -m_largest ? -m_largest : moved;
    }

    /// `norm` is the sum of the squares of the row's rounded features.
    FRAMERACE_HD float referenceTerm(double norm) const {
        return m_gamma > maxGamma ? 0 : static_cast<float>(-norm * (0.5 - m_gamma));
    }

    /// The most that the true distance, not squared, can be. `limit` is a squared distance as OpenCV rounds
    /// it, and may be infinite.
    FRAMERACE_HD double reach(float limit) const { return std::sqrt((limit + m_underflow) * m_stretch); }

    FRAMERACE_HD float queryTerm(double norm, float limit) const {
        const double scaledReach = m_scale * reach(limit);
        const double radius = scaledReach + m_rounding * (2 * std::sqrt(norm) + scaledReach) + m_flushed;
        const double term = radius * radius * (0.5 + m_gamma) - norm * (0.5 - m_gamma);
        return m_gamma > maxGamma || term > acceptAll ? acceptAll : static_cast<float>(term);
    }

private:
    /// Rows of millions of features pass this, and then nothing is filtered.
    static constexpr double maxGamma = 0.25;

    float m_scale = 1;
    float m_largest = 0;
    float m_smallest = 0;
    double m_stretch = 0;   ///< The true distance is at most this many times the rounded one,
    double m_underflow = 0; ///< after this is added for the squares that underflow.
    double m_rounding = 0;
    double m_flushed = 0;
    double m_gamma = 0; ///< The error of a score over the sum of the sizes of its addends.
};

} // namespace framerace::knn
