#pragma once

// The host's side of solving many pairs on one GPU. A training and a grid of settings both use it.

#include "kernels/svm/gpu_train.h"
#include "kernels/svm/training.h"

#include <future>

namespace framerace::svm {

/// Its device must be current for every call, the constructor's included.
class LaneSolver {
public:
    /// `sharers` is how often the GPU set names this device.
    LaneSolver(int device, int sharers)
        : m_device(device),
          m_sharers(sharers),
          m_slice(workPerSlice(device)),
          m_slowdown(slowdownOfDouble(device)) {}

    int device() const { return m_device; }
    const Workspace& work() const { return m_work; }
    const cuda::Stream& stream() const { return m_stream; }

    /// Runs `body`, and waits for the device if it throws, so that the caller may then free the rows.
    void guarded(const std::function<void()>& body);

    /// Uploads the task's rows. With `queries`, the matrix will hold what SharedKernel starts from, and have
    /// a column for each query. All arguments must stay until the stream has run.
    void load(const Task& task, const std::vector<double>& centre, const MatrixView<double>& queries = {});

    /// Computes the whole matrix if it fits, and says whether it did.
    bool fillSharedMatrix(const Task& task);

    /// The lane of a pair, before open() gives it its places.
    static Lane laneOf(const Task& task, const Pair& pair);

    /// Makes room for as many of `count` lanes as can be solved together, at least one, and returns those.
    /// `wanted(i)` gives them from the largest to the smallest.
    std::vector<Lane> open(std::size_t count, const std::function<Lane(std::size_t)>& wanted);

    /// Takes a lane, its gap before a round, and whether that round was its last.
    using RoundReport = std::function<void(const Lane&, double gap, bool last)>;

    /// Solves the lanes that open() gave, and returns the iterations of each.
    std::vector<long long> solve(const std::vector<Lane>& lanes, const std::stop_token& stop,
                                 const RoundReport& report);

    /// Launches blocks that compute up to `depth` kernel values for each of fineTile rows, and looks at the
    /// stop token between slices of them.
    void inSlices(const std::stop_token& stop, long long blocks, double depth,
                  const std::function<void(Blocks)>& launch);

private:
    /// Room for the loaded rows in fixed point, or nothing if double is quicker or fixed point too coarse.
    IntegerRows integerRows(const Task& task, const std::vector<double>& centre,
                            const MatrixView<double>& queries);
    void runRound(const std::stop_token& stop, std::span<const Lane> lanes);

    int m_device;
    int m_sharers;
    double m_slice;
    int m_slowdown;                 ///< Of double against float.
    std::size_t m_scratchLimit = 0; ///< How many values the working sets may take.
    std::size_t m_rowLimit = 0;     ///< How many rows the lanes may have in all.
    Workspace m_work;
    std::vector<int> m_hostOrder;
    cuda::Stream m_stream;
    cuda::DeviceBuffer<double> m_rows, m_squaredNorms, m_centre, m_state;
    cuda::DeviceBuffer<float> m_matrix, m_scratch;
    cuda::DeviceBuffer<int> m_integers, m_order, m_members, m_changeCounts;
    cuda::DeviceBuffer<std::uint64_t> m_integerNorms;
    cuda::DeviceBuffer<Lane> m_lanes;
    cuda::DeviceBuffer<Change> m_changes;
    cuda::PinnedBuffer<RoundResult> m_results;
};

/// The places of the task's pairs, from the largest pair to the smallest.
std::vector<int> pairsBySize(const Task& task);

/// A worker for each entry of a GPU set. `Worker` is made like a LaneSolver.
template <typename Worker>
class GpuWorkers {
public:
    explicit GpuWorkers(const std::vector<int>& gpus) : m_gpus(gpus) {
        for (const int device : gpus) {
            const cuda::DeviceGuard guard(device);
            m_workers.emplace_back(device, static_cast<int>(std::ranges::count(gpus, device)));
        }
    }

    /// Deals the items out, and calls `body(worker, its items)` on a thread for each worker that got any.
    void deal(const std::vector<int>& items, const auto& body) {
        const std::size_t workers = std::min(m_workers.size(), items.size());
        const auto runShare = [&](std::size_t worker) {
            std::vector<int> share;
            for (std::size_t index = worker; index < items.size(); index += workers)
                share.push_back(items[index]);
            const cuda::DeviceGuard guard(m_gpus[worker]);
            body(m_workers[worker], share);
        };
        std::vector<std::future<void>> others;
        for (std::size_t worker = 1; worker < workers; ++worker)
            others.push_back(std::async(std::launch::async, runShare, worker));
        runShare(0);
        for (std::future<void>& other : others)
            other.get();
    }

private:
    std::vector<int> m_gpus;
    std::vector<Worker> m_workers;
};

} // namespace framerace::svm
