#include "kernels/cascade/gpu_schedule.h"

#include <map>
#include <optional>
#include <set>
#include <span>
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
constexpr int leastTilesEach = 4; ///< For a multiprocessor.

Layout tileLayout(Size window, int step, int rows) {
    const int phasePitch = roundUp(gpuTileColumns + window.width / step, slotsInFlight);
    const int pitch = step * phasePitch + 1; // Odd, so the threads of the second pass use different banks.
    return {pitch, step, phasePitch, pitch * ((rows - 1) * step + window.height + 1)};
}

bool cornersFitPacking(const Model& model, const Layout& layout) {
    return (hasTiltedFeatures(model) ? layout.tilted : 0) + layout.at(0, model.window.height + 1) <=
           maxPackedReach;
}

bool isPackedOnChip(const Model& model) {
    return cornersFitPacking(model, tileLayout(model.window, 2, lowTileRows)) && mayBePacked(model);
}

/// Adds two sets of queues, with a byte for each window, and the copy of the NearPart at `free`.
TileShape withQueues(TileShape shape, int free, NearPart near) {
    shape.queues = roundUp(free, int{alignof(PackedSplit)} / wordBytes);
    shape.stages = shape.queues + 2 * shape.rows * gpuTileColumns / wordBytes;
    shape.splits = shape.stages + near.codes * int{sizeof(GpuStage)} / wordBytes;
    shape.words = std::max(shape.words, shape.splits + near.splits * PackedSplit::size);
    return shape;
}

TileShape onChipShape(const Model& model, int step, int rows, NearPart near) {
    const Layout layout = tileLayout(model.window, step, rows);
    const int table = layout.tilted;
    const int contrastRows = model.type == FeatureType::Haar ? rows : 0;
    TileShape shape{.rows = rows, .layout = layout, .tables = contrastRows * gpuTileColumns};
    shape.squares = table;
    shape.words = shape.tables + table + contrastRows * layout.pitch;
    return withQueues(shape, shape.tables + table * (hasTiltedFeatures(model) ? 2 : 1), near);
}

/// The highest tile that leaves room for the other blocks; failing that, one that fits at all.
std::optional<TileShape> fittingShape(const Model& model, int step, int sharedBytes) {
    const int tiles = std::clamp(sharedBytes / leastTileBytes, 1, maxTilesAtOnce);
    const bool packed = isPackedOnChip(model);
    const NearPart near = nearPartOf(model, packed);
    for (int rows = maxTileRows; rows >= minTileRows; rows -= minTileRows) {
        const int blocks = rows > lowTileRows ? tiles : 1;
        const TileShape shape = onChipShape(model, step, rows, near);
        if (shape.words * wordBytes + fixedSharedBytes <= sharedBytes / blocks &&
            (!packed || cornersFitPacking(model, shape.layout)))
            return shape;
    }
    return std::nullopt;
}

