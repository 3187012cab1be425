#pragma once

// What the threads of a warp or block do together.

#include "kernels/cascade/gpu_schedule.h"

namespace framerace::cascade {

constexpr unsigned allLanes = ~0U;

__device__ inline int sumOfLanes(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(allLanes, value);
#else
    for (int distance = 1; distance < lanes; distance *= 2)
        value += __shfl_xor_sync(allLanes, value, distance);
    return value;
#endif
}

__device__ inline int maxOfLanes(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(allLanes, value);
#else
    for (int distance = 1; distance < lanes; distance *= 2)
        value = max(value, __shfl_xor_sync(allLanes, value, distance));
    return value;
#endif
}

__device__ inline int ownLane() {
    return threadIdx.x % lanes;
}

/// A word from each lane, any of which the whole warp can read by a vote. That is quicker than a shuffle, and
/// leaves shared memory's pipeline free.
class LaneWords {
public:
    /// Transposes the 32 by 32 bits, by swapping ever smaller squares.
    __device__ explicit LaneWords(unsigned own) : m_bits(own) {
        unsigned low = 0xFFFF;
#pragma unroll
        for (int side = lanes / 2; side > 0; side /= 2, low ^= low << side) {
            const unsigned other = __shfl_xor_sync(allLanes, m_bits, side);
            m_bits = (ownLane() & side) == 0 ? (m_bits & low) | (other & low) << side
                                             : (m_bits & ~low) | (other & ~low) >> side;
        }
    }

    /// Of the lane whose bit is given.
    __device__ unsigned of(unsigned laneBit) const {
        return __ballot_sync(allLanes, (m_bits & laneBit) != 0);
    }

private:
    unsigned m_bits; ///< Lane i holds bit i of every word.
};

__device__ inline unsigned takeLowestBit(unsigned& bits) {
    const unsigned lowest = bits & -bits;
    bits ^= lowest;
    return lowest;
}

/// exactSum(), with the leaves found by all lanes.
template <bool Lbp>
__device__ double exactSumByWarp(const ProgramView& program, const StageCode& stage, Window window) {
    const int lane = ownLane();
    double sum = 0;
#pragma unroll 1
    for (int first = 0; first < stage.trees; first += lanes) {
        const float leaf = first + lane < stage.trees
                               ? leafOf<Lbp>(program, stage.firstTree + first + lane, window).value
                               : 0;
        if (stage.sumNeverRounds) {
            sum += leaf;
        } else { // Each lane adds all of them, in the file's order.
#pragma unroll 8
            for (int from = 0; from < lanes; ++from)
                sum += __shfl_sync(allLanes, leaf, from);
        }
    }
    if (stage.sumNeverRounds)
        for (int distance = 1; distance < lanes; distance *= 2)
            sum += __shfl_xor_sync(allLanes, sum, distance);
    return sum;
}

/// Hides how a pointer into shared memory came about. Otherwise the compiler works it out anew for each load,
/// at a cost of two instructions per corner.
template <typename T>
__device__ T* opaque(T* shared) {
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm("" : "+r"(address));
    return static_cast<T*>(__cvta_shared_to_generic(address));
}

/// The level or sweep of the launch that this block works on. Every thread must call it.
__device__ inline int ownerOfBlock(const int* firstBlocks, Launch launch) {
    int begun = 0;
    for (int first = 0; first < launch.count; first += blockDim.x) {
        const int index = first + threadIdx.x;
        begun += __syncthreads_count(index < launch.count && firstBlocks[launch.first + index] <= blockIdx.x);
    }
    return launch.first + begun - 1;
}

} // namespace framerace::cascade
