#include "kernels/core/portable.h"
#include "kernels/core/thread_pool.h"
#include "kernels/knn/implementation.h"

namespace framerace::knn {

namespace {

/// Divides the queries over the threads.
class Cpu final : public HostImplementation {
public:
    explicit Cpu(int threads) : m_pool(threads) {}

    void compute(const std::stop_token& stop) override {
        constexpr int batch = 64;
        const auto search = [&](int task, int) {
            const int first = task * batch;
            const auto part = makeSerial();
            part->setReferences(m_references, m_labels, stop);
            part->prepare(m_queries.slice(first, std::min(batch, m_queries.rows - first)), {m_k});
            part->compute(stop);
            const Neighbours found = part->result();
            const std::size_t at = static_cast<std::size_t>(first) * m_k;
            std::copy_n(found.rows.data, found.rows.size(), &m_rows[at]);
            std::copy_n(found.distances.data, found.distances.size(), &m_distances[at]);
            if (!m_labels.empty())
                std::copy(found.labels.begin(), found.labels.end(), &m_votes[first]);
        };
        m_pool.forEach(divUp(m_queries.rows, batch), search, stop);
    }

private:
    ThreadPool m_pool;
};

} // namespace

std::unique_ptr<Implementation> makeCpu(int threads) {
    return std::make_unique<Cpu>(threads);
}

} // namespace framerace::knn
