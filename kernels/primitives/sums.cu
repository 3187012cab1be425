// Reduce and scan on a GPU. CUB's functions give the size of their scratch memory when that is null.

#include "kernels/core/portable.h"
#include "kernels/cuda/runtime.h"
#include "kernels/primitives/arrays.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

namespace framerace::primitives {

namespace {

constexpr int treeThreads = 256;

/// Gives one number for each block.
template <Reduction Kind>
__global__ void reduceTree(const float* input, int count, float* output) {
    __shared__ float values[treeThreads];
    const int index = blockIdx.x * treeThreads + threadIdx.x;
    const float neutral = Kind == Reduction::Sum ? 0 : INFINITY;
    values[threadIdx.x] = index < count ? input[index] : neutral;
    for (int half = treeThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            const float other = values[threadIdx.x + half];
            float& own = values[threadIdx.x];
            own = Kind == Reduction::Sum ? own + other : fminf(own, other);
        }
    }
    if (threadIdx.x == 0)
        output[blockIdx.x] = values[0];
}

/// Each pass puts its numbers behind those of the one before.
void enqueueTree(const Slice& slice, Reduction reduction) {
    const auto kernel = reduction == Reduction::Sum ? reduceTree<Reduction::Sum> : reduceTree<Reduction::Min>;
    const float* input = slice.input;
    auto* spare = static_cast<float*>(slice.scratch);
    int count = slice.count;
    do {
        const int blocks = divUp(count, treeThreads);
        kernel<<<blocks, treeThreads, 0, slice.stream>>>(input, count, blocks == 1 ? slice.output : spare);
        cuda::checkLaunch("reducing an array");
        input = spare;
        spare += count = blocks;
    } while (count > 1);
}

/// CUB's own Min begins at the largest finite number, which would then be the least of infinities.
struct Lesser {
    __device__ float operator()(float a, float b) const { return fminf(a, b); }
};

std::size_t reduceWithCub(Slice slice, Reduction reduction) {
    auto& [input, output, count, scratch, bytes, before, stream] = slice;
    cuda::check(
        reduction == Reduction::Sum
            ? cub::DeviceReduce::Sum(scratch, bytes, input, output, count, stream)
            : cub::DeviceReduce::Reduce(scratch, bytes, input, output, count, Lesser(), INFINITY, stream),
        "reducing an array");
    return bytes;
}

struct Widen {
    FRAMERACE_HD double operator()(float value) const { return value; }
};

struct Narrow {
    double before;
    FRAMERACE_HD float operator()(double sum) const { return static_cast<float>(before + sum); }
};

/// In double: a float would take the rounding of every tile into the next.
std::size_t scanWithCub(Slice slice) {
    cuda::check(cub::DeviceScan::InclusiveSum(
                    slice.scratch, slice.scratchBytes, thrust::make_transform_iterator(slice.input, Widen()),
                    thrust::make_transform_output_iterator(slice.output, Narrow{slice.before}), slice.count,
                    slice.stream),
                "scanning an array");
    return slice.scratchBytes;
}

} // namespace

void enqueueReduce(const Slice& slice, Reduction reduction, ReduceMethod method) {
    if (method == ReduceMethod::Tree)
        enqueueTree(slice, reduction);
    else
        reduceWithCub(slice, reduction);
}

std::size_t reduceScratchBytes(int count, Reduction reduction, ReduceMethod method) {
    return method == ReduceMethod::Tree ? 2 * sizeof(float) * divUp(count, treeThreads)
                                        : reduceWithCub({.count = count}, reduction);
}

void enqueueScan(const Slice& slice) {
    scanWithCub(slice);
}

std::size_t scanScratchBytes(int count) {
    return scanWithCub({.count = count});
}

} // namespace framerace::primitives
