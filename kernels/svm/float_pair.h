#pragma once

// The residuals of a working set, in double or, for cards where that is slow, in two floats.

#include "kernels/core/portable.h"

#include <cmath>

namespace framerace::svm {

/// The sum of two floats, which has at least 48 bits. `high` is that sum rounded to float.
struct FloatPair {
    float high;
    float low;

    FloatPair() = default;
    FRAMERACE_HD FloatPair(float rounded, float rest) : high(rounded), low(rest) {}
    FRAMERACE_HD explicit FloatPair(double value)
        : high(static_cast<float>(value)), low(static_cast<float>(value - high)) {}

    FRAMERACE_HD explicit operator float() const { return high; }
    FRAMERACE_HD explicit operator double() const { return static_cast<double>(high) + low; }
};

/// Without any rounding error.
FRAMERACE_HD FloatPair exactSumOf(float a, float b) {
    const float sum = a + b;
    const float fromB = sum - a;
    return {sum, (a - (sum - fromB)) + (b - fromB)};
}

FRAMERACE_HD float differenceOf(double a, double b) {
    return static_cast<float>(a - b);
}

FRAMERACE_HD float differenceOf(FloatPair a, FloatPair b) {
    return (a.high - b.high) + (a.low - b.low);
}

/// A row's residual after a step of SMO, from its kernel values with the two rows that move.
FRAMERACE_HD double afterStep(double residual, double length, float ofFaller, float ofRiser) {
    return std::fma(length, static_cast<double>(ofFaller) - ofRiser, residual);
}

/// The same to within 2^-44 of the residual or of its change, whichever is larger.
FRAMERACE_HD FloatPair afterStep(FloatPair residual, FloatPair length, float ofFaller, float ofRiser) {
    const FloatPair slope = exactSumOf(ofFaller, -ofRiser);
    const float change = length.high * slope.high;
    const float rest =
        fmaf(length.low, slope.high, fmaf(length.high, slope.low, fmaf(length.high, slope.high, -change)));
    const FloatPair sum = exactSumOf(residual.high, change);
    const float low = sum.low + (residual.low + rest);
    const float high = sum.high + low;
    return {high, low - (high - sum.high)};
}

} // namespace framerace::svm
