#pragma once

// What the threads of a warp or a block do together, and the block's shared memory.

#include "kernels/cuda/tensor.cuh"
#include "kernels/knn/gpu_distance.h"
#include "kernels/knn/gpu_selection.h"

namespace framerace::knn::gpu {

struct DeviceWarp {
    static __device__ __forceinline__ void multiplyHalves(float (&c)[4], const std::uint32_t (&a)[4],
                                                          std::uint32_t b0, std::uint32_t b1) {
        cuda::multiplyHalves(c, a, b0, b1);
    }

    static __device__ __forceinline__ void multiplyBytes(int (&c)[4], const std::uint32_t (&a)[4],
                                                         std::uint32_t b0, std::uint32_t b1) {
        cuda::multiplyBytes(c, a, b0, b1);
    }
};

struct DeviceBlock {
    /// One from each thread.
    using Keys = Key;

    static __device__ __forceinline__ int threads() { return blockDim.x; }
    static __device__ __forceinline__ bool isFirstThread() { return threadIdx.x == 0; }
    static __device__ __forceinline__ unsigned firstItem() { return threadIdx.x; }
    static __device__ __forceinline__ unsigned itemStep() { return blockDim.x; }
    static __device__ __forceinline__ void barrier() { __syncthreads(); }

    static __device__ __forceinline__ int& counter() {
        __shared__ int value;
        return value;
    }

    /// Thread t has keyAt(first + t).
    static __device__ __forceinline__ Keys keysFrom(int first, const auto& keyAt) {
        return keyAt(first + threadIdx.x);
    }

    /// Is a barrier.
    static __device__ __forceinline__ int countIf(Keys key, const auto& test) {
        return __syncthreads_count(test(key));
    }

    /// Lowers `*least`, in shared memory, to the least `key` of the block.
    static __device__ __forceinline__ void reduceMinimum(Key key, Key* least) {
        for (int offset = 16; offset > 0; offset /= 2)
            key = min(key, __shfl_xor_sync(~0U, key, offset));
        if (threadIdx.x % 32 == 0 && key != noKey)
            atomicMin(least, key);
        __syncthreads();
    }
};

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

/// The selector for k = 1: each thread keeps its least key in a register.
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
        DeviceBlock::reduceMinimum(m_least, m_keys);
    }

private:
    Key* m_keys;
    Key m_least = noKey;
};

/// The whole block measures `count` rows, at most shape.rows, and thread i < count returns the distance of
/// row `rowFor(i)`. A barrier must come before `sums` is used again.
template <typename RowFor>
__device__ __forceinline__ float measureRows(const BlockShape& shape, const float* query, int dimensions,
                                             int count, float* sums, RowFor rowFor) {
    const Measurement measurement{shape, static_cast<int>(threadIdx.x), dimensions, count, sums};
    float total = 0;
    for (int base = 0; base < groupsOf(dimensions); base += measurement.width()) {
        measurement.sumGroups<DeviceBlock>(base, query, rowFor);
        __syncthreads();
        total = measurement.addSums(base, total);
    }
    return total;
}

} // namespace framerace::knn::gpu
