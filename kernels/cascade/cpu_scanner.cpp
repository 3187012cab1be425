// Threads take bands of windows, and walk each band's tiles from left to right.

#include "kernels/cascade/cpu_edges.h"
#include "kernels/cascade/cpu_tile.h"
#include "kernels/cascade/scanner.h"
#include "kernels/core/error.h"
#include "kernels/primitives/bands.h"
#include "kernels/primitives/equalize.h"
#include "kernels/primitives/gray.h"
#include "kernels/primitives/integral.h"

#include <atomic>
#include <bit>
#include <map>

namespace framerace::cascade {

namespace {

constexpr int bandsPerThread = 6;
constexpr int minBandRows = 8;
constexpr std::size_t cacheLine = 64;

/// Uninitialised memory that only grows, so a frame never waits for it to be cleared.
template <typename T>
class HostBuffer {
public:
    T* reserve(std::size_t count) {
        if (count > m_capacity) {
            m_storage = allocateHost(count * sizeof(T), HostMemory::Pageable, "the integral images");
            m_capacity = count;
        }
        return data();
    }
    T* data() const { return reinterpret_cast<T*>(m_storage.get()); }

private:
    std::shared_ptr<std::uint8_t> m_storage;
    std::size_t m_capacity = 0;
};

/// Rows of windows of one sweep.
struct Band {
    int sweep = 0;
    int firstRow = 0;
    int rows = 0;
};

/// Windows that wait for a stage.
struct Branch {
    WindowSet windows;
    int stage = 0;
    int depth = 0; ///< The stages that lie behind them.
};

struct alignas(cacheLine) Worker {
    CpuTile tile;
    HostBuffer<std::uint32_t> tables;
    TableScratch scratch;
    std::vector<Branch> branches;
    std::vector<Hit> hits;
};

class CpuScanner final : public Scanner {
public:
    CpuScanner(int threads, Trace* trace) : m_pool(threads), m_workers(m_pool.threads()), m_trace(trace) {}

    int batchGrowth() const override { return 2; }
    void setImage(const ImageView& image) override { m_image = image; }

    void setPlan(const Plan& plan) override {
        m_plan = &plan;
        m_tilted = m_haar = false;
        for (const Cascade& cascade : plan.cascades) {
            m_tilted = m_tilted || hasTiltedFeatures(cascade.model());
            m_haar = m_haar || cascade.model().type == FeatureType::Haar;
        }
        m_codes.clear();
        m_codeOfSweep.clear();
        for (const Sweep& sweep : plan.sweeps) {
            const Model& model = plan.cascades[sweep.cascade].model();
            const int step = sweep.placement.step;
            const float scale = plan.scalesFeatures() ? sweep.scale : 1;
            const auto [code, isNew] =
                m_codes.try_emplace({sweep.cascade, step, scale}, CpuTables(model, step));
            if (isNew)
                code->second.program = compile(
                    model, plan.scalesFeatures() ? wholeImageLayout(step) : code->second.tables.layout,
                    plan.params.followStageTree, scale);
            m_codeOfSweep.push_back(&code->second);
        }
    }

    void begin(const std::stop_token& stop) override {
        const Size size = m_image.size();
        const std::size_t pitch = roundUp<std::size_t>(size.width + 2 * maxLanes, cacheLine);
        std::uint8_t* gray = m_grayPixels.reserve(pitch * size.height);
        m_gray = {gray, size.width, size.height, 1, pitch};
        primitives::toGray(m_image, gray, pitch, m_pool, stop);
        if (m_plan->params.equalize)
            primitives::equalize(m_gray, gray, pitch, m_pool, stop);
        if (m_plan->params.cannyPruning)
            findEdges(stop);
        if (m_plan->scalesFeatures()) {
            const std::size_t entries = primitives::integralEntries(size);
            primitives::integral(m_gray, m_sums.reserve(entries), m_pool, stop);
            if (m_haar)
                primitives::squareIntegral(m_gray, m_squares.reserve(entries), m_pool, stop);
            if (m_tilted)
                primitives::tiltedIntegral(m_sums.data(), size, m_tiltedSums.reserve(entries), stop);
        }
    }

