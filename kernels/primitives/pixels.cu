// Gray conversion and histogram equalisation.

#include "kernels/primitives/gpu.h"

#include <algorithm>

namespace framerace::primitives {

namespace {

constexpr int threads = grayLevels;
constexpr int rowsPerBlock = 16;
constexpr int maxGridRows = 65535;

dim3 gridFor(const ImageView& image) {
    return dim3(divUp(image.width, threads), std::min(divUp(image.height, rowsPerBlock), maxGridRows));
}

/// Calls `visit(y, x)` for this thread's pixels.
template <typename Visit>
__device__ void forOwnPixels(const ImageView& image, Visit visit) {
    const int x = blockIdx.x * threads + threadIdx.x;
    if (x >= image.width)
        return;
#pragma unroll 4
    for (std::size_t y = blockIdx.y; y < image.height; y += gridDim.y)
        visit(y, x);
}

__global__ void convertToGray(ImageView image, std::uint8_t* __restrict__ gray, std::size_t pitch) {
    forOwnPixels(image, [&](std::size_t y, int x) {
        const std::uint8_t* pixel = image.data + y * image.stride + x * image.channels;
        gray[y * pitch + x] =
            image.channels < 3 ? __ldg(pixel) : grayOf(__ldg(pixel), __ldg(pixel + 1), __ldg(pixel + 2));
    });
}

__global__ void countValues(ImageView gray, std::uint32_t* histogram) {
    __shared__ std::uint32_t counts[grayLevels];
    counts[threadIdx.x] = 0;
    __syncthreads();
    forOwnPixels(
        gray, [&](std::size_t y, int x) { atomicAdd(&counts[__ldg(gray.data + y * gray.stride + x)], 1); });
    __syncthreads();
    if (counts[threadIdx.x] != 0)
        atomicAdd(&histogram[threadIdx.x], counts[threadIdx.x]);
}

/// Replaces each count by the new value of its level.
__global__ void makeTable(std::uint32_t* histogram) {
    __shared__ std::uint32_t counts[grayLevels];
    counts[threadIdx.x] = histogram[threadIdx.x];
    __syncthreads();
    histogram[threadIdx.x] = equalizedValue(counts, threadIdx.x);
}

__global__ void applyTable(ImageView gray, const std::uint32_t* __restrict__ table, std::uint8_t* to,
                           std::size_t pitch) {
    forOwnPixels(gray,
                 [&](std::size_t y, int x) { to[y * pitch + x] = table[gray.data[y * gray.stride + x]]; });
}

} // namespace

void enqueueGray(const ImageView& image, std::uint8_t* gray, std::size_t pitch, cudaStream_t stream) {
    convertToGray<<<gridFor(image), threads, 0, stream>>>(image, gray, pitch);
    cuda::checkLaunch("converting to gray");
}

void enqueueEqualize(const ImageView& gray, std::uint8_t* to, std::size_t pitch, std::uint32_t* histogram,
                     cudaStream_t stream) {
    cuda::check(cudaMemsetAsync(histogram, 0, grayLevels * sizeof(*histogram), stream),
                "clearing a histogram");
    countValues<<<gridFor(gray), threads, 0, stream>>>(gray, histogram);
    makeTable<<<1, threads, 0, stream>>>(histogram);
    applyTable<<<gridFor(gray), threads, 0, stream>>>(gray, histogram, to, pitch);
    cuda::checkLaunch("equalising a histogram");
}

} // namespace framerace::primitives
