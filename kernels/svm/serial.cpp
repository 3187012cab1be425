// The reference prediction: LIBSVM's arithmetic, operation for operation.

#include "kernels/core/error.h"
#include "kernels/svm/prediction.h"

#include <cmath>

namespace framerace::svm {

namespace {

double dot(std::span<const double> x, std::span<const double> v) {
    double sum = 0;
    for (std::size_t i = 0; i < std::min(x.size(), v.size()); ++i)
        sum += x[i] * v[i];
    return sum;
}

double squaredDistance(std::span<const double> x, std::span<const double> v) {
    double sum = 0;
    for (std::size_t i = 0; i < std::max(x.size(), v.size()); ++i) {
        const double difference = (i < x.size() ? x[i] : 0) - (i < v.size() ? v[i] : 0);
        sum += difference * difference;
    }
    return sum;
}

/// By repeated squaring, which rounds differently from std::pow.
double power(double base, int exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        if (exponent % 2 == 1)
            result *= base;
    return result;
}

class SerialPrediction : public Prediction {
public:
    using Prediction::Prediction;

    void compute(std::stop_token stop) override {
        for (int query = 0; query < m_queries.rows; ++query) {
            throwIfStopped(stop);
            m_labels[query] = exactLabel(m_model, m_queries, query);
        }
    }
};

} // namespace

double kernelValue(const Kernel& kernel, std::span<const double> x, std::span<const double> v) {
    switch (kernel.type) {
    case KernelType::Polynomial:
        return power(kernel.gamma * dot(x, v) + kernel.coef0, kernel.degree);
    case KernelType::Rbf:
        return std::exp(-kernel.gamma * squaredDistance(x, v));
    case KernelType::Sigmoid:
        return std::tanh(kernel.gamma * dot(x, v) + kernel.coef0);
    default:
        return dot(x, v);
    }
}

std::vector<double> decisionValues(const Model& model, std::span<const double> query) {
    std::vector<double> values(model.vectors.rows());
    for (int vector = 0; vector < model.vectors.rows(); ++vector)
        values[vector] = kernelValue(model.kernel, query, model.vectors.view().slice(vector, 1).values());

    std::vector<int> start{0};
    for (const int count : model.counts)
        start.push_back(start.back() + count);

    std::vector<double> decisions;
    for (int i = 0; i < model.classes(); ++i) {
        for (int j = i + 1; j < model.classes(); ++j) {
            double sum = 0;
            for (int vector = start[i]; vector < start[i + 1]; ++vector)
                sum += model.coefficients.row(vector)[j - 1] * values[vector];
            for (int vector = start[j]; vector < start[j + 1]; ++vector)
                sum += model.coefficients.row(vector)[i] * values[vector];
            decisions.push_back(sum - model.rho[decisions.size()]);
        }
    }
    return decisions;
}

int exactLabel(const Model& model, const MatrixView<double>& queries, int query) {
    const std::vector<double> decisions = decisionValues(model, queries.slice(query, 1).values());
    std::vector<int> votes(model.classes());
    auto decision = decisions.begin();
    for (int i = 0; i < model.classes(); ++i)
        for (int j = i + 1; j < model.classes(); ++j)
            ++votes[*decision++ > 0 ? i : j];
    return model.labels[std::max_element(votes.begin(), votes.end()) - votes.begin()];
}

std::unique_ptr<Prediction> makeSerialPrediction(const Model& model) {
    return std::make_unique<SerialPrediction>(model);
}

} // namespace framerace::svm
