// The scan. One launch covers all scales of a cascade; a block takes a tile of windows from its pixels to its
// hits.
//
//  1. It builds the tile's integral images in shared memory. No integral of a whole level is ever stored.
//  2. While many windows are left, each lane takes its own through a stage (gpu_queues.cuh).
//  3. After that, the lanes of a warp share the splits of a stage (gpu_rounds.cuh).
//
// A run of first-stage failures can begin in the tile to the left, so a window that might be skipped is kept,
// and the report kernel settles it.
//
// The warps of a multiprocessor are all over this code at once, so it must stay small enough for the
// instruction cache: loops are not unrolled, and every stage goes through the same ones.

#include "kernels/cascade/gpu_queues.cuh"
#include "kernels/cascade/gpu_rounds.cuh"
#include "kernels/cuda/architecture.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tensor.cuh"

namespace framerace::cascade {

namespace {

/// A GeForce has room for two tiles at most, so fewer registers would only make it spill.
constexpr int blocksAtOnce = cuda::hasLittleSharedMemory ? 2 : maxTilesAtOnce;

/// Makes a tile's tables and normalisers, and queues its windows for the first stage.
template <Evaluator Kind, bool OnChip>
class TileSetup {
public:
    __device__ explicit TileSetup(const Tile<Kind, OnChip>& tile) : m_tile(tile), m_code(tile.code) {}

    __device__ void run() const {
        // Haar's squares use the place of the copies and the queues first.
        if constexpr (isLbp(Kind))
            fetchNearPart();
        if (OnChip)
            makeTables();
        if constexpr (!isLbp(Kind))
            fetchNearPart();
        queueWindows();
        if (OnChip && !isLbp(Kind) && m_code.program.tilted)
            makeTiltedTable();
        cuda::commitCopies();
        cuda::awaitCopies<0>();
        __syncthreads();
    }

private:
    template <typename Task>
    __device__ static void inParallel(int count, Task task) {
#pragma unroll 1
        for (int index = threadIdx.x; index < count; index += scanThreads)
            task(index);
    }

    template <typename T>
    __device__ static void fetch(T* to, const T* from, int count) {
        inParallel(count * (sizeof(T) / sizeof(uint4)), [&](int index) {
            cuda::copy16(reinterpret_cast<uint4*>(to) + index, reinterpret_cast<const uint4*>(from) + index);
        });
    }

    __device__ void fetchNearPart() const {
        if constexpr (isPacked(Kind)) {
            fetch(m_tile.copiedStages, m_code.stages, m_code.near.codes);
            fetch(m_tile.nearSplits, m_code.splits, m_code.near.splits);
        }
    }

    __device__ TilePixels pixels() const {
        const GpuLevel& level = m_tile.sweep.pixels;
        const Box& windows = m_tile.windows;
        const int step = m_tile.sweep.placement.step;
        const int x = windows.x * step;
        return {m_tile.work.atlas + level.offset + static_cast<std::size_t>(windows.y * step) * level.pitch +
                    x,
                level.pitch, level.level.size.width - x, windows.height,
                (windows.height - 1) * step + m_code.program.window.height};
    }

    __device__ void makeTables() const {
        const TilePixels source = pixels();
        std::uint32_t* tables = m_tile.shared + m_code.shape.tables;
        inParallel(columnTasks(m_code), [&](int task) { fillColumn(m_code, source, task, tables); });
        __syncthreads();
        inParallel(rowTasks(m_code, source), [&](int task) { fillRow(m_code, source, task, m_tile.shared); });
        __syncthreads();
    }

    __device__ void makeTiltedTable() const {
        const TilePixels source = pixels();
        std::uint32_t* tables = m_tile.shared + m_code.shape.tables;
        inParallel(diagonalTasks(m_code),
                   [&](int task) { fillDiagonal(m_code, source, true, task, tables); });
        __syncthreads();
        inParallel(diagonalTasks(m_code),
                   [&](int task) { fillDiagonal(m_code, source, false, task, tables); });
    }

