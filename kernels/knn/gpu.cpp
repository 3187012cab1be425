// Divides the references over the GPU set, and the queries into spans that fit. The first GPU merges and
// votes.

#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"
#include "kernels/knn/gpu_worker.h"
#include "kernels/knn/implementation.h"

#include <limits>

namespace framerace::knn {

namespace {

using namespace gpu;

class Cuda final : public Implementation {
public:
    explicit Cuda(const std::vector<int>& gpus) : m_pool(static_cast<int>(gpus.size())) {
        m_workers.reserve(gpus.size());
        for (const int index : gpus) {
            m_workers.emplace_back(index);
            m_multiprocessors = std::min(m_multiprocessors, cuda::device(index).multiprocessors);
        }
    }

    void setReferences(MatrixView<float> references, std::span<const int> labels,
                       const std::stop_token& stop) override {
        m_references = references;
        m_labels = labels;
        m_scaling = chooseScaling(references);
        m_active = std::min(static_cast<int>(m_workers.size()), references.rows);
        place(stop);
    }

    void prepare(MatrixView<float> queries, const Params& params) override {
        m_queries = queries;
        m_uploaded = false;
        const cuda::DeviceGuard guard(lead().device()); // Pinning memory would otherwise start GPU 0.
        m_answer.reserve(answerWords(queries.rows, params.k));
        if (m_placed) {
            try {
                return plan(params);
            } catch (const UnavailableError&) { // There is less memory than when the references were placed.
            }
        }
        place({});
        plan(params);
    }

    void upload() override {
        if (!oneSpan())
            return;
        finish([&] { forEachWorker([&](Worker& worker) { worker.upload(m_queries, {}); }); });
        m_uploaded = true;
    }

    void compute(std::stop_token stop) override {
        finish([&] { search(oneSpan() ? lead().answerMemory() : m_answer.data(), stop); });
    }

    void download() override {
        if (oneSpan())
            finish([&] { lead().download(m_answer.data(), usedAnswerWords()); });
    }

    void process(std::stop_token stop) override {
        constexpr int fewQueries = 256; // Their answer reaches the host sooner if the kernel writes it there.
        const bool direct = !oneSpan() || m_queries.rows <= fewQueries;
        m_uploaded = false;
        finish([&] {
            search(direct ? m_answer.data() : lead().answerMemory(), stop);
            if (!direct)
                lead().download(m_answer.data(), usedAnswerWords());
        });
    }

    Neighbours result() const override {
        const Answer answer = answerIn(m_answer.data());
        return {{answer.rows, m_queries.rows, m_plan.params.k},
                {answer.distances, m_queries.rows, m_plan.params.k},
                std::span<const int>(answer.votes, m_labels.empty() ? 0 : m_queries.rows)};
    }

    Traffic traffic() const override {
        Traffic traffic{m_active * m_queries.size() * sizeof(float), usedAnswerWords() * sizeof(int)};
        for (int i = 0; i < m_active; ++i)
            traffic.uploaded +=
                divUp<std::size_t>(m_queries.rows, m_plan.span) * m_workers[i].streamedBytes();
        return traffic;
    }

private:
    Worker& lead() { return m_workers.front(); }
    int largestShare() const { return (m_references.rows - 1) / m_active + 1; }
    bool oneSpan() const { return m_plan.span == m_queries.rows; }

    std::size_t usedAnswerWords() const {
        return answerWords(m_queries.rows, m_plan.params.k) - (m_labels.empty() ? m_queries.rows : 0);
    }

    Answer answerIn(int* memory) const {
        const std::size_t neighbours = static_cast<std::size_t>(m_queries.rows) * m_plan.params.k;
        return {memory, reinterpret_cast<float*>(memory + neighbours), memory + 2 * neighbours,
                reinterpret_cast<const int*>(m_labelMemory.get())};
    }

    /// With several workers, each has finished when this returns.
    template <typename Body>
    void forEachWorker(const Body& body) {
        if (m_active == 1)
            return body(lead());
        m_pool.forEach(m_active, [&](int index, int) {
            body(m_workers[index]);
            m_workers[index].synchronize();
        });
    }

