#include "kernels/canny/gpu_kernels.h"

#include "kernels/canny/gpu_tensor_smoothing.h"
#include "kernels/cuda/launch.cuh"

namespace framerace::canny::gpu {

namespace {

constexpr int warpLanes = 32;
constexpr unsigned allLanes = ~0U;
constexpr int blockThreads = 256;
constexpr int peakThreads = 128;
constexpr int tileThreads = 128;
constexpr int stripThreads = 128;
constexpr int maxBatchesAtOnce = 32;
constexpr int maxSmoothingThreads = Smoothing::groups * maxBatchesAtOnce;
static_assert(tileRows == warpLanes);

/// Work items in rows of `columns`, laid out along the grid's x, which alone has room for every shape.
struct Items {
    unsigned columns;
    unsigned count;
    Divider byColumns;

    Items(int columnCount, int rowCount)
        : columns(columnCount), count(columns * rowCount), byColumns(columns) {}
    unsigned blocks(unsigned itemsPerBlock) const { return divUp(count, itemsPerBlock); }
    __device__ int column(unsigned item) const { return item - byColumns(item) * columns; }
    __device__ int row(unsigned item) const { return byColumns(item); }
};

// No kernel admits the next before its own blocks have ended: starting sooner slows settleTiles down.
using cuda::awaitPreviousKernel;

template <typename Work>
void launch(void (*kernel)(Work, Items), dim3 grid, dim3 block, const Queue& queue, const Work& work,
            Items items, std::size_t sharedBytes = 0) {
    cuda::launchChained("launching a Canny kernel", kernel, {grid, block, sharedBytes}, queue.stream, work,
                        items);
}

__device__ unsigned threadItem() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void unpack(const __grid_constant__ Unpacking work, Items items) {
    awaitPreviousKernel();
    if (const unsigned item = threadItem(); item < items.count)
        work.run(items.column(item), work.rows.begin + items.row(item));
}

template <int Radius>
__global__ void __launch_bounds__(maxSmoothingThreads, 2)
    smooth(const __grid_constant__ Smoothing work, Items tiles) {
    awaitPreviousKernel();
    extern __shared__ Quad tileSums[];
    Quad* const sums = tileSums + threadIdx.x;
    const int plane = blockIdx.y;
    const int left = tiles.column(blockIdx.x) * Smoothing::tileWidth;
    const int top = work.rows.begin + tiles.row(blockIdx.x) * Smoothing::tileHeight;
    const int x = left + 4 * threadIdx.x;
    const int quads = x < work.size.width ? work.quadsAt(top) : 0;
    const int batches = quads > 0 ? work.batchesFor(quads) : 0;

    const auto sumBatches = [&](auto interior) {
        FRAMERACE_NO_UNROLL
        for (int batch = threadIdx.y; batch < batches; batch += blockDim.y)
            work.sumAlongRows<Radius, interior>(plane, x,
                                                top - work.filter.radius + batch * Smoothing::batchRows,
                                                sums + batch * Smoothing::batchSums);
    };
    if (work.tileIsInterior(left))
        sumBatches(std::true_type());
    else
        sumBatches(std::false_type());
    __syncthreads();
    FRAMERACE_NO_UNROLL
    for (int quad = threadIdx.y; quad < quads; quad += blockDim.y)
        work.finishColumns<Radius>(sums + 2 * quad * Smoothing::groups, plane, x, top + 4 * quad);
}

/// For Ampere and later. Turing lacks this instruction, and some of its cards have no tensor cores at all.
template <int Blocks>
__global__ void __launch_bounds__(stripThreads)
    smoothOnTensorCores(const __grid_constant__ Smoothing work, Items strips) {
#if __CUDA_ARCH__ >= 800
    static_assert(Filter::distances <= stripThreads);
    __shared__ std::uint32_t byDistance[Filter::distances];
    if (threadIdx.x < Filter::distances)
        byDistance[threadIdx.x] = work.filter.byDistance[threadIdx.x];
    __syncthreads();
    awaitPreviousKernel();
    const unsigned strip = threadItem() / warpLanes;
    if (strip >= strips.count)
        return;
    const TensorSmoother<Blocks> smoother(work, blockIdx.y, strips.column(strip) * tensorStrip.width,
                                          work.rows.begin + strips.row(strip) * tensorStrip.height,
                                          threadIdx.x % warpLanes);
    __syncwarp();
    smoother.run(byDistance, [](const ProductShare& share, Quad& totals) {
        asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, "
                     "%1, %2, %3};"
                     : "+r"(totals.at[0]), "+r"(totals.at[1]), "+r"(totals.at[2]), "+r"(totals.at[3])
                     : "r"(share.taps[0]), "r"(share.taps[1]), "r"(share.bytes));
    });
#endif
}

template <typename Source>
__global__ void __launch_bounds__(peakThreads)
    findPeaks(const __grid_constant__ PeakSearch work, Items items) {
    awaitPreviousKernel();
    if (const unsigned item = threadItem(); item < items.count)
        PeakFinder<Source>::run(work, items.column(item),
                                work.rows.begin + items.row(item) * work.rowsPerThread);
}

/// All of `mask` that is connected to `reached`, across the rows that the lanes of a warp hold.
__device__ std::uint32_t floodTile(std::uint32_t reached, std::uint32_t mask) {
    // A shuffle past the first or last lane returns the lane's own bits, which does no harm.
    const auto step = [&](std::uint32_t bits) {
        return floodStep(__shfl_up_sync(allLanes, bits, 1), bits, __shfl_down_sync(allLanes, bits, 1), mask);
    };
    while (true) {
        const std::uint32_t before = step(reached);
        reached = step(before);
        if (__all_sync(allLanes, reached == before))
            return reached;
    }
}

/// Makes every run of a tile a child of its root. In step, that takes 6 rounds for a path through all rows.
__device__ void flatten(const Runs& runs, Forest forest) {
    do
        __syncwarp();
    while (__any_sync(allLanes, runs.halvePaths(forest)));
    __syncwarp();
}

__global__ void __launch_bounds__(tileThreads)
    settleTiles(const __grid_constant__ Hysteresis work, Items tiles) {
    awaitPreviousKernel();
    __shared__ Node tileParents[tileThreads / warpLanes][tileNodes];
    const unsigned tile = threadItem() / warpLanes;
    if (tile >= tiles.count)
        return;
    const int row = threadIdx.x % warpLanes;
    const int column = tiles.column(tile);
    const int y = work.rows.begin + tiles.row(tile) * tileRows + row;
    const Cell cell = y < work.rows.end ? work.cells.at(column, y) : Cell{0, 0};
    if (__all_sync(allLanes, cell.weak == 0))
        return;

    const std::uint32_t strong = floodTile(cell.strong, cell.strong | cell.weak);
    const std::uint32_t weak = floodTile(cell.weak & ~strong & tileBorder(row), cell.weak & ~strong);
    if (weak != cell.weak)
        work.cells.at(column, y) = {strong, weak};

    const Forest forest{tileParents[threadIdx.x / warpLanes]};
    const Runs runs = work.localRuns(weak, row);
    const std::uint32_t weakAbove = __shfl_up_sync(allLanes, weak, 1);
    const Runs above = work.localRuns(row > 0 ? weakAbove : 0, row - 1);
    const std::uint32_t forks = runs.plant(above, forest);
    flatten(runs, forest);
    if (__any_sync(allLanes, forks != 0)) {
        runs.joinForks(forks, above, forest);
        flatten(runs, forest);
    }
    work.publish(runs, forest, column, y);
}

__global__ void joinTiles(const __grid_constant__ Hysteresis work, Items tiles) {
    awaitPreviousKernel();
    if (const unsigned tile = threadItem() / warpLanes; tile < tiles.count)
        work.joinAcrossBorders(tiles.column(tile), work.rows.begin + tiles.row(tile) * tileRows,
                               threadIdx.x % warpLanes);
}

__global__ void writeMask(const __grid_constant__ Hysteresis work, Items items) {
    awaitPreviousKernel();
    const unsigned item = threadItem();
    const int part = items.column(item);
    const int y = work.rows.begin + items.row(item);
    const std::uint32_t edges = item < items.count ? work.edgesOf(part, y) : 0;
    __syncwarp(); // Lanes that found their roots early would otherwise write on their own.
    if (item < items.count)
        work.writePart(work.mask, part, y, edges);
}

__global__ void patchMask(const __grid_constant__ Hysteresis work, Items items, std::uint8_t* copy) {
    if (const unsigned item = threadItem(); item < items.count)
        work.patchCopy(copy, items.column(item), work.rows.begin + items.row(item));
}

void launchSmoothing(const Smoothing& work, const Queue& queue) {
    if (queue.hasTensorCores && suitsTensorCores(work.filter)) {
        const Items strips(divUp(work.size.width, tensorStrip.width),
                           divUp(work.rows.count(), tensorStrip.height));
        launch(work.filter.radius <= maxTensorRadius / 2 ? smoothOnTensorCores<2> : smoothOnTensorCores<3>,
               dim3(strips.blocks(stripThreads / warpLanes), work.planes), stripThreads, queue, work, strips);
        return;
    }
    static constexpr std::array unrolled{smooth<anyRadius>, smooth<1>, smooth<2>, smooth<3>, smooth<4>};
    static_assert(unrolled.size() == maxUnrolledRadius + 1);
    const auto kernel =
        work.filter.radius <= maxUnrolledRadius ? unrolled[work.filter.radius] : smooth<anyRadius>;
    const Items tiles(divUp(work.size.width, Smoothing::tileWidth),
                      divUp(work.rows.count(), Smoothing::tileHeight));
    const int batches = work.batchesFor(Smoothing::tileHeight / 4);
    const dim3 threads(Smoothing::groups, std::min(roundUp(batches, 2), maxBatchesAtOnce));
    launch(kernel, dim3(tiles.count, work.planes), threads, queue, work, tiles,
           batches * Smoothing::batchSums * sizeof(Quad));
}

/// Long walks repeat fewer rows; short ones fill the GPU.
int rowsPerThread(const PeakSearch& work, int multiprocessors) {
    constexpr int shortestWalk = 3;
    constexpr int longestWalk = 9;
    constexpr int threadsPerMultiprocessor = 512;
    const std::int64_t rows = std::int64_t{work.groups()} * work.rows.count();
    const auto filling = divUp<std::int64_t>(rows, multiprocessors * threadsPerMultiprocessor);
    return std::clamp<std::int64_t>(filling, shortestWalk, longestWalk);
}

} // namespace

