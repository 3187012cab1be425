// The kernels that turn candidates, or other GPUs' neighbours, into each query's k nearest.

#include "kernels/cuda/runtime.h"
#include "kernels/knn/gpu_distance.cuh"
#include "kernels/knn/gpu_selectors.cuh"

namespace framerace::knn::gpu {

namespace {

/// The query's term for the filter, given its k-th neighbour and that all rows before `seen` are measured.
__device__ float termFor(const Bound& bound, double norm, Key last, int seen) {
    if (last == noKey || rowOf(last) >= seen)
        return bound.queryTerm(norm, distanceOf(last));
    // Every other row loses a tie. This ends the search where all distances underflow or overflow.
    return distanceOf(last) == 0 ? rejectAll : bound.queryTerm(norm, distanceOf(last - (Key{1} << 32)));
}

/// A block for each query. The first stage also measures the tile's first k rows, which win all ties.
template <typename Selector>
__global__ void __launch_bounds__(maxBlockThreads, 2)
    refineStage(const BlockShape shape, const Tile tile, const Chunk chunk, const Stage stage,
                const Answer answer) {
    const int query = blockIdx.x;
    const int thread = threadIdx.x;
    const QueryState state = chunk.states[query];
    const bool first = stage.begin == 0;
    const int listed = state.hard ? state.exactCandidates : state.candidates;
    if (!first && listed == 0 && !state.hard && answer.rows == nullptr)
        return;
    const bool useList = !first && listed <= stage.capacity;
    const int* list = chunk.lists + static_cast<std::size_t>(query) * chunk.listLength;
    const int leading = first && stage.end == tile.visits ? 0 : min(chunk.k, tile.rows);
    const int extra = first ? leading : 0;
    const int candidates = useList ? listed : extra + stage.end - stage.begin;
    const auto candidateRow = [&](int i) {
        if (i >= candidates)
            return 0;
        return i < extra ? i : tile.order[useList ? list[i] : stage.begin + i - extra];
    };

    const Scratch scratch = scratchFor(shape);
    int nextRow = thread < shape.rows ? candidateRow(thread) : 0;
    Selector selector(shape, scratch.keys, chunk.k);
    selector.start(first && chunk.fresh ? nullptr : bestOf(chunk, query));
    for (int done = 0; done < candidates; done += shape.rows) {
        const int count = min(shape.rows, candidates - done);
        const int row = nextRow;
        if (thread < count) {
            scratch.rows[thread] = row;
            nextRow = candidateRow(done + shape.rows + thread);
        }
        __syncthreads();
        const float distance = measureRows(
            shape, rowAt(chunk.values, query, tile.dimensions), tile.dimensions, count, scratch.sums,
            [&](int i) { return rowAt(tile.values, scratch.rows[i], tile.dimensions); });
        const bool isNew = thread < count && (row >= leading || done + thread < extra);
        selector.offer(isNew ? keyOf(distance, tile.firstRow + row) : noKey);
    }
    selector.settle();
    if (thread == 0 && stage.end < tile.visits) {
        chunk.states[query] = {state.norm, 0, 0, state.hard};
        chunk.terms[query] =
            state.hard ? rejectAll
                       : termFor(tile.bound, state.norm, scratch.keys[chunk.k - 1], tile.firstRow + leading);
    }
    deliver(chunk, query, scratch.keys, answer);
}

template <typename Selector>
__global__ void mergeLists(const BlockShape shape, const Chunk chunk, const Key* incoming,
                           const Answer answer) {
    const int query = blockIdx.x;
    Key* keys = scratchFor(shape).keys;
    Selector selector(shape, keys, chunk.k);
    selector.start(bestOf(chunk, query));
    for (int done = 0; done < chunk.k; done += blockDim.x) {
        const int rank = done + threadIdx.x;
        selector.offer(rank < chunk.k ? incoming[static_cast<std::size_t>(query) * chunk.k + rank] : noKey);
    }
    selector.settle();
    deliver(chunk, query, keys, answer);
}

} // namespace

void refine(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, const Answer& answer,
            cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = plan.sorts() ? refineStage<Smallest> : refineStage<Minimum>;
    kernel<<<chunk.count, shape.threads, shape.sharedBytes(), stream>>>(shape, tile, chunk, stage, answer);
    cuda::checkLaunch("measuring candidates");
}

void merge(const Plan& plan, const Chunk& chunk, const Key* incoming, const Answer& answer,
           cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = plan.sorts() ? mergeLists<Smallest> : mergeLists<Minimum>;
    kernel<<<chunk.count, shape.threads, shape.sharedBytes(), stream>>>(shape, chunk, incoming, answer);
    cuda::checkLaunch("merging the GPUs' neighbours");
}

} // namespace framerace::knn::gpu
