// The scan. One launch covers all scales of a cascade; a block takes a tile of windows from its pixels to its
// hits.
//
//  1. It builds the tile's integral images in shared memory. No integral of a whole level is ever stored.
//  2. The windows wait in 32 queues, one for each bank of shared memory, by the bank of their origin. Each
//     lane serves one queue, so however scattered the survivors are, no load has a bank conflict. The warps
//     share a stage's work evenly and add up their gains; then the survivors are queued again.
//  3. When few are left, each window gets a warp whose lanes take the trees.
//
// A run of first-stage failures can begin in the tile to the left, so a window that might be skipped is kept,
// and the report kernel settles it.
//
// The warps of a multiprocessor are all over this code at once, so it must stay small enough for the
// instruction cache: loops are not unrolled, and every stage goes through the same ones.

#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/gpu_threads.cuh"
#include "kernels/cuda/architecture.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tensor.cuh"

namespace framerace::cascade {

namespace {

/// Three such blocks leave 48 registers to a thread. That makes the compiler keep a stump's corners in the
/// registers that a warp shares, which saves a fifth of the inner loop.
constexpr int warps = 13;
constexpr int threads = warps * lanes;
/// A GeForce has room for two tiles at most, so fewer registers would only make it spill.
constexpr int blocksAtOnce = cuda::hasLittleSharedMemory ? 2 : maxTilesAtOnce;
/// Places of a queue that share the loading of each tree.
constexpr int groupPlaces = 4;
/// A warp that would get fewer steps of a stage is not worth its set-up.
constexpr int leastShare = 4;
/// So few windows leave most lanes of the queues idle, and each is better off with a warp.
constexpr int fewWindows = 20;

/// The running stage, the next and the one after it each have an entry, at their number modulo this.
constexpr int stagesInFlight = 4;

struct BlockState {
    GpuSweep sweep;
    StageCode stages[stagesInFlight];
    int queueLengths[stagesInFlight][lanes];
    int nextWindow;
    alignas(Words) Box windows; ///< Of the tile. Here they take no registers.
};
static_assert(sizeof(BlockState) <= fixedSharedBytes / 2, "the driver takes the rest");
static_assert(maxTileRows <= threads && maxTileRows <= UINT8_MAX + 1);

template <bool Lbp>
__device__ __noinline__ bool passesExactly(const ProgramView& program, const StageCode& stage,
                                           Window window) {
    return exactSum<Lbp>(program, stage, window) >= stage.threshold;
}

template <Evaluator Kind, bool OnChip>
class TileScan {
public:
    __device__ TileScan(const ScanWork& work, BlockState& state, std::uint32_t* shared)
        : m_work(work),
          m_state(state),
          m_sweep(state.sweep),
          m_code(state.sweep.code),
          m_shared(shared),
          m_warp(maxOfLanes(threadIdx.x / lanes)),
          m_windows(state.windows) {
        const int step = m_sweep.placement.step;
        m_sums = opaque(reinterpret_cast<int*>(shared + m_code.shape.sums) + lane());
        m_queue = opaque(reinterpret_cast<std::uint8_t*>(shared + m_code.shape.queues) + 2 * lane());
        m_rowStride = step * m_code.shape.layout.pitch;
        m_origin = OnChip ? shared + m_code.shape.tables
                          : work.sums + m_windows.y * m_rowStride + m_windows.x * step;
    }

    __device__ void run() {
        if (m_work.edges.sums != nullptr && !m_work.edges.anyEdge(m_sweep.placement, m_windows)) {
            if (threadIdx.x < m_windows.height)
                marksOf(threadIdx.x) = 0;
            return;
        }
        fetchCode(0);
        fetchCode(1);
        awaitFetches();
        if constexpr (OnChip)
            makeTables();
        measureContrast();
        if (OnChip && !isLbp(Kind) && m_code.program.tilted)
            makeTiltedTable();
        queueEveryWindow();

        int stage = 0;
        int length = m_windows.height;
        do {
            runStage(stage, length);
            length = queueLength(++stage);
        } while (stage < m_code.program.chain && sumOfLanes(length) > fewWindows);
        // A first stage that is also the last, or that has an alternative, is run again.
        finishByWarps(min(stage, m_code.program.chain), stage);
    }

private:
    __device__ static int lane() { return threadIdx.x % lanes; }

