#pragma once

// Tiles of kernel values in double.

#include "kernels/svm/gpu_common.h"

namespace framerace::svm {

constexpr unsigned wholeWarp = 0xffffffff;

/// Called by a whole warp.
__device__ __forceinline__ double squaredNormOf(const DeviceRows& rows, int row, const Space& space) {
    double sum = shareOfSquaredNorm(rows, row, space, threadIdx.x % 32);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(wholeWarp, sum, distance);
    return sum;
}

/// Adds one stage to a warp's 32x32 products. With g = lane / 4 and t = lane % 4, sums[i][j] is that of rows
/// 8i + g and 8 (j / 2) + 2t + j % 2.
__device__ __forceinline__ void multiplyStage(double (&sums)[4][8], const double (*down)[fineDepth + 4],
                                              const double (*across)[fineDepth + 4]) {
    const int g = threadIdx.x % 32 / 4;
    const int t = threadIdx.x % 4;
#if __CUDA_ARCH__ >= 900
#pragma unroll
    for (int k = 0; k < fineDepth; k += 4)
#pragma unroll
        for (int i = 0; i < 4; i += 2)
#pragma unroll
            for (int j = 0; j < 8; j += 2)
                asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
                    "{%0, %1, %2, %3};"
                    : "+d"(sums[i][j]), "+d"(sums[i][j + 1]), "+d"(sums[i + 1][j]), "+d"(sums[i + 1][j + 1])
                    : "d"(down[8 * i + g][k + t]), "d"(down[8 * i + 8 + g][k + t]),
                      "d"(across[4 * j + g][k + t]));
#else
#pragma unroll 2
    for (int k = 0; k < fineDepth; ++k)
#pragma unroll
        for (int i = 0; i < 4; ++i)
#pragma unroll
            for (int j = 0; j < 8; ++j)
                sums[i][j] = fma(down[8 * i + g][k], across[j / 2 * 8 + 2 * t + j % 2][k], sums[i][j]);
#endif
}

/// Fills tile.values with the kernel values of 64 rows of `down` and 64 of `across`. Threads 0 to 63 name the
/// former in `row`, and the others the latter. Begins and ends with a barrier.
__device__ __forceinline__ void computeTile(FineTile& tile, const Space& space, const DeviceRows& down,
                                            const DeviceRows& across, int row) {
    constexpr int rowsPerPass = fineThreads / fineDepth;
    constexpr int passes = 2 * fineTile / rowsPerPass;
    const int thread = threadIdx.x;
    const Kernel& kernel = space.kernel;
    __syncthreads();
    tile.name(thread, row, kernel, down, across);
    __syncthreads();

    double next[passes];
    double centre = 0;
    const auto fetch = [&](int k) {
        centre = k < space.columns ? space.centre[k] : 0;
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            const DeviceRows& from = pass < passes / 2 ? down : across;
            const std::size_t index = tile.rows[pass * rowsPerPass + thread / fineDepth];
            next[pass] = k < min(from.columns, space.columns) ? from.data[index * from.columns + k] : 0;
        }
    };
    const int firstDown = thread / 64 * 32;
    const int firstAcross = thread / 32 % 2 * 32;
    double sums[4][8] = {};
    fetch(thread % fineDepth);
    for (int first = 0; first < space.columns; first += fineDepth) {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass)
            tile.stage[pass * rowsPerPass + thread / fineDepth][thread % fineDepth] = next[pass] - centre;
        __syncthreads();
        fetch(first + fineDepth + thread % fineDepth);
        multiplyStage(sums, tile.stage + firstDown, tile.stage + fineTile + firstAcross);
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j)
            tile.values[firstDown + 8 * i + thread % 32 / 4]
                       [firstAcross + j / 2 * 8 + thread % 4 * 2 + j % 2] = sums[i][j];
    __syncthreads();
    tile.finish(thread, kernel);
    __syncthreads();
}

} // namespace framerace::svm
