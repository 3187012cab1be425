// Prediction in little more memory than the model's own, for sparse vectors and for very many classes. Each
// thread takes one query at a time, in double, and leaves a vote that is too close to the reference.

#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"
#include "kernels/svm/column_index.h"
#include "kernels/svm/decision.h"
#include "kernels/svm/prediction.h"

#include <atomic>
#include <numeric>

namespace framerace::svm {

namespace {

std::vector<SparseRow> rowsOf(const SparseView& view) {
    std::vector<SparseRow> rows(view.rows);
    for (int row = 0; row < view.rows; ++row)
        rows[row] = view.row(row);
    return rows;
}

class LeanPrediction : public Prediction {
public:
    LeanPrediction(const Model& model, int threads, const std::stop_token& stop)
        : Prediction(model),
          m_pool(threads),
          m_index(rowsOf(model.supportVectors()), model.kernel, stop),
          m_weights(model.classes()),
          m_extent{model.kernel, model.coefficients.rows()},
          m_scratch(m_pool.threads()) {
        for (int c = 0, vector = 0; c < model.classes(); ++c) {
            throwIfStopped(stop);
            for (int member = 0; member < model.counts[c]; ++member, ++vector) {
                const SparseRow row = model.supportVectors().row(vector);
                m_extent.norm = std::max(m_extent.norm, std::sqrt(row.squaredNorm()));
                m_longest = std::max(m_longest, row.size);
                double largest = tiny<float>;
                for (int column = 0; column < model.classes() - 1; ++column)
                    largest = std::max(largest, std::fabs(model.coefficients.row(vector)[column]));
                m_largest.push_back(largest);
                m_weights[c] += largest;
            }
            m_extent.weight = std::max(m_extent.weight, m_weights[c]);
        }
    }

    void compute(std::stop_token stop) override {
        std::atomic<int> exactly = 0;
        const auto predictQuery = [&](int query, int worker) {
            const SparseRow row = m_rows.row(query);
            const VoteResult result = vote(row, m_scratch[worker]);
            exactly += result.settled() ? 0 : 1;
            m_labels[query] = result.settled() ? m_model.labels[result.leader()] : exactLabel(m_model, row);
        };
        m_pool.forEach(m_rows.rows, predictQuery, stop);
        m_rechecks = {exactly, exactly};
    }

private:
    struct Scratch {
        Matrix<double> kernelValues;
        std::vector<double> sums;   ///< For each class of a block, against each other class.
        std::vector<double> halves; ///< For each pair, the sum of its earlier class.
        std::vector<double> slack;
        std::vector<Tally> tallies;
    };

    VoteResult vote(const SparseRow& query, Scratch& own) const {
        const int classes = m_model.classes();
        if (own.kernelValues.rows() == 0)
            own = {Matrix<double>(1, m_index.padded()),
                   {},
                   std::vector<double>(m_model.rho.size()),
                   std::vector<double>(classes),
                   {}};
        own.tallies.assign(classes, {});
        m_index.kernelRow(query, own.kernelValues.data());
        const ErrorBound bound = errorBound(m_extent, arithmeticOf<double>(query.size + 4.0, 2),
                                            query.size + m_longest, query.squaredNorm());
        const auto firstPairOf = [&](int i) { return i * (2 * classes - i - 1) / 2; };

        // Classes are taken in blocks, so that their pairs with an earlier class fill whole cache lines.
        constexpr int block = 32;
        for (int start = 0, first = 0; start < classes; start += block) {
            const int end = std::min(start + block, classes);
            const auto sumsOf = [&](int j) {
                return own.sums.data() + std::ptrdiff_t{classes - 1} * (j - start);
            };
            own.sums.assign(static_cast<std::size_t>(classes - 1) * (end - start), 0);
            for (int j = start; j < end; first += m_model.counts[j++]) {
                const int count = m_model.counts[j];
                const double* values = own.kernelValues.data() + first;
                m_kernels.addRows(m_model.coefficients.view().slice(first, count), values, sumsOf(j));
                const double mass =
                    std::transform_reduce(values, values + count, m_largest.data() + first, 0.0);
                own.slack[j] = slackOf(bound, mass, m_weights[j]);
                std::copy(sumsOf(j) + j, sumsOf(j + 1), own.halves.begin() + firstPairOf(j));
            }
            for (int i = 0; i < end; ++i) {
                Tally earlier = own.tallies[i];
                for (int j = std::max(start, i + 1); j < end; ++j) {
                    const int pair = firstPairOf(i) + j - i - 1;
                    const Outcome outcome = outcomeOf(own.halves[pair] + sumsOf(j)[i] - m_model.rho[pair],
                                                      own.slack[i] + own.slack[j]);
                    earlier.add(outcome);
                    own.tallies[j].add(opposite(outcome));
                }
                own.tallies[i] = earlier;
            }
        }
        return {own.tallies.data(), classes, 1};
    }

    const CpuKernels& m_kernels = cpuKernels();
    ThreadPool m_pool;
    ColumnIndex m_index;
    std::vector<double> m_largest; ///< The magnitude of each vector's largest coefficient.
    std::vector<double> m_weights; ///< Their sum for each class.
    Extent m_extent;
    int m_longest = 0; ///< The most entries of any vector.
    std::vector<Scratch> m_scratch;
};

} // namespace

std::unique_ptr<Prediction> makeLeanPrediction(const Model& model, int threads, const std::stop_token& stop) {
    return std::make_unique<LeanPrediction>(model, threads, stop);
}

} // namespace framerace::svm