    // Within its row, a window is known by its column or by its bank.
    __device__ int columnOf(int bank, int row) const { return (bank - row * m_rowStride) & (lanes - 1); }

    /// 0 for a window that is not tested.
    __device__ float& normaliser(int bank, int row) const {
        return reinterpret_cast<float*>(m_shared)[row * lanes + bank];
    }

    __device__ Window window(int bank, int row) const {
        const int column = columnOf(bank, row);
        const std::uint32_t* first = m_origin + row * m_rowStride;
        // On chip, windows beyond the level read harmless words. In global memory there may be none.
        return {OnChip ? opaque(first + column)
                       : first + min(column, m_windows.width - 1) * m_sweep.placement.step,
                normaliser(bank, row)};
    }

    __device__ std::uint32_t& marksOf(int row) const {
        return m_work
            .marks[m_sweep.marks + static_cast<std::size_t>(m_windows.y + row) * m_sweep.tilesAcross +
                   m_windows.x / lanes];
    }

    __device__ StageCode& codeOf(int stage) const { return m_state.stages[stage & (stagesInFlight - 1)]; }
    __device__ int& queueLength(int stage) const {
        return m_state.queueLengths[stage & (stagesInFlight - 1)][lane()];
    }

    /// The row of the window that waits there. Beyond the queue's length it is some other row of the tile.
    __device__ std::uint8_t& entry(int stage, int place, int lanesFurther = 0) const {
        return m_queue[2 * (place * lanes + lanesFurther) + (stage & 1)];
    }
    __device__ int& sumAt(int place) const { return m_sums[place * lanes]; }

    __device__ void enqueue(int stage, int row) const {
        entry(stage, atomicAdd(&queueLength(stage), 1)) = row;
    }

    __device__ int packedWords(int stage) const {
        return codeOf(stage).trees * PackedStage::wordsPerStump(isLbp(Kind));
    }

    __device__ Words* stumpsOf(int stage) const {
        auto* words = reinterpret_cast<Words*>(
            m_shared + ((stage & 1) != 0 ? m_code.shape.stumpsEnd : m_code.shape.stumps));
        return words - (stage & 1) * packedWords(stage);
    }

    __device__ TilePixels pixels() const {
        const GpuLevel& level = m_sweep.pixels;
        const int step = m_sweep.placement.step;
        const int x = m_windows.x * step;
        return {m_work.atlas + level.offset + static_cast<std::size_t>(m_windows.y * step) * level.pitch + x,
                level.pitch, level.level.size.width - x, m_windows.height,
                (m_windows.height - 1) * step + m_code.program.window.height};
    }

    template <typename Task>
    __device__ static void inParallel(int count, Task task) {
#pragma unroll 1
        for (int index = threadIdx.x; index < count; index += threads)
            task(index);
    }

    __device__ void makeTables() const {
        const TilePixels source = pixels();
        std::uint32_t* tables = m_shared + m_code.shape.tables;
        inParallel(columnTasks(m_code), [&](int task) { fillColumn(m_code, source, task, tables); });
        __syncthreads();
        inParallel(rowTasks(m_code, source), [&](int task) { fillRow(m_code, source, task, tables); });
        __syncthreads();
    }

    __device__ void makeTiltedTable() const {
        const TilePixels source = pixels();
        std::uint32_t* tables = m_shared + m_code.shape.tables;
#pragma unroll 1
        for (int pass = 0; pass < 2; ++pass) {
            inParallel(diagonalTasks(m_code),
                       [&](int task) { fillDiagonal(m_code, source, pass == 0, task, tables); });
            __syncthreads();
        }
    }

    __device__ float contrastAt(int column, int row) const {
        if constexpr (isLbp(Kind)) {
            return 1;
        } else if constexpr (OnChip) {
            return normaliserInTile(m_code, m_origin, column, row);
        } else {
            const Box& inner = m_code.program.inner;
            const int pitch = m_code.shape.layout.pitch;
            const std::uint32_t* origin = m_origin + row * m_rowStride + column * m_sweep.placement.step;
            return quickNormaliserOf(inner, sumOver(origin, pitch, inner),
                                     sumOver(m_work.squares + (origin - m_work.sums), pitch, inner) &
                                         m_work.squareMask);
        }
    }

