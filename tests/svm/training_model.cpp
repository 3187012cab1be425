#include "kernels/svm/gpu_election.h"
#include "kernels/svm/gpu_kernel_values.h"
#include "kernels/svm/gpu_members.h"
#include "kernels/svm/tuned_model.h"
#include "tests/svm/fine_tile_model.h"
#include "tests/svm/kernel_model.h"

#include <climits>
#include <numeric>

namespace framerace::test {

using namespace svm;

namespace {

void computeIntegers(IntegerTile& tile, const Workspace& work, const auto& rowOf) {
    const IntegerRows& integers = work.integers;
    const int* rows[fineThreads];
    for (int thread = 0; thread < fineThreads; ++thread) {
        rows[thread] = integers.data + rowOf(thread) * integers.pitch;
        tile.squaredNorms[thread] = integers.squaredNorms[rowOf(thread)];
    }
    for (int y = 0; y < fineTile; ++y)
        for (int x = 0; x < fineTile; ++x) {
            std::int64_t dot = 0;
            for (int k = 0; k < integers.pitch; ++k)
                dot += std::int64_t{rows[y][k]} * rows[fineTile + x][k];
            tile.cells[y][x].dot = dot;
        }
    for (int thread = 0; thread < fineThreads; ++thread)
        finishTile(tile, work, thread);
}

/// Computes the kind of tile that the work calls for, and calls `use(tile, thread)` for each thread.
void withTile(const Workspace& work, const auto& positionOf, const auto& use) {
    const auto rowOf = [&](int thread) { return work.order[positionOf(thread)]; };
    const auto useAll = [&](const auto& tile) {
        for (int thread = 0; thread < fineThreads; ++thread)
            use(tile, thread);
    };
    if (work.integers.data != nullptr) {
        IntegerTile tile;
        computeIntegers(tile, work, rowOf);
        useAll(tile);
    } else {
        FineTile tile;
        computeTile(tile, work.space, work.rows, work.rows, rowOf);
        useAll(tile);
    }
}

void fillSymmetric(const Workspace& work, const SymmetricTile& part, const auto& positionOf) {
    if (part.isNeeded())
        withTile(
            work, [&](int thread) { return positionOf(part.rowOf(thread)); },
            [&](const auto& tile, int thread) { part.store(tile, work, thread); });
}

void fillScratch(const Workspace& work, const Lane& lane) {
    const int tiles = divUp(lane.setSize(), fineTile);
    for (int y = 0; y < tiles; ++y)
        for (int x = 0; x < tiles; ++x) {
            if (work.matrix == nullptr)
                fillSymmetric(work, scratchTile(work, lane, y, x),
                              [&](int member) { return memberPosition(work, lane, member); });
            else
                for (int thread = 0; thread < copyThreads; ++thread)
                    gatherTile(work, lane, y, x, thread);
        }
}

template <int Threads>
void updateResiduals(const Workspace& work, const Lane& lane) {
    const int tiles = divUp(lane.size, fineTile);
    for (int block = lane.slot * tiles; block < (lane.slot + 1) * tiles; ++block) {
        const auto update = [&](int thread) {
            return Update<Threads / fineTile>(work, tiles, block, thread);
        };
        double sums[Threads] = {};
        if constexpr (Threads == gatherThreads) {
            for (int thread = 0; thread < Threads; ++thread)
                sums[thread] = update(thread).sumFromMatrix(work);
        } else {
            for (int begin = 0; begin < update(0).count; begin += fineTile)
                withTile(
                    work, [&](int thread) { return update(thread).positionInTile(begin); },
                    [&](const auto& tile, int thread) {
                        sums[thread] = update(thread).addFromTile(tile, work, begin, sums[thread]);
                    });
        }
        for (int thread = 0; thread < Threads; ++thread)
            update(thread).apply(work, sums[thread], sums);
    }
}

/// One block of the kernel solve().
template <bool Shared, typename Residual>
class Round {
public:
    Round(const Workspace& work, const Lane& lane) : m_work(work), m_lane(lane) {
        m_threads.reserve(solverThreads);
        for (int thread = 0; thread < solverThreads; ++thread)
            m_threads.push_back({{work, lane, m_beta.data(), static_cast<unsigned>(thread)}});
    }

