#pragma once

// Distances with OpenCV's rounding. The build forbids fused multiply-add.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

/// One of groupsOf(dimensions) groups. A single feature is padded with zeros, which change no sum.
FRAMERACE_HD float4 loadGroup(const float* row, int group, int dimensions) {
    if (dimensions % 4 == 0)
        return loadConstant(reinterpret_cast<const float4*>(row) + group);
    const int full = dimensions / 4;
    if (group >= full)
        return {loadConstant(row + 3 * full + group), 0, 0, 0};
    const float* from = row + 4 * group;
    return {loadConstant(from), loadConstant(from + 1), loadConstant(from + 2), loadConstant(from + 3)};
}

FRAMERACE_HD float groupSum(const float4& a, const float4& b) {
    const float x = a.x - b.x;
    const float y = a.y - b.y;
    const float z = a.z - b.z;
    const float w = a.w - b.w;
    return x * x + y * y + z * z + w * w;
}

/// One thread's part when a block measures `count` rows, at most shape.rows, in passes of width() groups. All
/// threads compute the groups' sums; only adding those up must be done in order, by a thread for each row.
struct Measurement {
    const BlockShape& shape;
    int thread;
    int dimensions;
    int count;
    float* sums;

    FRAMERACE_HD int width() const { return 1 << shape.groupShift; }

    /// Stores the sums of the pass that begins with group `base`. The barrier keeps those of the pass before
    /// until they have been added.
    template <typename Block, typename RowFor>
    FRAMERACE_HD void sumGroups(int base, const float* query, RowFor rowFor) const {
        const int column = thread & (width() - 1);
        const int firstRow = thread >> shape.groupShift;
        const int rowStep = shape.threads >> shape.groupShift;
        const bool inside = base + column < groupsOf(dimensions);
        const int group = inside ? base + column : 0;
        const float4 ours = loadGroup(query, group, dimensions);
        float* to = sums + firstRow * shape.sumStride() + column;
        if (dimensions % 4 == 0) {
            float4 theirs[loadsPerThread];
            FRAMERACE_UNROLL
            for (int i = 0; i < loadsPerThread; ++i) // Spare loads repeat the last row.
                theirs[i] = loadConstant(
                    reinterpret_cast<const float4*>(rowFor(std::min(firstRow + i * rowStep, count - 1))) +
                    group);
            if (base > 0)
                Block::barrier();
            int left = count - firstRow; // Counting down keeps fewer registers than comparing each row.
            FRAMERACE_UNROLL
            for (int i = 0; i < loadsPerThread; ++i, left -= rowStep, to += rowStep * shape.sumStride())
                if (left > 0)
                    *to = inside ? groupSum(ours, theirs[i]) : 0;
        } else {
            if (base > 0)
                Block::barrier();
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
            for (int row = firstRow; row < count; row += rowStep, to += rowStep * shape.sumStride()) {
                const float sum = groupSum(ours, loadGroup(rowFor(row), group, dimensions));
                *to = inside ? sum : 0;
            }
        }
    }

    /// The total of this thread's row after that pass.
    FRAMERACE_HD float addSums(int base, float total) const {
        if (thread < count) {
            const auto* mine = reinterpret_cast<const float4*>(sums + thread * shape.sumStride());
            const int quads = divUp(std::min(width(), groupsOf(dimensions) - base), 4);
            FRAMERACE_UNROLL_BY_8
            for (int quad = 0; quad < quads; ++quad) {
                const float4 four = mine[quad];
                total = total + four.x + four.y + four.z + four.w;
            }
        }
        return total;
    }
};

} // namespace framerace::knn::gpu