    __device__ void measureContrast() const {
        const EdgeTable& edges = m_work.edges;
#pragma unroll 1
        for (int row = m_warp; row < m_windows.height; row += warps) {
            const int column = columnOf(lane(), row);
            const bool tested =
                column < m_windows.width &&
                (edges.sums == nullptr ||
                 edges.anyEdge(m_sweep.placement, {m_windows.x + column, m_windows.y + row, 1, 1}));
            normaliser(lane(), row) = tested ? contrastAt(column, row) : 0;
        }
        if constexpr (!isLbp(Kind))
            __syncthreads(); // The squares' place is free from here on.
    }

    __device__ void queueEveryWindow() const {
        fetchStumps(0);
#pragma unroll 1
        for (int row = m_warp; row < m_windows.height; row += warps) {
            entry(0, row) = entry(1, row) = row;
            sumAt(row) = 0;
        }
        awaitFetches();
        __syncthreads();
    }

    // The warps read a stage from shared memory at half the cost. The last one, which has the least other
    // work, copies it there.

    __device__ bool fetches(int stage) const {
        return m_warp == warps - 1 && (stage == 0 || stage < m_code.program.chain);
    }

    __device__ static void fetch(Words* to, const Words* from, int count) {
#pragma unroll 1
        for (int word = lane(); word < count; word += lanes)
            cuda::copy16(to + word, from + word);
    }

    __device__ void fetchCode(int stage) const {
        if (fetches(stage))
            fetch(reinterpret_cast<Words*>(&codeOf(stage)),
                  reinterpret_cast<const Words*>(m_code.program.stages + stage),
                  sizeof(StageCode) / sizeof(Words));
    }

    /// Needs the stage's code.
    __device__ void fetchStumps(int stage) const {
        if (isPacked(Kind) && fetches(stage))
            fetch(stumpsOf(stage), m_code.packedStage(codeOf(stage)), packedWords(stage));
    }

    __device__ static void awaitFetches() {
        cuda::commitCopies();
        cuda::awaitCopies<0>();
    }

    /// The places [first, end) of every queue.
    struct Places {
        int first;
        int end;
    };

    /// The work is one step for each place and tree, and each warp adds up an equal stretch of it. In a short
    /// stage it takes whole places instead, so that it can judge them without waiting for the others.
    __device__ void runStage(int stage, int length) const {
        const int places = maxOfLanes(length);
        const int trees = maxOfLanes(codeOf(stage).trees);
        const bool isShort = isPacked(Kind) && trees <= shortStage;
        if (m_warp == 0)
            queueLength(stage + 2) = 0;
        fetchCode(stage + 2);
        if (isShort) // Only then is there room for both stages.
            fetchStumps(stage + 1);

        const int each = divUp(places, int{warps});
        const Places own{m_warp * each, min(places, m_warp * each + each)};
        const int share = isShort ? each * trees : max(leastShare, divUp(places * trees, int{warps}));
        const int begin = m_warp * share;
        if (const int end = min(places * trees, begin + share); begin < end) {
            // Rounded down for certain: a group before the stretch has no trees in it.
            const int group = static_cast<int>(__fdividef(0.999F * begin, groupPlaces * trees));
            addUp(stage, trees, isShort ? own : Places{group * groupPlaces, places}, begin, end);
        }
        if (!isShort) {
            __syncthreads();
            fetchStumps(stage + 1);
        }

        if (stage == 0)
            judgeFirstStage(own);
        else
            judgeStage(stage, own, length);
        awaitFetches();
        __syncthreads();
    }

