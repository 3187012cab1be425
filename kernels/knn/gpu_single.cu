// The single path: all blocks work on one query. Few references are all measured; many are first scored in
// bytes or halves, which are less to read.

#include "kernels/cuda/launch.cuh"
#include "kernels/knn/gpu_block.cuh"
#include "kernels/knn/gpu_kernels.h"
#include "kernels/knn/gpu_sifting.h"

namespace framerace::knn::gpu {

namespace {

/// True in the last of a query's blocks to get here, which may then read what the others have written.
__device__ __forceinline__ bool arrivesLast(unsigned* ticket) {
    __threadfence();
    __syncthreads();
    const unsigned last = gridDim.y - 1;
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(ticket, last) == last))
        return false;
    __threadfence();
    return true;
}

template <typename Selector>
__device__ __forceinline__ void finishScan(Selector& selector, Key* keys, const Chunk& chunk,
                                           unsigned* tickets, const Answer& answer) {
    const int query = blockIdx.x;
    selector.settle();
    if (gridDim.y > 1) {
        Key* lists =
            reinterpret_cast<Key*>(chunk.lists) + static_cast<std::size_t>(query) * gridDim.y * chunk.k;
        for (int rank = threadIdx.x; rank < chunk.k; rank += blockDim.x)
            lists[rank * gridDim.y + blockIdx.y] = keys[rank];
        if (!arrivesLast(tickets + query))
            return;
        mergeBlocks<DeviceBlock>(selector, lists, chunk.k, gridDim.y);
    }
    deliver<DeviceBlock>(chunk, query, keys, answer);
}

/// The blocks of a query take turns at its rows.
template <typename Selector>
__global__ void __launch_bounds__(maxBlockThreads, 2)
    scanRows(const BlockShape shape, const Tile tile, const Chunk chunk, unsigned* tickets,
             const Answer answer) {
    const int thread = threadIdx.x;
    const float* query = rowAt(chunk.values, blockIdx.x, tile.dimensions);
    const Scratch scratch = scratchFor(shape);
    Selector selector(shape, scratch.keys, chunk.k);
    selector.start(chunk.fresh || blockIdx.y > 0 ? nullptr : bestOf(chunk, blockIdx.x));
    for (int first = blockIdx.y * shape.rows; first < tile.rows; first += gridDim.y * shape.rows) {
        const int count = min(shape.rows, tile.rows - first);
        const float distance = measureRows(shape, query, tile.dimensions, count, scratch.sums, [&](int i) {
            return rowAt(tile.values, first + i, tile.dimensions);
        });
        selector.offer(thread < count ? keyOf(distance, tile.firstRow + first + thread) : noKey);
    }
    finishScan(selector, scratch.keys, chunk, tickets, answer);
}

/// Scores every reference. The last block measures the k likeliest of the blocks' favourites; the farthest of
/// those limits the search.
template <typename Precision>
__global__ void __launch_bounds__(siftThreads, 4)
    scoreRows(const BlockShape shape, const Tile tile, const Chunk chunk, unsigned* ticket) {
    const int thread = threadIdx.x;
    const Scratch scratch = scratchFor(shape);
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
    const float norm = normOf<Precision>(chunk.states[0]);
    Key least = noKey;
    for (int panel = blockIdx.y; panel * panelRows < tile.visits; panel += gridDim.y)
        least = min(least, scoreFragment<DeviceWarp, Precision>(tile, chunk, panel, threadIdx.x, norm));
    Minimum favourite(shape, scratch.keys, 1);
    favourite.start(nullptr);
    favourite.offer(least);
    favourite.settle();
    Key* favourites = reinterpret_cast<Key*>(chunk.lists);
    if (thread == 0)
        favourites[blockIdx.y] = scratch.keys[0];
    if (!arrivesLast(ticket))
        return;

    Smallest<DeviceBlock> likeliest(shape, scratch.keys, chunk.k);
    mergeBlocks<DeviceBlock>(likeliest, favourites, 1, gridDim.y);
    const bool enough = scratch.keys[chunk.k - 1] != noKey;
    Minimum farthest(shape, scratch.keys + chunk.k, 1); // Of the keys' complements.
    farthest.start(nullptr);
    for (int done = 0; enough && done < chunk.k; done += shape.rows) {
        const int count = min(shape.rows, chunk.k - done);
        if (thread < count)
            scratch.rows[thread] = tile.order[rowOf(scratch.keys[done + thread])];
        __syncthreads();
        const float distance =
            measureRows(shape, chunk.values, tile.dimensions, count, scratch.sums,
                        [&](int i) { return rowAt(tile.values, scratch.rows[i], tile.dimensions); });
        farthest.offer(thread < count ? ~keyOf(distance, 0) : noKey);
    }
    farthest.settle();
    if (thread == 0)
        Precision::of(chunk).terms[0] =
            termFor<Precision>(tile, chunk.states[0], distanceOf(enough ? ~scratch.keys[chunk.k] : noKey));
}

