// The kernels that measure exact distances, keep each query's k smallest and vote.

#include "kernels/cuda/runtime.h"
#include "kernels/knn/gpu_distance.cuh"
#include "kernels/knn/gpu_kernels.h"

namespace framerace::knn::gpu {

namespace {

constexpr int maxThreads = 1024;

/// A block's dynamic shared memory.
struct Scratch {
    Key* keys;
    float* sums;
    int* rows;
};

__device__ __forceinline__ Scratch scratchFor(const BlockShape& shape) {
    extern __shared__ uint4 memory[];
    auto* keys = reinterpret_cast<Key*>(memory);
    auto* sums = reinterpret_cast<float*>(keys + shape.keys);
    return {keys, sums, reinterpret_cast<int*>(sums + shape.rows * shape.sumStride())};
}

/// Lowers `*least`, in shared memory, to the least `key` of the block.
__device__ __forceinline__ void reduceMinimum(Key key, Key* least) {
    for (int offset = 16; offset > 0; offset /= 2)
        key = min(key, __shfl_xor_sync(~0U, key, offset));
    if (threadIdx.x % 32 == 0 && key != noKey)
        atomicMin(least, key);
    __syncthreads();
}

// Two ways for a block to keep the smallest of the keys that its threads offer. Every thread makes every
// call. start() takes k sorted keys or none; offer() is a barrier and tells whether any key may be among the
// smallest; settle() leaves those sorted at the start of `keys`.

/// For any k: collects the keys below the k-th smallest so far, and sorts now and then.
class Smallest {
public:
    __device__ Smallest(const BlockShape& shape, Key* keys, int k)
        : m_keys(keys), m_k(k), m_sortAbove(shape.sortAbove) {}

    __device__ void start(const Key* known) {
        for (int i = threadIdx.x; i < m_k; i += blockDim.x)
            m_keys[i] = known != nullptr ? known[i] : noKey;
        __syncthreads();
        restart();
    }

    __device__ bool offer(Key key) {
        if (key < m_limit)
            m_keys[atomicAdd(&nextSlot(), 1)] = key;
        const int taken = __syncthreads_count(key < m_limit);
        m_count += taken;
        if (m_count > m_sortAbove)
            settle();
        return taken > 0;
    }

    __device__ void settle() {
        if (m_count == m_k)
            return;
        sort();
        restart();
    }

private:
    static __device__ int& nextSlot() {
        __shared__ int slot;
        return slot;
    }

    __device__ void restart() {
        m_limit = m_keys[m_k - 1];
        m_count = m_k;
        if (threadIdx.x == 0)
            nextSlot() = m_k;
        __syncthreads();
    }

    /// A bitonic network whose comparisons all point one way, so that keys past the end can be left out.
    __device__ void sort() {
        const int pairs = 1 << (31 - __clz(m_count - 1));
        for (int run = 1; run <= pairs; run *= 2)
            for (int gap = run; gap > 0; gap /= 2) {
                for (int pair = threadIdx.x; pair < pairs; pair += blockDim.x) {
                    const int low = 2 * pair - (pair & (gap - 1));
                    const int high = low ^ (gap == run ? 2 * gap - 1 : gap);
                    if (high >= m_count)
                        continue;
                    const Key first = m_keys[low];
                    const Key second = m_keys[high];
                    if (second < first) {
                        m_keys[low] = second;
                        m_keys[high] = first;
                    }
                }
                __syncthreads();
            }
    }

    Key* m_keys;
    int m_k;
    int m_sortAbove;
    int m_count = 0;
    Key m_limit = noKey;
};

/// For k = 1: each thread keeps its least key in a register.
class Minimum {
public:
    __device__ Minimum(const BlockShape&, Key* keys, int) : m_keys(keys) {}

    __device__ void start(const Key* known) {
        m_least = noKey;
        if (threadIdx.x == 0)
            m_keys[0] = known != nullptr ? known[0] : noKey;
    }

