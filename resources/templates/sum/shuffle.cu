// Each thread first adds many numbers by itself, which needs no waiting at all. The 32 threads of a warp then
// pass their totals from register to register.

#include <framerace/kernel.h>

#include <algorithm>

// The warp's first thread gets the sum.
__device__ float sumOfWarp(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xFFFFFFFF, value, distance);
    return value;
}

__global__ void sumStrided(const float* in, float* sums, std::size_t count) {
    float sum = 0;
    for (std::size_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        sum += in[i];

    constexpr int warps = THREADS / 32;
    __shared__ float ofWarps[warps];
    sum = sumOfWarp(sum);
    if (threadIdx.x % 32 == 0)
        ofWarps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32)
        sum = sumOfWarp(threadIdx.x < warps ? ofWarps[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

void run(const framerace::Call& call) {
    const int blocks = std::min(framerace::groupsFor(call.count, THREADS), 2048);
    auto* sums = call.scratch<float>(blocks);
    sumStrided<<<blocks, THREADS, 0, call.stream()>>>(call.input<float>(), sums, call.count);
    sumStrided<<<1, THREADS, 0, call.stream()>>>(sums, call.output<float>(), blocks);
}
