// Training with SIMD and threads: pairs side by side, or the kernel rows of a few large pairs in parts.

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/core/portable.h"
#include "kernels/core/thread_pool.h"
#include "kernels/svm/column_index.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/row_cache.h"
#include "kernels/svm/training.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace framerace::svm {

namespace {

constexpr int stepsBetweenShrinking = 1000;
constexpr int featuresPerRowPart = 1 << 15;

/// What a pair's problem shares with the smaller ones inside it.
struct PairContext {
    Task& task;
    int index;
    ThreadPool& rowPool;
    long long iterations = 0;
};

/// Computes kernel values among some rows of a pair: from panels if they are full, else through an index.
class KernelRows {
public:
    KernelRows(const PairContext& context, const std::vector<int>& rows)
        : m_context(context), m_kernel(context.task.params().kernel) {
        const Task& task = context.task;
        for (const int row : rows)
            m_rows.push_back(task.row(task.pairs()[context.index], row));
        if (task.rows().isFull()) {
            fillPanels(task.rows().columns);
        } else {
            m_index.emplace(m_rows, m_kernel, task.stop());
            m_values = Matrix<double>(1, m_index->padded());
        }
    }

    /// Row t with itself.
    float diagonal(int t) const {
        if (m_index)
            return static_cast<float>(kernelValue(m_kernel, m_rows[t], m_rows[t]));
        float values[panelWidth];
        m_kernels.kernelRow(m_kernel, features(t), m_panels.row(t / panelWidth), 1, values);
        return values[t % panelWidth];
    }

    /// Row t with every row, padded to whole panels.
    void compute(int t, float* values) {
        if (m_index) {
            m_index->kernelRow(m_rows[t], m_values.data());
            std::transform(m_values.data(), m_values.data() + m_values.size(), values,
                           [](double value) { return static_cast<float>(value); });
            return;
        }
        const int part = std::max(1, featuresPerRowPart / m_panels.columns());
        const auto fillPart = [&](int task, int) {
            const int first = task * part;
            m_kernels.kernelRow(m_kernel, features(t), m_panels.row(first),
                                std::min(part, m_panels.rows() - first), values + first * panelWidth);
        };
        m_context.rowPool.forEach(divUp(m_panels.rows(), part), fillPart, m_context.task.stop());
    }

private:
    std::span<const double> features(int t) const {
        return {m_rows[t].values, static_cast<std::size_t>(m_rows[t].size)};
    }

    void fillPanels(int columns) {
        const int size = static_cast<int>(m_rows.size());
        m_panels = withMemory(sizeof(double) * roundUp(size, panelWidth) * columns,
                              "the SVM's copy of the training rows",
                              [&] { return Matrix<double>(divUp(size, panelWidth), columns * panelWidth); });
        for (int panel = 0; panel < m_panels.rows(); ++panel) {
            throwIfStopped(m_context.task.stop());
            for (int lane = 0; lane < panelWidth; ++lane) {
                const std::span<const double> x = features(std::min(panel * panelWidth + lane, size - 1));
                for (int k = 0; k < columns; ++k)
                    m_panels.row(panel)[k * panelWidth + lane] = x[k];
            }
        }
    }

    const CpuKernels& m_kernels = cpuKernels();
    const PairContext& m_context;
    const Kernel& m_kernel;
    std::vector<SparseRow> m_rows;
    Matrix<double> m_panels;
    std::optional<ColumnIndex> m_index;
    Matrix<double> m_values; ///< What the index computes, before it is rounded to float.
};

/// Some rows of a pair, optimised while the others stay as they are.
class Problem {
public:
    Problem(PairContext& context, std::vector<int> rows, std::size_t cacheBytes)
        : m_context(context),
          m_pair(context.task.pairs()[context.index]),
          m_params(context.task.params()),
          m_rows(std::move(rows)),
          m_padded(roundUp(size(), panelWidth)),
          m_cacheBytes(cacheBytes / 2),
          m_cache(m_padded, m_cacheBytes),
          m_kernelRows(context, m_rows),
          m_beta(size()),
          m_residuals(m_padded),
          m_diagonal(m_padded),
          m_riseBar(m_padded, -HUGE_VAL),
          m_fallBar(m_padded, HUGE_VAL),
          m_zeros(m_padded) {}

    void solveFromZero() {
        for (int t = 0; t < size(); ++t) {
            m_diagonal[t] = m_kernelRows.diagonal(t);
            m_residuals[t] = positive(t) ? 1 : -1;
            setBeta(t, 0);
        }
        solve(m_params.tolerance, true);
        m_context.task.submit(m_context.index, m_beta, m_residuals, m_context.iterations);
    }

private:
    int size() const { return static_cast<int>(m_rows.size()); }
    bool positive(int t) const { return m_rows[t] < m_pair.positives; }
    double ceiling(int t) const { return m_pair.ceiling(m_rows[t]); }
    double floor(int t) const { return m_pair.floor(m_rows[t]); }

    SolverArrays arrays() {
        return {m_padded, m_residuals.data(), m_diagonal.data(), m_riseBar.data(), m_fallBar.data()};
    }

