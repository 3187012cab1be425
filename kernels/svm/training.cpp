#include "kernels/svm/training.h"

#include "kernels/core/error.h"
#include "kernels/svm/pair_math.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace framerace::svm {

namespace {

/// In LIBSVM's order: by first appearance, except that +1 goes before -1 if there are no others.
std::vector<int> classLabels(std::span<const int> labels) {
    std::unordered_set<int> seen;
    std::vector<int> classes;
    for (const int label : labels)
        if (seen.insert(label).second)
            classes.push_back(label);
    if (classes.size() < 2 || classes.size() > maxClasses)
        throw InputError(fmt::format("training needs 2 to {} classes, and the training rows have {}",
                                     maxClasses, classes.size()));
    return classes == std::vector{-1, 1} ? std::vector{1, -1} : classes;
}

/// Solvers keep kernel values as float, as LIBSVM does.
void checkRange(double longest, const Kernel& kernel) {
    double largest = kernel.type == KernelType::Linear ? longest : 1;
    if (kernel.type == KernelType::Polynomial)
        largest = std::pow(kernel.gamma * longest + std::fabs(kernel.coef0), kernel.degree);
    if (!(largest < 1e37 && longest < 1e300))
        throw InputError("the kernel's values overflow: scale the features, or lower gamma or the degree");
}

} // namespace

double costOf(const Params& params, int label) {
    const auto weight = params.weights.find(label);
    return weight == params.weights.end() ? params.cost : params.cost * weight->second;
}

void requireFiniteSolution(double value) {
    if (!std::isfinite(value))
        throw InputError("the solution overflows: scale the features, or lower the cost");
}

void setVectors(Model& model, const SparseView& rows, const std::vector<int>& chosen) {
    if (rows.isFull()) {
        model.vectors = Matrix<double>(static_cast<int>(chosen.size()), rows.columns);
        for (int vector = 0; vector < model.vectors.rows(); ++vector)
            std::copy_n(rows.row(chosen[vector]).values, rows.columns, model.vectors.row(vector));
        return;
    }
    SparseMatrix::Entries entries;
    entries.reserve(std::transform_reduce(chosen.begin(), chosen.end(), std::size_t{0}, std::plus(),
                                          [&](int index) { return rows.row(index).size; }));
    for (const int index : chosen) {
        const SparseRow row = rows.row(index);
        for (int entry = 0; entry < row.size; ++entry)
            entries.add(row.indices[entry], row.values[entry]);
        entries.endRow();
    }
    model.sparseVectors = {std::move(entries), rows.columns};
}

Task::Task(const SparseView& rows, std::span<const int> labels, const Params& params,
           const Progress& progress, std::stop_token stop)
    : m_rows(rows), m_progress(progress), m_stop(std::move(stop)), m_start{0} {
    for (int row = 0; row < rows.rows; ++row)
        m_longest = std::max(m_longest, rows.row(row).squaredNorm());
    m_params = completed(params);
    Model& model = m_training.model;
    model.kernel = m_params.kernel;
    model.labels = classLabels(labels);

    std::unordered_map<int, std::vector<int>> members;
    for (int index = 0; index < rows.rows; ++index)
        members[labels[index]].push_back(index);
    for (const int label : model.labels) {
        m_order.insert(m_order.end(), members[label].begin(), members[label].end());
        m_start.push_back(static_cast<int>(m_order.size()));
    }
    const auto sizeOf = [&](int c) { return start(c + 1) - start(c); };

    for (int i = 0; i < model.classes(); ++i)
        for (int j = i + 1; j < model.classes(); ++j)
            m_pairs.push_back({i, j, sizeOf(i), sizeOf(i) + sizeOf(j), costOf(params, model.labels[i]),
                               costOf(params, model.labels[j])});
    model.rho.resize(m_pairs.size());
    m_training.objectives.resize(m_pairs.size());
    m_shares.resize(m_pairs.size());
}

Params Task::completed(Params params) const {
    if (params.kernel.gamma == 0)
        params.kernel.gamma = 1.0 / m_rows.columns;
    checkRange(m_longest, params.kernel);
    return params;
}

std::size_t Task::hostCacheBytes() const {
    if (m_params.cacheBytes > 0)
        return m_params.cacheBytes;
    if (m_rows.isFull())
        return 1 << 30;
    // Sparse kernel rows are cheap to compute again, so all threads share what the largest pair could use.
    constexpr double most = 128 << 20;
    const double rows = std::ranges::max(m_pairs, {}, &Pair::size).size;
    return static_cast<std::size_t>(std::clamp(2 * rows * rows * sizeof(float), most / 128, most));
}

void Task::advance(int pair, double share) {
    if (!(share > m_shares[pair]))
        return;
    m_done += (share - m_shares[pair]) * m_pairs[pair].size;
    m_shares[pair] = share;
    if (m_progress)
        m_progress(std::min(1.0, m_done / m_rows.rows / (m_training.model.classes() - 1)));
}

void Task::report(int pair, double gap) {
    throwIfStopped(m_stop);
    // The gap begins at 2 and tends to fall by a like factor in like times.
    const double share = std::log(2 / gap) / std::log(2 / m_params.tolerance);
    const std::lock_guard lock(m_mutex);
    advance(pair, std::min(share, 0.99));
}

void Task::submit(int index, std::span<const double> beta, std::span<const double> residuals,
                  long long iterations) {
    const Pair& pair = m_pairs[index];
    double objective = 0;
    Threshold threshold;
    for (int row = 0; row < pair.size; ++row) {
        objective -= beta[row] * ((row < pair.positives ? 1 : -1) + residuals[row]) / 2;
        threshold.add(residuals[row], beta[row]<pair.ceiling(row), beta[row]> pair.floor(row));
    }
    submit(index, beta, {threshold.rho(), objective, iterations, threshold.gap() < m_params.tolerance});
}

void Task::submit(int index, std::span<const double> beta, const PairOutcome& outcome) {
    requireFiniteSolution(outcome.objective + outcome.rho);
    const Pair& pair = m_pairs[index];
    const std::lock_guard lock(m_mutex);
    for (int row = 0; row < pair.size; ++row)
        if (beta[row] != 0)
            m_coefficients.push_back(
                {position(pair, row), row < pair.positives ? pair.second - 1 : pair.first, beta[row]});
    m_training.model.rho[index] = outcome.rho;
    m_training.objectives[index] = outcome.objective;
    m_training.iterations += outcome.iterations;
    m_training.unconverged += outcome.converged ? 0 : 1;
    advance(index, 1);
}

Training Task::finish() {
    Model& model = m_training.model;
    // For each position, the number of support vectors before it.
    std::vector<int> before(m_rows.rows + 1);
    for (const Coefficient& coefficient : m_coefficients)
        before[coefficient.position + 1] = 1;
    std::partial_sum(before.begin(), before.end(), before.begin());
    for (int c = 0; c < model.classes(); ++c)
        model.counts.push_back(before[start(c + 1)] - before[start(c)]);

    std::vector<int> chosen;
    for (int at = 0; at < m_rows.rows; ++at)
        if (before[at + 1] > before[at])
            chosen.push_back(m_order[at]);
    setVectors(model, m_rows, chosen);
    model.coefficients = Matrix<double>(before.back(), model.classes() - 1);
    std::fill_n(model.coefficients.data(), model.coefficients.size(), 0.0);
    for (const Coefficient& coefficient : m_coefficients)
        model.coefficients.row(before[coefficient.position])[coefficient.column] = coefficient.value;
    if (m_progress)
        m_progress(1);
    return std::move(m_training);
}

} // namespace framerace::svm
