// A grid on a GPU set: the settings are dealt out, and each GPU has a lane for each pair of each of its own.

#include "kernels/svm/gpu_grid.h"

#include "kernels/core/error.h"
#include "kernels/svm/gpu_lanes.h"
#include "kernels/svm/tuned_model.h"

#include <atomic>
#include <numeric>

namespace framerace::svm {

namespace {

/// These bound the memory of one election.
constexpr std::size_t mostVoteCounters = 1 << 25;
constexpr std::size_t mostSettingsPerElection = 1024;
constexpr std::size_t mostLanesPerBatch = 1 << 16;

/// What the workers share.
struct Search {
    Task& task; ///< Of the first setting. It gives the classes and the pairs.
    MatrixView<double> queries;
    std::vector<double> centre;
    std::vector<int> pairs; ///< From the largest to the smallest.
    std::vector<Params> settings;
    std::span<GridAnswer> answers;
    std::function<void()> laneSolved;
};

class GridWorker {
public:
    GridWorker(int device, int sharers) : m_solver(device, sharers) {}

    /// Returns false, with nothing answered, if the matrix does not fit.
    bool solve(const Search& search, std::span<const int> settings) {
        bool fits = false;
        m_solver.guarded([&] {
            m_solver.load(search.task, search.centre, search.queries);
            fits = m_solver.fillSharedMatrix(search.task);
            const std::size_t counters = search.task.labels().size() * search.queries.rows;
            const std::size_t most =
                std::clamp<std::size_t>(mostVoteCounters / counters, 1, mostSettingsPerElection);
            for (std::size_t first = 0; fits && first < settings.size(); first += most)
                elect(search, settings.subspan(first, std::min(most, settings.size() - first)));
            m_solver.stream().synchronize();
        });
        return fits;
    }

private:
    void elect(const Search& search, std::span<const int> settings) {
        const cuda::Stream& stream = m_solver.stream();
        const std::vector<int>& labels = search.task.labels();
        const std::size_t answers = settings.size() * search.queries.rows;
        m_election = {.classes = static_cast<int>(labels.size()),
                      .queries = search.queries.rows,
                      .votes = reserved(m_votes, answers * labels.size()),
                      .winners = reserved(m_winners, answers)};
        cuda::check(cudaMemsetAsync(m_election.votes, 0, answers * labels.size() * sizeof(int), stream.get()),
                    "clearing votes");
        for (std::size_t done = 0; done < search.pairs.size() * settings.size();)
            done += solveBatch(search, settings, done);

        countVotes(m_election, static_cast<int>(settings.size()), stream.get());
        stream.synchronize();
        const int* winner = m_election.winners;
        for (const int setting : settings) {
            std::vector<int>& given = search.answers[setting].labels;
            given.resize(search.queries.rows);
            std::ranges::generate(given, [&] { return labels[*winner++]; });
        }
    }

    /// Solves lanes from number `first` on, lets them vote, and returns how many they were. The settings of
    /// one pair follow each other, so that blocks which run together read the same part of the matrix.
    std::size_t solveBatch(const Search& search, std::span<const int> settings, std::size_t first) {
        const Task& task = search.task;
        const auto pairOf = [&](std::size_t slot) -> const Pair& {
            return task.pairs()[search.pairs[(first + slot) / settings.size()]];
        };
        const auto placeOf = [&](std::size_t slot) {
            return static_cast<int>((first + slot) % settings.size());
        };
        const std::size_t left = search.pairs.size() * settings.size() - first;
        const std::vector<Lane> lanes =
            m_solver.open(std::min(left, mostLanesPerBatch), [&](std::size_t slot) {
                const Params& params = search.settings[settings[placeOf(slot)]];
                Lane lane = LaneSolver::laneOf(task, pairOf(slot));
                lane.firstCost = costOf(params, task.labels()[pairOf(slot).first]);
                lane.secondCost = costOf(params, task.labels()[pairOf(slot).second]);
                lane.kernel = SharedKernel::of(params.kernel);
                return lane;
            });
        const std::vector<long long> iterations =
            m_solver.solve(lanes, task.stop(), [&](const Lane& lane, double gap, bool last) {
                if (!last)
                    return;
                search.answers[settings[placeOf(lane.slot)]].unconverged +=
                    gap < task.params().tolerance ? 0 : 1;
                search.laneSolved();
            });

        std::vector<Voter> voters;
        for (const Lane& lane : lanes) {
            voters.push_back({lane, placeOf(lane.slot), pairOf(lane.slot).first, pairOf(lane.slot).second});
            search.answers[settings[placeOf(lane.slot)]].iterations += iterations[lane.slot];
        }
        vote(voters, task.stop());
        return lanes.size();
    }

