// Training on a GPU set: the pairs are dealt out, and each GPU solves its own in batches.

#include "kernels/svm/gpu_lanes.h"
#include "kernels/svm/tuned_model.h"

namespace framerace::svm {

namespace {

constexpr int lanesPerMultiprocessor = 8;

class Worker {
public:
    Worker(int device, int sharers) : m_solver(device, sharers) {}

    /// `pairs` go from the largest to the smallest.
    void solve(Task& task, const std::vector<double>& centre, std::span<const int> pairs) {
        m_solver.guarded([&] {
            m_solver.load(task, centre);
            m_solver.fillSharedMatrix(task);
            while (!pairs.empty())
                pairs = pairs.subspan(solveBatch(task, pairs));
        });
    }

private:
    /// Returns how many of the pairs it solved.
    std::size_t solveBatch(Task& task, std::span<const int> pairs) {
        const std::size_t most = lanesPerMultiprocessor * cuda::device(m_solver.device()).multiprocessors;
        const std::vector<Lane> lanes = m_solver.open(std::min(most, pairs.size()), [&](std::size_t index) {
            return LaneSolver::laneOf(task, task.pairs()[pairs[index]]);
        });
        const std::vector<long long> iterations =
            m_solver.solve(lanes, task.stop(),
                           [&](const Lane& lane, double gap, bool) { task.report(pairs[lane.slot], gap); });

        const Workspace& work = m_solver.work();
        const std::size_t rows = work.residuals - work.beta;
        double* state = reserved(m_hostState, 2 * rows);
        cuda::copyAsync(state, work.beta, 2 * rows, m_solver.stream());
        m_solver.stream().synchronize();
        for (const Lane& lane : lanes) {
            const std::size_t size = lane.size;
            task.submit(pairs[lane.slot], {state + lane.state, size}, {state + rows + lane.state, size},
                        iterations[lane.slot]);
        }
        return lanes.size();
    }

    LaneSolver m_solver;
    cuda::PinnedBuffer<double> m_hostState;
};

class GpuSolver : public PairSolver {
public:
    explicit GpuSolver(const std::vector<int>& gpus) : m_workers(gpus) {}

    void solve(Task& task) override {
        const std::vector<double> centre = centreOf(task.rows().full(), task.params().kernel);
        m_workers.deal(pairsBySize(task), [&](Worker& worker, const std::vector<int>& pairs) {
            worker.solve(task, centre, pairs);
        });
    }

private:
    GpuWorkers<Worker> m_workers;
};

} // namespace

std::unique_ptr<PairSolver> makeGpuSolver(const std::vector<int>& gpus) {
    return std::make_unique<GpuSolver>(gpus);
}

} // namespace framerace::svm
