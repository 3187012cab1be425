#pragma once

// The filter in half precision, which lists the references whose scores are not negative. See bound.h.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

// Four warps each score 64 queries against 64 references. A thread has 8 of the queries and 16 of the
// references.
constexpr int filterThreads = 128;
constexpr int ownQueries = 8;
using Scores = float[4][8][4];

/// What a thread works on, if its block takes a panel of queries through one of `runs` runs of the stage.
struct FilterPlace {
    int panels; ///< Of the run.
    int firstPanel;
    int firstQuery; ///< Of the thread, as are the others.
    int firstPlace;
    int queryOperand; ///< Where its operands begin in a slice.
    int referenceOperand;

    FRAMERACE_HD FilterPlace(const Stage& stage, unsigned queryPanel, unsigned run, unsigned runs,
                             unsigned thread) {
        const int lane = thread % 32;
        const int queryHalf = thread / 32 % 2;
        const int referenceHalf = thread / 64;
        const int stagePanels = divUp(stage.end - stage.begin, panelRows);
        const int skipped = stagePanels * run / runs;
        panels = stagePanels * (run + 1) / runs - skipped;
        firstPanel = stage.begin / panelRows + skipped;
        firstQuery = queryPanel * panelRows + queryHalf * 64 + lane / 4;
        firstPlace = firstPanel * panelRows + referenceHalf * 64 + lane % 4 * 2;
        queryOperand = queryHalf * 128 + lane;
        referenceOperand = referenceHalf * 128 + lane;
    }
};

/// The terms of a thread's queries, and of its references in one panel.
struct Terms {
    float queries[ownQueries];
    float2 references[8];

    FRAMERACE_HD void loadQueries(const Chunk& chunk, const FilterPlace& place) {
        FRAMERACE_UNROLL
        for (int i = 0; i < ownQueries; ++i)
            queries[i] = chunk.terms[place.firstQuery + i * 8];
    }

    FRAMERACE_HD void loadReferences(const Tile& tile, const FilterPlace& place, int panel) {
        FRAMERACE_UNROLL
        for (int j = 0; j < 8; ++j)
            references[j] = loadConstant(
                reinterpret_cast<const float2*>(tile.terms + place.firstPlace + panel * panelRows) + j * 4);
    }

    FRAMERACE_HD void start(Scores& scores) const {
        FRAMERACE_UNROLL
        for (int i = 0; i < ownQueries; ++i) {
            FRAMERACE_UNROLL
            for (int j = 0; j < 8; ++j) {
                scores[i / 2][j][i % 2 * 2] = queries[i] + references[j].x;
                scores[i / 2][j][i % 2 * 2 + 1] = queries[i] + references[j].y;
            }
        }
    }
};

/// A thread's passing scores wait in local memory, because listing one takes a round trip to global memory.
/// A hit holds a bit for each of the thread's references, then which of its queries, then which panel.
constexpr int maxHits = 24;
constexpr int hitQueryShift = 16;
constexpr int hitPanelShift = 19;

FRAMERACE_HD void noteHits(const Scores& scores, int panel, unsigned* hits, int& count) {
    FRAMERACE_UNROLL
    for (int i = 0; i < ownQueries; ++i) {
        unsigned signs = ~0U;
        FRAMERACE_UNROLL
        for (int bit = 15; bit >= 0; --bit)
            signs = appendSign(signs, scores[i / 2][bit / 2][i % 2 * 2 + bit % 2]);
        if (signs != ~0U)
            hits[count++] = ~signs | i << hitQueryShift | static_cast<unsigned>(panel) << hitPanelShift;
    }
}

/// Whether the next panel's hits might not fit.
FRAMERACE_HD bool couldOverflow(int hits) {
    return hits > maxHits - ownQueries;
}

FRAMERACE_HD void listHits(const Chunk& chunk, int capacity, const unsigned* hits, int count,
                           const FilterPlace& from) {
    for (int i = 0; i < count; ++i) {
        const int query = from.firstQuery + (hits[i] >> hitQueryShift) % ownQueries * 8;
        const int place = from.firstPlace + (hits[i] >> hitPanelShift) * panelRows;
        unsigned bits = hits[i] & 0xffff;
        int slot = fetchAdd(&chunk.states[query].candidates, countBits(bits));
        if (slot + countBits(bits) <= capacity) {
            int* list = chunk.lists + static_cast<std::size_t>(query) * chunk.listLength;
            for (; bits != 0; bits &= bits - 1) {
                const int bit = lowestBit(bits);
                list[slot++] = place + bit / 2 * 8 + bit % 2;
            }
        } else if (slot <= capacity) { // Only the first to overflow the list.
            chunk.states[query].hard = 1;
            chunk.hard[1 + fetchAdd(chunk.hard, 1)] = query;
        }
    }
}

/// `Warp` has the tensor cores' product, as cuda::multiplyHalves() describes it.
template <typename Warp>
FRAMERACE_HD void multiplySlice(Scores& scores, const uint4* queries, const uint4* references) {
    FRAMERACE_UNROLL
    for (int step = 0; step < stepsPerSlice; ++step) {
        uint4 right[4];
        FRAMERACE_UNROLL
        for (int j = 0; j < 4; ++j)
            right[j] = references[step * stepVectors + j * 32];
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) {
            const uint4 loaded = queries[step * stepVectors + i * 32];
            const std::uint32_t left[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
            FRAMERACE_UNROLL
            for (int j = 0; j < 4; ++j) {
                Warp::multiplyHalves(scores[i][2 * j], left, right[j].x, right[j].y);
                Warp::multiplyHalves(scores[i][2 * j + 1], left, right[j].z, right[j].w);
            }
        }
    }
}

} // namespace framerace::knn::gpu
