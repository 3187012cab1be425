// The textbook's way. Each block halves its numbers in shared memory until one is left, and the kernel is run
// again on the blocks' sums.

#include <framerace/kernel.h>

__global__ void sumBlocks(const float* in, float* sums, std::size_t count) {
    __shared__ float partial[THREADS];
    const std::size_t i = std::size_t{blockIdx.x} * THREADS + threadIdx.x;
    partial[threadIdx.x] = i < count ? in[i] : 0;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

void run(const framerace::Call& call) {
    const float* in = call.input<float>();
    std::size_t count = call.count;
    do {
        const int blocks = framerace::groupsFor(count, THREADS);
        float* sums = blocks == 1 ? call.output<float>() : call.scratch<float>(blocks);
        sumBlocks<<<blocks, THREADS, 0, call.stream()>>>(in, sums, count);
        in = sums;
        count = blocks;
    } while (count > 1);
}
