#include "kernels/svm/tuned_model.h"

#include "kernels/core/error.h"

namespace framerace::svm {

std::vector<double> centreOf(const MatrixView<double>& rows, const Kernel& kernel) {
    std::vector<double> centre(rows.columns);
    if (kernel.type != KernelType::Rbf)
        return centre;
    const double share = 1.0 / std::max(rows.rows, 1);
    for (int row = 0; row < rows.rows; ++row)
        for (int column = 0; column < rows.columns; ++column)
            centre[column] += share * rows.row(row)[column];
    return centre;
}

TunedModel::TunedModel(const Model& model, const std::stop_token& stop)
    : centre(centreOf(model.vectors.view(), model.kernel)),
      squaredNorms(model.vectors.rows()),
      start{0},
      coefficients(model.vectors.rows(), model.classes()),
      weights(model.classes()),
      extent{model.kernel, model.vectors.rows()} {
    const MatrixView<double> vectors = model.vectors.view();
    for (int vector = 0; vector < vectors.rows; ++vector) {
        throwIfStopped(stop);
        double sum = 0;
        for (int column = 0; column < vectors.columns; ++column) {
            const double value = vectors.row(vector)[column] - centre[column];
            sum += value * value;
        }
        squaredNorms[vector] = sum;
        extent.norm = std::max(extent.norm, std::sqrt(sum));
    }

    for (int c = 0; c < model.classes(); ++c) {
        start.push_back(start[c] + model.counts[c]);
        for (int vector = start[c]; vector < start[c + 1]; ++vector) {
            double largest = tiny<float>; // So that what underflows in float is within the bounds too.
            for (int column = 0; column < model.classes() - 1; ++column) {
                const double value = model.coefficients.row(vector)[column];
                coefficients.row(vector)[column < c ? column : column + 1] = value;
                largest = std::max(largest, std::fabs(value));
            }
            coefficients.row(vector)[c] = largest;
            weights[c] += largest;
        }
        extent.weight = std::max(extent.weight, weights[c]);
    }
}

} // namespace framerace::svm