    void scan(int batch, Findings& found, const std::stop_token& stop) override {
        for (Worker& worker : m_workers)
            worker.hits.clear();
        const auto stepOf = [&](int sweep) { return m_plan->sweeps[sweep].placement.step; };
        for (int first = m_plan->batches[batch].first, last = m_plan->batches[batch].end; first < last;) {
            // With scaled features, only sweeps of the same step can share the whole image's tables.
            int end = first + 1;
            while (end < last && (!m_plan->scalesFeatures() || stepOf(end) == stepOf(first)))
                ++end;
            if (m_plan->scalesFeatures())
                arrangeWholeImage(wholeImageLayout(stepOf(first)), stop);
            cutIntoBands(first, end);
            const auto work = [&](int band, int worker) { scanBand(m_bands[band], m_workers[worker], stop); };
            m_pool.forEach(static_cast<int>(m_bands.size()), work, stop);
            first = end;
        }
        for (const Worker& worker : m_workers) {
            throwIfStopped(stop);
            found.hits.insert(found.hits.end(), worker.hits.begin(), worker.hits.end());
        }
    }

private:
    struct Code {
        explicit Code(const CpuTables& shape) : tables(shape) {}

        CpuTables tables;
        Program program;
    };

    void findEdges(const std::stop_token& stop) {
        if (!m_canny)
            m_canny = std::make_unique<canny::Detector>(Execution{Target::Cpu, m_pool.threads()});
        canny::Params params = pruningEdges;
        params.mask = canny::MaskFormat::Bits;
        m_canny->prepare(m_gray, params);
        m_canny->process(stop);
        int boxHeight = 0;
        for (const Sweep& sweep : m_plan->sweeps)
            boxHeight = std::max(boxHeight, sweep.placement.box.height);
        m_edges.assign(m_canny->result(), boxHeight, stop);
    }

    WindowSet unprunedWindows(const Placement& placement, const Box& tile) const {
        if (m_plan->params.cannyPruning)
            return m_edges.windowsWithEdges(placement, tile);
        WindowSet windows{};
        std::fill_n(windows.begin(), tile.height, firstWindows(tile.width));
        return windows;
    }

    Layout wholeImageLayout(int step) const {
        const int phasePitch = divUp(m_plan->image.width + 1, step);
        return {step * phasePitch, step, phasePitch, step * phasePitch * (m_plan->image.height + 1)};
    }

    void arrangeWholeImage(const Layout& layout, const std::stop_token& stop) {
        const Size table{m_gray.width + 1, m_gray.height + 1};
        std::uint32_t* arranged =
            m_arranged.reserve(std::size_t{m_tilted ? 2U : 1U} * layout.tilted + maxLanes);
        const auto arrangeRow = [table, layout](const std::uint32_t* from, std::uint32_t* to) {
            for (int phase = 0; phase < layout.phases; ++phase)
                for (int x = phase, at = phase * layout.phasePitch; x < table.width; x += layout.phases)
                    to[at++] = from[x];
        };
        const primitives::Bands bands(table);
        const auto arrangeBand = [&](int band, int) {
            for (int y = bands.first(band); y < bands.end(band); ++y) {
                const std::size_t row = y * primitives::integralPitch(m_gray.width);
                arrangeRow(m_sums.data() + row, arranged + layout.at(0, y));
                if (m_tilted)
                    arrangeRow(m_tiltedSums.data() + row, arranged + layout.tilted + layout.at(0, y));
            }
        };
        m_pool.forEach(bands.count(), arrangeBand, stop);
    }

    /// Wide bands come first, so the threads finish together. Bands are lower than a tile only if there would
    /// otherwise be too few.
    void cutIntoBands(int firstSweep, int sweepEnd) {
        int allRows = 0;
        for (int sweep = firstSweep; sweep < sweepEnd; ++sweep)
            allRows += m_plan->sweeps[sweep].placement.grid.height;
        const int limit = m_pool.threads() == 1 ? cpuTileSide
                                                : std::clamp(allRows / (m_pool.threads() * bandsPerThread),
                                                             minBandRows, cpuTileSide);
        m_bands.clear();
        for (int sweep = sweepEnd - 1; sweep >= firstSweep; --sweep) {
            const int height = m_plan->sweeps[sweep].placement.grid.height;
            const int rows = divUp(height, divUp(height, limit));
            for (int row = 0; row < height; row += rows)
                m_bands.push_back({sweep, row, std::min(rows, height - row)});
        }
        std::ranges::sort(m_bands, std::greater(), [&](const Band& band) {
            return band.rows * m_plan->sweeps[band.sweep].placement.grid.width;
        });
    }

