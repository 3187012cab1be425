// Divides the queries over the threads, and the references too if the queries are few.

#include "kernels/core/memory.h"
#include "kernels/core/thread_pool.h"
#include "kernels/knn/cpu_panels.h"
#include "kernels/knn/implementation.h"
#include "kernels/knn/index.h"

namespace framerace::knn {

namespace {

/// The most frequent of `labels`, and the smallest of several. Sorts them.
int vote(std::span<int> labels) {
    std::sort(labels.begin(), labels.end());
    int winner = labels[0];
    std::size_t votes = 1;
    for (std::size_t i = 1; i < labels.size(); ++i)
        if (labels[i] == labels[i - votes]) { // Its run is now the longest.
            winner = labels[i];
            ++votes;
        }
    return winner;
}

class Cpu final : public HostImplementation {
public:
    explicit Cpu(int threads) : m_pool(threads), m_workers(m_pool.threads()) {}

    void setReferences(MatrixView<float> references, std::span<const int> labels,
                       const std::stop_token& stop) override {
        HostImplementation::setReferences(references, labels, stop);
        Scaling scaling = chooseScaling(references);
        m_panels = {};
        m_panels.bound = Bound(floatArithmetic, references.columns, scaling.scale);
        m_panels.centre = std::move(scaling.centre);
        m_panels.order = visitingOrder(references, stop);
        const int count = divUp(static_cast<int>(m_panels.order.size()), m_kernels.panelRows);
        const int width = m_kernels.panelRows * references.columns;
        m_panels.values = withMemory(sizeof(float) * count * width, "k-NN's copy of the training rows",
                                     [&] { return Matrix<float>(count, width); });
        m_panels.terms.resize(static_cast<std::size_t>(count) * m_kernels.panelRows);
        m_pool.forEach(
            count, [&](int panel, int) { fillPanel(panel); }, stop);
    }

    void compute(std::stop_token stop) override {
        const int batch = batchSize();
        const int batches = divUp(m_queries.rows, batch);
        const int parts = partsFor(batches, batch);
        const auto queriesOf = [&](int index) {
            return m_queries.slice(index * batch, std::min(batch, m_queries.rows - index * batch));
        };
        const std::size_t keysPerTask = static_cast<std::size_t>(batch) * m_k;
        m_best.resize(keysPerTask * m_pool.threads()); // Tasks that share queries are no more than threads.

        const auto search = [&](int task, int worker) {
            const std::int64_t panels = m_panels.values.rows();
            const int part = task % parts;
            Key* best = &m_best[(parts > 1 ? task : worker) * keysPerTask];
            m_kernels.search(m_panels,
                             {queriesOf(task / parts), m_k, static_cast<int>(panels * part / parts),
                              static_cast<int>(panels * (part + 1) / parts), best},
                             m_workers[worker].scratch, stop);
            if (parts == 1)
                for (int i = 0; i < queriesOf(task).rows; ++i)
                    deliver(task * batch + i, {best + i * m_k, best + (i + 1) * m_k});
        };
        m_pool.forEach(batches * parts, search, stop);
        if (parts == 1)
            return;
        const auto merge = [&](int query, int worker) {
            std::vector<Key>& keys = m_workers[worker].merged;
            keys.clear();
            for (int part = 0; part < parts; ++part) {
                const Key* found =
                    &m_best[(query / batch * parts + part) * keysPerTask + query % batch * m_k];
                keys.insert(keys.end(), found, found + m_k);
            }
            std::nth_element(keys.begin(), keys.begin() + m_k, keys.end());
            deliver(query, std::span(keys).first(m_k));
        };
        m_pool.forEach(m_queries.rows, merge, stop);
    }

private:
    struct Worker {
        cpu::Scratch scratch;
        std::vector<Key> merged;
    };

    void fillPanel(int panel) {
        const int width = m_kernels.panelRows;
        const int last = static_cast<int>(m_panels.order.size()) - 1;
        for (int lane = 0; lane < width; ++lane) {
            const int place = panel * width + lane;
            const float* row = m_references.row(m_panels.order[std::min(place, last)]);
            float* to = m_panels.values.row(panel) + lane;
            double norm = 0;
            for (int i = 0; i < m_references.columns; ++i) {
                to[static_cast<std::size_t>(i) * width] = row[i];
                const double scaled = m_panels.bound.scaled(row[i], m_panels.centre[i]);
                norm += scaled * scaled;
            }
            m_panels.terms[place] = place <= last ? m_panels.bound.referenceTerm(norm) : rejectAll;
        }
    }

    /// Queries for one task: enough to repay scaling each panel, few enough to stay in the L2 cache, and so
    /// many that the threads get equal shares.
    int batchSize() const {
        const int least = 4 * m_kernels.queryBlock;
        const int most = std::clamp((1 << 16) / (m_queries.columns + 2 * m_k), least, 512);
        const int tasks = roundUp(divUp(m_queries.rows, most), m_pool.threads());
        return std::min(m_queries.rows,
                        std::max(least, roundUp(divUp(m_queries.rows, tasks), m_kernels.queryBlock)));
    }

    /// Into how many parts to divide the references, so that spare threads have work that is worth waking
    /// for.
    int partsFor(int batches, int batch) const {
        constexpr std::size_t leastWork = 1 << 17;
        const std::size_t most =
            std::min<std::size_t>(m_panels.values.rows(), m_panels.values.size() * batch / leastWork);
        return static_cast<int>(
            std::max<std::size_t>(1, std::min<std::size_t>(m_pool.threads() / batches, most)));
    }

    void deliver(int query, std::span<Key> keys) {
        std::sort(keys.begin(), keys.end());
        const std::size_t first = static_cast<std::size_t>(query) * m_k;
        std::transform(keys.begin(), keys.end(), &m_rows[first], rowOf);
        std::transform(keys.begin(), keys.end(), &m_distances[first], distanceOf);
        if (m_labels.empty())
            return;
        int labels[maxK];
        std::transform(keys.begin(), keys.end(), labels, [&](Key key) { return m_labels[rowOf(key)]; });
        m_votes[query] = vote({labels, keys.size()});
    }

    const cpu::Kernels& m_kernels = cpu::kernels();
    ThreadPool m_pool;
    std::vector<Worker> m_workers;
    cpu::Panels m_panels;
    std::vector<Key> m_best;
};

} // namespace

std::unique_ptr<Implementation> makeCpu(int threads) {
    return std::make_unique<Cpu>(threads);
}

} // namespace framerace::knn
