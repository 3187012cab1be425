#pragma once

// Arithmetic of training that the host and the GPU share. See training.h for the terms.

#include "kernels/svm/decision.h"

namespace framerace::svm {

/// A kernel that starts from a number which all its settings share: the squared distance of two rows for RBF,
/// and their dot product for the others.
struct SharedKernel {
    KernelType type = KernelType::Linear;
    float gamma = 0;
    float coef0 = 0;
    int degree = 0;

    static SharedKernel of(const Kernel& kernel) {
        return {kernel.type, static_cast<float>(kernel.gamma), static_cast<float>(kernel.coef0),
                kernel.degree};
    }

    FRAMERACE_HD float operator()(float shared) const {
        return type == KernelType::Rbf ? std::exp(-gamma * shared)
                                       : kernelOf<float>(type, gamma, coef0, degree, shared, 0);
    }
};

/// Gathers rho and the gap from the rows of a pair.
struct Threshold {
    double highest = -HUGE_VAL;
    double lowest = HUGE_VAL;
    double freeSum = 0;
    int freeRows = 0;

    FRAMERACE_HD void add(double residual, bool canRise, bool canFall) {
        const bool free = canRise && canFall;
        merge(
            {canRise ? residual : -HUGE_VAL, canFall ? residual : HUGE_VAL, free ? residual : 0, int{free}});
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
