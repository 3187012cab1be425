// Neighbouring threads read nearly the same pixels. So each block copies its part of the picture, with a
// margin of one radius, into shared memory once. The inner loop then needs no test for the border either.

#include "blur.h"

__global__ void blurTile(const std::uint8_t* in, std::uint8_t* out, int width, int height, int radius) {
    extern __shared__ std::uint8_t tile[];
    const int side = BLOCK + 2 * radius;
    const int left = blockIdx.x * BLOCK;
    const int top = blockIdx.y * BLOCK;
    for (int row = threadIdx.y; row < side; row += BLOCK)
        for (int column = threadIdx.x; column < side; column += BLOCK)
            tile[row * side + column] =
                in[clamped(top - radius + row, height) * width + clamped(left - radius + column, width)];
    __syncthreads(); // Every thread must get here, so none may return earlier.

    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y;
    if (x >= width || y >= height)
        return;
    const std::uint8_t* corner = tile + threadIdx.y * side + threadIdx.x;
    unsigned sum = 0;
    for (int dy = 0; dy <= 2 * radius; ++dy)
        for (int dx = 0; dx <= 2 * radius; ++dx)
            sum += corner[dy * side + dx];
    out[y * width + x] = meanOf(sum, radius);
}

void run(const framerace::Call& call) {
    const int radius = call.integer("radius");
    const int side = BLOCK + 2 * radius;
    const dim3 block(BLOCK, BLOCK);
    const dim3 grid(framerace::groupsFor(call.width, BLOCK), framerace::groupsFor(call.height, BLOCK));
    blurTile<<<grid, block, side * side, call.stream()>>>(
        call.input<std::uint8_t>(), call.output<std::uint8_t>(), call.width, call.height, radius);
}