    void setBeta(int t, double beta) {
        m_beta[t] = beta;
        m_riseBar[t] = beta < ceiling(t) ? 0 : -HUGE_VAL;
        m_fallBar[t] = beta > floor(t) ? 0 : HUGE_VAL;
    }

    const float* kernelRow(int t) {
        return m_cache.row(t, [&](float* values) { m_kernelRows.compute(t, values); });
    }

    Extremes extremes() { return m_kernels.takeStep(arrays(), 0, m_zeros.data(), m_zeros.data()); }

    void solve(double tolerance, bool whole) {
        Extremes now = extremes();
        for (int steps = 1; now.riser >= 0 && now.highest - now.lowest >= tolerance; ++steps) {
            throwIfStopped(m_context.task.stop());
            if (m_context.iterations >= m_pair.iterationLimit() || !step(now))
                return;
            if (steps % stepsBetweenShrinking != 0)
                continue;
            if (whole)
                m_context.task.report(m_context.index, now.highest - now.lowest);
            shrink(now, std::max(tolerance, (now.highest - now.lowest) / 10));
            now = extremes();
        }
    }

    /// Returns false if no step can be taken.
    bool step(Extremes& now) {
        const int i = now.riser;
        const float* rowI = kernelRow(i);
        const int j = m_kernels.choosePartner(arrays(), i, rowI);
        if (j < 0 || j >= size())
            return false;
        const double curvature = std::max(m_diagonal[i] + m_diagonal[j] - 2.0 * rowI[j], leastCurvature);
        const double roomI = ceiling(i) - m_beta[i];
        const double roomJ = m_beta[j] - floor(j);
        const double length = std::min({(m_residuals[i] - m_residuals[j]) / curvature, roomI, roomJ});
        if (!(length > 0))
            return false;
        setBeta(i, length == roomI ? ceiling(i) : m_beta[i] + length);
        setBeta(j, length == roomJ ? floor(j) : m_beta[j] - length);
        now = m_kernels.takeStep(arrays(), length, rowI, kernelRow(j));
        ++m_context.iterations;
        return true;
    }

    /// If most rows rest at a bound with no reason to leave it, optimises the others as a problem of their
    /// own.
    void shrink(const Extremes& now, double tolerance) {
        std::vector<int> active;
        std::vector<int> rows;
        for (int t = 0; t < size(); ++t) {
            if (m_residuals[t] + m_riseBar[t] >= now.lowest || m_residuals[t] + m_fallBar[t] <= now.highest) {
                active.push_back(t);
                rows.push_back(m_rows[t]);
            }
        }
        // A step costs little beside a new kernel row, so wide rows pay only once the steps have been many.
        const SparseView& all = m_context.task.rows();
        const std::size_t width = all.entries() / all.rows;
        const bool pays = m_context.iterations >= static_cast<long long>(active.size() * width / 64);
        if (active.size() < 2 || 2 * active.size() > m_rows.size() || !pays)
            return;

        Problem inner(m_context, std::move(rows), m_cacheBytes);
        for (int t = 0; t < inner.size(); ++t) {
            inner.m_diagonal[t] = m_diagonal[active[t]];
            inner.m_residuals[t] = m_residuals[active[t]];
            inner.setBeta(t, m_beta[active[t]]);
        }
        inner.solve(tolerance, false);
        for (int t = 0; t < inner.size(); ++t) {
            if (const double change = inner.m_beta[t] - m_beta[active[t]]; change != 0) {
                setBeta(active[t], inner.m_beta[t]);
                m_kernels.takeStep(arrays(), change, kernelRow(active[t]), m_zeros.data());
            }
        }
    }

    const CpuKernels& m_kernels = cpuKernels();
    PairContext& m_context;
    const Pair& m_pair;
    const Params& m_params;
    std::vector<int> m_rows;
    int m_padded;
    std::size_t m_cacheBytes; ///< Its own; the problems inside it have as much between them.
    RowCache m_cache;
    KernelRows m_kernelRows;
    std::vector<double> m_beta;
    std::vector<double> m_residuals;
    std::vector<double> m_diagonal;
    std::vector<double> m_riseBar;
    std::vector<double> m_fallBar;
    std::vector<float> m_zeros;
};

class CpuSolver : public PairSolver {
public:
    explicit CpuSolver(int threads) : m_pool(threads) {}

    void solve(Task& task) override {
        const int pairs = static_cast<int>(task.pairs().size());
        const std::size_t cacheBytes = task.hostCacheBytes() / std::min(pairs, m_pool.threads());
        const auto solvePair = [&](int index, int) {
            PairContext context{task, index, pairs < m_pool.threads() ? m_pool : m_alone};
            std::vector<int> rows(task.pairs()[index].size);
            std::iota(rows.begin(), rows.end(), 0);
            Problem(context, std::move(rows), cacheBytes).solveFromZero();
        };
        m_pool.forEach(pairs, solvePair, task.stop());
    }

private:
    ThreadPool m_pool;
    ThreadPool m_alone{1}; ///< Runs its tasks on the caller's thread.
};

} // namespace

std::unique_ptr<PairSolver> makeCpuSolver(int threads) {
    return std::make_unique<CpuSolver>(threads);
}

} // namespace framerace::svm