    /// Returns the number of steps.
    int run() {
        const double gap = centre();
        int steps = 0;
        while (gap >= m_work.tolerance && steps < stepsPerRound &&
               step(toleranceOfRound(m_work, m_lane, gap)))
            ++steps;
        if (!m_lane.whole())
            storeChanges();
        else if (steps > 0)
            for (const Thread& thread : m_threads)
                thread.members.storeWhole();
        return steps;
    }

private:
    struct Thread {
        Members<Shared, Residual> members;
        double residuals[perThread] = {};
        float rounded[perThread] = {};
        float riserRow[perThread] = {};
    };

    double centre() {
        double extremes[2] = {-HUGE_VAL, -HUGE_VAL};
        for (Thread& thread : m_threads) {
            double own[2];
            thread.members.findExtremes(thread.residuals, own);
            for (int side = 0; side < 2; ++side)
                extremes[side] = std::max(extremes[side], own[side]);
        }
        double gap = 0;
        for (Thread& thread : m_threads)
            gap = thread.members.centre(thread.residuals, extremes);
        return gap;
    }

    /// The largest key, and of equals the last member.
    Candidate<Residual> best(const auto& offerOf) {
        Candidate<Residual> winner{INT_MIN, -1};
        for (Thread& thread : m_threads) {
            const auto offer = offerOf(thread);
            if (std::pair(offer.key, thread.members.memberOf(offer.best)) >
                std::pair(winner.key, winner.member))
                winner = thread.members.candidate(offer);
        }
        return winner;
    }

    bool step(float tolerance) {
        int lowestKey = INT_MIN;
        const auto riser = best([&](Thread& thread) {
            const RiserOffer offer = thread.members.offerRiser(thread.rounded);
            lowestKey = std::max(lowestKey, offer.lowestKey);
            return offer;
        });
        if (!gapReaches(tolerance, riser.key, lowestKey))
            return false;
        const auto faller = best([&](Thread& thread) {
            thread.members.loadRow(thread.riserRow, riser.line);
            return thread.members.offerFaller(thread.rounded, riser, thread.riserRow);
        });
        return std::ranges::all_of(m_threads, [&](Thread& thread) {
            return thread.members.advance(riser, faller, thread.riserRow);
        });
    }

    void storeChanges() const {
        int count = 0;
        for (int e = 0; e < perThread; ++e)
            for (const Thread& thread : m_threads) {
                const int row = thread.members.rowOf(e);
                if (const double amount = thread.members.changeOf(e, row); amount != 0)
                    thread.members.storeChange(e, row, amount, count++);
            }
        m_work.changeCounts[m_lane.slot] = count;
    }

    const Workspace& m_work;
    const Lane& m_lane;
    std::vector<double> m_beta = std::vector<double>(workingSetSize, NAN);
    std::vector<Thread> m_threads;
};

/// What LaneSolver does with a device. It solves one lane after the other.
class Solver {
public:
    Solver(const MatrixView<double>& rows, const MatrixView<double>& queries, const Params& params, Card card)
        : m_card(card),
          m_rows(rows.data, rows.data + rows.size()),
          m_centre(centreOf(rows, params.kernel)),
          m_squaredNorms(rows.rows + queries.rows),
          m_order(m_squaredNorms.size()) {
        m_rows.insert(m_rows.end(), queries.data, queries.data + queries.size());
        std::iota(m_order.begin(), m_order.end(), 0);
        const int count = rows.rows + queries.rows;
        const Content shared = params.kernel.type == KernelType::Rbf ? Content::Distances : Content::Products;
        work = {.space = {queries.rows == 0 ? params.kernel : plainProducts, m_centre.data(), rows.columns},
                .rows = {m_rows.data(), m_squaredNorms.data(), count, rows.columns},
                .order = m_order.data(),
                .tolerance = params.tolerance,
                .trainingRows = rows.rows,
                .content = queries.rows == 0 ? Content::KernelValues : shared};
        const auto fixed = fixedPointKernel(work.space.kernel, rows.columns,
                                            normsOf({m_rows.data(), count, rows.columns}, m_centre, {}));
        if (card == Card::SlowDouble && fixed)
            roundToIntegers(*fixed);
        else
            for (int row = 0; row < count; ++row)
                m_squaredNorms[row] = squaredNormOf(work.rows, row, work.space);
    }

