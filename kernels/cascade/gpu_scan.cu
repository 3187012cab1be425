// The scan. One launch covers all scales of a cascade; a block takes a tile of windows from its pixels to its
// hits.
//
//  1. It builds the tile's integral images in shared memory. No integral of a whole level is ever stored.
//  2. The windows wait in 32 queues, one for each bank of shared memory, by the bank of their origin. Each
//  lane
//     serves one queue, so however scattered the survivors are, no load has a bank conflict. The warps share
//     a stage's trees and the queues' places evenly and add up their gains; then the survivors are queued
//     again.
//  3. When few are left, each window gets a warp whose lanes take the trees.
//
// A run of first-stage failures can begin in the tile to the left, so a window that might be skipped is kept,
// and the report kernel settles it.
//
// The warps of a multiprocessor are all over this code at once, so it must stay small enough for the
// instruction cache: loops are not unrolled, and every stage goes through the same ones.

#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/gpu_launch.cuh"
#include "kernels/cuda/runtime.h"

namespace framerace::cascade {

namespace {

constexpr int lanes = gpuTileColumns;
constexpr unsigned allLanes = ~0U;
constexpr int warps = 10;
constexpr int threads = warps * lanes;
/// Places of a queue that share the loading of each tree.
constexpr int groupPlaces = 4;
/// A warp that would get fewer steps of a stage is not worth its set-up.
constexpr int leastShare = 4;
/// So few windows leave most lanes of the queues idle, and each is better off with a warp.
constexpr int fewWindows = 12;

/// A stage reads one set of queues and fills the other.
struct BlockState {
    GpuSweep sweep;
    StageCode stages[2];
    int queueLengths[2][lanes];
    int nextWindow;
};
static_assert(sizeof(BlockState) <= fixedSharedBytes);
static_assert(maxTileRows <= threads && maxTileRows <= UINT8_MAX + 1);

__device__ int sumOfLanes(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(allLanes, value);
#else
    for (int distance = 1; distance < lanes; distance *= 2)
        value += __shfl_xor_sync(allLanes, value, distance);
    return value;
#endif
}

__device__ int maxOfLanes(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(allLanes, value);
#else
    for (int distance = 1; distance < lanes; distance *= 2)
        value = max(value, __shfl_xor_sync(allLanes, value, distance));
    return value;
#endif
}

/// Hides how a pointer into shared memory came about. Otherwise the compiler works it out anew for each load,
/// at a cost of two instructions per corner.
template <typename T>
__device__ T* opaque(T* shared) {
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm("" : "+r"(address));
    return static_cast<T*>(__cvta_shared_to_generic(address));
}

template <bool Lbp>
__device__ __noinline__ bool passesExactly(const ProgramView& program, const StageCode& stage,
                                           Window window) {
    return exactSum<Lbp>(program, stage, window) >= stage.threshold;
}

template <Evaluator Kind, bool OnChip>
class TileScan {
public:
    __device__ TileScan(const ScanWork& work, BlockState& state, std::uint32_t* shared, int tile)
        : m_work(work),
          m_state(state),
          m_sweep(state.sweep),
          m_code(state.sweep.code),
          m_shared(shared),
          m_warp(maxOfLanes(threadIdx.x / lanes)) {
        const Size grid = m_sweep.placement.grid;
        const int step = m_sweep.placement.step;
        m_windows.x = tile % m_sweep.tilesAcross * lanes;
        m_windows.y = tile / m_sweep.tilesAcross * m_code.shape.rows;
        m_windows.width = min(lanes, grid.width - m_windows.x);
        m_windows.height = min(m_code.shape.rows, grid.height - m_windows.y);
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
        if constexpr (OnChip)
            makeTables();
        measureContrast();
        if (OnChip && !isLbp(Kind) && m_code.program.tilted)
            makeTiltedTable();
        queueEveryWindow();

        int stage = 0;
        do {
            addUpStage(stage % 2);
            __syncthreads();
            fetchStage(stage + 1);
            if (stage == 0)
                judgeFirstStage();
            else
                judgeStage(stage % 2);
            __syncthreads();
        } while (++stage < m_code.program.chain && sumOfLanes(queueLength(stage % 2)) > fewWindows);
        // A first stage that is also the last, or that has an alternative, is run again.
        finishByWarps(min(stage, m_code.program.chain), stage % 2);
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

    __device__ int queueLength(int set) const { return m_state.queueLengths[set][lane()]; }

    /// The row of the window that waits there.
    __device__ std::uint8_t& entry(int set, int bank, int place) const {
        return reinterpret_cast<std::uint8_t*>(m_shared +
                                               m_code.shape.queues)[(place * 2 + set) * lanes + bank];
    }

    __device__ int& sumAt(int place) const {
        return reinterpret_cast<int*>(m_shared + m_code.shape.sums)[place * lanes + lane()];
    }
    __device__ Words* stumps() const { return reinterpret_cast<Words*>(m_shared + m_code.shape.stumps); }

    __device__ void enqueue(int set, int row) const {
        entry(set, lane(), atomicAdd(&m_state.queueLengths[set][lane()], 1)) = row;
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
            return normaliserOf(inner, sumOver(origin, pitch, inner),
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
        fetchStage(0);
#pragma unroll 1
        for (int row = m_warp; row < m_windows.height; row += warps) {
            entry(0, lane(), row) = row;
            sumAt(row) = 0;
        }
        if (m_warp == 0)
            m_state.queueLengths[0][lane()] = m_windows.height;
        __syncthreads();
    }

    /// Copies a stage into shared memory, from where the warps read it at half the cost.
    __device__ void fetchStage(int index) const {
        if (index > 0 && index >= m_code.program.chain)
            return;
        const StageCode& stage = m_code.program.stages[index];
        if (threadIdx.x == threads - 1)
            m_state.stages[index % 2] = stage;
        if constexpr (isPacked(Kind)) {
            const Words* from = m_code.packedStage(stage);
            inParallel(stage.trees * PackedStage::wordsPerStump(isLbp(Kind)),
                       [&](int word) { stumps()[word] = from[word]; });
        }
    }

    /// Adds the gains of the trees [first, end) for `Count` places of every queue.
    template <int Count>
    __device__ void addToPlaces(int set, int first, int end, int firstPlace, int length) const {
        Window windows[Count];
        bool any = false;
#pragma unroll
        for (int at = 0; at < Count; ++at) {
            windows[at] = window(lane(), firstPlace + at < length ? entry(set, lane(), firstPlace + at) : 0);
            any = any || windows[at].normaliser != 0;
        }
        if (!__any_sync(allLanes, any))
            return;
        int sums[Count] = {};
        addGains<Kind>(m_code.program, m_state.stages[set], stumps(), first, end, windows, sums);
#pragma unroll
        for (int at = 0; at < Count; ++at)
            if (firstPlace + at < length)
                atomicAdd(&sumAt(firstPlace + at), sums[at]);
    }

    /// The work is one step for each place and tree, and each warp takes an equal stretch of it.
    __device__ void addUpStage(int set) const {
        const int length = queueLength(set);
        const int places = maxOfLanes(length);
        const int trees = maxOfLanes(m_state.stages[set].trees);
        if (m_warp == 0)
            m_state.queueLengths[1 - set][lane()] = 0;
        const int steps = places * trees;
        const int share = max(leastShare, divUp(steps, int{warps}));
        const int begin = m_warp * share;
        const int end = min(steps, begin + share);
        if (begin >= end)
            return;
        // Rounded down for certain: a group before the stretch has no trees in it.
        const int firstGroup = static_cast<int>(__fdividef(0.999F * begin, groupPlaces * trees));
#pragma unroll 1
        for (int place = firstGroup * groupPlaces, shift = 0; place * trees < end; place += 1 << shift) {
            shift = min(2, (places - place) / 2); // Groups of 4, then of 2 and 1.
            const int first = min(trees, max(0, begin - place * trees) >> shift);
            const int last = min(trees, (end - place * trees) >> shift);
            if (first == last)
                continue;
            if (shift == 2)
                addToPlaces<4>(set, first, last, place, length);
            else if (shift == 1)
                addToPlaces<2>(set, first, last, place, length);
            else
                addToPlaces<1>(set, first, last, place, length);
        }
    }

    /// Also clears the place's sum for the next stage.
    __device__ bool passes(const StageCode& stage, int place, int row) const {
        const int sum = sumAt(place);
        sumAt(place) = 0;
        return sum >= stage.passFrom ||
               (sum >= stage.failBelow &&
                passesExactly<isLbp(Kind)>(m_code.program, stage, window(lane(), row)));
    }

    __device__ void judgeFirstStage() const {
        const StageCode& stage = m_state.stages[0];
#pragma unroll 1
        for (int row = m_warp; row < m_windows.height; row += warps) {
            const bool tested = normaliser(lane(), row) != 0;
            const bool passed = tested && (passes(stage, row, row) || stage.onFail != rejected);
            sumAt(row) = 0;
            const std::uint32_t byBank = __ballot_sync(allLanes, tested && !passed);
            const std::uint32_t marks = __funnelshift_r(byBank, byBank, row * m_rowStride);
            if (lane() == 0)
                marksOf(row) = marks;
            if (passed && (surelySkipped(marks) >> columnOf(lane(), row) & 1) == 0)
                enqueue(1, row);
        }
    }

    __device__ void judgeStage(int set) const {
#pragma unroll 1
        for (int place = m_warp, length = queueLength(set); place < length; place += warps)
            if (const int row = entry(set, lane(), place); passes(m_state.stages[set], place, row))
                enqueue(1 - set, row);
    }

    /// The warps take the waiting windows one by one.
    __device__ void finishByWarps(int stage, int set) const {
        const int length = queueLength(set);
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
            finishWindow(stage, bank, entry(set, bank, place));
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
                const double score = exactSumByWarp(stage, own);
                passed = score >= stage.threshold;
                if (passed && stage.onPass == accepted && lane() == 0)
                    if (const auto hit = atomicAdd(&m_work.state->hits, 1); hit < m_work.hitCapacity)
                        m_work.hits[hit] = {m_sweep.own, m_windows.x + columnOf(bank, row), m_windows.y + row,
                                            score};
            }
            index = passed ? stage.onPass : stage.onFail;
        }
    }

