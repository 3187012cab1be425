// The kernels that turn candidates, or other GPUs' neighbours, into each query's k nearest.

#include "kernels/cuda/launch.cuh"
#include "kernels/knn/gpu_block.cuh"
#include "kernels/knn/gpu_kernels.h"
#include "kernels/knn/gpu_refinement.h"

namespace framerace::knn::gpu {

namespace {

/// A block for each query.
template <typename Selector>
__global__ void __launch_bounds__(maxBlockThreads, 2)
    refineStage(const BlockShape shape, const Tile tile, const Chunk chunk, const Stage stage,
                const Answer answer) {
    const int query = blockIdx.x;
    const int thread = threadIdx.x;
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
    const Refinement refinement(tile, chunk, stage, query);
    if (refinement.isIdle() && answer.rows == nullptr)
        return;
    const int candidates = refinement.candidates();
    const Scratch scratch = scratchFor(shape);
    int nextRow = thread < shape.rows ? refinement.candidateRow(thread) : 0;
    Selector selector(shape, scratch.keys, chunk.k);
    selector.start(refinement.known());
    for (int done = 0; done < candidates; done += shape.rows) {
        const int count = min(shape.rows, candidates - done);
        const int row = nextRow;
        if (thread < count) {
            scratch.rows[thread] = row;
            nextRow = refinement.candidateRow(done + shape.rows + thread);
        }
        __syncthreads();
        const float distance = measureRows(
            shape, rowAt(chunk.values, query, tile.dimensions), tile.dimensions, count, scratch.sums,
            [&](int i) { return rowAt(tile.values, scratch.rows[i], tile.dimensions); });
        const bool isNew = thread < count && refinement.isNew(done + thread, row);
        selector.offer(isNew ? keyOf(distance, tile.firstRow + row) : noKey);
    }
    selector.settle();
    if (thread == 0)
        refinement.prepareNextStage(scratch.keys);
    deliver<DeviceBlock>(chunk, query, scratch.keys, answer);
}

template <typename Selector>
__global__ void mergeLists(const BlockShape shape, const Chunk chunk, const Key* incoming,
                           const Answer answer) {
    const int query = blockIdx.x;
    Key* keys = scratchFor(shape).keys;
    Selector selector(shape, keys, chunk.k);
    mergeIncoming<DeviceBlock>(selector, chunk, query, incoming);
    deliver<DeviceBlock>(chunk, query, keys, answer);
}

} // namespace

void refine(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, const Answer& answer,
            cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = plan.sorts() ? refineStage<Smallest<DeviceBlock>> : refineStage<Minimum>;
    cuda::launchChained("measuring candidates", kernel,
                        {dim3(chunk.count), dim3(shape.threads), shape.sharedBytes()}, stream, shape, tile,
                        chunk, stage, answer);
}

void merge(const Plan& plan, const Chunk& chunk, const Key* incoming, const Answer& answer,
           cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = plan.sorts() ? mergeLists<Smallest<DeviceBlock>> : mergeLists<Minimum>;
    kernel<<<chunk.count, shape.threads, shape.sharedBytes(), stream>>>(shape, chunk, incoming, answer);
    cuda::checkLaunch("merging the GPUs' neighbours");
}

} // namespace framerace::knn::gpu
