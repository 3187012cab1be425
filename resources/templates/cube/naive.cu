// One thread for each number. THREADS comes from "tuning" in algorithm.json.

#include <framerace/kernel.h>

__global__ void cube(const float* in, float* out, std::size_t count) {
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    // The last block has more threads than there are numbers left.
    if (i < count)
        out[i] = in[i] * in[i] * in[i];
}

void run(const framerace::Call& call) {
    const int blocks = framerace::groupsFor(call.count, THREADS);
    cube<<<blocks, THREADS, 0, call.stream()>>>(call.input<float>(), call.output<float>(), call.count);
}
