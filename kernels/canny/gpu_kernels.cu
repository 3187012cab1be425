#include "kernels/canny/gpu_kernels.h"

#include "kernels/canny/gpu_tensor_smoothing.h"
#include "kernels/canny/gpu_tile_warp.cuh"
#include "kernels/cuda/launch.cuh"

namespace framerace::canny::gpu {

namespace {

constexpr int blockThreads = 256;
constexpr int peakThreads = 128;
constexpr int tileWarps = 4;
constexpr int tileThreads = tileWarps * warpLanes;
constexpr int tilesPerJoin = 2;
constexpr int stripThreads = 128;
constexpr int maxBatchesAtOnce = 32;
constexpr int maxSmoothingThreads = Smoothing::groups * maxBatchesAtOnce;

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

// No kernel admits the next before its own blocks have ended: starting sooner gains nothing.
using cuda::awaitPreviousKernel;

template <typename... Arguments>
void launch(void (*kernel)(Arguments...), const cuda::LaunchShape& shape, const Queue& queue,
            const std::type_identity_t<Arguments>&... arguments) {
    cuda::launchChained("launching a Canny kernel", kernel, shape, queue.stream, arguments...);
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

/// The tiles of some rows, in the order of the warps that work on them.
struct Tiles {
    Items items;
    int firstRow;

    Tiles(Rows rows, int columns)
        : items(columns, divUp(rows.count(), tileRows)), firstRow(rows.begin / tileRows) {}
    cuda::LaunchShape shape(int tilesPerWarp = 1) const {
        return {items.blocks(tileWarps * tilesPerWarp), tileThreads};
    }
    __device__ Tile at(unsigned item) const { return {items.column(item), firstRow + items.row(item)}; }
};

struct Warp {
    unsigned inBlock;
    unsigned item;

    /// The shuffle tells the compiler that all lanes agree, which keeps them together.
    __device__ Warp()
        : inBlock(__shfl_sync(allLanes, threadIdx.x / warpLanes, 0)),
          item(blockIdx.x * tileWarps + inBlock) {}
};

/// With `settles`, the peaks go straight on to the first step of `hysteresis`, and otherwise to the cells.
template <int Radius>
__global__ void __launch_bounds__(tileThreads, 7)
    searchTiles(const __grid_constant__ TileSearch search, const __grid_constant__ Hysteresis hysteresis,
                bool settles, Tiles tiles) {
    __shared__ TileMemory memories[tileWarps];
    const Warp warp;
    const Tile tile = tiles.at(warp.item);
    awaitPreviousKernel();
    if (warp.item >= tiles.items.count)
        return;
    TileMemory& memory = memories[warp.inBlock];
    const Cell cell = searchTile<Radius>(search, tile, memory);
    if (settles)
        settleTile(hysteresis, tile, cell, memory.forest);
    else if (const int y = tile.top() + laneIndex(); laneIndex() < tileRows && y < search.rows.end)
        search.cells.at(tile.column, y) = cell;
}

__global__ void __launch_bounds__(tileThreads)
    settleTiles(const __grid_constant__ Hysteresis work, Tiles tiles) {
    __shared__ TileForest forests[tileWarps];
    const Warp warp;
    const Tile tile = tiles.at(warp.item);
    awaitPreviousKernel();
    if (warp.item < tiles.items.count)
        settleTile(work, tile, work.loadCell(tile, laneIndex()), forests[warp.inBlock]);
}

__global__ void __launch_bounds__(tileThreads)
    joinTiles(const __grid_constant__ Hysteresis work, Tiles tiles) {
    __shared__ Link lists[tileWarps][2 * tilesPerJoin * warpLanes];
    const Warp warp;
    awaitPreviousKernel();
    Link links[2 * tilesPerJoin];
    FRAMERACE_UNROLL
    for (int i = 0; i < tilesPerJoin; ++i) { // Warps past the end repeat the last tile, which does no harm.
        const Tile tile = tiles.at(std::min(warp.item * tilesPerJoin + i, tiles.items.count - 1));
        links[2 * i] = work.linkAcrossLeft(tile, laneIndex());
        links[2 * i + 1] = work.linkAcrossTop(tile, laneIndex());
    }
    joinLinks({work.parents}, links, lists[warp.inBlock]);
}

__global__ void __launch_bounds__(tileThreads)
    finishTiles(const __grid_constant__ Hysteresis work, Tiles tiles) {
    const Warp warp;
    const Tile tile = tiles.at(warp.item);
    awaitPreviousKernel();
    if (warp.item < tiles.items.count)
        finishTile(work, tile);
}

void launchSmoothing(const Smoothing& work, const Queue& queue) {
    if (queue.hasTensorCores && suitsTensorCores(work.filter)) {
        const Items strips(divUp(work.size.width, tensorStrip.width),
                           divUp(work.rows.count(), tensorStrip.height));
        launch(work.filter.radius <= maxTensorRadius / 2 ? smoothOnTensorCores<2> : smoothOnTensorCores<3>,
               {dim3(strips.blocks(stripThreads / warpLanes), work.planes), stripThreads}, queue, work,
               strips);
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
    launch(kernel, {dim3(tiles.count, work.planes), threads, batches * Smoothing::batchSums * sizeof(Quad)},
           queue, work, tiles);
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

void launchPreparation(const BandLayout& band, Rows chunk, const Queue& queue) {
    if (const Unpacking work = band.unpacking(chunk); !work.rows.empty()) {
        const Items items(work.groups(), work.rows.count());
        launch(unpack, {items.blocks(blockThreads), blockThreads}, queue, work, items);
    }
    if (const Smoothing work = band.smoothing(chunk); !work.rows.empty())
        launchSmoothing(work, queue);
}

/// It also settles the tiles if there is a `hysteresis`.
void launchTileSearch(const TileSearch& search, const Hysteresis* hysteresis, const Queue& queue) {
    static constexpr std::array kernels{searchTiles<0>, searchTiles<1>, searchTiles<2>, searchTiles<3>};
    static_assert(kernels.size() == maxTileRadius + 1);
    const Tiles tiles(search.rows, search.cells.columns);
    launch(kernels[search.smoother.radius()], tiles.shape(), queue, search,
           hysteresis ? *hysteresis : Hysteresis{}, hysteresis != nullptr, tiles);
}

void launchAfterSettling(const Hysteresis& work, const Queue& queue) {
    const Tiles tiles(work.rows, work.cells.columns);
    launch(joinTiles, tiles.shape(tilesPerJoin), queue, work, tiles);
    launch(finishTiles, tiles.shape(), queue, work, tiles);
}

} // namespace

Queue queueOn(cudaStream_t stream, int device) {
    // A newer card may be running code that was built for an older one.
    cudaFuncAttributes built{};
    cuda::check(cudaFuncGetAttributes(&built, smoothOnTensorCores<2>), "loading the kernels");
    return {stream, cuda::device(device).multiprocessors, built.ptxVersion >= 80};
}

void launchPeakSearch(const BandLayout& band, Rows chunk, const Queue& queue) {
    launchPreparation(band, chunk, queue);
    if (band.searchesTiles()) {
        launchTileSearch(band.tileSearch(chunk), nullptr, queue);
        return;
    }
    const PeakSearch work =
        band.peakSearch(chunk, rowsPerThread(band.peakSearch(chunk, 1), queue.multiprocessors));
    const Items items(work.groups(), divUp(chunk.count(), work.rowsPerThread));
    withGradientSource(work, [&](auto source) {
        launch(findPeaks<typename decltype(source)::type>, {items.blocks(peakThreads), peakThreads}, queue,
               work, items);
    });
}

void launchHysteresis(const Hysteresis& work, const Queue& queue) {
    const Tiles tiles(work.rows, work.cells.columns);
    launch(settleTiles, tiles.shape(), queue, work, tiles);
    launchAfterSettling(work, queue);
}

void launchEdgeSearch(const BandLayout& band, const Hysteresis& work, const Queue& queue) {
    if (band.searchesTiles()) {
        launchPreparation(band, work.rows, queue);
        launchTileSearch(band.tileSearch(work.rows), &work, queue);
        launchAfterSettling(work, queue);
    } else {
        launchPeakSearch(band, work.rows, queue);
        launchHysteresis(work, queue);
    }
}

void launchPatch(Hysteresis work, std::uint8_t* mask, cudaStream_t stream) {
    work.mask = mask;
    const Tiles tiles(work.rows, work.cells.columns);
    finishTiles<<<tiles.shape().grid, tileThreads, 0, stream>>>(work, tiles);
    cuda::checkLaunch("completing the mask");
}

} // namespace framerace::canny::gpu
