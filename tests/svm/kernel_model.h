#pragma once

// Runs the per-thread logic of the GPU's kernels on the host, in the order in which the kernels do.

#include "kernels/svm/svm.h"

namespace framerace::test {

/// What a GPU knows after one pass of prediction and its vote.
struct PredictionPass {
    Matrix<double> decisions; ///< By query and pair.
    Matrix<double> bounds;    ///< Of their errors.
    std::vector<int> results; ///< As VoteWork::results.
};

/// The pass on tensor cores, and that in double.
std::array<PredictionPass, 2> predictOnHost(const svm::Model& model, const MatrixView<double>& queries);

/// A card with slow double has its residuals in pairs of floats, and its rows in fixed point if that holds
/// them.
enum class Card { FastDouble, SlowDouble };

Matrix<float> kernelMatrixOnHost(const MatrixView<double>& rows, const svm::Kernel& kernel, Card card);

/// Without `sharedMatrix`, kernel values are computed as they are needed.
svm::Training trainOnHost(const MatrixView<double>& rows, std::span<const int> labels,
                          const svm::Params& params, Card card, bool sharedMatrix);

/// The queries' labels at each setting. The settings have one type of kernel and one tolerance.
std::vector<std::vector<int>> runGridOnHost(const MatrixView<double>& rows, std::span<const int> labels,
                                            const MatrixView<double>& queries,
                                            std::span<const svm::Params> settings, Card card);

} // namespace framerace::test
