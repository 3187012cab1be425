#pragma once

// Arithmetic of training that the host and the GPU share. See training.h for the terms.

#include "kernels/svm/decision.h"

#include <numbers>

namespace framerace::svm {

/// A kernel that starts from a number which all its settings share: the squared distance of two rows for RBF,
/// and their dot product for the others.
struct SharedKernel {
    KernelType type = KernelType::Linear;
    float gamma = 0; ///< For RBF it is -gamma / ln 2, since powers of 2 are quicker than those of e.
    float coef0 = 0;
    int degree = 0;

    static SharedKernel of(const Kernel& kernel) {
        const double gamma =
            kernel.type == KernelType::Rbf ? -kernel.gamma * std::numbers::log2e : kernel.gamma;
        return {kernel.type, static_cast<float>(gamma), static_cast<float>(kernel.coef0), kernel.degree};
    }

    /// Replaces shared numbers by kernel values.
    template <int Count>
    FRAMERACE_HD void apply(float (&values)[Count]) const {
        if (type == KernelType::Rbf) {
            FRAMERACE_UNROLL
            for (int i = 0; i < Count; ++i)
                values[i] = std::exp2(gamma * values[i]);
        } else if (type != KernelType::Linear) {
            FRAMERACE_UNROLL
            for (int i = 0; i < Count; ++i)
                values[i] = kernelOf<float>(type, gamma, coef0, degree, values[i], 0);
        }
    }

    FRAMERACE_HD float operator()(float shared) const {
        float values[] = {shared};
        apply(values);
        return values[0];
    }
};

/// Gathers rho and the gap from the rows of a pair.
struct Threshold {
    double highest = -HUGE_VAL;
    double lowest = HUGE_VAL;
    double freeSum = 0;
    int freeRows = 0;

    FRAMERACE_HD void add(double residual, bool canRise, bool canFall) {
        if (canRise && residual > highest)
            highest = residual;
        if (canFall && residual < lowest)
            lowest = residual;
        if (canRise && canFall) {
            freeSum += residual;
            ++freeRows;
        }
    }

    FRAMERACE_HD void merge(const Threshold& other) {
        highest = std::fmax(highest, other.highest);
        lowest = std::fmin(lowest, other.lowest);
        freeSum += other.freeSum;
        freeRows += other.freeRows;
    }

    FRAMERACE_HD double gap() const { return highest - lowest; }
    FRAMERACE_HD double rho() const { return freeRows > 0 ? -freeSum / freeRows : -(highest + lowest) / 2; }
};

/// The class with the most votes, and of equals the earliest. Class c has its votes at c * stride.
FRAMERACE_HD int winnerOf(const int* votes, int classes, std::size_t stride) {
    int winner = 0;
    for (int c = 1; c < classes; ++c)
        winner = votes[c * stride] > votes[winner * stride] ? c : winner;
    return winner;
}

} // namespace framerace::svm
