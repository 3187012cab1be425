// Prediction on a GPU set. Each GPU holds some classes' vectors and evaluates their side of every classifier;
// the first one gathers the sums and votes. Queries pass in batches, two of which are under way at a time.

#include "kernels/svm/gpu_predict.h"

#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/tuned_model.h"

namespace framerace::svm {

namespace {

constexpr double sumBytesPerBatch = 64 << 20;
constexpr double queryBytesPerBatch = 32 << 20;
constexpr int smallestBatch = 32;
constexpr int largestBatch = 1 << 16;
constexpr int batchesInFlight = 2;

struct PackedBuffers {
    cuda::DeviceBuffer<std::uint16_t> halves;
    cuda::DeviceBuffer<float2> factors;
    cuda::DeviceBuffer<double> squaredNorms;

    PackedRows reserve(std::size_t rows, int columns) {
        squaredNorms.reserve(rows);
        return {reserved(halves, rows * stagesOf(columns) * 2 * coarseDepth), reserved(factors, rows)};
    }
};

/// One GPU's classes. Its device must be current for every call, the constructor's included.
class Worker {
public:
    Worker(int index, const Model& model, const TunedModel& tuned, int first, int end)
        : device(index), firstClass(first) {
        const int base = tuned.start[first];
        const int vectors = tuned.start[end] - base;
        const int columns = model.vectors.columns();
        const MatrixView<double> rows = model.vectors.view().slice(base, vectors);
        const MatrixView<double> fine = tuned.coefficients.view().slice(base, vectors);
        const PartTables tables(std::span(model.counts).subspan(first, end - first), fine);

        const auto put = [&](auto& buffer, const auto& values) {
            return uploadTo(buffer, values.data(), values.size(), stream);
        };
        part.space = {model.kernel, put(m_centre, tuned.centre), columns};
        part.packed = m_packedVectors.reserve(vectors, columns);
        part.vectors = {put(m_vectors, rows.values()), m_packedVectors.squaredNorms.data(), vectors, columns};
        part.classes = end - first;
        part.allClasses = model.classes();
        part.start = put(m_start, tables.start);
        part.classOf = put(m_classOf, tables.classOf);
        part.coarse = put(m_coarse, tables.coarse);
        part.fine = put(m_fine, fine.values());
        part.fineStarts = put(m_fineStarts, tables.fineStarts);
        part.fineTiles = static_cast<int>(tables.fineStarts.size());
        preparePredictionKernels();
        packRows(part.vectors, part.space, part.packed, stream.get());
        stream.synchronize();
    }

    /// Keeps all queries if they fit easily, and otherwise the batches under way.
    void reserve(const MatrixView<double>& queries, std::size_t batchSize) {
        const std::size_t held = firstClass == 0 ? part.allClasses : part.classes;
        batch.packed = m_packedQueries.reserve(batchSize, part.space.columns);
        batch.sums = reserved(m_sums, held * part.allClasses * batchSize);
        batch.wanted = reserved(m_wanted, held * batchSize);
        batch.lists = reserved(m_lists, part.classes * batchSize);
        batch.listSizes = reserved(m_listSizes, part.classes);
        m_batchValues = batchSize * queries.columns;
        resident = queries.size() * sizeof(double) <= cuda::device(device).memoryBytes / 4;
        try {
            m_queries.reserve(resident ? queries.size() : 0);
        } catch (const UnavailableError&) {
            resident = false;
        }
        if (!resident)
            m_queries.reserve(batchesInFlight * m_batchValues);
    }

    /// Makes `batch` the one of this number.
    void select(int number, const MatrixView<double>& queries, bool copy) {
        double* place = placeOf(number);
        batch.queries = {place, m_packedQueries.squaredNorms.data(), queries.rows, queries.columns};
        batch.pitch = roundUp(queries.rows, smallestBatch);
        if (!copy && resident)
            return;
        // The first batch has nothing to overlap with.
        cuda::copyAsync(place, queries.data, queries.size(), number == 0 ? stream : copies);
        if (number > 0) {
            m_copied.record(copies.get());
            stream.wait(m_copied);
        }
    }

    double* placeOf(int number) const {
        return m_queries.data() + (resident ? number : number % batchesInFlight) * m_batchValues;
    }

