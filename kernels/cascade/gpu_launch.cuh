#pragma once

#include "kernels/cascade/gpu_schedule.h"

namespace framerace::cascade {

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
