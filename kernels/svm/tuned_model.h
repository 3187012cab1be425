#pragma once

#include "kernels/svm/decision.h"

namespace framerace::svm {

/// A model as the tuned targets see it.
struct TunedModel {
    explicit TunedModel(const Model& model);

    /// Subtracted from vectors and queries: for RBF the vectors' mean, which keeps the norms and with them
    /// the roundings small. Otherwise 0.
    std::vector<double> centre;
    std::vector<double> squaredNorms; ///< Of each vector, from the centre.
    std::vector<int> start;           ///< Each class's first vector, and then their number.
    /// A row for each vector and a column for each class. Its own class has its largest magnitude.
    Matrix<double> coefficients;
    std::vector<double> weights; ///< For each class, the sum of those largest magnitudes.
    Extent extent;
};

} // namespace framerace::svm