    int device;
    int firstClass;
    bool resident = false;
    ModelPart part;
    Batch batch;
    cuda::Stream stream;
    cuda::Stream copies;
    cuda::Event delivered;

private:
    cuda::Event m_copied;
    cuda::DeviceBuffer<double> m_centre, m_vectors, m_fine, m_queries, m_sums;
    cuda::DeviceBuffer<float> m_coarse;
    cuda::DeviceBuffer<int> m_start, m_classOf, m_fineStarts, m_lists, m_listSizes;
    cuda::DeviceBuffer<std::uint8_t> m_wanted;
    PackedBuffers m_packedVectors, m_packedQueries;
    std::size_t m_batchValues = 0;
};

/// The first class of each GPU, and then the number of classes. Each gets about as many vectors.
std::vector<int> divideClasses(const std::vector<int>& start, int gpus) {
    const int classes = static_cast<int>(start.size()) - 1;
    const int parts = std::min(gpus, classes);
    std::vector<int> first{0};
    for (int part = 1; part < parts; ++part) {
        const double share = static_cast<double>(start.back()) * part / parts;
        int c = first.back() + 1;
        while (c < classes - (parts - part) && (start[c] / 2.0 + start[c + 1] / 2.0) < share)
            ++c;
        first.push_back(c);
    }
    first.push_back(classes);
    return first;
}

/// Its members belong to the first GPU, which must be current when it is made.
class GpuPrediction : public Prediction {
public:
    GpuPrediction(const Model& model, const std::vector<int>& gpus, const std::stop_token& stop)
        : Prediction(model) {
        const TunedModel tuned(model, stop);
        const std::vector<int> first = divideClasses(tuned.start, static_cast<int>(gpus.size()));
        m_workers.reserve(first.size() - 1);
        for (std::size_t part = 0; part + 1 < first.size(); ++part) {
            throwIfStopped(stop);
            const cuda::DeviceGuard guard(gpus[part]);
            const Worker& worker =
                m_workers.emplace_back(gpus[part], model, tuned, first[part], first[part + 1]);
            const double work =
                worker.part.vectors.rows * (workPerValue(model.vectors.columns()) + model.classes());
            // Few queries need the pass in double, which is what a slice measures.
            m_queriesPerSlice = std::min(m_queriesPerSlice, 2 * workPerSlice(worker.device) / (work + 1));
        }
        m_voteWork = {tuned.extent, model.classes(), model.vectors.columns(),
                      uploadTo(m_rho, model.rho.data(), model.rho.size(), lead().stream),
                      uploadTo(m_weights, tuned.weights.data(), tuned.weights.size(), lead().stream)};
        lead().stream.synchronize();
    }

    void prepare(const MatrixView<double>& queries) override {
        m_queries = {};
        m_uploaded = false;
        const std::size_t classes = m_model.classes();
        const int columns = std::max({queries.columns, m_model.vectors.columns(), 1});
        const int most = static_cast<int>(
            std::max<double>(smallestBatch, std::min({sumBytesPerBatch / sizeof(double) / classes / classes,
                                                      queryBytesPerBatch / sizeof(double) / columns,
                                                      m_queriesPerSlice, double{largestBatch}})));
        const int rows = std::max(queries.rows, 1);
        m_batchSize =
            roundUp(divUp(rows, divUp(rows, most)), most >= coarseTile ? coarseTile : smallestBatch);

        const cuda::DeviceGuard guard(lead().device);
        m_voteWork.slack = reserved(m_slack, classes * m_batchSize);
        m_voteWork.tallies = reserved(m_tallies, classes * m_batchSize);
        m_voteWork.open = reserved(m_open, m_batchSize);
        m_results.reserve(batchesInFlight * m_batchSize);
        forEachWorker([&](Worker& worker) { worker.reserve(queries, m_batchSize); });
        Prediction::prepare(queries);
    }

    void upload() override {
        forEachWorker([&](Worker& worker) {
            if (worker.resident)
                cuda::copyAsync(worker.placeOf(0), m_queries.data, m_queries.size(), worker.stream);
        });
        forEachWorker([](Worker& worker) { worker.stream.synchronize(); });
        m_uploaded = true;
    }

    // The labels arrive in host memory during compute(), because the last doubts are settled there.
    void compute(std::stop_token stop) override { run(!m_uploaded, stop); }
    void process(std::stop_token stop) override { run(true, stop); }

    Traffic traffic() const override {
        return {m_workers.size() * m_queries.size() * sizeof(double), m_queries.rows * sizeof(int)};
    }

private:
    Worker& lead() { return m_workers.front(); }

    void forEachWorker(const auto& action) {
        for (Worker& worker : m_workers) {
            const cuda::DeviceGuard guard(worker.device);
            action(worker);
        }
    }

    MatrixView<double> queriesOf(int number) const {
        const int first = number * m_batchSize;
        return m_queries.slice(first, std::min(m_batchSize, m_queries.rows - first));
    }
    int* resultsOf(int number) const { return m_results.data() + number % batchesInFlight * m_batchSize; }

