// One plain kernel for each step. Sweep filter-size to see the first step take over.

#include "kernels.cuh"

__global__ void smooth(const __grid_constant__ Steps steps) {
    atOwnPixel(steps, [&](int x, int y) { steps.smooth(x, y); });
}

// An edge may grow by as little as one pixel in each launch.
__global__ void growEdges(Steps steps, int* changed) {
    atOwnPixel(steps, [&](int x, int y) {
        if (joinsAnEdge(steps.marks, x, y)) {
            steps.marks(x, y) = Edge;
            *changed = 1;
        }
    });
}

void run(const framerace::Call& call) {
    const Steps steps(call);
    launch(call, smooth, steps);
    launch(call, findGradients, steps);
    launch(call, thin, steps);
    launchUntilStill(call, growEdges, steps);
    launch(call, dropWeakMarks, steps);
}
