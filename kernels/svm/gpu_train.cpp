// Training on a GPU set: the pairs are dealt out, and each GPU solves its own in batches.

#include "kernels/svm/gpu_train.h"

#include "kernels/core/error.h"
#include "kernels/svm/training.h"
#include "kernels/svm/tuned_model.h"

#include <future>
#include <numeric>
#include <utility>

namespace framerace::svm {

namespace {

constexpr int lanesPerMultiprocessor = 8;
constexpr std::size_t rowsPerBatch = 1 << 22;
constexpr std::size_t scratchPerBatch = 1 << 28;
constexpr std::size_t scratchPerLargePair = std::size_t{workingSetSize} * workingSetSize;

/// One GPU. Its device must be current for every call, the constructor's included.
class Worker {
public:
    /// `sharers` is how often the set names this device.
    Worker(int device, int sharers) : m_device(device), m_sharers(sharers), m_slice(workPerSlice(device)) {}

    int device() const { return m_device; }

    /// `pairs` go from the largest to the smallest.
    void solve(Task& task, const std::vector<double>& centre, std::span<const int> pairs) {
        try {
            load(task, centre);
            const std::size_t scratch = shareKernelValues(task, pairs);
            while (!pairs.empty())
                pairs = pairs.subspan(solveBatch(task, pairs, scratch));
        } catch (...) {
            cudaStreamSynchronize(m_stream.get()); // The caller may free the rows now.
            throw;
        }
    }

private:
    void load(const Task& task, const std::vector<double>& centre) {
        const MatrixView<double> rows = task.rows().full();
        m_squaredNorms.reserve(rows.rows);
        m_rows.reserve(rows.size());
        constexpr std::size_t valuesPerCopy = 16 << 20;
        for (std::size_t first = 0; first < rows.size(); first += valuesPerCopy) {
            throwIfStopped(task.stop());
            cuda::copyAsync(m_rows.data() + first, rows.data + first,
                            std::min(valuesPerCopy, rows.size() - first), m_stream);
        }
        m_work = {
            {task.params().kernel, uploadTo(m_centre, centre.data(), centre.size(), m_stream), rows.columns},
            {m_rows.data(), m_squaredNorms.data(), rows.rows, rows.columns},
            uploadTo(m_order, task.order().data(), task.order().size(), m_stream),
            task.params().tolerance};
        measureRows(m_work, m_stream.get());
    }

    /// Computes the whole kernel matrix if it fits. Returns how many values the working sets may take.
    std::size_t shareKernelValues(const Task& task, std::span<const int> pairs) {
        std::size_t budget = task.params().cacheBytes / sizeof(float);
        if (budget == 0) {
            const std::size_t free = std::min(cuda::freeMemory(m_device), cuda::memoryUnderLimit());
            budget = (free / sizeof(float) / m_sharers + m_matrix.capacity() + m_scratch.capacity()) / 2;
        }
        const int rows = m_work.rows.rows;
        m_work.pitch = roundUp(rows, 32);
        const std::size_t values = m_work.pitch * rows;
        const bool hasLargePair = task.pairs()[pairs.front()].size > workingSetSize;
        if (values + (hasLargePair ? scratchPerLargePair : 0) > budget) {
            m_matrix = {};
            return std::min(budget, scratchPerBatch);
        }
        try {
            m_matrix.reserve(values);
        } catch (const UnavailableError&) {
            return 0; // Memory is tighter than it looked: one pair at a time.
        }
        m_work.matrix = m_matrix.data();
        const int tiles = divUp(rows, fineTile);
        inSlices(task, static_cast<long long>(tiles) * tiles, fineTile,
                 [&](Blocks blocks) { fillMatrix(m_work, tiles, blocks, m_stream.get()); });
        return std::min(budget - values, scratchPerBatch);
    }

    /// Launches blocks that compute up to `depth` kernel values for each of fineTile rows, and looks at the
    /// stop token between slices of them.
    void inSlices(const Task& task, long long blocks, int depth, const auto& launch) {
        const double perBlock = workPerValue(m_work.space.columns) * fineTile * depth;
        const int least = cuda::device(m_device).multiprocessors;
        const auto most = static_cast<long long>(std::max<double>(m_slice / perBlock, least));
        for (long long first = 0; first < blocks; first += most) {
            if (first > 0)
                m_stream.synchronize();
            throwIfStopped(task.stop());
            launch(Blocks{first, static_cast<int>(std::min(most, blocks - first))});
        }
    }

    /// Takes as many of the pairs as can be solved together, at least one, and makes room for them.
    std::vector<Lane> openLanes(const Task& task, std::span<const int> pairs, std::size_t scratchLimit) {
        const std::size_t most = lanesPerMultiprocessor * cuda::device(m_device).multiprocessors;
        std::vector<Lane> lanes;
        std::size_t rows = 0;
        std::size_t scratch = 0;
        std::size_t large = 0;
        for (const int index : pairs.first(std::min(most, pairs.size()))) {
            const Pair& pair = task.pairs()[index];
            Lane lane{task.start(pair.first),
                      task.start(pair.second),
                      pair.positives,
                      pair.size,
                      static_cast<int>(lanes.size()),
                      rows};
            lane.firstCost = pair.firstCost;
            lane.secondCost = pair.secondCost;
            const bool direct = lane.whole() && m_work.matrix != nullptr;
            const std::size_t values = direct ? 0 : lane.setSize() * lane.setSize();
            if (!lanes.empty() &&
                (rows + pair.size > rowsPerBatch || (!direct && scratch + values > scratchLimit)))
                break;
            lane.scratch = direct ? -1 : static_cast<std::ptrdiff_t>(scratch);
            lanes.push_back(lane);
            rows += pair.size;
            scratch += values;
            large += lane.whole() ? 0 : 1;
        }
        m_work.scratch = reserved(m_scratch, scratch);
        m_work.beta = reserved(m_state, 2 * rows);
        m_work.residuals = m_work.beta + rows;
        m_work.members = reserved(m_members, large * workingSetSize);
        m_work.changes = reserved(m_changes, large * workingSetSize);
        m_work.changeCounts = reserved(m_changeCounts, large);
        m_work.results = reserved(m_results, lanes.size());
        return lanes;
    }