/// Each block measures the references of one stretch whose scores pass.
template <typename Precision, typename Selector>
__global__ void __launch_bounds__(siftThreads, 2)
    siftRows(const BlockShape shape, const Tile tile, const Chunk chunk, unsigned* ticket, int* tooCoarse,
             const Answer answer) {
    constexpr int scoresPerThread = 16;
    __shared__ int passed[scoresPerThread * siftThreads];
    __shared__ int passedCount;
    const int thread = threadIdx.x;
    const int stretch = divUp<int>(tile.visits, gridDim.y);
    const int end = min(tile.visits, static_cast<int>(blockIdx.y + 1) * stretch);
    cuda::awaitPreviousKernel();
    const auto term = Precision::of(chunk).terms[0];
    const Scratch scratch = scratchFor(shape);
    Selector selector(shape, scratch.keys, chunk.k);
    selector.start(nullptr);
    for (int first = blockIdx.y * stretch; first < end; first += scoresPerThread * siftThreads) {
        unsigned scores[scoresPerThread];
#pragma unroll
        for (int i = 0; i < scoresPerThread; ++i) {
            const int place = first + i * siftThreads + thread;
            scores[i] = place < end ? chunk.scores[place] : std::bit_cast<unsigned>(Precision::rejected);
        }
        if (thread == 0)
            passedCount = 0;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < scoresPerThread; ++i)
            if (passes(scores[i], term))
                passed[atomicAdd(&passedCount, 1)] = tile.order[first + i * siftThreads + thread];
        __syncthreads();
        const int total = passedCount;
        // Measuring an eighth of the rows takes about as long as bytes save.
        if (Precision::filter == byteFilter && thread == 0 &&
            total > min(stretch, scoresPerThread * siftThreads) / 8)
            *tooCoarse = 1;
        for (int done = 0; done < total; done += shape.rows) {
            const int count = min(shape.rows, total - done);
            const float distance =
                measureRows(shape, chunk.values, tile.dimensions, count, scratch.sums,
                            [&](int i) { return rowAt(tile.values, passed[done + i], tile.dimensions); });
            selector.offer(thread < count ? keyOf(distance, tile.firstRow + passed[done + thread]) : noKey);
        }
        __syncthreads();
    }
    finishScan(selector, scratch.keys, chunk, ticket, answer);
}

template <typename Precision>
void sift(const Plan& plan, const Tile& tile, const Chunk& chunk, unsigned* ticket, int* tooCoarse,
          const Answer& answer, cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto ofBlocks = [&](int blocks) {
        return cuda::LaunchShape{dim3(1, blocks), siftThreads, shape.sharedBytes()};
    };
    packQueries(tile, chunk, Precision::filter, stream);
    cuda::launchChained("scoring references", scoreRows<Precision>, ofBlocks(plan.scoringBlocks), stream,
                        shape, tile, chunk, ticket);
    const auto kernel =
        plan.sorts() ? siftRows<Precision, Smallest<DeviceBlock>> : siftRows<Precision, Minimum>;
    cuda::launchChained("measuring distances", kernel, ofBlocks(plan.blocksPerQuery), stream, shape, tile,
                        chunk, ticket, tooCoarse, answer);
}

} // namespace

void scan(const Plan& plan, const Tile& tile, const Chunk& chunk, unsigned* tickets, int* tooCoarse,
          const Answer& answer, cudaStream_t stream) {
    if (chunk.bytes.rows != nullptr)
        return sift<Bytes>(plan, tile, chunk, tickets, tooCoarse, answer, stream);
    if (plan.filters())
        return sift<Halves>(plan, tile, chunk, tickets, tooCoarse, answer, stream);
    const BlockShape& shape = plan.block;
    const auto kernel = plan.sorts() ? scanRows<Smallest<DeviceBlock>> : scanRows<Minimum>;
    const dim3 grid(chunk.count, plan.blocksPerQuery);
    kernel<<<grid, shape.threads, shape.sharedBytes(), stream>>>(shape, tile, chunk, tickets, answer);
    cuda::checkLaunch("measuring distances");
}

} // namespace framerace::knn::gpu