Queue queueOn(cudaStream_t stream, int device) {
    // A newer card may be running code that was built for an older one.
    cudaFuncAttributes built{};
    cuda::check(cudaFuncGetAttributes(&built, smoothOnTensorCores<2>), "loading the kernels");
    return {stream, cuda::device(device).multiprocessors, built.ptxVersion >= 80};
}

void launchPeakSearch(const BandLayout& band, Rows chunk, const Queue& queue) {
    if (const Unpacking work = band.unpacking(chunk); !work.rows.empty()) {
        const Items items(work.groups(), work.rows.count());
        launch(unpack, items.blocks(blockThreads), blockThreads, queue, work, items);
    }
    if (const Smoothing work = band.smoothing(chunk); !work.rows.empty())
        launchSmoothing(work, queue);
    const PeakSearch work =
        band.peakSearch(chunk, rowsPerThread(band.peakSearch(chunk, 1), queue.multiprocessors));
    const Items items(work.groups(), divUp(chunk.count(), work.rowsPerThread));
    withGradientSource(work, [&](auto source) {
        launch(findPeaks<typename decltype(source)::type>, items.blocks(peakThreads), peakThreads, queue,
               work, items);
    });
}

void launchHysteresis(const Hysteresis& work, const Queue& queue) {
    const Items tiles(work.cells.columns, divUp(work.rows.count(), tileRows));
    const Items parts(work.parts(), work.rows.count());
    launch(settleTiles, tiles.blocks(tileThreads / warpLanes), tileThreads, queue, work, tiles);
    launch(joinTiles, tiles.blocks(tileThreads / warpLanes), tileThreads, queue, work, tiles);
    launch(writeMask, parts.blocks(blockThreads), blockThreads, queue, work, parts);
}

void launchPatch(const Hysteresis& work, std::uint8_t* hostMask, cudaStream_t stream) {
    const Items parts(work.parts(), work.rows.count());
    patchMask<<<parts.blocks(blockThreads), blockThreads, 0, stream>>>(work, parts, hostMask);
    cuda::checkLaunch("completing the mask");
}

} // namespace framerace::canny::gpu
