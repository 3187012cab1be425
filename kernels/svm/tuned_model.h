#pragma once

#include "kernels/svm/decision.h"

namespace framerace::svm {

/// What is subtracted from every row: for RBF their mean, which keeps the norms and with them the roundings
/// small. Otherwise 0.
std::vector<double> centreOf(const MatrixView<double>& rows, const Kernel& kernel);

/// A model as the tuned targets see it.
struct TunedModel {
    TunedModel(const Model& model, const std::stop_token& stop);

    std::vector<double> centre;
    std::vector<double> squaredNorms; ///< Of each vector, from the centre.
    std::vector<int> start;           ///< Each class's first vector, and then their number.
    /// A row for each vector and a column for each class. Its own class has its largest magnitude.
    Matrix<double> coefficients;
    std::vector<double> weights; ///< For each class, the sum of those largest magnitudes.
    Extent extent;
};

} // namespace framerace::svm
