// Two cures for naive.cu: the filter has two short passes, and an edge crosses a whole block in one launch.

#include "kernels.cuh"

// __grid_constant__ lets the threads index the weights where they lie. Otherwise each might get a copy.
__global__ void smoothColumns(const __grid_constant__ Steps steps, Plane<int> columns) {
    atOwnPixel(steps, [&](int x, int y) {
        int sum = 0;
        for (int d = -steps.filter.radius; d <= steps.filter.radius; ++d)
            sum += steps.filter[d] * steps.input(x, y + d);
        columns(x, y) = sum;
    });
}

__global__ void smoothRows(const __grid_constant__ Steps steps, Plane<int> columns) {
    atOwnPixel(steps, [&](int x, int y) {
        int sum = 0;
        for (int d = -steps.filter.radius; d <= steps.filter.radius; ++d)
            sum += steps.filter[d] * columns(x + d, y);
        steps.smoothed(x, y) = steps.filter.meanOf(sum);
    });
}

// The block goes on for as long as any of its threads has made an edge.
__global__ void growEdgesInBlock(Steps steps, int* changed) {
    bool grew = false;
    do {
        grew = false;
        atOwnPixel(steps, [&](int x, int y) {
            grew = joinsAnEdge(steps.marks, x, y);
            if (grew) {
                steps.marks(x, y) = Edge;
                *changed = 1;
            }
        });
    } while (__syncthreads_or(grew));
}

void run(const framerace::Call& call) {
    const Steps steps(call);
    const Plane<int> columns{call.scratch<int>(call.count), call.width, call.height};
    launch(call, smoothColumns, steps, columns);
    launch(call, smoothRows, steps, columns);
    launch(call, findGradients, steps);
    launch(call, thin, steps);
    launchUntilStill(call, growEdgesInBlock, steps);
    launch(call, dropWeakMarks, steps);
}