    __device__ bool offer(Key key) {
        m_least = min(m_least, key);
        __syncthreads();
        return true;
    }

    __device__ void settle() {
        __syncthreads();
        reduceMinimum(m_least, m_keys);
    }

private:
    Key* m_keys;
    Key m_least = noKey;
};

__device__ __forceinline__ Key* bestOf(const Chunk& chunk, int query) {
    return chunk.best + static_cast<std::size_t>(query) * chunk.k;
}

/// Stores a query's settled keys, as the answer if the search is complete. Uses the room after them.
__device__ void deliver(const Chunk& chunk, int query, Key* keys, const Answer& answer) {
    const int k = chunk.k;
    if (answer.rows == nullptr) {
        for (int i = threadIdx.x; i < k; i += blockDim.x)
            bestOf(chunk, query)[i] = keys[i];
        return;
    }
    Key* winner = keys + k;
    int* labels = reinterpret_cast<int*>(winner + 1);
    for (int i = threadIdx.x; i < k; i += blockDim.x) {
        const std::size_t at = static_cast<std::size_t>(query) * k + i;
        answer.rows[at] = rowOf(keys[i]);
        answer.distances[at] = distanceOf(keys[i]);
        if (answer.labels != nullptr)
            labels[i] = answer.labels[rowOf(keys[i])];
    }
    if (answer.labels == nullptr)
        return;
    if (threadIdx.x == 0)
        *winner = noKey;
    __syncthreads();
    constexpr unsigned signBit = 0x80000000;
    Key ballot = noKey; // Sorts by votes against, then by label.
    for (int i = threadIdx.x; i < k; i += blockDim.x) {
        const int label = labels[i];
        unsigned against = 0;
        for (int other = 0; other < k; ++other)
            against += labels[other] != label;
        ballot = min(ballot, Key{against} << 32 | (static_cast<unsigned>(label) ^ signBit));
    }
    reduceMinimum(ballot, winner);
    if (threadIdx.x == 0)
        answer.votes[query] = static_cast<int>(static_cast<unsigned>(*winner) ^ signBit);
}

/// The query's term for the filter, given its k-th neighbour and that all rows before `seen` are measured.
__device__ float termFor(const Bound& bound, double norm, Key last, int seen) {
    if (last == noKey || rowOf(last) >= seen)
        return bound.queryTerm(norm, distanceOf(last));
    // Every other row loses a tie. This ends the search where all distances underflow or overflow.
    return distanceOf(last) == 0 ? rejectAll : bound.queryTerm(norm, distanceOf(last - (Key{1} << 32)));
}

/// A block for each query. The first stage also measures the tile's first k rows, which win all ties.
template <typename Keeper>
__global__ void __launch_bounds__(maxThreads)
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
    Keeper keeper(shape, scratch.keys, chunk.k);
    keeper.start(first && chunk.fresh ? nullptr : bestOf(chunk, query));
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
        keeper.offer(isNew ? keyOf(distance, tile.firstRow + row) : noKey);
    }
    keeper.settle();
    if (thread == 0 && stage.end < tile.visits) {
        chunk.states[query] = {state.norm, 0, 0, state.hard};
        chunk.terms[query] =
            state.hard ? rejectAll
                       : termFor(tile.bound, state.norm, scratch.keys[chunk.k - 1], tile.firstRow + leading);
    }
    deliver(chunk, query, scratch.keys, answer);
}