    /// Does the steps [begin, end), which lie within `places`.
    __device__ void addUp(int stage, int trees, Places places, int begin, int end) const {
        const Words* stumps = stumpsOf(stage);
#pragma unroll 1
        for (int place = places.first, shift = 0; place * trees < end; place += 1 << shift) {
            shift = min(2, (places.end - place) >> 1); // Groups of 4, then of 2 and 1.
            const int first = min(trees, max(0, begin - place * trees) >> shift);
            const int last = min(trees, (end - place * trees) >> shift);
            if (first == last)
                continue;
            if (shift == 2)
                addToPlaces<4>(stage, stumps, first, last, place);
            else if (shift == 1)
                addToPlaces<2>(stage, stumps, first, last, place);
            else
                addToPlaces<1>(stage, stumps, first, last, place);
        }
    }

    /// Adds the gains of the trees [first, end) for `Count` places of every queue.
    template <int Count>
    __device__ void addToPlaces(int stage, const Words* stumps, int first, int end, int firstPlace) const {
        Window windows[Count];
        bool any = false;
#pragma unroll
        for (int at = 0; at < Count; ++at) {
            windows[at] = window(lane(), entry(stage, firstPlace + at));
            any = any || windows[at].normaliser != 0;
        }
        if (!__any_sync(allLanes, any))
            return;
        int sums[Count] = {};
        addGains<Kind>(m_code.program, codeOf(stage), stumps, first, end, windows, sums);
#pragma unroll
        for (int at = 0; at < Count; ++at)
            atomicAdd(&sumAt(firstPlace + at), sums[at]);
    }

    /// False unless `tested`. Also clears the place's sum for the next stage.
    __device__ bool passes(const StageCode& stage, int place, int row, bool tested) const {
        const int sum = sumAt(place);
        sumAt(place) = 0;
        const bool may = tested && sum >= stage.failBelow;
        if (may && sum < stage.passFrom) [[unlikely]]
            return passesExactly<isLbp(Kind)>(m_code.program, stage, window(lane(), row));
        return may;
    }

    __device__ void judgeFirstStage(Places rows) const {
        const StageCode& stage = codeOf(0);
        const bool hasAlternative = stage.onFail != rejected;
        std::uint32_t ownMarks = 0; // Each lane keeps those of one row.
#pragma unroll 1
        for (int row = rows.first; row < rows.end; ++row) {
            const bool tested = normaliser(lane(), row) != 0;
            const bool passed = passes(stage, row, row, tested) || (tested && hasAlternative);
            const std::uint32_t byBank = __ballot_sync(allLanes, tested && !passed);
            const std::uint32_t marks = __funnelshift_r(byBank, byBank, row * m_rowStride);
            if (row == rows.first + lane())
                ownMarks = marks;
            if (passed && (surelySkipped(marks) >> columnOf(lane(), row) & 1) == 0)
                enqueue(1, row);
        }
        if (rows.first + lane() < rows.end)
            marksOf(rows.first + lane()) = ownMarks;
    }

    __device__ void judgeStage(int stage, Places places, int length) const {
#pragma unroll 1
        for (int place = places.first; place < places.end; ++place)
            if (const int row = entry(stage, place); passes(codeOf(stage), place, row, place < length))
                enqueue(stage + 1, row);
    }

    /// The warps take the windows that wait for the stage `queues` one by one, from `stage` on.
    __device__ void finishByWarps(int stage, int queues) const {
        const int length = queueLength(queues);
        int place = 0;
        int before = 0; // The windows in earlier places.
        for (int next = m_warp;;) {
            const unsigned filled = __ballot_sync(allLanes, place < length);
            if (filled == 0)
                return;
            if (next - before >= __popc(filled)) {
                before += __popc(filled);
                ++place;
                continue;
            }
            const int rank = __popc(filled & ((1U << lane()) - 1));
            const int bank = __ffs(__ballot_sync(allLanes, place < length && rank == next - before)) - 1;
            // Not a shuffle: CUDA 12.0 and 12.1 leave rubbish in the upper half of a shuffled byte's word.
            finishWindow(stage, bank, entry(queues, place, bank - lane()));
            next = warps + sumOfLanes(lane() == 0 ? atomicAdd(&m_state.nextWindow, 1) : 0);
        }
    }