    /// Returns how many of the pairs it solved.
    std::size_t solveBatch(Task& task, std::span<const int> pairs, std::size_t scratchLimit) {
        const std::vector<Lane> lanes = openLanes(task, pairs, scratchLimit);
        std::vector<long long> iterations(lanes.size());
        std::vector<Lane> active = lanes;
        std::size_t uploaded = 0;
        for (bool first = true; !active.empty(); first = false) {
            if (std::exchange(uploaded, active.size()) != active.size())
                m_work.lanes = uploadTo(m_lanes, active.data(), active.size(), m_stream);
            if (first)
                startLanes(m_work, static_cast<int>(active.size()), m_stream.get());
            runRound(task, active);
            std::erase_if(active, [&](const Lane& lane) {
                const RoundResult result = m_results.data()[lane.slot];
                task.report(pairs[lane.slot], result.gap);
                iterations[lane.slot] += result.iterations;
                return result.iterations == 0 ||
                       iterations[lane.slot] >= task.pairs()[pairs[lane.slot]].iterationLimit();
            });
        }

        const std::size_t rows = m_work.residuals - m_work.beta;
        double* state = reserved(m_hostState, 2 * rows);
        cuda::copyAsync(state, m_state.data(), 2 * rows, m_stream);
        m_stream.synchronize();
        for (const Lane& lane : lanes) {
            const std::size_t size = lane.size;
            task.submit(pairs[lane.slot], {state + lane.state, size}, {state + rows + lane.state, size},
                        iterations[lane.slot]);
        }
        return lanes.size();
    }

    void runRound(const Task& task, const std::vector<Lane>& active) {
        const auto count = [&](const auto& test) {
            return std::count_if(active.begin(), active.end(), test);
        };
        const long long large = count([](const Lane& lane) { return !lane.whole(); });
        const long long withScratch = count([](const Lane& lane) { return lane.scratch >= 0; });
        const int setTiles = divUp(active.front().setSize(), fineTile);
        const int pairTiles = divUp(active.front().size, fineTile);
        const bool computes = m_work.matrix == nullptr;
        cudaStream_t stream = m_stream.get();

        if (large > 0)
            selectWorkingSets(m_work, static_cast<int>(large), stream);
        inSlices(task, withScratch * setTiles * setTiles, computes ? fineTile : 1,
                 [&](Blocks blocks) { fillScratch(m_work, setTiles, blocks, stream); });
        optimise(m_work, static_cast<int>(active.size()), stream);
        inSlices(task, large * pairTiles, computes ? workingSetSize : 1,
                 [&](Blocks blocks) { updateResiduals(m_work, pairTiles, blocks, stream); });
        m_stream.synchronize();
    }

    int m_device;
    int m_sharers;
    double m_slice;
    Workspace m_work;
    cuda::Stream m_stream;
    cuda::DeviceBuffer<double> m_rows, m_squaredNorms, m_centre, m_state;
    cuda::DeviceBuffer<float> m_matrix, m_scratch;
    cuda::DeviceBuffer<int> m_order, m_members, m_changeCounts;
    cuda::DeviceBuffer<Lane> m_lanes;
    cuda::DeviceBuffer<Change> m_changes;
    cuda::PinnedBuffer<RoundResult> m_results;
    cuda::PinnedBuffer<double> m_hostState;
};

class GpuSolver : public PairSolver {
public:
    explicit GpuSolver(const std::vector<int>& gpus) {
        for (const int device : gpus) {
            const cuda::DeviceGuard guard(device);
            m_workers.emplace_back(device, static_cast<int>(std::count(gpus.begin(), gpus.end(), device)));
        }
    }

    void solve(Task& task) override {
        std::vector<int> bySize(task.pairs().size());
        std::iota(bySize.begin(), bySize.end(), 0);
        std::stable_sort(bySize.begin(), bySize.end(),
                         [&](int a, int b) { return task.pairs()[a].size > task.pairs()[b].size; });
        const std::vector<double> centre = centreOf(task.rows().full(), task.params().kernel);
        const std::size_t workers = std::min(m_workers.size(), bySize.size());
        const auto solveShare = [&](std::size_t worker) {
            std::vector<int> share;
            for (std::size_t index = worker; index < bySize.size(); index += workers)
                share.push_back(bySize[index]);
            const cuda::DeviceGuard guard(m_workers[worker].device());
            m_workers[worker].solve(task, centre, share);
        };
        std::vector<std::future<void>> others;
        for (std::size_t worker = 1; worker < workers; ++worker)
            others.push_back(std::async(std::launch::async, solveShare, worker));
        solveShare(0);
        for (std::future<void>& other : others)
            other.get();
    }

private:
    std::vector<Worker> m_workers;
};

} // namespace

std::unique_ptr<PairSolver> makeGpuSolver(const std::vector<int>& gpus) {
    return std::make_unique<GpuSolver>(gpus);
}

} // namespace framerace::svm
