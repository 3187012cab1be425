// The scan. One launch covers all scales of a cascade; a block takes a tile of windows from its pixels to its
// hits.
//
//  1. It builds the tile's integral images in shared memory. No integral of a whole level is ever stored.
//  2. The first stage runs on all windows, a warp per row.
//  3. The survivors go into 32 queues, one for each bank of shared memory, by the bank of their origin. Each
//  lane
//     serves one queue, so however scattered the windows are, no load has a bank conflict. The warps share a
//     stage's trees and the queues' rows evenly, add up their gains, and the survivors are queued again.
//  4. When few are left, each window gets a warp whose lanes take the trees.
//
// A run of first-stage failures can begin in the tile to the left, so a window that might be skipped is kept,
// and the report kernel settles it.

#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/gpu_launch.cuh"
#include "kernels/cuda/runtime.h"

namespace framerace::cascade {

namespace {

constexpr int lanes = gpuTileColumns;
constexpr unsigned allLanes = ~0U;
constexpr int maxThreads = 512;
/// Windows of one thread that share the loading of each tree.
constexpr int groupRows = 4;

struct BlockState {
    GpuSweep sweep;
    int queueLengths[2][lanes];
};
static_assert(sizeof(BlockState) <= fixedSharedBytes);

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

template <bool Lbp>
__device__ __noinline__ bool passesExactly(const ProgramView& program, int stage, Window window) {
    return exactSum<Lbp>(program, program.stages[stage], window) >= program.stages[stage].threshold;
}

template <Evaluator Kind, bool OnChip>
class TileScan {
public:
    __device__ TileScan(const ScanWork& work, BlockState& state, std::uint32_t* shared, int sweep, int tile,
                        int few)
        : m_work(work),
          m_state(state),
          m_sweep(state.sweep),
          m_code(state.sweep.code),
          m_shared(shared),
          m_sweepIndex(sweep),
          m_few(few) {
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
            for (int row = threadIdx.x; row < m_windows.height; row += blockDim.x)
                marksOf(row) = 0;
            return;
        }
        if constexpr (OnChip)
            m_sweep.placement.step == 2 ? makeTables<2>() : makeTables<1>();
        measureContrast();
        if (OnChip && !lbp && m_code.program.tilted)
            makeTiltedTable();
        runFirstStage();

        int stage = min(1, m_code.program.chain);
        for (; stage < m_code.program.chain && sumOfLanes(queueLength()) > m_few; ++stage)
            runQueuedStage(stage);
        finishByWarps(stage);
    }

private:
    static constexpr bool lbp = Kind == Evaluator::LbpStumps || Kind == Evaluator::LbpTrees;

    __device__ static int lane() { return threadIdx.x % lanes; }
    __device__ static int warp() { return threadIdx.x / lanes; }
    __device__ static int warps() { return blockDim.x / lanes; }

    // Within its row, a window is known by its column or by its bank.
    __device__ int bankOf(int column, int row) const { return (column + row * m_rowStride) & (lanes - 1); }
    __device__ int columnOf(int bank, int row) const { return (bank - row * m_rowStride) & (lanes - 1); }

    /// 0 for a window that is not tested.
    __device__ float& normaliser(int bank, int row) const {
        return reinterpret_cast<float*>(m_shared)[row * lanes + bank];
    }
    __device__ Window window(int bank, int row) const {
        const int column = columnOf(bank, row);
        // On chip, windows beyond the level read harmless words. In global memory there may be none.
        const int offset = OnChip ? column : min(column, m_windows.width - 1) * m_sweep.placement.step;
        return {m_origin + row * m_rowStride + offset, normaliser(bank, row)};
    }
    __device__ std::uint32_t& marksOf(int row) const {
        return m_work
            .marks[m_sweep.marks + static_cast<std::size_t>(m_windows.y + row) * m_sweep.tilesAcross +
                   m_windows.x / lanes];
    }

    // There are two sets of queues: a stage reads the current one and fills the other. An entry is a row.
    __device__ int queueLength() const { return m_state.queueLengths[m_current][lane()]; }
    __device__ std::uint8_t& entry(int set, int bank, int place) const {
        return reinterpret_cast<std::uint8_t*>(m_shared +
                                               m_code.shape.queues)[(place * 2 + set) * lanes + bank];
    }
    __device__ int& sumAt(int bank, int place) const {
        return reinterpret_cast<int*>(m_shared + m_code.shape.sums)[place * lanes + bank];
    }
    __device__ int enqueue(int set, int bank, int row) const {
        const int place = atomicAdd(&m_state.queueLengths[set][bank], 1);
        entry(set, bank, place) = row;
        return place;
    }

    __device__ bool passes(int stage, const StageCode& code, int sum, int bank, int row) const {
        return sum >= code.passFrom ||
               (sum >= code.failBelow && passesExactly<lbp>(m_code.program, stage, window(bank, row)));
    }