    __device__ void finishWindow(int index, int bank, int row) const {
        const Window own = window(bank, row);
        while (index >= 0) {
            const StageCode stage = m_code.program.stages[index];
            const int sum = sumOfLanes(gainsOfLane<Kind>(m_code, stage, lane(), own));
            bool passed = sum >= stage.passFrom;
            if (sum >= stage.failBelow && (!passed || stage.onPass == accepted)) {
                const double score = exactSumByWarp<isLbp(Kind)>(m_code.program, stage, own);
                passed = score >= stage.threshold;
                if (passed && stage.onPass == accepted && lane() == 0)
                    if (const auto hit = atomicAdd(&m_work.state->hits, 1); hit < m_work.hitCapacity)
                        m_work.hits[hit] = {m_sweep.own, m_windows.x + columnOf(bank, row), m_windows.y + row,
                                            score};
            }
            index = passed ? stage.onPass : stage.onFail;
        }
    }

    const ScanWork& m_work;
    BlockState& m_state;
    const GpuSweep& m_sweep;
    const GpuCode& m_code;
    std::uint32_t* m_shared;
    int m_warp;  ///< The result of a reduction, so the compiler knows that all lanes agree on it.
    int* m_sums; ///< Of this lane's queue.
    std::uint8_t* m_queue;
    const Box& m_windows;
    const std::uint32_t* m_origin; ///< Of the first window.
    int m_rowStride;
};

template <Evaluator Kind, bool OnChip>
__global__ void __launch_bounds__(threads, blocksAtOnce)
    scanTiles(const __grid_constant__ ScanWork work, Launch launch) {
    extern __shared__ Words shared[];
    __shared__ Words storage[sizeof(BlockState) / sizeof(Words)];

    cuda::awaitPreviousKernel();
    const bool cancelled = threadIdx.x == 0 && static_cast<volatile ScanState*>(work.state)->cancelled != 0;
    const int sweep = ownerOfBlock(work.firstBlocks, launch);
    if (threadIdx.x < offsetof(BlockState, windows) / sizeof(Words))
        storage[threadIdx.x] = threadIdx.x < sizeof(GpuSweep) / sizeof(Words)
                                   ? reinterpret_cast<const Words*>(work.sweeps + sweep)[threadIdx.x]
                                   : Words{};
    if (threadIdx.x == threads - 1)
        reinterpret_cast<BlockState&>(storage).windows =
            work.sweeps[sweep].windowsOfTile(blockIdx.x - work.firstBlocks[sweep]);
    if (!__syncthreads_or(cancelled))
        TileScan<Kind, OnChip>(work, *opaque(reinterpret_cast<BlockState*>(storage)),
                               opaque(reinterpret_cast<std::uint32_t*>(shared)))
            .run();
}

using Kernel = void (*)(ScanWork, Launch);

Kernel kernelFor(Evaluator evaluator, bool onChip) {
    switch (evaluator) {
    case Evaluator::HaarStumps:
        return scanTiles<Evaluator::HaarStumps, true>;
    case Evaluator::LbpStumps:
        return scanTiles<Evaluator::LbpStumps, true>;
    case Evaluator::HaarTrees:
        return onChip ? scanTiles<Evaluator::HaarTrees, true> : scanTiles<Evaluator::HaarTrees, false>;
    default:
        return onChip ? scanTiles<Evaluator::LbpTrees, true> : scanTiles<Evaluator::LbpTrees, false>;
    }
}

} // namespace

void allowSharedMemory(int bytes) {
    for (const Evaluator evaluator :
         {Evaluator::HaarStumps, Evaluator::LbpStumps, Evaluator::HaarTrees, Evaluator::LbpTrees})
        cuda::check(cudaFuncSetAttribute(kernelFor(evaluator, true),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         bytes - fixedSharedBytes),
                    "reserving shared memory");
}

void launchScan(const ScanWork& work, const ScanLaunch& launch, cudaStream_t stream) {
    const cuda::LaunchShape shape{dim3(launch.blocks), threads, static_cast<std::size_t>(launch.sharedBytes)};
    cuda::launchChained("scanning windows", kernelFor(launch.evaluator, launch.onChip), shape, stream, work,
                        launch);
}

} // namespace framerace::cascade
