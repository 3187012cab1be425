// One thread for each pixel. Many threads want the same bin at once, so a plain ++ would lose counts.
// atomicAdd loses none, but makes those threads queue.

#include <framerace/kernel.h>

__global__ void countPixels(const std::uint8_t* in, std::uint32_t* bins, int count) {
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < count)
        atomicAdd(&bins[in[i]], 1);
}

void run(const framerace::Call& call) {
    auto* bins = call.output<std::uint32_t>();
    cudaMemsetAsync(bins, 0, 256 * sizeof(*bins), call.stream());
    const int blocks = framerace::groupsFor(call.count, THREADS);
    countPixels<<<blocks, THREADS, 0, call.stream()>>>(call.input<std::uint8_t>(), bins, call.count);
}