    void setOrder(const std::vector<int>& order) { std::ranges::copy(order, m_order.begin()); }

    void fillMatrix() {
        work.pitch = roundUp(work.rows.rows, 32);
        m_matrix.assign(work.pitch * work.trainingRows, NAN);
        work.matrix = m_matrix.data();
        for (int y = 0; y < divUp(work.trainingRows, fineTile); ++y)
            for (int x = 0; x < divUp(work.rows.rows, fineTile); ++x)
                fillSymmetric(work, matrixTile(work, y, x), [](int position) { return position; });
    }

    /// Its places are the second in each array, so that a forgotten offset shows.
    const Lane& open(const Task& task, const Pair& pair, const Params& params) {
        const bool direct = pair.size <= workingSetSize && work.matrix != nullptr;
        Lane& lane = m_lanes[1];
        lane = {.firstStart = task.start(pair.first),
                .secondStart = task.start(pair.second),
                .positives = pair.positives,
                .size = pair.size,
                .slot = 1,
                .state = 1,
                .scratch = direct ? -1 : 1,
                .firstCost = costOf(params, task.labels()[pair.first]),
                .secondCost = costOf(params, task.labels()[pair.second]),
                .kernel = SharedKernel::of(params.kernel)};
        m_scratch.assign(direct ? 0 : 1 + lane.setSize() * lane.setSize(), NAN);
        m_beta.assign(1 + lane.size, NAN);
        m_residuals = m_beta;
        work.lanes = m_lanes;
        work.scratch = m_scratch.data();
        work.beta = m_beta.data();
        work.residuals = m_residuals.data();
        work.members = m_members.data();
        work.changes = m_changes.data();
        work.changeCounts = m_changeCounts;
        return lane;
    }

    /// Returns the iterations.
    int solve(const Lane& lane) const {
        constexpr int mostRounds = 100; // So that a fault ends in a wrong answer, and soon.
        for (int thread = 0; thread < solverThreads; ++thread)
            startLane(work, lane, thread);
        int iterations = 0;
        for (int round = 0, steps = 1; steps > 0 && round < mostRounds; ++round, iterations += steps) {
            for (int thread = 0; !lane.whole() && thread < solverThreads; ++thread)
                renewMembers(work, lane, thread);
            if (lane.scratch >= 0)
                fillScratch(work, lane);
            steps = work.content == Content::KernelValues ? optimise<false>(lane) : optimise<true>(lane);
            if (!lane.whole())
                (work.matrix != nullptr ? updateResiduals<gatherThreads>
                                        : updateResiduals<fineThreads>)(work, lane);
        }
        return iterations;
    }

    Workspace work;

private:
    void roundToIntegers(const FixedPointKernel& kernel) {
        const int pitch = roundUp(work.rows.columns, integersPerLoad);
        m_integers.assign(work.rows.rows * pitch, INT_MAX);
        m_integerNorms.resize(work.rows.rows);
        work.integers = {kernel, m_integers.data(), m_integerNorms.data(), pitch};
        for (int row = 0; row < work.rows.rows; ++row)
            for (int lane = 0; lane < 32; ++lane)
                m_integerNorms[row] += roundRow(work.rows, work.space, work.integers, row, lane);
    }

