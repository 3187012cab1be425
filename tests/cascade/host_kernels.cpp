#include "tests/cascade/host_kernels.h"

#include "kernels/cascade/gpu_schedule.h"
#include "kernels/core/error.h"
#include "kernels/primitives/equalize.h"
#include "kernels/primitives/gray.h"

#include <bit>
#include <set>

namespace framerace::test {

using namespace cascade;

namespace {

constexpr std::uint32_t rubbish = 0xDEADBEEF;

template <Evaluator Kind>
int sumInRounds(const GpuCode& code, const GpuStage& stage, const Window (&windows)[1]) {
    int sum = 0;
    for (int round = 0; round < stage.rounds; ++round) {
        std::uint32_t votes = 0; // A lane needs none from the lanes after it.
        for (int lane = 0; lane < lanes; ++lane) {
            const LaneWork<Kind> work(code.program, stage, code.splits, code.rounds + stage.firstRound, round,
                                      lane);
            int outcomes[1] = {};
            work.findOutcomes(windows, outcomes);
            votes |= (outcomes[0] != 0 ? 1U : 0U) << lane;
            sum += work.gain(outcomes[0], votes);
        }
    }
    return sum;
}

/// Both ways in which a kernel adds up a stage must give one sum.
template <Evaluator Kind>
bool passes(const GpuCode& code, const GpuStage& stage, Window window) {
    const Window windows[1] = {window};
    int sums[1] = {};
    addGains<Kind>(code.program, stage, code.splits, windows, sums);
    if (sumInRounds<Kind>(code, stage, windows) != sums[0])
        throw Error("the lanes' gains differ from the thread's");
    return sums[0] >= stage.passFrom ||
           (sums[0] >= stage.failBelow && exactSum(code.program, stage, window) >= stage.threshold);
}

class SweepRun {
public:
    SweepRun(const GpuSweep& sweep, const ScanLaunch& launch, const std::vector<std::uint8_t>& atlas)
        : m_sweep(sweep),
          m_code(sweep.code),
          m_launch(launch),
          m_atlas(atlas),
          m_marks(static_cast<std::size_t>(sweep.tilesAcross) * sweep.placement.grid.height) {}

    void run(Found& found) {
        const int tiles = m_sweep.tilesAcross * divUp(m_sweep.placement.grid.height, m_sweep.tileRows);
        for (int tile = 0; tile < tiles; ++tile)
            runTile(m_sweep.windowsOfTile(tile));
        for (const Hit& hit : m_hits)
            if (!isSkipped(&m_marks[hit.row * m_sweep.tilesAcross], hit.column))
                found.push_back({m_sweep.placement.boxAt(hit.column, hit.row), 1, hit.score});
    }

private:
    void runTile(const Box& tile) {
        const int step = m_sweep.placement.step;
        const GpuLevel& level = m_sweep.pixels;
        const TilePixels pixels{&m_atlas[level.offset + (tile.y * level.pitch + tile.x) * step], level.pitch,
                                level.level.size.width - tile.x * step, tile.height,
                                (tile.height - 1) * step + m_code.program.window.height};
        std::vector<std::uint32_t> shared(m_launch.sharedBytes / sizeof(std::uint32_t), rubbish);
        std::uint32_t* tables = &shared[m_code.shape.tables];
        for (int task = 0; task < columnTasks(m_code); ++task)
            fillColumn(m_code, pixels, task, tables);
        for (int task = 0; task < rowTasks(m_code, pixels); ++task)
            fillRow(m_code, pixels, task, shared.data());
        std::vector<Window> windows;
        const Layout& layout = m_code.shape.layout;
        const Box& inner = m_code.program.inner;
        for (int row = 0; row < tile.height; ++row) {
            for (int column = 0; column < tile.width; ++column) {
                const std::uint32_t* origin = tables + layout.at(column * step, row * step);
                windows.push_back(
                    {origin, m_code.program.lbp
                                 ? 1
                                 : quickNormaliserOf(inner, InnerCorners(layout, inner).sum(origin),
                                                     shared[row * lanes + bankOf(layout, column, row)])});
            }
        }
        for (int pass = 0; pass < 2 && m_code.program.tilted; ++pass)
            for (int task = 0; task < diagonalTasks(m_code); ++task)
                fillDiagonal(m_code, pixels, pass == 0, task, tables);
        std::fill(shared.begin() + m_code.shape.queues, shared.end(), rubbish);
        for (int row = 0; row < tile.height; ++row)
            runRow(&windows[row * tile.width], {tile.x, tile.y + row, tile.width, 1});
    }

    bool passesStage(int stage, Window window) const {
        constexpr std::array evaluators{passes<Evaluator::HaarStumps>, passes<Evaluator::HaarTrees>,
                                        passes<Evaluator::LbpStumps>, passes<Evaluator::AnyHaar>,
                                        passes<Evaluator::AnyLbp>};
        return evaluators[static_cast<int>(m_launch.evaluator)](m_code, m_code.stages[stage], window);
    }

