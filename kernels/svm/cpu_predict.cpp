// Prediction with SIMD and threads: in float, then in double for the classes that a close vote hangs on.

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/core/thread_pool.h"
#include "kernels/svm/cpu_kernels.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/tuned_model.h"

#include <atomic>
#include <numeric>

namespace framerace::svm {

namespace {

/// A thread takes a tile of queries through the whole model.
constexpr int largestTile = 32 * groupSize;
constexpr std::size_t bytesPerTile = 2 << 20;

/// The model in panels of one precision. Each class begins a new panel.
template <typename T>
struct Panels {
    Panels(const Model& model, const TunedModel& tuned, ThreadPool& pool, const std::stop_token& stop)
        : pitch(roundUp(model.classes(), panelWidth)) {
        const int columns = model.vectors.columns();
        for (const int count : model.counts)
            start.push_back(start.back() + divUp(count, panelWidth));
        withMemory(sizeof(T) * start.back() * (columns + 1 + pitch) * panelWidth,
                   "the SVM's copy of the model", [&] {
                       vectors = {start.back(), columns * panelWidth};
                       terms = {start.back(), panelWidth};
                       coefficients = {start.back(), pitch * panelWidth};
                   });
        pool.forEach(
            start.back(), [&](int panel, int) { fill(panel, model, tuned); }, stop);
        // Besides the sums' own roundings, those of converting the factors and of a product that is not
        // fused.
        arithmetic = arithmeticOf<T>(std::min(columns, dotRun) + divUp(columns, dotRun) + 4, panelWidth + 2);
    }

    void fill(int panel, const Model& model, const TunedModel& tuned) {
        for (Matrix<T>* matrix : {&vectors, &terms, &coefficients})
            std::fill_n(matrix->row(panel), matrix->columns(), T{0});
        const auto c = std::upper_bound(start.begin(), start.end(), panel) - start.begin() - 1;
        const int first = tuned.start[c] + (panel - start[c]) * panelWidth;
        for (int lane = 0; lane < std::min(panelWidth, tuned.start[c + 1] - first); ++lane) {
            const int vector = first + lane;
            terms.row(panel)[lane] = static_cast<T>(-model.kernel.gamma * tuned.squaredNorms[vector]);
            for (int k = 0; k < model.vectors.columns(); ++k)
                vectors.row(panel)[k * panelWidth + lane] =
                    static_cast<T>(model.vectors.row(vector)[k] - tuned.centre[k]);
            for (int o = 0; o < model.classes(); ++o)
                coefficients.row(panel)[(o - o % panelWidth + lane) * panelWidth + o % panelWidth] =
                    static_cast<T>(tuned.coefficients.row(vector)[o]);
        }
    }

    int pitch;
    std::vector<int> start{0}; ///< Each class's first panel.
    Matrix<T> vectors;
    Matrix<T> terms;
    Matrix<T> coefficients;
    Arithmetic arithmetic;
};

/// Some of a tile's queries, centred, in one precision, and padded to whole groups.
template <typename T>
struct QueryRows {
    std::vector<int> members;
    std::vector<T> values;
    std::vector<T> terms;
    std::vector<ErrorBound> bounds;
};

/// One thread's tile.
class Tile {
public:
    Tile(const Model& model, const TunedModel& tuned, const Panels<float>& coarse, const Panels<double>& fine)
        : m_model(model),
          m_tuned(tuned),
          m_coarse(coarse),
          m_fine(fine),
          m_classes(model.classes()),
          m_pitch(coarse.pitch),
          m_tallies(m_classes),
          m_discarded(m_pitch) {}