TileShape directShape(Size image) {
    const auto pitch = static_cast<int>(primitives::integralPitch(image.width));
    const Layout layout{pitch, 1, pitch, static_cast<int>(primitives::integralEntries(image))};
    return withQueues({.rows = directTileRows, .layout = layout}, directTileRows * gpuTileColumns, {});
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
    Scheduler(const Plan& plan, GpuSize gpu, std::vector<GpuProgram> earlier)
        : m_plan(plan), m_gpu(gpu), m_earlier(std::move(earlier)) {}

    void addBatch(const std::vector<int>& sweeps) {
        GpuBatch& batch = m_schedule.batches.emplace_back();
        batch.pyramid.first = static_cast<int>(m_schedule.levels.size());
        m_levels.clear();
        m_atlasBytes = 0;
        m_markWords = 0;
        for (int cascade = 0; cascade < std::ssize(m_plan.cascades); ++cascade) {
            const bool onChip = !m_plan.scalesFeatures() &&
                                fittingShape(m_plan.cascades[cascade].model(), 2, m_gpu.sharedBytes);
            // A level's own tables exist only during its launch.
            const bool launchEach = !onChip && !m_plan.scalesFeatures();
            std::vector<int> own;
            std::ranges::copy_if(sweeps, std::back_inserter(own),
                                 [&](int sweep) { return m_plan.sweeps[sweep].cascade == cascade; });
            const int rows = rowsThatFillTheGpu(own);
            for (const int& sweep : own) {
                if (sweep == own.front() || launchEach)
                    batch.scans.push_back({{static_cast<int>(m_schedule.sweeps.size())}, {}, onChip});
                // The GPU falls idle while the last tiles end, so these should be quick.
                addSweep(sweep, sweep == own.back() ? rowsThatFillTheGpu({&sweep, 1}) : rows, batch);
            }
        }
        m_schedule.atlasBytes = std::max(m_schedule.atlasBytes, m_atlasBytes);
        m_schedule.markWords = std::max(m_schedule.markWords, m_markWords);
    }

    GpuSchedule finish() && { return std::move(m_schedule); }

private:
    /// Few windows get lower tiles, so that every multiprocessor has several.
    int rowsThatFillTheGpu(std::span<const int> sweeps) const {
        std::int64_t rows = 0;
        for (const int sweep : sweeps) {
            const Size grid = m_plan.sweeps[sweep].placement.grid;
            rows += std::int64_t{divUp(grid.width, gpuTileColumns)} * grid.height;
        }
        const std::int64_t each = rows / m_gpu.multiprocessors / leastTilesEach;
        return roundUp(static_cast<int>(std::clamp<std::int64_t>(each, lowTileRows, maxTileRows)),
                       minTileRows);
    }

    void addSweep(int index, int mostRows, GpuBatch& batch) {
        const Sweep& sweep = m_plan.sweeps[index];
        ScanLaunch& launch = batch.scans.back();
        const int program = programFor(sweep, launch.onChip);
        const GpuCode code = m_schedule.programs[program].code();
        const Size grid = sweep.placement.grid;
        const int tilesAcross = divUp(grid.width, gpuTileColumns);
        const int tileRows = std::min(mostRows, code.shape.rows);
        m_schedule.sweeps.push_back(
            {code, sweep.placement,
             m_plan.scalesFeatures() ? GpuLevel{} : levelFor(sweep.level, batch.pyramid), m_markWords,
             tilesAcross, tileRows, sweep.cascade, index, static_cast<int>(m_schedule.sweeps.size())});
        m_schedule.firstBlockOfSweep.push_back(launch.blocks);
        m_schedule.programOfSweep.push_back(program);
        m_markWords += static_cast<std::size_t>(tilesAcross) * grid.height;

        ++launch.count;
        launch.blocks += tilesAcross * divUp(grid.height, tileRows);
        launch.evaluator = m_schedule.programs[program].packing.evaluator;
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
        if (isNew)
            m_schedule.programs.push_back(programFrom(
                {m_plan.cascades[sweep.cascade], phases, scale, onChip, m_plan.params.followStageTree}));
        return known->second;
    }

    GpuProgram programFrom(const GpuProgram::Source& source) {
        if (const auto earlier = std::ranges::find(m_earlier, source, &GpuProgram::source);
            source.onChip && earlier != m_earlier.end()) {
            GpuProgram program = std::move(*earlier);
            m_earlier.erase(earlier);
            return program;
        }
        const Model& model = source.cascade.model();
        const TileShape shape = source.onChip ? *fittingShape(model, source.phases, m_gpu.sharedBytes)
                                              : directShape(m_plan.image);
        Program program = compile(model, shape.layout, source.followStageTree, source.scale);
        Packing packing = pack(model, program, source.onChip && isPackedOnChip(model));
        return {source, std::move(program), shape, std::move(packing)};
    }

    const Plan& m_plan;
    GpuSize m_gpu;
    std::vector<GpuProgram> m_earlier;
    GpuSchedule m_schedule;
    std::map<std::tuple<int, int, float>, int> m_programs; ///< By cascade, phases and scale of the features.

    // Of the current batch.
    std::map<int, GpuLevel> m_levels;
    std::size_t m_atlasBytes = 0;
    std::size_t m_markWords = 0;
};

} // namespace

GpuCode GpuProgram::code() const {
    return {
        {program.view(), packing.stages.data(), packing.splits.data(), packing.rounds.data(), packing.near},
        shape};
}

GpuSchedule makeSchedule(const Plan& plan, const std::vector<int>& owners, int worker, GpuSize gpu,
                         std::vector<GpuProgram> earlier) {
    Scheduler scheduler(plan, gpu, std::move(earlier));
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
