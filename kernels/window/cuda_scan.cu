// A block is a worker. It is bound by reading corners from shared memory, one word for each lane and clock.

#include "kernels/window/cuda_scan.h"

namespace framerace::window {

namespace {

constexpr int lanes = 32;
constexpr int warps = workerThreads / lanes;

__device__ void fillTable(const ScanWork& work, const Scale& scale, const Tile& tile, std::uint32_t* table) {
    const TileLayout& layout = work.layout;
    const int cellsDown = layout.cellsDown - (layout.rows - tile.rows) * layout.stride;
    for (int column = threadIdx.x % lanes; column <= layout.cellsAcross; column += lanes) {
        const Interpolation x(tile.column * layout.stride + column, scale.cell, work.integrals.image.width);
        std::uint32_t* top = table + layout.offsetOf(column);
#pragma unroll 4
        for (int line = threadIdx.x / lanes; line <= cellsDown; line += warps) {
            const Interpolation y(tile.row * layout.stride + line, scale.cell, work.integrals.image.height);
            top[line * layout.pitch] = cornerAt(work.integrals, x, y, scale.exponent);
        }
    }
    __syncthreads();
    for (int step = 0; step < (layout.tiltedOffset != 0 ? 2 : 0); ++step) {
        for (int diagonal = threadIdx.x; diagonal <= layout.cellsAcross; diagonal += workerThreads)
            tiltDiagonal(layout, table, cellsDown, diagonal, step == 1);
        __syncthreads();
    }
}

template <bool OnChip>
__global__ void __launch_bounds__(workerThreads, 7) scanTiles(ScanWork work, Slice slice) {
    extern __shared__ std::uint32_t sharedTable[];
    __shared__ int taken;
    __shared__ unsigned found;
    const int worker = blockIdx.x;
    std::uint32_t* table =
        OnChip ? sharedTable : work.tables + static_cast<std::size_t>(worker) * work.layout.words;
    if (threadIdx.x == 0)
        found = 0;

    const int end = slice.dynamic ? slice.tiles : firstOfShare(slice.tiles, worker + 1, slice.workers);
    for (int index = firstOfShare(slice.tiles, worker, slice.workers);; ++index) {
        if (threadIdx.x == 0)
            taken = slice.dynamic ? atomicAdd(&work.tally->takenTiles, 1U) : index;
        __syncthreads();
        if (taken >= end)
            break;
        const Tile tile = locateTile(work.layout, work.scales, slice.firstTile + taken);
        const Scale scale = work.scales[tile.scale].scale;
        fillTable(work, scale, tile, table);

        const int row = threadIdx.x / threadsPerRow;
        const int first = threadIdx.x % threadsPerRow;
        if (row >= tile.rows)
            continue;
        const ThreadWindows windows(work.layout, work.stumps, work.integrals, scale, tile, table, first, row);
#pragma unroll
        for (int own = 0; own < windowsPerThread; ++own) {
            const int column = first + own * threadsPerRow;
            if (windows.votes[own] < slice.neededVotes || column >= tile.columns)
                continue;
            const unsigned slot = slice.atomic ? atomicAdd(&work.tally->hits, 1U) : atomicAdd(&found, 1U);
            Hit* hits = slice.atomic ? work.list : work.parts + std::size_t{slice.capacity} * worker;
            if (slot < slice.capacity)
                hits[slot] = hitAt(tile.scale, tile.column + column, tile.row + row, windows.votes[own]);
        }
    }
    if (threadIdx.x == 0)
        work.counts[worker] = found;
}

/// Each block moves one worker's part behind those of the workers before it.
__global__ void joinParts(ScanWork work, Slice slice) {
    __shared__ unsigned start;
    const int worker = blockIdx.x;
    const unsigned count = work.counts[worker];
    if (count == 0)
        return;
    if (threadIdx.x == 0)
        start = 0;
    __syncthreads();
    unsigned before = 0;
    for (int other = threadIdx.x; other < worker; other += workerThreads)
        before += min(work.counts[other], slice.capacity);
    if (before > 0)
        atomicAdd(&start, before);
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < min(count, slice.capacity); slot += workerThreads)
        work.list[start + slot] = work.parts[std::size_t{slice.capacity} * worker + slot];
    if (threadIdx.x == 0) {
        atomicAdd(&work.tally->hits, count);
        atomicMax(&work.tally->largestPart, count);
    }
}

} // namespace

int configureScan(std::size_t maxBytes, std::size_t bytes) {
    const char* const action = "setting up the window scan";
    cuda::check(cudaFuncSetAttribute(scanTiles<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     static_cast<int>(maxBytes)),
                action);
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                    &resident, bytes > 0 ? scanTiles<true> : scanTiles<false>, workerThreads, bytes),
                action);
    return resident;
}

void launchScan(const ScanWork& work, const Slice& slice, cudaStream_t stream) {
    const std::size_t tableBytes = work.layout.words * sizeof(std::uint32_t);
    if (work.tables == nullptr)
        scanTiles<true><<<slice.workers, workerThreads, tableBytes, stream>>>(work, slice);
    else
        scanTiles<false><<<slice.workers, workerThreads, 0, stream>>>(work, slice);
    if (!slice.atomic)
        joinParts<<<slice.workers, workerThreads, 0, stream>>>(work, slice);
    cuda::checkLaunch("scanning windows");
}

} // namespace framerace::window