    void scanBand(const Band& band, Worker& worker, const std::stop_token& stop) const {
        const Placement& placement = m_plan->sweeps[band.sweep].placement;
        const ProgramView program = m_codeOfSweep[band.sweep]->program.view();
        CpuTile& tile = worker.tile;
        std::array<bool, cpuTileSide> skipFirst{};
        for (int column = 0; column < placement.grid.width && !stop.stop_requested(); column += cpuTileSide) {
            tile.windows = {column, band.firstRow, std::min(cpuTileSide, placement.grid.width - column),
                            band.rows};
            WindowSet windows = unprunedWindows(placement, tile.windows);
            if (!isEmpty(windows))
                windows = m_plan->scalesFeatures() ? openWholeImageTile(band.sweep, windows, tile)
                                                   : openLevelTile(band.sweep, windows, worker);
            WindowSet passed = runStage(program, 0, tile, windows);
            for (int row = 0; row < band.rows; ++row) {
                const std::uint64_t marks =
                    program.stages[0].onFail == rejected ? windows[row] & ~passed[row] : 0;
                const std::uint64_t skipped = skippedWindows(marks, skipFirst[row]);
                skipFirst[row] = testedMarks(marks, skipFirst[row]) >> (cpuTileSide - 1) != 0;
                windows[row] &= ~skipped;
                passed[row] &= ~skipped;
            }
            worker.branches.clear();
            route(band.sweep, {windows}, passed, worker);
            while (!worker.branches.empty() && !stop.stop_requested()) {
                const Branch branch = worker.branches.back();
                worker.branches.pop_back();
                route(band.sweep, branch, runStage(program, branch.stage, tile, branch.windows), worker);
            }
        }
    }

    // These two point the tile at its tables, and return those of `windows` that have enough contrast.

    WindowSet openLevelTile(int sweep, WindowSet windows, Worker& worker) const {
        const Code& code = *m_codeOfSweep[sweep];
        const Level& level = m_plan->levels[m_plan->sweeps[sweep].level];
        const std::span taps(m_plan->taps);
        const LevelSource source{m_gray, taps.subspan(level.columnTaps, level.size.width),
                                 taps.subspan(level.rowTaps, level.size.height)};
        std::uint32_t* tables = worker.tables.reserve(code.tables.entries);
        fillTables(source, worker.tile.windows, code.program.traits, code.tables, tables, worker.scratch);
        worker.tile.origin = tables;
        worker.tile.rowStride = code.tables.layout.at(0, code.tables.layout.phases);
        if (!code.program.traits.lbp)
            std::ranges::transform(windows, measureContrast(code.program.traits, code.tables, worker.tile),
                                   windows.begin(), std::bit_and());
        return windows;
    }

    WindowSet openWholeImageTile(int sweep, const WindowSet& windows, CpuTile& tile) const {
        const ProgramView& program = m_codeOfSweep[sweep]->program.traits;
        const int step = m_plan->sweeps[sweep].placement.step;
        const Layout layout = wholeImageLayout(step);
        tile.origin = m_arranged.data() + layout.at(tile.windows.x * step, tile.windows.y * step);
        tile.rowStride = layout.at(0, step);
        if (program.lbp)
            return windows;
        const std::size_t pitch = primitives::integralPitch(m_gray.width);
        WindowSet lively{};
        forEachWindow(windows, [&](int column, int row) {
            const std::size_t origin = ((tile.windows.y + row) * pitch + tile.windows.x + column) * step;
            const float normaliser =
                normaliserOf(program.inner, sumOver(m_sums.data() + origin, pitch, program.inner),
                             sumOver(m_squares.data() + origin, pitch, program.inner));
            tile.normalisers[row * cpuTileSide + column] = normaliser;
            lively[row] |= std::uint64_t{normaliser != 0} << column;
        });
        return lively;
    }

