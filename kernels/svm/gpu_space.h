#pragma once

// Rows on a GPU, and tiles of their kernel values in double.

#include "kernels/svm/decision.h"
#include "kernels/svm/gpu_intrinsics.h"

namespace framerace::svm {

/// Rows and columns of a block's tile of products in double.
constexpr int fineTile = 64;
constexpr int fineThreads = 128;
constexpr int fineDepth = 16;

/// Rows in device memory, with their squared norms from the centre.
struct DeviceRows {
    const double* data = nullptr;
    double* squaredNorms = nullptr;
    int rows = 0;
    int columns = 0;
};

/// Where kernel values are taken. Rows go on with zeros to `columns`, and the centre beyond.
struct Space {
    Kernel kernel;
    const double* centre = nullptr;
    int columns = 0;
};

/// Feature k of a row, from the centre.
FRAMERACE_HD double centred(const DeviceRows& rows, int row, int k, const Space& space) {
    return (k < rows.columns ? rows.data[static_cast<std::size_t>(row) * rows.columns + k] : 0) -
           (k < space.columns ? space.centre[k] : 0);
}

/// The lanes of a warp take turns at the features.
FRAMERACE_HD double shareOfSquaredNorm(const DeviceRows& rows, int row, const Space& space, int lane) {
    double sum = 0;
    for (int k = lane; k < std::max(rows.columns, space.columns); k += 32) {
        const double value = centred(rows, row, k, space);
        sum = std::fma(value, value, sum);
    }
    return sum;
}

/// The shared memory of a block of fineThreads threads.
struct FineTile {
    int rows[2 * fineTile]; ///< Those of `down`, then those of `across`. Thread t names row t.
    double terms[2 * fineTile];
    union {
        double stage[2 * fineTile][fineDepth + 4]; ///< Padded against bank conflicts, as is the next.
        double values[fineTile][fineTile + 1];     ///< [down][across]
    };

    FRAMERACE_HD void name(int thread, int row, const Kernel& kernel, const DeviceRows& down,
                           const DeviceRows& across) {
        rows[thread] = row;
        terms[thread] = -kernel.gamma * (thread < fineTile ? down.squaredNorms : across.squaredNorms)[row];
    }

    /// Replaces a thread's share of the dot products in `values` by kernel values.
    FRAMERACE_HD void finish(int thread, const Kernel& kernel) {
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
        for (int y = thread / fineTile; y < fineTile; y += fineThreads / fineTile) {
            double& value = values[y][thread % fineTile];
            value = kernelOf(kernel.type, kernel.gamma, kernel.coef0, kernel.degree, value,
                             terms[y] + terms[fineTile + thread % fineTile]);
        }
    }
};

} // namespace framerace::svm
