#pragma once

// Tiles of kernel values from rows of integers. See fixed_point.h.

#include "kernels/svm/gpu_kernel_values.h"
#include "kernels/svm/gpu_products.cuh"
#include "kernels/svm/gpu_train.h"

namespace framerace::svm {

/// Adds four features to a thread's products of 8 rows down and 4 across.
__device__ __forceinline__ void multiplyIntegers(std::int64_t (&sums)[8][4], const int (*stage)[2 * fineTile],
                                                 int firstDown, int firstAcross) {
#pragma unroll
    for (int k = 0; k < integersPerLoad; ++k) {
        const int4 upper = *reinterpret_cast<const int4*>(&stage[k][firstDown]);
        const int4 lower = *reinterpret_cast<const int4*>(&stage[k][firstDown + 4]);
        const int4 other = *reinterpret_cast<const int4*>(&stage[k][fineTile + firstAcross]);
        const int down[] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
        const int across[] = {other.x, other.y, other.z, other.w};
#pragma unroll
        for (int i = 0; i < 8; ++i)
#pragma unroll
            for (int j = 0; j < 4; ++j)
                asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sums[i][j]) : "r"(down[i]), "r"(across[j]));
    }
}

/// Fills tile.cells with the work's content for 64 rows down and 64 across. Threads 0 to 63 name the former
/// in `row`, and the others the latter. Begins and ends with a barrier.
__device__ __forceinline__ void computeTile(IntegerTile& tile, const Workspace& work, int row) {
    constexpr int loads = fineDepth / integersPerLoad;
    const IntegerRows& rows = work.integers;
    const auto* own = reinterpret_cast<const int4*>(rows.data + static_cast<std::size_t>(row) * rows.pitch);
    int4 next[loads];
    const auto fetch = [&](int first) {
#pragma unroll
        for (int load = 0; load < loads; ++load)
            next[load] = first + load * integersPerLoad < rows.pitch
                             ? __ldg(own + first / integersPerLoad + load)
                             : int4{};
    };
    fetch(0);
    __syncthreads();
    tile.squaredNorms[threadIdx.x] = rows.squaredNorms[row];

    const int firstDown = threadIdx.x / 16 * 8;
    const int firstAcross = threadIdx.x % 16 * 4;
    std::int64_t sums[8][4] = {};
    for (int first = 0; first < rows.pitch; first += fineDepth) {
#pragma unroll
        for (int load = 0; load < loads; ++load) {
            const int features[] = {next[load].x, next[load].y, next[load].z, next[load].w};
#pragma unroll
            for (int k = 0; k < integersPerLoad; ++k)
                tile.stage[load * integersPerLoad + k][threadIdx.x] = features[k];
        }
        __syncthreads();
        fetch(first + fineDepth);
#pragma unroll 1
        for (int k = 0; k < min(fineDepth, rows.pitch - first); k += integersPerLoad)
            multiplyIntegers(sums, tile.stage + k, firstDown, firstAcross);
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < 8; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j)
            tile.cells[firstDown + i][firstAcross + j].dot = sums[i][j];
    __syncthreads();
    finishTile(tile, work, threadIdx.x);
    __syncthreads();
}

} // namespace framerace::svm
