#include "kernels/cascade/gpu_schedule.h"

#include <bit>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace framerace::cascade {

namespace {

constexpr int wordBytes = 4;
constexpr int atlasAlignment = 32;
/// Higher tiles keep more lanes busy in the later stages; lower ones let more blocks share a multiprocessor.
constexpr int tilePixelRows = 64;
constexpr int minTileRows = 4;
constexpr int directTileRows = 16;
/// Packed corners have 16 bits.
constexpr int maxTileWords = 1 << 16;

/// Adds the queues and their sums at `free`.
TileShape withQueues(TileShape shape, int free) {
    const int windows = shape.rows * gpuTileColumns;
    shape.sums = free;
    shape.queues = shape.sums + windows;
    shape.words = std::max(shape.words, shape.queues + 2 * windows / wordBytes);
    return shape;
}

TileShape onChipShape(const Model& model, int step, int rows) {
    const int phasePitch = roundUp(gpuTileColumns + model.window.width / step, slotsInFlight);
    const int pitch = step * phasePitch + 1; // Odd, so the threads of the second pass use different banks.
    const int table = pitch * ((rows - 1) * step + model.window.height + 1);
    TileShape shape{
        .rows = rows, .layout = {pitch, step, phasePitch, table}, .tables = rows * gpuTileColumns};
    shape.squares = table;
    shape.words = shape.tables + table + (model.type == FeatureType::Haar ? rows * pitch : 0);
    return withQueues(shape, shape.tables + table * (hasTiltedFeatures(model) ? 2 : 1));
}

/// The highest tile that fits, if any does.
std::optional<TileShape> fittingShape(const Model& model, int step, int sharedBytes) {
    const int words = std::min(maxTileWords, (sharedBytes - fixedSharedBytes) / wordBytes);
    for (int rows = tilePixelRows / step; rows >= minTileRows; rows -= minTileRows)
        if (const TileShape shape = onChipShape(model, step, rows); shape.words <= words)
            return shape;
    return std::nullopt;
}

TileShape directShape(Size image) {
    const auto pitch = static_cast<int>(primitives::integralPitch(image.width));
    const Layout layout{pitch, 1, pitch, static_cast<int>(primitives::integralEntries(image))};
    return withQueues({.rows = directTileRows, .layout = layout}, directTileRows * gpuTileColumns);
}

std::vector<Words> pack(const std::vector<Split>& stumps) {
    std::vector<Words> packed(3 * stumps.size());
    for (std::size_t index = 0; index < stumps.size(); ++index) {
        const Split& stump = stumps[index];
        const auto pair = [&](int first) {
            return static_cast<std::uint32_t>(stump.at[first]) |
                   static_cast<std::uint32_t>(stump.at[first + 1]) << 16;
        };
        const auto bits = [](auto number) { return std::bit_cast<std::uint32_t>(number); };
        packed[index] = {{pair(0), pair(2), pair(4), pair(6)}};
        packed[stumps.size() + index] = {
            {bits(stump.weight[0]), bits(stump.weight[1]), bits(stump.threshold), bits(stump.gain[0])}};
        packed[2 * stumps.size() + index] = {{pair(8), pair(10), bits(stump.weight[2])}};
    }
    return packed;
}

Evaluator evaluatorFor(const ProgramView& program, bool onChip) {
    if (onChip && program.stumps)
        return program.lbp ? Evaluator::LbpStumps : Evaluator::PackedHaar;
    return program.lbp ? Evaluator::LbpTrees : Evaluator::HaarTrees;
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
             tilesAcross, index});
        m_schedule.firstBlockOfSweep.push_back(launch.blocks);
        m_schedule.programOfSweep.push_back(program);
        m_markWords += static_cast<std::size_t>(tilesAcross) * grid.height;

        ++launch.count;
        launch.blocks += tilesAcross * divUp(grid.height, code.shape.rows);
        launch.evaluator = evaluatorFor(code.program, launch.onChip);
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
                GpuProgram{compile(model, shape.layout, m_plan.options.followStageTree, scale), shape});
            if (evaluatorFor(added.program.traits, onChip) == Evaluator::PackedHaar)
                added.packed = pack(added.program.splits);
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
    return {program.view(), packedStumpsAt(packed.data(), packed.size()), shape};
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
    return std::move(scheduler).finish();
}

} // namespace framerace::cascade
