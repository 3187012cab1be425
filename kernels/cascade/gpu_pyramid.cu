#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/gpu_threads.cuh"
#include "kernels/cuda/launch.cuh"

namespace framerace::cascade {

namespace {

constexpr int threads = 256;
constexpr int pixelsPerWord = 4;
constexpr int wordsAcross = pyramidBlock.width / pixelsPerWord;
constexpr int rowsPerThread = pyramidBlock.height / (threads / wordsAcross);

/// Makes every level of a batch.
__global__ void __launch_bounds__(threads) makePyramid(PyramidWork work, Launch launch) {
    cuda::admitNextKernel();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *work.state = {};
    const int index = ownerOfBlock(work.firstBlocks, launch);
    const GpuLevel target = work.levels[index];
    const Size size = target.level.size;
    const int block = blockIdx.x - work.firstBlocks[index];
    const int blocksAcross = divUp(size.width, int{pyramidBlock.width});
    const int x = block % blocksAcross * pyramidBlock.width + threadIdx.x % wordsAcross * pixelsPerWord;
    const int top = block / blocksAcross * pyramidBlock.height + threadIdx.x / wordsAcross * rowsPerThread;
    if (x >= size.width || top >= size.height)
        return;

    Tap columns[pixelsPerWord];
#pragma unroll
    for (int pixel = 0; pixel < pixelsPerWord; ++pixel)
        columns[pixel] = work.taps[target.level.columnTaps + min(x + pixel, size.width - 1)];
    std::uint32_t words[rowsPerThread] = {};
#pragma unroll
    for (int row = 0; row < rowsPerThread; ++row) {
        const Tap rowTap = work.taps[target.level.rowTaps + min(top + row, size.height - 1)];
#pragma unroll
        for (int pixel = 0; pixel < pixelsPerWord; ++pixel)
            words[row] |= resample(work.gray.data, work.gray.stride, columns[pixel], rowTap) << 8 * pixel;
    }
    std::uint8_t* out = work.atlas + target.offset + static_cast<std::size_t>(top) * target.pitch + x;
#pragma unroll
    for (int row = 0; row < rowsPerThread; ++row)
        if (top + row < size.height)
            *reinterpret_cast<std::uint32_t*>(out + row * target.pitch) = words[row];
}

} // namespace

void launchPyramid(const PyramidWork& work, const Launch& launch, cudaStream_t stream) {
    makePyramid<<<launch.blocks, threads, 0, stream>>>(work, launch);
    cuda::checkLaunch("making the pyramid");
}

} // namespace framerace::cascade