    void runRow(const Window* windows, const Box& row) {
        std::uint32_t marks = 0;
        std::uint32_t passed = 0;
        for (int lane = 0; lane < row.width; ++lane)
            if (windows[lane].normaliser != 0)
                (passesStage(0, windows[lane]) ? passed : marks) |= 1U << lane;
        m_marks[row.y * m_sweep.tilesAcross + row.x / gpuTileColumns] = marks;
        for (passed &= ~surelySkipped(marks); passed != 0; passed &= passed - 1) {
            const int lane = std::countr_zero(passed);
            for (int stage = 0; passesStage(stage, windows[lane]); stage = m_code.stages[stage].onPass) {
                if (const StageCode& code = m_code.stages[stage]; code.onPass == accepted) {
                    m_hits.push_back({0, row.x + lane, row.y, exactSum(m_code.program, code, windows[lane])});
                    break;
                }
            }
        }
    }

    const GpuSweep& m_sweep;
    const GpuCode& m_code;
    const ScanLaunch& m_launch;
    const std::vector<std::uint8_t>& m_atlas;
    std::vector<std::uint32_t> m_marks;
    std::vector<Hit> m_hits;
};

std::vector<std::uint8_t> makeAtlas(const Plan& plan, const GpuSchedule& schedule, const Launch& launch,
                                    const Image& gray) {
    std::vector<std::uint8_t> atlas(schedule.atlasBytes);
    for (const auto& [level, offset, pitch] : std::span(schedule.levels).subspan(launch.first, launch.count))
        for (int y = 0; y < level.size.height; ++y)
            for (int x = 0; x < level.size.width; ++x)
                atlas.at(offset + y * pitch + x) =
                    resample(gray.data(), gray.stride(), plan.taps[level.columnTaps + x],
                             plan.taps[level.rowTaps + y]);
    return atlas;
}

} // namespace

Found runKernelLogic(const CascadeCase& test, int workers, int sharedBytes) {
    ThreadPool pool(1);
    Image gray(test.region.size(), 1);
    primitives::toGray(test.view(), gray.data(), gray.stride(), pool);
    if (test.params.equalize)
        primitives::equalize(gray.view(), gray.data(), gray.stride(), pool);
    const Plan plan = makePlan(gray.size(), test.cascades, test.params, 2);
    Found found;
    for (int worker = 0; worker < workers; ++worker) {
        const GpuSchedule schedule =
            makeSchedule(plan, assignSweeps(plan, workers), worker, {sharedBytes, workers});
        for (const GpuBatch& batch : schedule.batches) {
            const std::vector<std::uint8_t> atlas = makeAtlas(plan, schedule, batch.pyramid, gray);
            for (const ScanLaunch& launch : batch.scans) {
                if (!launch.onChip || launch.sharedBytes + fixedSharedBytes > sharedBytes)
                    throw Error("the tile does not fit shared memory");
                for (int sweep = launch.first; sweep < launch.first + launch.count; ++sweep)
                    SweepRun(schedule.sweeps[sweep], launch, atlas).run(found);
            }
        }
    }
    for (Detection& item : found) {
        item.box.width = std::min(item.box.width, gray.width() - item.box.x);
        item.box.height = std::min(item.box.height, gray.height() - item.box.y);
    }
    std::ranges::sort(found, {}, [](const Detection& item) { return std::pair(item.box, item.score); });
    return found;
}

int passesThroughSharedMemory(const Round& round) {
    std::size_t passes = 0;
    for (int term = 0; term < HaarSplit::terms; ++term) {
        std::array<std::set<int>, lanes> banks;
        for (int lane = 0; lane < lanes; ++lane) {
            const int entry =
                loadSplit<Evaluator::HaarStumps>(round, lane).offset(term) / int{sizeof(std::uint32_t)};
            banks[entry % lanes].insert(entry);
        }
        passes += std::ranges::max(banks, {}, &std::set<int>::size).size();
    }
    return static_cast<int>(passes);
}

std::vector<Cluster> clustersByPairs(const Found& candidates) {
    std::vector<int> clusters;
    for (const Detection& candidate : candidates) {
        const int own = static_cast<int>(clusters.size());
        clusters.push_back(own);
        for (int other = 0; other < own; ++other)
            if (areLinked(candidate.box, candidates[other].box))
                std::ranges::replace(clusters, int{clusters[other]}, own);
    }
    std::vector<Cluster> sums(candidates.size());
    for (std::size_t index = 0; index < candidates.size(); ++index)
        sums[clusters[index]].add(candidates[index]);
    return sums;
}

} // namespace framerace::test