    /// Sends the windows that have been through a stage to where they go next.
    void route(int sweep, const Branch& branch, const WindowSet& passed, Worker& worker) const {
        const ProgramView program = m_codeOfSweep[sweep]->program.view();
        const StageCode& stage = program.stages[branch.stage];
        const CpuTile& tile = worker.tile;
        if (stage.onFail != rejected && passed != branch.windows)
            worker.branches.push_back({without(branch.windows, passed), stage.onFail, branch.depth});
        if (stage.onPass == accepted)
            forEachWindow(passed, [&](int column, int row) {
                worker.hits.push_back({sweep, tile.windows.x + column, tile.windows.y + row,
                                       exactSum(program, stage, tile.window(column, row))});
            });
        else if (!isEmpty(passed))
            worker.branches.push_back({passed, stage.onPass, branch.depth + 1});
        if (m_trace != nullptr)
            record(m_plan->sweeps[sweep], tile.windows, branch, stage.onPass == accepted, passed);
    }

    void record(const Sweep& sweep, const Box& tile, const Branch& branch, bool isLast,
                const WindowSet& passed) const {
        const auto add = [](std::int64_t& total, const WindowSet& windows) {
            int count = 0;
            for (const std::uint64_t row : windows)
                count += std::popcount(row);
            std::atomic_ref(total).fetch_add(count, std::memory_order_relaxed);
        };
        std::vector<std::int64_t>& funnel = m_trace->funnels[sweep.cascade];
        add(funnel[branch.stage], branch.windows);
        if (isLast)
            add(funnel.back(), passed);
        const int stages = static_cast<int>(funnel.size()) - 1;
        const int shade = isLast ? 255 : std::max(1, 255 * (branch.depth + 1) / stages);
        forEachWindow(passed, [&](int column, int row) {
            paint(sweep.placement, tile.x + column, tile.y + row, shade);
        });
    }

    /// Raises the pixels that are nearer to this window's centre than to its neighbours'.
    void paint(const Placement& placement, int column, int row, int shade) const {
        const int spacing = placement.position(1);
        const auto range = [&](int index, int box, int limit) {
            const int offset = (box - spacing) / 2;
            return std::pair(placement.position(index) + offset,
                             std::min(placement.position(index + 1) + offset, limit));
        };
        const auto [left, right] = range(column, placement.box.width, m_gray.width);
        const auto [top, bottom] = range(row, placement.box.height, m_gray.height);
        for (int y = top; y < bottom; ++y) {
            for (int x = left; x < right; ++x) {
                const std::atomic_ref pixel(m_trace->depth.row(y)[x]);
                std::uint8_t seen = pixel.load(std::memory_order_relaxed);
                while (seen < shade && !pixel.compare_exchange_weak(seen, shade, std::memory_order_relaxed)) {
                }
            }
        }
    }

    ThreadPool m_pool;
    std::vector<Worker> m_workers;
    Trace* m_trace;

    const Plan* m_plan = nullptr;
    std::map<std::tuple<int, int, float>, Code> m_codes; ///< By cascade, step and scale of the features.
    std::vector<const Code*> m_codeOfSweep;
    bool m_haar = false; ///< Of any cascade.
    bool m_tilted = false;
    std::vector<Band> m_bands;

    ImageView m_image;
    HostBuffer<std::uint8_t> m_grayPixels;
    ImageView m_gray;

    std::unique_ptr<canny::Detector> m_canny;
    CpuEdges m_edges;

    // The whole image's tables, for scaled features.
    HostBuffer<std::uint32_t> m_sums;
    HostBuffer<std::uint64_t> m_squares;
    HostBuffer<std::uint32_t> m_tiltedSums;
    HostBuffer<std::uint32_t> m_arranged;
};

} // namespace

std::unique_ptr<Scanner> makeCpuScanner(int threads, Trace* trace) {
    return std::make_unique<CpuScanner>(threads, trace);
}

} // namespace framerace::cascade