    /// Leaves nothing queued, even if `enqueue` throws.
    template <typename Enqueue>
    void finish(const Enqueue& enqueue) {
        try {
            enqueue();
            lead().synchronize();
        } catch (...) {
            for (const Worker& worker : m_workers)
                worker.drain();
            throw;
        }
    }

    /// The memory that every worker can count on.
    std::size_t budget() const {
        std::size_t least = cuda::memoryUnderLimit() / m_active;
        for (const Worker& worker : m_workers) {
            const auto sharers = std::count_if(m_workers.begin(), m_workers.end(), [&](const Worker& other) {
                return other.device() == worker.device();
            });
            least = std::min(least, cuda::freeMemory(worker.device()) / 8 * 7 / sharers);
        }
        return least;
    }

    void place(const std::stop_token& stop) {
        m_placed = false;
        m_labelMemory.reset();
        for (Worker& worker : m_workers)
            worker.release();

        const std::size_t room = budget();
        const bool labelsFit = m_labels.size_bytes() <= room / 8;
        const std::size_t rest = room - (labelsFit ? m_labels.size_bytes() : 0);
        m_tileRows = chooseTileRows(largestShare(), m_references.columns, rest);
        const std::size_t forBytes = roomForBytes(largestShare(), m_references.columns, rest);
        m_hasBytes = forBytes > 0;
        m_workBudget = rest - std::min(rest, tileBytes(m_tileRows, m_references.columns) + forBytes);

        const auto firstRow = [&](std::int64_t index) {
            return static_cast<int>(m_references.rows * index / m_active);
        };
        finish([&] {
            if (!m_labels.empty())
                m_labelMemory = lead().keep(m_labels, labelsFit);
            forEachWorker([&](Worker& worker) {
                const auto index = &worker - m_workers.data();
                worker.setReferences(
                    m_references.slice(firstRow(index), firstRow(index + 1) - firstRow(index)),
                    firstRow(index), m_tileRows, m_scaling, m_hasBytes, stop);
            });
        });
        m_placed = true;
    }

    void plan(const Params& params) {
        m_plan = Plan({m_tileRows, m_references.columns, m_queries.rows, params, m_multiprocessors,
                       m_active > 1, m_tileRows < largestShare(), m_hasBytes},
                      m_workBudget);
        for (int i = 0; i < m_active; ++i)
            m_workers[i].prepare(m_plan);
    }

    void search(int* answerMemory, const std::stop_token& stop) {
        for (int first = 0, count = 0; first < m_queries.rows; first += count) {
            count = std::min(m_plan.span, m_queries.rows - first);
            const Answer answer = answerIn(answerMemory).from(first, m_plan.params.k);
            forEachWorker([&](Worker& worker) {
                if (!m_uploaded)
                    worker.upload(m_queries.slice(first, count), stop);
                worker.search(m_active == 1 ? answer : Answer{}, stop);
            });
            for (int i = 1; i < m_active; ++i)
                lead().absorb(m_workers[i], i == m_active - 1 ? answer : Answer{});
            if (!oneSpan())
                lead().synchronize();
        }
    }

    ThreadPool m_pool;
    std::vector<Worker> m_workers;
    int m_multiprocessors = std::numeric_limits<int>::max();

    MatrixView<float> m_references;
    std::span<const int> m_labels;
    std::shared_ptr<std::uint8_t> m_labelMemory;
    Scaling m_scaling;
    int m_active = 0; ///< Workers that have references.
    int m_tileRows = 0;
    bool m_hasBytes = false;
    std::size_t m_workBudget = 0;
    bool m_placed = false;

    MatrixView<float> m_queries;
    Plan m_plan;
    bool m_uploaded = false;
    cuda::PinnedBuffer<int> m_answer;
};

} // namespace

std::unique_ptr<Implementation> makeCuda(const std::vector<int>& gpus) {
    return std::make_unique<Cuda>(gpus);
}

} // namespace framerace::knn