    /// The lanes find the leaves, and each adds all of them in the file's order.
    __device__ double exactSumByWarp(const StageCode& stage, Window own) const {
        double sum = 0;
#pragma unroll 1
        for (int first = 0; first < stage.trees; first += lanes) {
            const bool inStage = first + lane() < stage.trees;
            const float leaf =
                inStage ? leafOf<isLbp(Kind)>(m_code.program, stage.firstTree + first + lane(), own).value
                        : 0;
#pragma unroll 8
            for (int from = 0; from < lanes; ++from)
                sum += __shfl_sync(allLanes, leaf, from);
        }
        return sum;
    }

    const ScanWork& m_work;
    BlockState& m_state;
    const GpuSweep& m_sweep;
    const GpuCode& m_code;
    std::uint32_t* m_shared;
    int m_warp; ///< The result of a reduction, so the compiler knows that all lanes agree on it.
    Box m_windows;
    const std::uint32_t* m_origin; ///< Of the first window.
    int m_rowStride;
};

template <Evaluator Kind, bool OnChip>
__global__ void __launch_bounds__(threads, tilesPerMultiprocessor)
    scanTiles(const __grid_constant__ ScanWork work, Launch launch) {
    extern __shared__ Words shared[];
    __shared__ Words storage[sizeof(BlockState) / sizeof(Words)];

    const bool cancelled = threadIdx.x == 0 && static_cast<volatile ScanState*>(work.state)->cancelled != 0;
    const int sweep = ownerOfBlock(work.firstBlocks, launch);
    if (threadIdx.x < sizeof(BlockState) / sizeof(Words))
        storage[threadIdx.x] = threadIdx.x < sizeof(GpuSweep) / sizeof(Words)
                                   ? reinterpret_cast<const Words*>(work.sweeps + sweep)[threadIdx.x]
                                   : Words{};
    const int tile = blockIdx.x - work.firstBlocks[sweep];
    if (!__syncthreads_or(cancelled))
        TileScan<Kind, OnChip>(work, reinterpret_cast<BlockState&>(storage),
                               reinterpret_cast<std::uint32_t*>(shared), tile)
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
    kernelFor(launch.evaluator,
              launch.onChip)<<<launch.blocks, threads, launch.sharedBytes, stream>>>(work, launch);
    cuda::checkLaunch("scanning windows");
}

} // namespace framerace::cascade
