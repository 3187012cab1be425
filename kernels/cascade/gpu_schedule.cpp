#include "kernels/cascade/gpu_schedule.h"

#include <bit>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

namespace framerace::cascade {

namespace {

constexpr int wordBytes = 4;
constexpr int atlasAlignment = 32;
/// Lower tiles would be mostly the margin that they share with their neighbours.
constexpr int lowTileRows = 16;
/// With less, a window of 24 x 24 would get such low tiles.
constexpr int leastTileBytes = 48 << 10;
constexpr int minTileRows = 4;
constexpr int directTileRows = 32;
/// Packed corners count bytes in 16 bits.
constexpr int maxPackedReach = (1 << 16) / wordBytes;
/// A stage of more would take too much shared memory.
constexpr std::size_t maxPackedStumps = 512;

Layout tileLayout(Size window, int step, int rows) {
    const int phasePitch = roundUp(gpuTileColumns + window.width / step, slotsInFlight);
    const int pitch = step * phasePitch + 1; // Odd, so the threads of the second pass use different banks.
    return {pitch, step, phasePitch, pitch * ((rows - 1) * step + window.height + 1)};
}

bool cornersFitPacking(const Model& model, const Layout& layout) {
    return (hasTiltedFeatures(model) ? layout.tilted : 0) + layout.at(0, model.window.height + 1) <=
           maxPackedReach;
}

/// The Words that a tile keeps for the model's PackedStages, or 0 if it is not packed.
int packedWords(const Model& model) {
    if (!cornersFitPacking(model, tileLayout(model.window, 2, lowTileRows)))
        return 0;
    std::size_t most = 0;
    std::size_t stillRunning = 0; // A short stage runs while the next is fetched.
    for (const Stage& stage : model.stages) {
        if (stage.trees.size() > maxPackedStumps ||
            std::ranges::any_of(stage.trees, [](const Tree& tree) { return tree.nodes.size() > 1; }))
            return 0;
        most = std::max(most, stillRunning + stage.trees.size());
        stillRunning = stage.trees.size() <= shortStage ? stage.trees.size() : 0;
    }
    return static_cast<int>(most) * PackedStage::wordsPerStump(model.type == FeatureType::Lbp);
}

/// Adds the queues, their sums and room for a packed stage at `free`.
TileShape withQueues(TileShape shape, int free, int packed) {
    constexpr int perWords = sizeof(Words) / wordBytes;
    const int windows = shape.rows * gpuTileColumns;
    shape.sums = roundUp(free, perWords);
    shape.queues = shape.sums + windows;
    shape.stumps = shape.queues + 2 * windows / wordBytes;
    shape.stumpsEnd = shape.stumps + packed * perWords;
    shape.words = std::max(shape.words, shape.stumpsEnd);
    return shape;
}

TileShape onChipShape(const Model& model, int step, int rows) {
    const Layout layout = tileLayout(model.window, step, rows);
    const int table = layout.tilted;
    TileShape shape{.rows = rows, .layout = layout, .tables = rows * gpuTileColumns};
    shape.squares = table;
    shape.words = shape.tables + table + (model.type == FeatureType::Haar ? rows * layout.pitch : 0);
    return withQueues(shape, shape.tables + table * (hasTiltedFeatures(model) ? 2 : 1), packedWords(model));
}

/// The highest tile that leaves room for the other blocks; failing that, one that fits at all.
std::optional<TileShape> fittingShape(const Model& model, int step, int sharedBytes) {
    const int tiles = std::clamp(sharedBytes / leastTileBytes, 1, maxTilesAtOnce);
    for (int rows = maxTileRows; rows >= minTileRows; rows -= minTileRows) {
        const int blocks = rows > lowTileRows ? tiles : 1;
        const TileShape shape = onChipShape(model, step, rows);
        if (shape.words * wordBytes + fixedSharedBytes <= sharedBytes / blocks &&
            (shape.stumps == shape.stumpsEnd || cornersFitPacking(model, shape.layout)))
            return shape;
    }
    return std::nullopt;
}

TileShape directShape(Size image) {
    const auto pitch = static_cast<int>(primitives::integralPitch(image.width));
    const Layout layout{pitch, 1, pitch, static_cast<int>(primitives::integralEntries(image))};
    return withQueues({.rows = directTileRows, .layout = layout}, directTileRows * gpuTileColumns, 0);
}

std::vector<Words> pack(const Program& program) {
    const auto bits = [](auto number) { return std::bit_cast<std::uint32_t>(number); };
    const auto pair = [&](const Split& stump, int first) {
        return bits(stump.at[first] * wordBytes) | bits(stump.at[first + 1] * wordBytes) << 16;
    };
    std::vector<Words> packed;
    for (const StageCode& stage : program.stages) {
        const auto stumps = std::span(program.splits).subspan(stage.firstSplit, stage.trees);
        for (const Split& stump : stumps)
            packed.push_back({{pair(stump, 0), pair(stump, 2), pair(stump, 4), pair(stump, 6)}});
        for (const Split& stump : stumps)
            packed.push_back(
                {{bits(stump.weight[0]), bits(stump.weight[1]), bits(stump.threshold), bits(stump.gain[0])}});
        if (program.traits.lbp) {
            for (int word = stage.firstSplit * subsetWords; word < stage.splitEnd * subsetWords; word += 4)
                std::copy_n(&program.subsets[word], 4, packed.emplace_back().at);
        } else {
            for (const Split& stump : stumps)
                packed.push_back({{pair(stump, 8), pair(stump, 10), bits(stump.weight[2])}});
        }
    }
    return packed;
}

Evaluator evaluatorFor(const GpuProgram& program) {
    if (program.packed.empty())
        return program.program.traits.lbp ? Evaluator::LbpTrees : Evaluator::HaarTrees;
    return program.program.traits.lbp ? Evaluator::LbpStumps : Evaluator::HaarStumps;
}

bool sharesCascade(const Plan& plan, const std::vector<int>& owners, int worker) {
    std::set<int> own;
    std::set<int> others;
    for (std::size_t sweep = 0; sweep < plan.sweeps.size(); ++sweep)
        (owners[sweep] == worker ? own : others).insert(plan.sweeps[sweep].cascade);
    return std::ranges::any_of(own, [&](int cascade) { return others.contains(cascade); });
}

class Scheduler {
public:
    Scheduler(const Plan& plan, int sharedBytes) : m_plan(plan), m_sharedBytes(sharedBytes) {}

