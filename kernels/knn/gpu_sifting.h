#pragma once

// The single path's filter, which scores all references before it has a limit for them.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

/// A warp scores its fragment of a panel. Returns the likeliest neighbour among this thread's scores.
template <typename Warp>
FRAMERACE_HD Key scoreFragment(const Tile& tile, const Chunk& chunk, int panel, unsigned thread, float norm) {
    const int lane = thread % 32;
    const int steps = slicesOf(tile.dimensions) * stepsPerSlice;
    const int first = panel * panelRows + thread / 32 * 16 + lane % 4 * 2;
    const uint4* references = tile.halves + static_cast<std::size_t>(panel) * steps * stepVectors + thread;
    const float terms[4] = {tile.terms[first], tile.terms[first + 1], tile.terms[first + 8],
                            tile.terms[first + 9]};
    float products[2][4] = {};
    for (int base = 0; base < steps; base += loadsPerThread) {
        uint4 right[loadsPerThread];
        FRAMERACE_UNROLL
        for (int i = 0; i < loadsPerThread; ++i)
            right[i] =
                loadOnce(references + static_cast<std::size_t>(std::min(base + i, steps - 1)) * stepVectors);
        FRAMERACE_UNROLL
        for (int i = 0; i < loadsPerThread; ++i) {
            const uint4 loaded = loadConstant(
                chunk.halves + static_cast<std::size_t>(std::min(base + i, steps - 1)) * stepVectors +
                lane % 4);
            const bool inside = base + i < steps;
            const std::uint32_t left[4] = {inside ? loaded.x : 0, 0, inside ? loaded.z : 0, 0};
            Warp::multiplyHalves(products[0], left, right[i].x, right[i].y);
            Warp::multiplyHalves(products[1], left, right[i].z, right[i].w);
        }
    }
    if (lane >= 16)
        return noKey;
    // The first 8 rows of the product are all the query's, so 16 lanes can take a score each.
    const int which = lane / 4;
    const float score = which == 0   ? products[0][0] + terms[0]
                        : which == 1 ? products[0][1] + terms[1]
                        : which == 2 ? products[1][0] + terms[2]
                                     : products[1][1] + terms[3];
    const int place = first + which / 2 * 8 + which % 2;
    chunk.scores[place] = score;
    return place < tile.visits ? keyOf(std::fabs(norm - 2 * score), place) : noKey;
}

/// Whether a reference with this stored score must be measured.
FRAMERACE_HD bool passes(float score, float queryTerm) {
    return score + queryTerm >= 0;
}

} // namespace framerace::knn::gpu