    __device__ void queueWindows() const {
        const ScanWork& work = m_tile.work;
        const Box windows = m_tile.windows;
        const Box inner = m_code.program.inner;
        const InnerCorners corners(m_code.shape.layout, inner);
#pragma unroll 1
        for (int row = m_tile.warp; row < windows.height; row += scanWarps) {
            const int column = m_tile.columnOf(ownLane(), row);
            bool tested =
                column < windows.width &&
                (work.edges.sums == nullptr ||
                 work.edges.anyEdge(m_tile.sweep.placement, {windows.x + column, windows.y + row, 1, 1}));
            if constexpr (!isLbp(Kind)) {
                const Window window = m_tile.window(ownLane(), row);
                const std::uint64_t squares = OnChip ? __float_as_uint(window.normaliser)
                                                     : sumOver(work.squares + (window.origin - work.sums),
                                                               m_code.shape.layout.pitch, inner) &
                                                           work.squareMask;
                const float normaliser = quickNormaliserOf(inner, corners.sum(window.origin), squares);
                m_tile.normaliser(ownLane(), row) = normaliser;
                tested = tested && normaliser != 0;
            }
            m_tile.entry(0, row, ownLane()) = tested ? row : untestedRow;
        }
    }

    const Tile<Kind, OnChip>& m_tile;
    const GpuCode& m_code;
};

template <Evaluator Kind, bool OnChip>
__device__ void scanTile(const Tile<Kind, OnChip>& tile) {
    if (const EdgeTable& edges = tile.work.edges;
        edges.sums != nullptr && !edges.anyEdge(tile.sweep.placement, tile.windows)) {
        if (threadIdx.x < tile.windows.height)
            tile.marksOf(threadIdx.x) = 0;
        return;
    }
    TileSetup(tile).run();
    const int queues = QueueScan(tile).run();
    // A first stage that is also the last, or that has an alternative, is run again.
    RoundScan(tile).run(min(queues, tile.code.program.chain), queues);
}

template <Evaluator Kind, bool OnChip>
__global__ void __launch_bounds__(scanThreads, blocksAtOnce)
    scanTiles(const __grid_constant__ ScanWork work, Launch launch) {
    extern __shared__ uint4 shared[];
    __shared__ uint4 storage[sizeof(BlockState) / sizeof(uint4)];

    const int sweep = ownerOfBlock(work.firstBlocks, launch);
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
    const bool cancelled = threadIdx.x == 0 && static_cast<volatile ScanState*>(work.state)->cancelled != 0;
    if (threadIdx.x < (sizeof(BlockState) - sizeof(Box)) / sizeof(uint4))
        storage[threadIdx.x] = threadIdx.x < sizeof(GpuSweep) / sizeof(uint4)
                                   ? reinterpret_cast<const uint4*>(work.sweeps + sweep)[threadIdx.x]
                                   : uint4{};
    if (threadIdx.x == scanThreads - 1)
        reinterpret_cast<BlockState&>(storage).windows =
            work.sweeps[sweep].windowsOfTile(blockIdx.x - work.firstBlocks[sweep]);
    if (!__syncthreads_or(cancelled))
        scanTile(Tile<Kind, OnChip>(work, *opaque(reinterpret_cast<BlockState*>(storage)),
                                    opaque(reinterpret_cast<std::uint32_t*>(shared))));
}

using Kernel = void (*)(ScanWork, Launch);

Kernel kernelFor(Evaluator evaluator, bool onChip) {
    switch (evaluator) {
    case Evaluator::HaarStumps:
        return scanTiles<Evaluator::HaarStumps, true>;
    case Evaluator::HaarTrees:
        return scanTiles<Evaluator::HaarTrees, true>;
    case Evaluator::LbpStumps:
        return scanTiles<Evaluator::LbpStumps, true>;
    case Evaluator::AnyHaar:
        return onChip ? scanTiles<Evaluator::AnyHaar, true> : scanTiles<Evaluator::AnyHaar, false>;
    default:
        return onChip ? scanTiles<Evaluator::AnyLbp, true> : scanTiles<Evaluator::AnyLbp, false>;
    }
}

} // namespace

void allowSharedMemory(int bytes) {
    for (const Evaluator evaluator : {Evaluator::HaarStumps, Evaluator::HaarTrees, Evaluator::LbpStumps,
                                      Evaluator::AnyHaar, Evaluator::AnyLbp})
        cuda::check(cudaFuncSetAttribute(kernelFor(evaluator, true),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         bytes - fixedSharedBytes),
                    "reserving shared memory");
}

void launchScan(const ScanWork& work, const ScanLaunch& launch, cudaStream_t stream) {
    const cuda::LaunchShape shape{dim3(launch.blocks), scanThreads,
                                  static_cast<std::size_t>(launch.sharedBytes)};
    cuda::launchChained("scanning windows", kernelFor(launch.evaluator, launch.onChip), shape, stream, work,
                        launch);
}

} // namespace framerace::cascade
