#pragma once

// The single path's filter, which scores all references before it has a limit for them.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

/// The sum of the squares of the query's rounded features.
template <typename Precision>
FRAMERACE_HD float normOf(const QueryState& state) {
    return static_cast<float>(Precision::filter == byteFilter ? state.byteNorms.row : state.norm);
}

/// A warp scores its fragment of a panel. Returns the likeliest neighbour among this thread's scores.
template <typename Warp, typename Precision>
FRAMERACE_HD Key scoreFragment(const Tile& tile, const Chunk& chunk, int panel, unsigned thread, float norm) {
    using Score = typename Precision::Score;
    constexpr int loads = 4 * Precision::featureBytes; // Together they take 128 features.
    const Packed<Precision>& packed = Precision::of(tile);
    const int lane = thread % 32;
    const int steps = slicesOf<Precision>(tile.dimensions) * stepsPerSlice;
    const int first = panel * panelRows + thread / 32 * 16 + lane % 4 * 2;
    const uint4* references = packed.rows + static_cast<std::size_t>(panel) * steps * stepVectors + thread;
    const Score terms[4] = {packed.terms[first], packed.terms[first + 1], packed.terms[first + 8],
                            packed.terms[first + 9]};
    Score products[2][4] = {};
    for (int base = 0; base < steps; base += loads) {
        uint4 right[loads];
        FRAMERACE_UNROLL
        for (int i = 0; i < loads; ++i)
            right[i] =
                loadOnce(references + static_cast<std::size_t>(std::min(base + i, steps - 1)) * stepVectors);
        FRAMERACE_UNROLL
        for (int i = 0; i < loads; ++i) {
            const uint4 loaded = loadConstant(
                Precision::of(chunk).rows +
                static_cast<std::size_t>(std::min(base + i, steps - 1)) * stepVectors + lane % 4);
            const bool inside = base + i < steps;
            const std::uint32_t left[4] = {inside ? loaded.x : 0, 0, inside ? loaded.z : 0, 0};
            multiply<Warp>(products[0], left, right[i].x, right[i].y);
            multiply<Warp>(products[1], left, right[i].z, right[i].w);
        }
    }
    if (lane >= 16)
        return noKey;
    // The first 8 rows of the product are all the query's, so 16 lanes can take a score each.
    const int which = lane / 4;
    const Score score = which == 0   ? products[0][0] + terms[0]
                        : which == 1 ? products[0][1] + terms[1]
                        : which == 2 ? products[1][0] + terms[2]
                                     : products[1][1] + terms[3];
    const int place = first + which / 2 * 8 + which % 2;
    chunk.scores[place] = std::bit_cast<unsigned>(score);
    return place < tile.visits ? keyOf(std::fabs(norm - 2 * static_cast<float>(score)), place) : noKey;
}

/// Whether a reference with this stored score must be measured.
template <typename Score>
FRAMERACE_HD bool passes(unsigned stored, Score queryTerm) {
    return std::bit_cast<Score>(stored) >= -queryTerm;
}

} // namespace framerace::knn::gpu
