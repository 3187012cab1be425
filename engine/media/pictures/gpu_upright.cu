#include "engine/media/pictures/gpu_upright.h"

#include "kernels/cuda/runtime.h"

namespace framerace {

namespace {

__global__ void copyUpright(UprightCopy copy) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x < copy.width() && y < copy.height())
        copy(x, y);
}

} // namespace

void enqueue(const UprightCopy& copy, cudaStream_t stream) {
    const dim3 block(32, 8);
    const dim3 grid(divUp<unsigned>(copy.width(), block.x), divUp<unsigned>(copy.height(), block.y));
    copyUpright<<<grid, block, 0, stream>>>(copy);
    cuda::checkLaunch("turning a picture upright");
}

} // namespace framerace
