// Less work beats faster work. A square's sum is the sum of its columns' sums, so two passes of 2r + 1
// additions take the place of (2r + 1)² of them.

#include "blur.h"

constexpr int threads = BLOCK * BLOCK;

// Each thread slides down ROWS pixels of one column. After the first, each costs one addition and one
// subtraction.
__global__ void sumColumns(const std::uint8_t* in, std::uint16_t* columns, int width, int height,
                           int radius) {
    const int x = blockIdx.y * threads + threadIdx.x;
    const int top = blockIdx.x * ROWS;
    if (x >= width)
        return;

    int sum = 0;
    for (int y = top - radius; y <= top + radius; ++y)
        sum += in[clamped(y, height) * width + x];
    for (int y = top; y < min(top + ROWS, height); ++y) {
        columns[y * width + x] = sum;
        sum += in[clamped(y + radius + 1, height) * width + x] - in[clamped(y - radius, height) * width + x];
    }
}

// Each block takes a piece of one row through shared memory.
__global__ void sumRows(const std::uint16_t* columns, std::uint8_t* out, int width, int radius) {
    extern __shared__ std::uint16_t piece[];
    const int left = blockIdx.y * threads;
    const int y = blockIdx.x;
    for (int i = threadIdx.x; i < threads + 2 * radius; i += threads)
        piece[i] = columns[y * width + clamped(left - radius + i, width)];
    __syncthreads();

    const int x = left + threadIdx.x;
    if (x >= width)
        return;
    unsigned sum = 0;
    for (int dx = 0; dx <= 2 * radius; ++dx)
        sum += piece[threadIdx.x + dx];
    out[y * width + x] = meanOf(sum, radius);
}

void run(const framerace::Call& call) {
    const int radius = call.integer("radius");
    auto* columns = call.scratch<std::uint16_t>(call.count);
    // A grid is at most 65,535 blocks high, so the picture's rows go along its x.
    const int across = framerace::groupsFor(call.width, threads);
    sumColumns<<<dim3(framerace::groupsFor(call.height, ROWS), across), threads, 0, call.stream()>>>(
        call.input<std::uint8_t>(), columns, call.width, call.height, radius);
    const std::size_t sharedBytes = (threads + 2 * radius) * sizeof(std::uint16_t);
    sumRows<<<dim3(call.height, across), threads, sharedBytes, call.stream()>>>(
        columns, call.output<std::uint8_t>(), call.width, radius);
}