    void addBatch(const std::vector<int>& sweeps) {
        GpuBatch& batch = m_schedule.batches.emplace_back();
        batch.pyramid.first = static_cast<int>(m_schedule.levels.size());
        m_levels.clear();
        m_atlasBytes = 0;
        m_markWords = 0;
        for (int cascade = 0; cascade < std::ssize(m_plan.cascades); ++cascade) {
            const bool onChip =
                !m_plan.scalesFeatures() && fittingShape(m_plan.cascades[cascade].model(), 2, m_sharedBytes);
            // A level's own tables exist only during its launch.
            const bool launchEach = !onChip && !m_plan.scalesFeatures();
            bool isFirst = true;
            for (const int sweep : sweeps) {
                if (m_plan.sweeps[sweep].cascade != cascade)
                    continue;
                if (std::exchange(isFirst, false) || launchEach)
                    batch.scans.push_back({{static_cast<int>(m_schedule.sweeps.size())}, {}, onChip});
                addSweep(sweep, batch);
            }
        }
        m_schedule.atlasBytes = std::max(m_schedule.atlasBytes, m_atlasBytes);
        m_schedule.markWords = std::max(m_schedule.markWords, m_markWords);
    }

    GpuSchedule finish() && { return std::move(m_schedule); }

private:
    void addSweep(int index, GpuBatch& batch) {
        const Sweep& sweep = m_plan.sweeps[index];
        ScanLaunch& launch = batch.scans.back();
        const int program = programFor(sweep, launch.onChip);
        const GpuCode code = m_schedule.programs[program].code();
        const Size grid = sweep.placement.grid;
        const int tilesAcross = divUp(grid.width, gpuTileColumns);
        m_schedule.sweeps.push_back(
            {code, sweep.placement,
             m_plan.scalesFeatures() ? GpuLevel{} : levelFor(sweep.level, batch.pyramid), m_markWords,
             tilesAcross, sweep.cascade, index, static_cast<int>(m_schedule.sweeps.size())});
        m_schedule.firstBlockOfSweep.push_back(launch.blocks);
        m_schedule.programOfSweep.push_back(program);
        m_markWords += static_cast<std::size_t>(tilesAcross) * grid.height;

        ++launch.count;
        launch.blocks += tilesAcross * divUp(grid.height, code.shape.rows);
        launch.evaluator = evaluatorFor(m_schedule.programs[program]);
        launch.sharedBytes = std::max(launch.sharedBytes, code.shape.words * wordBytes);
        if (!launch.onChip) {
            m_schedule.needsSums = true;
            m_schedule.needsSquares = m_schedule.needsSquares || !code.program.lbp;
            m_schedule.needsTilted = m_schedule.needsTilted || code.program.tilted;
        }
    }