/// The blocks of a query take turns at its rows. The last of them to finish merges what all have kept.
template <typename Keeper>
__global__ void __launch_bounds__(maxThreads)
    scanRows(const BlockShape shape, const Tile tile, const Chunk chunk, unsigned* tickets,
             const Answer answer) {
    const int query = blockIdx.x;
    const int thread = threadIdx.x;
    const int blocks = gridDim.y;
    const Scratch scratch = scratchFor(shape);
    Keeper keeper(shape, scratch.keys, chunk.k);
    keeper.start(chunk.fresh || blockIdx.y > 0 ? nullptr : bestOf(chunk, query));
    const int turns = (tile.rows - 1) / shape.rows + 1;
    for (int turn = blockIdx.y; turn < turns; turn += blocks) {
        const int first = turn * shape.rows;
        const int count = min(shape.rows, tile.rows - first);
        const float distance =
            measureRows(shape, rowAt(chunk.values, query, tile.dimensions), tile.dimensions, count,
                        scratch.sums, [&](int i) { return rowAt(tile.values, first + i, tile.dimensions); });
        keeper.offer(thread < count ? keyOf(distance, tile.firstRow + first + thread) : noKey);
    }
    keeper.settle();

    if (blocks > 1) {
        // By rank, then by block: once no block's key of some rank is small enough, no later one is.
        Key* kept = reinterpret_cast<Key*>(chunk.lists) + static_cast<std::size_t>(query) * blocks * chunk.k;
        for (int rank = thread; rank < chunk.k; rank += blockDim.x)
            kept[rank * blocks + blockIdx.y] = scratch.keys[rank];
        __threadfence();
        __syncthreads();
        if (!__syncthreads_or(thread == 0 && atomicInc(&tickets[query], blocks - 1) == blocks - 1U))
            return;
        __threadfence();
        keeper.start(nullptr);
        const int total = chunk.k * blocks;
        const auto load = [&](int at) { return at + thread < total ? __ldcg(kept + at + thread) : noKey; };
        Key next = load(0);
        for (int at = 0, useless = 0; at < total && useless < blocks; at += blockDim.x) {
            const Key key = next;
            next = load(at + blockDim.x);
            useless = keeper.offer(key) ? 0 : useless + blockDim.x;
        }
        keeper.settle();
    }
    deliver(chunk, query, scratch.keys, answer);
}

template <typename Keeper>
__global__ void mergeLists(const BlockShape shape, const Chunk chunk, const Key* incoming,
                           const Answer answer) {
    const int query = blockIdx.x;
    Key* keys = scratchFor(shape).keys;
    Keeper keeper(shape, keys, chunk.k);
    keeper.start(bestOf(chunk, query));
    for (int done = 0; done < chunk.k; done += blockDim.x) {
        const int rank = done + threadIdx.x;
        keeper.offer(rank < chunk.k ? incoming[static_cast<std::size_t>(query) * chunk.k + rank] : noKey);
    }
    keeper.settle();
    deliver(chunk, query, keys, answer);
}

/// The general path sorts whatever k is.
bool sorts(const Plan& plan) {
    return plan.params.k > 1 || plan.params.path == Path::Batch;
}

} // namespace

void refine(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, const Answer& answer,
            cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = sorts(plan) ? refineStage<Smallest> : refineStage<Minimum>;
    kernel<<<chunk.count, shape.threads, shape.sharedBytes(), stream>>>(shape, tile, chunk, stage, answer);
    cuda::checkLaunch("measuring candidates");
}

void scan(const Plan& plan, const Tile& tile, const Chunk& chunk, unsigned* tickets, const Answer& answer,
          cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = sorts(plan) ? scanRows<Smallest> : scanRows<Minimum>;
    const dim3 grid(chunk.count, plan.blocksPerQuery);
    kernel<<<grid, shape.threads, shape.sharedBytes(), stream>>>(shape, tile, chunk, tickets, answer);
    cuda::checkLaunch("measuring distances");
}

void merge(const Plan& plan, const Chunk& chunk, const Key* incoming, const Answer& answer,
           cudaStream_t stream) {
    const BlockShape& shape = plan.block;
    const auto kernel = sorts(plan) ? mergeLists<Smallest> : mergeLists<Minimum>;
    kernel<<<chunk.count, shape.threads, shape.sharedBytes(), stream>>>(shape, chunk, incoming, answer);
    cuda::checkLaunch("merging the GPUs' neighbours");
}

} // namespace framerace::knn::gpu