    Predictor::Rechecks predict(const SparseView& queries, int* labels, const std::stop_token& stop) {
        m_sums.resize(static_cast<std::size_t>(queries.rows) * m_classes * m_pitch);
        m_slack.resize(static_cast<std::size_t>(queries.rows) * m_classes);
        m_floats.members.resize(queries.rows);
        std::iota(m_floats.members.begin(), m_floats.members.end(), 0);
        load(m_floats, queries, m_coarse);
        for (int c = 0; c < m_classes; ++c)
            sumClass(c, m_floats, m_coarse, cpuKernels().addFloatPanel, stop);

        std::vector<int> open;
        std::vector<std::vector<int>> wanted(m_classes);
        for (int query = 0; query < queries.rows; ++query) {
            const VoteResult voteResult = vote(query);
            labels[query] = m_model.labels[voteResult.leader()];
            if (voteResult.settled())
                continue;
            open.push_back(query);
            for (int c = 0; c < m_classes; ++c)
                if (voteResult.hangsOn(c, decisions(query)))
                    wanted[c].push_back(query);
        }
        for (int c = 0; c < m_classes; ++c) {
            if (wanted[c].empty())
                continue;
            m_doubles.members = wanted[c];
            load(m_doubles, queries, m_fine);
            sumClass(c, m_doubles, m_fine, cpuKernels().addDoublePanel, stop);
        }

        Predictor::Rechecks rechecks{static_cast<int>(open.size())};
        for (const int query : open) {
            throwIfStopped(stop);
            const VoteResult voteResult = vote(query);
            rechecks.exactly += voteResult.settled() ? 0 : 1;
            labels[query] = voteResult.settled() ? m_model.labels[voteResult.leader()]
                                                 : exactLabel(m_model, queries.row(query));
        }
        return rechecks;
    }

private:
    double* sumsOf(int query, int c) {
        return &m_sums[(static_cast<std::size_t>(query) * m_classes + c) * m_pitch];
    }

    DecisionValues decisions(int query) {
        return {m_classes, m_model.rho.data(), sumsOf(query, 0), &m_slack[query * m_classes], m_pitch, 1};
    }

    VoteResult vote(int query) {
        const DecisionValues votes = decisions(query);
        std::fill(m_tallies.begin(), m_tallies.end(), Tally{});
        for (int i = 0; i < m_classes; ++i) {
            Tally own = m_tallies[i];
            for (int j = i + 1; j < m_classes; ++j) {
                const Outcome outcome = votes.outcome(i, j);
                own.add(outcome);
                m_tallies[j].add(opposite(outcome));
            }
            m_tallies[i] = own;
        }
        return {m_tallies.data(), m_classes, 1};
    }

    /// The model's columns in full. A sparse query's further values follow without gaps, since they count
    /// only in its norm. Valid until the next call.
    SparseRow withZeros(const SparseRow& query) {
        if (query.indices == nullptr)
            return query;
        m_query.assign(m_tuned.centre.size(), 0);
        for (int entry = 0; entry < query.size; ++entry) {
            if (query.indices[entry] < std::ssize(m_tuned.centre))
                m_query[query.indices[entry]] = query.values[entry];
            else
                m_query.push_back(query.values[entry]);
        }
        return SparseRow::of(m_query);
    }

    template <typename T>
    void load(QueryRows<T>& rows, const SparseView& queries, const Panels<T>& panels) {
        const std::size_t columns = m_tuned.centre.size();
        const std::size_t padded = roundUp<std::size_t>(rows.members.size(), groupSize);
        rows.values.assign(padded * columns, 0);
        rows.terms.assign(padded, 0);
        rows.bounds.clear();
        for (std::size_t slot = 0; slot < rows.members.size(); ++slot) {
            const SparseRow query = withZeros(queries.row(rows.members[slot]));
            const std::size_t given = query.size;
            const std::size_t widest = std::max(columns, given);
            double squaredNorm = 0;
            for (std::size_t k = 0; k < widest; ++k) {
                const double value =
                    (k < given ? query.values[k] : 0) - (k < columns ? m_tuned.centre[k] : 0);
                squaredNorm += value * value;
                if (k < columns)
                    rows.values[slot * columns + k] = static_cast<T>(value);
            }
            rows.terms[slot] = static_cast<T>(-m_model.kernel.gamma * squaredNorm);
            rows.bounds.push_back(
                errorBound(m_tuned.extent, panels.arithmetic, static_cast<int>(widest), squaredNorm));
        }
    }

