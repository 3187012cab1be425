#include "kernels/core/portable.h"
#include "kernels/cuda/runtime.h"
#include "kernels/primitives/arrays.h"

namespace framerace::primitives {

namespace {

constexpr int threads = 256;
constexpr int perThread = 4; ///< One 16-byte load.

__device__ float cubed(float x) {
    return x * x * x;
}

__global__ void cube(const float* __restrict__ input, float* __restrict__ output, int count) {
    const int first = (blockIdx.x * threads + threadIdx.x) * perThread;
    if (first + perThread <= count) {
        const float4 x = *reinterpret_cast<const float4*>(input + first);
        *reinterpret_cast<float4*>(output + first) = {cubed(x.x), cubed(x.y), cubed(x.z), cubed(x.w)};
    } else {
        for (int index = first; index < count; ++index)
            output[index] = cubed(input[index]);
    }
}

} // namespace

void enqueueCube(const Slice& slice) {
    const int blocks = divUp(slice.count, threads * perThread);
    cube<<<blocks, threads, 0, slice.stream>>>(slice.input, slice.output, slice.count);
    cuda::checkLaunch("cubing an array");
}

} // namespace framerace::primitives
