#pragma once

// Distances with OpenCV's rounding. The build forbids fused multiply-add.

#include "kernels/knn/gpu_plan.h"

namespace framerace::knn::gpu {

__device__ __forceinline__ const float* rowAt(const float* values, int row, int dimensions) {
    return values + static_cast<std::size_t>(row) * dimensions;
}

/// One of groupsOf(dimensions) groups. A single feature is padded with zeros, which change no sum.
__device__ __forceinline__ float4 loadGroup(const float* row, int group, int dimensions) {
    if (dimensions % 4 == 0)
        return __ldg(reinterpret_cast<const float4*>(row) + group);
    const int full = dimensions / 4;
    if (group >= full)
        return {__ldg(row + 3 * full + group), 0, 0, 0};
    const float* from = row + 4 * group;
    return {__ldg(from), __ldg(from + 1), __ldg(from + 2), __ldg(from + 3)};
}

__device__ __forceinline__ float groupSum(const float4& a, const float4& b) {
    const float x = a.x - b.x;
    const float y = a.y - b.y;
    const float z = a.z - b.z;
    const float w = a.w - b.w;
    return x * x + y * y + z * z + w * w;
}

/// The whole block measures `count` rows, at most shape.rows, and thread i < count returns the distance of
/// row `rowFor(i)`. All threads compute the groups' sums; only adding those up must be done in order.
/// A barrier must come before `sums` is used again.
template <typename RowFor>
__device__ __forceinline__ float measureRows(const BlockShape& shape, const float* query, int dimensions,
                                             int count, float* sums, RowFor rowFor) {
    const int thread = static_cast<int>(threadIdx.x);
    const int width = 1 << shape.groupShift;
    const int groups = groupsOf(dimensions);
    const int column = thread & (width - 1);
    const int firstRow = thread >> shape.groupShift;
    const int rowStep = shape.threads >> shape.groupShift;
    float total = 0;
    for (int base = 0; base < groups; base += width) {
        const bool inside = base + column < groups;
        const int group = inside ? base + column : 0;
        const float4 ours = loadGroup(query, group, dimensions);
        float* to = sums + firstRow * shape.sumStride() + column;
        if (dimensions % 4 == 0) {
            float4 theirs[loadsPerThread];
#pragma unroll
            for (int i = 0; i < loadsPerThread; ++i) // Spare loads repeat the last row.
                theirs[i] = __ldg(
                    reinterpret_cast<const float4*>(rowFor(min(firstRow + i * rowStep, count - 1))) + group);
            if (base > 0)
                __syncthreads();
#pragma unroll
            for (int i = 0; i < loadsPerThread; ++i)
                if (firstRow + i * rowStep < count)
                    to[i * rowStep * shape.sumStride()] = inside ? groupSum(ours, theirs[i]) : 0;
        } else {
            if (base > 0)
                __syncthreads();
#pragma unroll 4
            for (int row = firstRow; row < count; row += rowStep, to += rowStep * shape.sumStride()) {
                const float sum = groupSum(ours, loadGroup(rowFor(row), group, dimensions));
                *to = inside ? sum : 0;
            }
        }
        __syncthreads();
        if (thread < count) {
            const auto* mine = reinterpret_cast<const float4*>(sums + thread * shape.sumStride());
            const int quads = divUp(min(width, groups - base), 4);
#pragma unroll 8
            for (int quad = 0; quad < quads; ++quad) {
                const float4 four = mine[quad];
                total = total + four.x + four.y + four.z + four.w;
            }
        }
    }
    return total;
}

} // namespace framerace::knn::gpu
