#pragma once

// What gpu_products.cuh does with whole warps and tensor cores, on the host.

#include "kernels/svm/gpu_space.h"

namespace framerace::test {

inline double squaredNormOf(const svm::DeviceRows& rows, int row, const svm::Space& space) {
    double sum = 0;
    for (int lane = 0; lane < 32; ++lane)
        sum += svm::shareOfSquaredNorm(rows, row, space, lane);
    return sum;
}

/// `rowOf(thread)` is the row that a thread names.
void computeTile(svm::FineTile& tile, const svm::Space& space, const svm::DeviceRows& down,
                 const svm::DeviceRows& across, const auto& rowOf) {
    using svm::fineThreads, svm::fineTile;
    Matrix<double> stage(fineThreads, space.columns);
    for (int thread = 0; thread < fineThreads; ++thread) {
        tile.name(thread, rowOf(thread), space.kernel, down, across);
        for (int k = 0; k < space.columns; ++k)
            stage.row(thread)[k] =
                svm::centred(thread < fineTile ? down : across, tile.rows[thread], k, space);
    }
    for (int y = 0; y < fineTile; ++y)
        for (int x = 0; x < fineTile; ++x) {
            double dot = 0;
            for (int k = 0; k < space.columns; ++k)
                dot += stage.row(y)[k] * stage.row(fineTile + x)[k];
            tile.values[y][x] = dot;
        }
    for (int thread = 0; thread < fineThreads; ++thread)
        tile.finish(thread, space.kernel);
}

} // namespace framerace::test