    template <typename T>
    void sumClass(int c, const QueryRows<T>& rows, const Panels<T>& panels, void (*add)(const PanelWork<T>&),
                  const std::stop_token& stop) {
        const std::size_t columns = m_tuned.centre.size();
        m_targets.assign(rows.terms.size(), m_discarded.data());
        for (std::size_t slot = 0; slot < rows.members.size(); ++slot) {
            m_targets[slot] = sumsOf(rows.members[slot], c);
            std::fill_n(m_targets[slot], m_pitch, 0.0);
        }
        for (int panel = panels.start[c]; panel < panels.start[c + 1]; ++panel) {
            throwIfStopped(stop);
            for (std::size_t slot = 0; slot < m_targets.size(); slot += groupSize)
                add({m_model.kernel, static_cast<int>(columns), m_pitch, panels.vectors.row(panel),
                     panels.terms.row(panel), panels.coefficients.row(panel),
                     rows.values.data() + slot * columns, &rows.terms[slot], &m_targets[slot]});
        }
        for (std::size_t slot = 0; slot < rows.members.size(); ++slot)
            m_slack[rows.members[slot] * m_classes + c] =
                slackOf(rows.bounds[slot], m_targets[slot][c], m_tuned.weights[c]);
    }

    const Model& m_model;
    const TunedModel& m_tuned;
    const Panels<float>& m_coarse;
    const Panels<double>& m_fine;
    int m_classes;
    int m_pitch;
    QueryRows<float> m_floats;
    QueryRows<double> m_doubles;
    std::vector<double> m_query;
    std::vector<double> m_sums;
    std::vector<double> m_slack;
    std::vector<Tally> m_tallies;
    std::vector<double*> m_targets;
    std::vector<double> m_discarded; ///< The sums of a group's padding.
};

class CpuPrediction : public Prediction {
public:
    CpuPrediction(const Model& model, int threads, const std::stop_token& stop)
        : Prediction(model),
          m_pool(threads),
          m_tuned(model, stop),
          m_coarse(model, m_tuned, m_pool, stop),
          m_fine(model, m_tuned, m_pool, stop),
          m_tiles(m_pool.threads(), Tile(m_model, m_tuned, m_coarse, m_fine)) {}

    void compute(std::stop_token stop) override {
        const int size = tileSize();
        std::atomic<int> inDouble = 0;
        std::atomic<int> exactly = 0;
        const auto predictTile = [&](int task, int worker) {
            const int first = task * size;
            const Predictor::Rechecks rechecks = m_tiles[worker].predict(
                m_rows.slice(first, std::min(size, m_rows.rows - first)), &m_labels[first], stop);
            inDouble += rechecks.inDouble;
            exactly += rechecks.exactly;
        };
        m_pool.forEach(divUp(m_rows.rows, size), predictTile, stop);
        m_rechecks = {inDouble, exactly};
    }

private:
    /// As large as the cache allows, in a number of tiles that gives each thread the same share.
    int tileSize() const {
        const std::size_t bytesPerQuery =
            sizeof(double) * m_model.classes() * m_coarse.pitch + sizeof(float) * m_tuned.centre.size();
        const int most = std::clamp(static_cast<int>(bytesPerTile / bytesPerQuery), groupSize, largestTile);
        const int rows = std::max(m_rows.rows, 1);
        return roundUp(divUp(rows, roundUp(divUp(rows, most), m_pool.threads())), groupSize);
    }

    ThreadPool m_pool;
    TunedModel m_tuned;
    Panels<float> m_coarse;
    Panels<double> m_fine;
    std::vector<Tile> m_tiles;
};

} // namespace

bool suitsPanels(const Model& model) {
    // Each class takes whole panels, with a coefficient for every other class in two precisions, and each
    // thread keeps classes² sums for each query of a group.
    constexpr int fewClasses = 64;
    constexpr int mostClasses = 256;
    const bool wellFilled = model.vectors.rows() >= model.classes() * panelWidth / 2;
    return model.supportVectors().isFull() && model.classes() <= (wellFilled ? mostClasses : fewClasses);
}

std::unique_ptr<Prediction> makeCpuPrediction(const Model& model, int threads, const std::stop_token& stop) {
    return std::make_unique<CpuPrediction>(model, threads, stop);
}

} // namespace framerace::svm
