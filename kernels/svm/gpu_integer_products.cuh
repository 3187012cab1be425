#pragma once

// Tiles of kernel values from rows of integers. See fixed_point.h.

#include "kernels/svm/gpu_products.cuh"
#include "kernels/svm/gpu_train.h"

namespace framerace::svm {

/// The shared memory of a block of fineThreads threads.
struct IntegerTile {
    union Cell {
        std::int64_t dot;
        float value;
    };

    std::uint64_t squaredNorms[2 * fineTile]; ///< Of the rows down, then of those across.
    union {
        alignas(int4) int stage[fineDepth][2 * fineTile];
        Cell cells[fineTile][fineTile + 1]; ///< [down][across], padded against bank conflicts.
    };
};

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

/// Replaces each dot product by `valueOf(it, the squared distance)`.
__device__ __forceinline__ void finishCells(IntegerTile& tile, const auto& valueOf) {
    const int x = threadIdx.x % fineTile;
    const std::uint64_t own = tile.squaredNorms[fineTile + x];
#pragma unroll 4
    for (int y = threadIdx.x / fineTile; y < fineTile; y += fineThreads / fineTile) {
        const std::int64_t dot = tile.cells[y][x].dot;
        tile.cells[y][x].value =
            valueOf(dot, FixedPointKernel::squaredDistance(dot, own + tile.squaredNorms[y]));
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
    const FixedPointKernel& kernel = rows.kernel;
    if (kernel.kernel.type == KernelType::Rbf)
        finishCells(tile, [&](std::int64_t, std::uint64_t distance) { return kernel.rbf(distance); });
    else if (work.content == Content::Distances)
        finishCells(tile, [&](std::int64_t, std::uint64_t distance) { return kernel.inFloat(distance); });
    else if (kernel.kernel.type == KernelType::Linear)
        finishCells(tile, [&](std::int64_t dot, std::uint64_t) { return kernel.inFloat(dot); });
    else
        finishCells(tile, [&](std::int64_t dot, std::uint64_t) { return kernel.polynomialOrSigmoid(dot); });
    __syncthreads();
}

} // namespace framerace::svm