    /// Cascades that meet the same level share its pixels.
    GpuLevel levelFor(int index, Launch& launch) {
        const auto [known, isNew] = m_levels.try_emplace(index);
        if (isNew) {
            const Size size = m_plan.levels[index].size;
            known->second = {m_plan.levels[index], m_atlasBytes, roundUp(size.width, atlasAlignment)};
            m_atlasBytes += static_cast<std::size_t>(known->second.pitch) * size.height;
            m_schedule.levels.push_back(known->second);
            m_schedule.firstBlockOfLevel.push_back(launch.blocks);
            ++launch.count;
            launch.blocks += divUp(size.width, pyramidBlock.width) * divUp(size.height, pyramidBlock.height);
        }
        return known->second;
    }

    int programFor(const Sweep& sweep, bool onChip) {
        const int phases = onChip ? sweep.placement.step : 1;
        const float scale = m_plan.scalesFeatures() ? sweep.scale : 1;
        const auto [known, isNew] = m_programs.try_emplace({sweep.cascade, phases, scale},
                                                           static_cast<int>(m_schedule.programs.size()));
        if (isNew) {
            const Model& model = m_plan.cascades[sweep.cascade].model();
            const TileShape shape =
                onChip ? *fittingShape(model, phases, m_sharedBytes) : directShape(m_plan.image);
            GpuProgram& added = m_schedule.programs.emplace_back(
                GpuProgram{compile(model, shape.layout, m_plan.params.followStageTree, scale), shape});
            if (onChip && packedWords(model) > 0)
                added.packed = pack(added.program);
        }
        return known->second;
    }

    const Plan& m_plan;
    int m_sharedBytes;
    GpuSchedule m_schedule;
    std::map<std::tuple<int, int, float>, int> m_programs; ///< By cascade, phases and scale of the features.

    // Of the current batch.
    std::map<int, GpuLevel> m_levels;
    std::size_t m_atlasBytes = 0;
    std::size_t m_markWords = 0;
};

} // namespace

GpuCode GpuProgram::code() const {
    return {program.view(), packed.data(), shape};
}

GpuSchedule makeSchedule(const Plan& plan, const std::vector<int>& owners, int worker, int sharedBytes) {
    Scheduler scheduler(plan, sharedBytes);
    for (const Batch& batch : plan.batches) {
        std::vector<int> sweeps;
        for (int sweep = batch.first; sweep < batch.end; ++sweep)
            if (owners[sweep] == worker)
                sweeps.push_back(sweep);
        scheduler.addBatch(sweeps);
    }
    GpuSchedule schedule = std::move(scheduler).finish();
    schedule.findsClusters = plan.params.minNeighbors > 0 && !plan.params.biggestObject &&
                             plan.batches.size() == 1 && !sharesCascade(plan, owners, worker);
    return schedule;
}

} // namespace framerace::cascade