    template <bool Shared>
    int optimise(const Lane& lane) const {
        return m_card == Card::FastDouble ? Round<Shared, double>(work, lane).run()
                                          : Round<Shared, FloatPair>(work, lane).run();
    }

    Card m_card;
    std::vector<double> m_rows, m_centre, m_squaredNorms, m_beta, m_residuals;
    std::vector<int> m_order, m_integers;
    std::vector<std::uint64_t> m_integerNorms;
    std::vector<float> m_matrix, m_scratch;
    std::vector<int> m_members = std::vector<int>(2 * workingSetSize);
    std::vector<Change> m_changes = std::vector<Change>(2 * workingSetSize);
    int m_changeCounts[2] = {};
    Lane m_lanes[2];
};

void castVotes(const Workspace& work, const Election& election, const Voter& voter) {
    const Lane& lane = voter.lane;
    Threshold threshold;
    for (int thread = 0; thread < 32; ++thread)
        threshold.merge(shareOfThreshold(work, lane, thread));
    for (int first = 0; first < election.queries; first += queriesPerVotingBlock)
        for (int thread = 0; thread < votingThreads; ++thread) {
            Decisions decisions(work, election, first + thread);
            for (int row = 0; row < lane.size; ++row)
                if (const double beta = work.beta[lane.state + row]; beta != 0) {
                    float values[queriesPerThread];
                    decisions.loadValues(values, work, lane, row);
                    decisions.add(beta, values);
                }
            decisions.cast(election, voter, rhoOf(threshold));
        }
}

} // namespace

Matrix<float> kernelMatrixOnHost(const MatrixView<double>& rows, const Kernel& kernel, Card card) {
    Solver solver(rows, {}, {kernel}, card);
    solver.fillMatrix();
    return Matrix<float>::copyOf(
        MatrixView<float>{solver.work.matrix, rows.rows, static_cast<int>(solver.work.pitch)});
}

Training trainOnHost(const MatrixView<double>& rows, std::span<const int> labels, const Params& params,
                     Card card, bool sharedMatrix) {
    const Progress silent;
    Task task(SparseView::of(rows), labels, params, silent, {});
    Solver solver(rows, {}, task.params(), card);
    solver.setOrder(task.order());
    if (sharedMatrix)
        solver.fillMatrix();
    for (int index = 0; index < std::ssize(task.pairs()); ++index) {
        const Lane& lane = solver.open(task, task.pairs()[index], task.params());
        const int iterations = solver.solve(lane);
        const std::size_t size = lane.size;
        task.submit(index, {solver.work.beta + lane.state, size}, {solver.work.residuals + lane.state, size},
                    iterations);
    }
    return task.finish();
}

std::vector<std::vector<int>> runGridOnHost(const MatrixView<double>& rows, std::span<const int> labels,
                                            const MatrixView<double>& queries,
                                            std::span<const Params> settings, Card card) {
    const Progress silent;
    const Task task(SparseView::of(rows), labels, settings.front(), silent, {});
    Solver solver(rows, queries, task.params(), card);
    solver.setOrder(task.order());
    solver.fillMatrix();
    const int classes = static_cast<int>(task.labels().size());
    std::vector<int> votes(settings.size() * classes * queries.rows), winners(settings.size() * queries.rows);
    const Election election{
        .classes = classes, .queries = queries.rows, .votes = votes.data(), .winners = winners.data()};
    std::vector<std::vector<int>> answers(settings.size());
    for (int setting = 0; setting < std::ssize(settings); ++setting) {
        for (const Pair& pair : task.pairs()) {
            const Lane& lane = solver.open(task, pair, task.completed(settings[setting]));
            solver.solve(lane);
            castVotes(solver.work, election, {lane, setting, pair.first, pair.second});
        }
        for (int query = 0; query < roundUp(queries.rows, votingThreads); ++query)
            countVotesOf(election, setting, query);
        for (int query = 0; query < queries.rows; ++query)
            answers[setting].push_back(task.labels().at(winners[setting * queries.rows + query]));
    }
    return answers;
}

} // namespace framerace::test