    void run(bool copy, const std::stop_token& stop) {
        const cuda::DeviceGuard guard(lead().device);
        const int batches = divUp(m_queries.rows, m_batchSize);
        m_rechecks = {};
        try {
            for (int number = 0; number <= batches; ++number) {
                throwIfStopped(stop);
                if (number < batches)
                    enqueue(number, copy);
                if (number > 0)
                    collect(number - 1, stop);
            }
        } catch (...) {
            // The caller may free the queries now.
            for (const Worker& worker : m_workers) {
                cudaStreamSynchronize(worker.copies.get());
                cudaStreamSynchronize(worker.stream.get());
            }
            throw;
        }
    }

    void enqueue(int number, bool copy) {
        m_voteWork.results = resultsOf(number);
        forEachWorker([&](Worker& worker) {
            worker.select(number, queriesOf(number), copy);
            packRows(worker.batch.queries, worker.part.space, worker.batch.packed, worker.stream.get());
            sumCoarsely(worker.part, worker.batch, worker.stream.get());
            if (&worker != &lead()) {
                worker.stream.wait(m_voted); // The last batch's sums are no longer needed.
                deliverSums(worker);
            }
        });
        countVotes(false);
        forEachWorker([&](Worker& worker) {
            const std::size_t pitch = worker.batch.pitch;
            if (&worker != &lead()) {
                worker.stream.wait(m_voted);
                cuda::copyAsync(worker.batch.wanted, lead().batch.wanted + worker.firstClass * pitch,
                                worker.part.classes * pitch, worker.stream);
            }
            sumFinely(worker.part, worker.batch, worker.stream.get());
            if (&worker != &lead())
                deliverSums(worker);
        });
        countVotes(true);
        m_done[number % batchesInFlight].record(lead().stream.get());
    }

    void deliverSums(Worker& worker) {
        const std::size_t perClass = static_cast<std::size_t>(m_model.classes()) * worker.batch.pitch;
        cuda::copyAsync(lead().batch.sums + worker.firstClass * perClass, worker.batch.sums,
                        worker.part.classes * perClass, worker.stream);
        worker.delivered.record(worker.stream.get());
    }

    void countVotes(bool second) {
        for (std::size_t part = 1; part < m_workers.size(); ++part)
            lead().stream.wait(m_workers[part].delivered);
        vote(m_voteWork, lead().batch, second, lead().stream.get());
        if (m_workers.size() > 1)
            m_voted.record(lead().stream.get());
    }

    void collect(int number, const std::stop_token& stop) {
        m_done[number % batchesInFlight].synchronize();
        const MatrixView<double> queries = queriesOf(number);
        const int* results = resultsOf(number);
        int* labels = &m_labels[static_cast<std::size_t>(number) * m_batchSize];
        std::vector<int> doubtful;
        for (int query = 0; query < queries.rows; ++query) {
            labels[query] = m_model.labels[results[query] % votedInDouble];
            m_rechecks.inDouble += (results[query] & votedInDouble) != 0 ? 1 : 0;
            if ((results[query] & stillInDoubt) != 0)
                doubtful.push_back(query);
        }
        const int count = static_cast<int>(doubtful.size());
        m_rechecks.exactly += count;
        const MatrixView<double> onHost = count > 0 ? fetch(queries, doubtful) : queries;
        m_pool.forEach(
            count,
            [&](int task, int) {
                labels[doubtful[task]] = exactLabel(m_model, SparseView::of(onHost).row(doubtful[task]));
            },
            stop);
    }

    /// Queries of which the host can read at least the `wanted` rows.
    MatrixView<double> fetch(const MatrixView<double>& queries, const std::vector<int>& wanted) {
        if (cuda::memoryTypeOf(queries.data) != cudaMemoryTypeDevice)
            return queries;
        m_fetched = Matrix<double>(queries.rows, queries.columns);
        for (const int row : wanted)
            cuda::copyAsync(m_fetched.row(row), queries.row(row), queries.columns, lead().copies);
        lead().copies.synchronize();
        return m_fetched.view();
    }

    Matrix<double> m_fetched;
    std::vector<Worker> m_workers;
    double m_queriesPerSlice = largestBatch;
    int m_batchSize = smallestBatch;
    bool m_uploaded = false;
    VoteWork m_voteWork;
    cuda::DeviceBuffer<double> m_rho, m_weights, m_slack;
    cuda::DeviceBuffer<Tally> m_tallies;
    cuda::DeviceBuffer<std::uint8_t> m_open;
    cuda::PinnedBuffer<int> m_results;
    cuda::Event m_voted;
    std::array<cuda::Event, batchesInFlight> m_done;
    ThreadPool m_pool;
};

} // namespace

std::unique_ptr<Prediction> makeGpuPrediction(const Model& model, const std::vector<int>& gpus,
                                              const std::stop_token& stop) {
    const cuda::DeviceGuard guard(gpus.front());
    return std::make_unique<GpuPrediction>(model, gpus, stop);
}

} // namespace framerace::svm
