// The reference prediction: LIBSVM's arithmetic, operation for operation.

#include "kernels/core/error.h"
#include "kernels/svm/prediction.h"

#include <cmath>

namespace framerace::svm {

namespace {

/// Adds up `term` for each column that either row has, in rising order.
double sumOverColumns(const SparseRow& x, const SparseRow& v, const auto& term) {
    double sum = 0;
    int i = 0;
    int j = 0;
    if (x.indices == nullptr && v.indices == nullptr)
        for (; i < std::min(x.size, v.size); j = ++i)
            sum += term(x.values[i], v.values[i]);
    while (i < x.size || j < v.size) {
        const bool inX = j == v.size || (i < x.size && x.column(i) <= v.column(j));
        const bool inV = i == x.size || (j < v.size && v.column(j) <= x.column(i));
        sum += term(inX ? x.values[i++] : 0, inV ? v.values[j++] : 0);
    }
    return sum;
}

double dot(const SparseRow& x, const SparseRow& v) {
    return sumOverColumns(x, v, [](double a, double b) { return a * b; });
}

double squaredDistance(const SparseRow& x, const SparseRow& v) {
    return sumOverColumns(x, v, [](double a, double b) { return (a - b) * (a - b); });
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
        for (int query = 0; query < m_rows.rows; ++query) {
            throwIfStopped(stop);
            m_labels[query] = exactLabel(m_model, m_rows.row(query));
        }
    }
};

} // namespace

double kernelValue(const Kernel& kernel, const SparseRow& x, const SparseRow& v) {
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
    return decisionValues(model, SparseRow::of(query));
}

std::vector<double> decisionValues(const Model& model, const SparseRow& query) {
    const SparseView vectors = model.supportVectors();
    std::vector<double> values(vectors.rows);
    for (int vector = 0; vector < vectors.rows; ++vector)
        values[vector] = kernelValue(model.kernel, query, vectors.row(vector));

    std::vector<int> start{0};
    for (const int count : model.counts)
        start.push_back(start.back() + count);

    std::vector<double> decisions;
    decisions.reserve(model.rho.size());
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

int exactLabel(const Model& model, const SparseRow& query) {
    const std::vector<double> decisions = decisionValues(model, query);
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
