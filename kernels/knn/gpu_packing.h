#pragma once

// Rounds rows to half precision for the tensor cores. `Half` is a type that rounds a float to the nearest
// half.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

constexpr int maxPackWarps = 32;

constexpr int packWarpsFor(int dimensions) {
    return std::min(maxPackWarps, slicesOf(dimensions) * stepsPerSlice);
}

template <typename Half>
FRAMERACE_HD std::uint16_t bitsOf(const Half& half) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &half, sizeof bits);
    return bits;
}

/// Features `first` to `first + 3` of a row as halves, or zeros if it is not `real`. Adds their squares to
/// `norm`.
template <typename Half>
FRAMERACE_HD uint2 packFour(const Tile& tile, const float* row, bool real, int first, double& norm) {
    unsigned bits[4];
    FRAMERACE_UNROLL
    for (int i = 0; i < 4; ++i) {
        const int feature = std::min(first + i, tile.dimensions - 1); // No branch keeps the loads apart.
        const float value =
            tile.bound.scaled(loadConstant(row + feature), loadConstant(tile.centre + feature));
        const Half half(real && feature == first + i ? value : 0);
        bits[i] = bitsOf(half);
        norm += static_cast<float>(half) * static_cast<float>(half); // 22 bits: exact.
    }
    return {bits[0] | bits[1] << 16, bits[2] | bits[3] << 16};
}

/// A thread's share of the norms of rows lane / 4 and lane / 4 + 8 of a fragment.
struct NormShares {
    double upper = 0;
    double lower = 0;
};

/// The warps of a block take turns at the steps of a fragment.
template <typename Half, bool Queries>
FRAMERACE_HD NormShares packSteps(const Tile& tile, const Chunk& chunk, unsigned fragment, int lane, int warp,
                                  int warps) {
    const int count = Queries ? chunk.count : tile.visits;
    const auto source = [&](int index) {
        index = std::min(index, count - 1);
        return Queries ? rowAt(chunk.values, index, tile.dimensions)
                       : rowAt(tile.values, tile.order[index], tile.dimensions);
    };
    const int upperIndex = fragment * 16 + lane / 4;
    const float* upperRow = source(upperIndex);
    const float* lowerRow = source(upperIndex + 8);
    const int steps = slicesOf(tile.dimensions) * stepsPerSlice;
    uint4* to = (Queries ? chunk.halves : tile.halves) +
                std::size_t{fragment} / fragmentsPerPanel * steps * stepVectors +
                fragment % fragmentsPerPanel * 32 + lane;
    NormShares norms;
    for (int step = warp; step < steps; step += warps) {
        const uint2 upper =
            packFour<Half>(tile, upperRow, upperIndex < count, step * 16 + lane % 4 * 4, norms.upper);
        const uint2 lower =
            packFour<Half>(tile, lowerRow, upperIndex + 8 < count, step * 16 + lane % 4 * 4, norms.lower);
        to[static_cast<std::size_t>(step) * stepVectors] =
            Queries ? uint4{upper.x, lower.x, upper.y, lower.y} : uint4{upper.x, upper.y, lower.x, lower.y};
    }
    return norms;
}

/// Gives a packed row, or one of the padding, its term. A query's state starts afresh.
template <bool Queries>
FRAMERACE_HD void finishRow(const Tile& tile, const Chunk& chunk, int index, double norm) {
    const int count = Queries ? chunk.count : tile.visits;
    if constexpr (Queries) {
        chunk.terms[index] = rejectAll;
        if (index < count)
            chunk.states[index] = {norm, 0, 0, 0};
        if (index == 0)
            chunk.hard[0] = 0;
    } else {
        tile.terms[index] = index < count ? tile.bound.referenceTerm(norm) : rejectAll;
    }
}

} // namespace framerace::knn::gpu