    void vote(const std::vector<Voter>& voters, const std::stop_token& stop) {
        const cuda::Stream& stream = m_solver.stream();
        const Workspace& work = m_solver.work();
        m_election.voters = uploadTo(m_voters, voters.data(), voters.size(), stream);
        m_election.rho = reserved(m_rho, voters.size());
        findThresholds(work, m_election, static_cast<int>(voters.size()), stream.get());
        stream.synchronize();
        std::for_each_n(m_election.rho, voters.size(), requireFiniteSolution);

        // A shared value costs about as much as a kernel value without its features.
        const double depth = 1.0 * voters.front().lane.size * queriesPerVotingBlock / fineTile *
                             workPerValue(0) / workPerValue(work.space.columns);
        const int tiles = divUp(m_election.queries, queriesPerVotingBlock);
        m_solver.inSlices(stop, std::ssize(voters) * tiles, depth,
                          [&](Blocks blocks) { castVotes(work, m_election, tiles, blocks, stream.get()); });
        stream.synchronize();
    }

    LaneSolver m_solver;
    Election m_election;
    cuda::DeviceBuffer<Voter> m_voters;
    cuda::DeviceBuffer<int> m_votes;
    cuda::PinnedBuffer<double> m_rho;
    cuda::PinnedBuffer<int> m_winners;
};

class GpuGridSolver final : public GridSolver {
public:
    explicit GpuGridSolver(const std::vector<int>& gpus) : m_workers(gpus) {}

    bool solve(const GridWork& grid, std::span<GridAnswer> answers) override {
        const Matrix<double> rows = grid.rows.isFull() ? Matrix<double>() : expandedForGpu(grid.rows);
        const Matrix<double> queries =
            grid.queries.isFull() ? Matrix<double>() : expandedForGpu(grid.queries);
        const Progress silent;
        Task task(grid.rows.isFull() ? grid.rows : SparseView::of(rows.view()), grid.labels,
                  grid.settings.front(), silent, grid.stop);
        Search search{task, grid.queries.isFull() ? grid.queries.full() : queries.view(),
                      centreOf(task.rows().full(), task.params().kernel), pairsBySize(task)};
        for (const Params& params : grid.settings)
            search.settings.push_back(task.completed(params));
        search.answers = answers;

        std::mutex mutex;
        double solved = 0;
        const auto lanes = static_cast<double>(search.pairs.size() * answers.size());
        search.laneSolved = [&] {
            const std::scoped_lock lock(mutex);
            grid.progress(++solved / lanes);
        };
        std::vector<int> places(answers.size());
        std::iota(places.begin(), places.end(), 0);
        std::atomic<bool> fitted = true;
        m_workers.deal(places, [&](GridWorker& worker, const std::vector<int>& share) {
            if (!worker.solve(search, share))
                fitted = false;
        });
        return fitted;
    }

private:
    GpuWorkers<GridWorker> m_workers;
};

} // namespace

std::unique_ptr<GridSolver> makeGpuGridSolver(const std::vector<int>& gpus) {
    return std::make_unique<GpuGridSolver>(gpus);
}

} // namespace framerace::svm