    __device__ TilePixels pixels() const {
        const GpuLevel& level = m_sweep.pixels;
        const int step = m_sweep.placement.step;
        const int x = m_windows.x * step;
        return {m_work.atlas + level.offset + static_cast<std::size_t>(m_windows.y * step) * level.pitch + x,
                level.pitch, level.level.size.width - x, m_windows.height,
                (m_windows.height - 1) * step + m_code.program.window.height};
    }

    template <int Step>
    __device__ void makeTables() const {
        const TilePixels source = pixels();
        for (int task = threadIdx.x; task < columnTasks(m_code); task += blockDim.x)
            fillColumn<Step>(m_code, source, task, m_shared + m_code.shape.tables);
        __syncthreads();
        for (int task = threadIdx.x; task < rowTasks(m_code, source); task += blockDim.x)
            fillRow<Step>(m_code, source, task, m_shared + m_code.shape.tables);
        __syncthreads();
    }

    __device__ void makeTiltedTable() const {
        const TilePixels source = pixels();
        for (int pass = 0; pass < 2; ++pass) {
            for (int task = threadIdx.x; task < diagonalTasks(m_code); task += blockDim.x)
                fillDiagonal(m_code, source, pass == 0, task, m_shared + m_code.shape.tables);
            __syncthreads();
        }
    }

    __device__ float contrastAt(int column, int row) const {
        if constexpr (lbp) {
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
#pragma unroll 2
        for (int row = warp(); row < m_windows.height; row += warps()) {
            const bool tested =
                lane() < m_windows.width &&
                (edges.sums == nullptr ||
                 edges.anyEdge(m_sweep.placement, {m_windows.x + lane(), m_windows.y + row, 1, 1}));
            normaliser(bankOf(lane(), row), row) = tested ? contrastAt(lane(), row) : 0;
        }
        __syncthreads();
    }

    /// If the first stage has an alternative, it rejects nothing, and all windows are queued for it.
    __device__ void runFirstStage() const {
        const StageCode stage = m_code.program.stages[0];
        const bool rejects = stage.onFail == rejected;
        for (int top = warp() * groupRows; top < m_windows.height; top += warps() * groupRows) {
            Window windows[groupRows];
            bool any = false;
#pragma unroll
            for (int at = 0; at < groupRows; ++at) {
                const int row = min(top + at, m_windows.height - 1);
                windows[at] = window(bankOf(lane(), row), row);
                any = any || windows[at].normaliser != 0;
            }
            int sums[groupRows] = {};
            if (rejects && __any_sync(allLanes, any))
                addGains<Kind>(m_code, stage, 0, stage.trees, windows, sums);
#pragma unroll
            for (int at = 0; at < groupRows; ++at) {
                const int row = top + at;
                if (row >= m_windows.height)
                    break;
                const int bank = bankOf(lane(), row);
                const bool tested = windows[at].normaliser != 0;
                const bool passed = tested && (!rejects || passes(0, stage, sums[at], bank, row));
                const std::uint32_t marks = __ballot_sync(allLanes, tested && !passed);
                if (lane() == 0)
                    marksOf(row) = marks;
                const std::uint32_t surelySkipped =
                    skippedWindows(marks, false) & skippedWindows(marks, true);
                if (passed && (surelySkipped >> lane() & 1) == 0)
                    sumAt(bank, enqueue(m_current, bank, row)) = 0;
            }
        }
        __syncthreads();
    }

    /// Adds the gains of the trees [first, end) for `Count` places of every queue.
    template <int Count>
    __device__ void addToPlaces(const StageCode& stage, int first, int end, int firstPlace,
                                int length) const {
        Window windows[Count];
#pragma unroll
        for (int at = 0; at < Count; ++at)
            windows[at] =
                window(lane(), firstPlace + at < length ? entry(m_current, lane(), firstPlace + at) : 0);
        int sums[Count] = {};
        addGains<Kind>(m_code, stage, first, end, windows, sums);
#pragma unroll
        for (int at = 0; at < Count; ++at)
            if (firstPlace + at < length)
                atomicAdd(&sumAt(lane(), firstPlace + at), sums[at]);
    }

    __device__ void runQueuedStage(int index) {
        const StageCode stage = m_code.program.stages[index];
        const int length = queueLength();
        const int places = maxOfLanes(length);
        if (warp() == 0)
            m_state.queueLengths[1 - m_current][lane()] = 0;

        // The work is one step for each place and tree, in groups of places. Each warp takes an equal
        // stretch.
        const unsigned steps = places * stage.trees;
        const int begin = steps * warp() / warps();
        const int end = steps * (warp() + 1) / warps();
        for (int place = begin / (groupRows * stage.trees) * groupRows; place * stage.trees < end;
             place += groupRows) {
            const int count = min(groupRows, places - place);
            const auto treesBefore = [&](int step) {
                const unsigned within = max(0, step - place * stage.trees);
                return min(stage.trees, static_cast<int>(count == 3 ? within / 3 : within >> count / 2));
            };
            const int first = treesBefore(begin);
            const int last = treesBefore(end);
            if (first == last)
                continue;
            if (count == 4)
                addToPlaces<4>(stage, first, last, place, length);
            else if (count == 3)
                addToPlaces<3>(stage, first, last, place, length);
            else if (count == 2)
                addToPlaces<2>(stage, first, last, place, length);
            else
                addToPlaces<1>(stage, first, last, place, length);
        }
        __syncthreads();

        for (int place = warp(); place < length; place += warps()) {
            const int row = entry(m_current, lane(), place);
            const int sum = sumAt(lane(), place);
            sumAt(lane(), place) = 0;
            if (passes(index, stage, sum, lane(), row))
                enqueue(1 - m_current, lane(), row);
        }
        m_current = 1 - m_current;
        __syncthreads();
    }

    __device__ void finishByWarps(int stage) const {
        const int length = queueLength();
        int untilOwn = warp();
        for (int place = 0; const unsigned filled = __ballot_sync(allLanes, place < length); ++place) {
            const int rank = __popc(filled & ((1U << lane()) - 1));
            for (; untilOwn < __popc(filled); untilOwn += warps()) {
                const int bank = __ffs(__ballot_sync(allLanes, place < length && rank == untilOwn)) - 1;
                finishWindow(stage, bank, entry(m_current, bank, place));
            }
            untilOwn -= __popc(filled);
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
                        m_work.hits[hit] = {m_sweepIndex, m_windows.x + columnOf(bank, row),
                                            m_windows.y + row, score};
            }
            index = passed ? stage.onPass : stage.onFail;
        }
    }

