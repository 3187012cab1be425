// The reference's two outer loops become a grid of threads. Each reads its whole square from global memory.

#include "blur.h"

__global__ void blur(const std::uint8_t* in, std::uint8_t* out, int width, int height, int radius) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    unsigned sum = 0;
    for (int dy = -radius; dy <= radius; ++dy)
        for (int dx = -radius; dx <= radius; ++dx)
            sum += in[clamped(y + dy, height) * width + clamped(x + dx, width)];
    out[y * width + x] = meanOf(sum, radius);
}

void run(const framerace::Call& call) {
    // BLOCK comes from "tuning" in algorithm.json.
    const dim3 block(BLOCK, BLOCK);
    const dim3 grid(framerace::groupsFor(call.width, BLOCK), framerace::groupsFor(call.height, BLOCK));
    blur<<<grid, block, 0, call.stream()>>>(call.input<std::uint8_t>(), call.output<std::uint8_t>(),
                                            call.width, call.height, call.integer("radius"));
}
