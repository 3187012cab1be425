// Four numbers for each thread. The kernel only waits for memory, and wider loads keep more bytes on their
// way.

#include <framerace/kernel.h>

__device__ float cubed(float x) {
    return x * x * x;
}

__global__ void cubeFour(const float* in, float* out, std::size_t count) {
    const std::size_t first = 4 * (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x);
    if (first + 4 <= count) {
        // Framerace's buffers are aligned, so they may be read as float4.
        const float4 v = *reinterpret_cast<const float4*>(in + first);
        *reinterpret_cast<float4*>(out + first) = {cubed(v.x), cubed(v.y), cubed(v.z), cubed(v.w)};
    } else {
        for (std::size_t i = first; i < count; ++i)
            out[i] = cubed(in[i]);
    }
}

void run(const framerace::Call& call) {
    const int blocks = framerace::groupsFor(call.count, 4 * THREADS);
    cubeFour<<<blocks, THREADS, 0, call.stream()>>>(call.input<float>(), call.output<float>(), call.count);
}