    /// The lanes find the leaves, and each adds all of them in the file's order.
    __device__ double exactSumByWarp(const StageCode& stage, Window own) const {
        double sum = 0;
        for (int first = 0; first < stage.trees; first += lanes) {
            const int count = min(lanes, stage.trees - first);
            const float leaf =
                lane() < count ? leafOf<lbp>(m_code.program, stage.firstTree + first + lane(), own).value : 0;
#pragma unroll 8
            for (int from = 0; from < count; ++from)
                sum += __shfl_sync(allLanes, leaf, from);
        }
        return sum;
    }

    const ScanWork& m_work;
    BlockState& m_state;
    const GpuSweep& m_sweep;
    const GpuCode& m_code;
    std::uint32_t* m_shared;
    int m_sweepIndex;
    int m_few;
    Box m_windows;
    const std::uint32_t* m_origin; ///< Of the first window.
    int m_rowStride;
    int m_current = 0;
};

template <Evaluator Kind, bool OnChip>
__global__ void __launch_bounds__(maxThreads, 2)
    scanTiles(const __grid_constant__ ScanWork work, Launch launch, int few) {
    extern __shared__ std::uint32_t shared[];
    __shared__ alignas(BlockState) Words storage[sizeof(BlockState) / sizeof(Words)];
    auto& state = reinterpret_cast<BlockState&>(storage);

    const bool cancelled = threadIdx.x == 0 && static_cast<volatile ScanState*>(work.state)->cancelled != 0;
    const int sweep = ownerOfBlock(work.firstBlocks, launch);
    if (threadIdx.x < sizeof(BlockState) / sizeof(Words))
        storage[threadIdx.x] =
            threadIdx.x < sizeof(GpuSweep) / sizeof(Words)
                ? readOnly(reinterpret_cast<const Words*>(work.sweeps + sweep) + threadIdx.x)
                : Words{};
    const int tile = blockIdx.x - work.firstBlocks[sweep];
    if (!__syncthreads_or(cancelled))
        TileScan<Kind, OnChip>(work, state, shared, sweep, tile, few).run();
}

using Kernel = void (*)(ScanWork, Launch, int);

Kernel kernelFor(Evaluator evaluator, bool onChip) {
    switch (evaluator) {
    case Evaluator::PackedHaar:
        return scanTiles<Evaluator::PackedHaar, true>;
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
         {Evaluator::PackedHaar, Evaluator::LbpStumps, Evaluator::HaarTrees, Evaluator::LbpTrees})
        cuda::check(cudaFuncSetAttribute(kernelFor(evaluator, true),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         bytes - fixedSharedBytes),
                    "reserving shared memory");
}

void launchScan(const ScanWork& work, const ScanLaunch& launch, cudaStream_t stream) {
    kernelFor(launch.evaluator, launch.onChip)<<<launch.blocks, 256, launch.sharedBytes, stream>>>(work,
                                                                                                   launch, 8);
    cuda::checkLaunch("scanning windows");
}

} // namespace framerace::cascade
