#pragma once

// How a block keeps a query's k smallest keys, and votes.

#include "kernels/knn/gpu_kernels.h"

namespace framerace::knn::gpu {

/// A block's dynamic shared memory.
struct Scratch {
    Key* keys; ///< With BlockShape::spareKeys more after them.
    float* sums;
    int* rows;
};

__device__ __forceinline__ Scratch scratchFor(const BlockShape& shape) {
    extern __shared__ uint4 memory[];
    auto* keys = reinterpret_cast<Key*>(memory);
    auto* sums = reinterpret_cast<float*>(keys + shape.keys + shape.spareKeys);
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
        : m_keys(keys), m_spare(keys + shape.keys), m_k(k), m_sortAbove(shape.sortAbove) {}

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
        if (m_count <= min(maxRankedKeys, 3 * static_cast<int>(blockDim.x)))
            rank();
        else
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

    /// Places each key by counting the smaller ones, which for few keys is sooner done than a network.
    __device__ void rank() {
        for (int i = threadIdx.x; i < m_count; i += blockDim.x) {
            const Key key = m_keys[i];
            int place = 0;
#pragma unroll 8
            for (int other = 0; other < m_count; ++other)
                place += m_keys[other] < key;
            if (key == noKey) // These are the only equal keys, and all new ones go before them.
                place = i + m_count - m_k;
            if (place < m_k)
                m_spare[place] = key;
        }
        __syncthreads();
        for (int i = threadIdx.x; i < m_k; i += blockDim.x)
            m_keys[i] = m_spare[i];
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
    Key* m_spare;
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
__device__ inline void deliver(const Chunk& chunk, int query, Key* keys, const Answer& answer) {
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
    Key leastOpposed = noKey; // Sorts by votes against, then by label.
    for (int i = threadIdx.x; i < k; i += blockDim.x) {
        const int label = labels[i];
        unsigned against = 0;
        for (int other = 0; other < k; ++other)
            against += labels[other] != label;
        leastOpposed = min(leastOpposed, Key{against} << 32 | (static_cast<unsigned>(label) ^ signBit));
    }
    reduceMinimum(leastOpposed, winner);
    if (threadIdx.x == 0)
        answer.votes[query] = static_cast<int>(static_cast<unsigned>(*winner) ^ signBit);
}

} // namespace framerace::knn::gpu
