// Each block counts into bins of its own in shared memory, where the queues are short and quick. It adds them
// to the global ones once, so the more PIXELS a thread takes, the fewer global additions there are.

#include <framerace/kernel.h>

__global__ void countInBlocks(const std::uint8_t* in, std::uint32_t* bins, int count) {
    __shared__ std::uint32_t own[256];
    for (int bin = threadIdx.x; bin < 256; bin += THREADS)
        own[bin] = 0;
    __syncthreads();

    for (int step = 0; step < PIXELS; ++step) {
        // Neighbouring threads read neighbouring pixels, so that one access to memory serves a whole warp.
        const int i = (blockIdx.x * PIXELS + step) * THREADS + threadIdx.x;
        if (i < count)
            atomicAdd(&own[in[i]], 1);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < 256; bin += THREADS)
        if (own[bin] > 0)
            atomicAdd(&bins[bin], own[bin]);
}

void run(const framerace::Call& call) {
    auto* bins = call.output<std::uint32_t>();
    cudaMemsetAsync(bins, 0, 256 * sizeof(*bins), call.stream());
    const int blocks = framerace::groupsFor(call.count, THREADS * PIXELS);
    countInBlocks<<<blocks, THREADS, 0, call.stream()>>>(call.input<std::uint8_t>(), bins, call.count);
}
