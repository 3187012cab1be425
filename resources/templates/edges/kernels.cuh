#pragma once

// What both GPU files share: a thread for each pixel, and the steps that are the same in both.

#include "steps.h"

/// Runs the body of a kernel only for threads that lie inside the picture.
template <typename Step>
__device__ void atOwnPixel(const Steps& steps, Step step) {
    const int x = blockIdx.x * BLOCK + threadIdx.x;
    const int y = blockIdx.y * BLOCK + threadIdx.y;
    if (x < steps.input.width && y < steps.input.height)
        step(x, y);
}

__global__ void findGradients(Steps steps) {
    atOwnPixel(steps, [&](int x, int y) { steps.findGradient(x, y); });
}

__global__ void thin(Steps steps) {
    atOwnPixel(steps, [&](int x, int y) { steps.thin(x, y); });
}

__global__ void dropWeakMarks(Steps steps) {
    atOwnPixel(steps, [&](int x, int y) { steps.marks(x, y) = steps.marks(x, y) == Edge ? Edge : None; });
}

template <typename... Arguments>
void launch(const framerace::Call& call, void (*kernel)(Arguments...), Arguments... arguments) {
    const dim3 grid(framerace::groupsFor(call.width, BLOCK), framerace::groupsFor(call.height, BLOCK));
    kernel<<<grid, dim3(BLOCK, BLOCK), 0, call.stream()>>>(arguments...);
}

/// Launches the kernel until it changes nothing. Each time, the host has to wait for the GPU's answer.
inline void launchUntilStill(const framerace::Call& call, void (*kernel)(Steps, int*), const Steps& steps) {
    int* changed = call.scratch<int>(1);
    int again = 0;
    do {
        cudaMemsetAsync(changed, 0, sizeof(int), call.stream());
        launch(call, kernel, steps, changed);
        cudaMemcpyAsync(&again, changed, sizeof(int), cudaMemcpyDeviceToHost, call.stream());
    } while (cudaStreamSynchronize(call.stream()) == cudaSuccess && again != 0);
}
