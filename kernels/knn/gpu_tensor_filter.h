#pragma once

// The filters in halves and in bytes, which list the references whose scores are not negative. See bound.h
// and gpu_byte_bound.h.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

// Four warps each score 64 queries against 64 references. A thread has 8 of the queries and 16 of the
// references.
constexpr int filterThreads = 128;
constexpr int ownQueries = 8;
/// Without the query's term.
template <typename Precision>
using Scores = typename Precision::Score[4][8][4];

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
template <typename Precision>
struct Terms {
    using Score = typename Precision::Score;
    Score least[ownQueries]; ///< The queries' terms negated, which the rest of a score must reach.
    uint2 references[8];

    FRAMERACE_HD void loadQueries(const Chunk& chunk, const FilterPlace& place) {
        FRAMERACE_UNROLL
        for (int i = 0; i < ownQueries; ++i)
            least[i] = -Precision::of(chunk).terms[place.firstQuery + i * 8];
    }

    FRAMERACE_HD void loadReferences(const Tile& tile, const FilterPlace& place, int panel) {
        const Score* first = Precision::of(tile).terms + place.firstPlace + panel * panelRows;
        FRAMERACE_UNROLL
        for (int j = 0; j < 8; ++j)
            references[j] = loadConstant(reinterpret_cast<const uint2*>(first) + j * 4);
    }

    FRAMERACE_HD void start(Scores<Precision>& scores) const {
        FRAMERACE_UNROLL
        for (int i = 0; i < ownQueries; ++i) {
            FRAMERACE_UNROLL
            for (int j = 0; j < 8; ++j) {
                scores[i / 2][j][i % 2 * 2] = std::bit_cast<Score>(references[j].x);
                scores[i / 2][j][i % 2 * 2 + 1] = std::bit_cast<Score>(references[j].y);
            }
        }
    }
};

/// A thread's passing scores wait in local memory, because listing one takes a round trip to global memory.
/// A hit holds a bit for each of the thread's references, then which of its queries, then which panel.
constexpr int maxHits = 24;
constexpr int hitQueryShift = 16;
constexpr int hitPanelShift = 19;

/// Hits are rare, so it is quicker to look at the best of a query's scores first.
template <typename Precision>
FRAMERACE_HD void noteHits(const Scores<Precision>& scores, const Terms<Precision>& terms, int panel,
                           unsigned* hits, int& count) {
    const auto scoreOf = [&](int i, int bit) { return scores[i / 2][bit / 2][i % 2 * 2 + bit % 2]; };
    typename Precision::Score best[ownQueries];
    FRAMERACE_UNROLL
    for (int i = 0; i < ownQueries; ++i) {
        best[i] = scoreOf(i, 0);
        FRAMERACE_UNROLL
        for (int bit = 1; bit < 16; ++bit)
            best[i] = larger(best[i], scoreOf(i, bit));
    }
    FRAMERACE_UNROLL
    for (int i = 0; i < ownQueries; ++i) {
        if (best[i] < terms.least[i])
            continue;
        unsigned hit = i << hitQueryShift | static_cast<unsigned>(panel) << hitPanelShift;
        FRAMERACE_UNROLL
        for (int bit = 0; bit < 16; ++bit)
            if (scoreOf(i, bit) >= terms.least[i])
                hit |= 1U << bit;
        hits[count++] = hit;
    }
}

/// Whether the next panel's hits might not fit.
FRAMERACE_HD bool couldOverflow(int hits) {
    return hits > maxHits - ownQueries;
}

/// A full list leaves the stage to the next filter: that in halves takes the whole panel of queries, and the
/// exact one takes the query for good.
template <typename Precision>
FRAMERACE_HD void listHits(const Chunk& chunk, const Stage& stage, const unsigned* hits, int count,
                           const FilterPlace& from) {
    for (int i = 0; i < count; ++i) {
        const int query = from.firstQuery + (hits[i] >> hitQueryShift) % ownQueries * 8;
        const int place = from.firstPlace + (hits[i] >> hitPanelShift) * panelRows;
        unsigned bits = hits[i] & 0xffff;
        int slot = fetchAdd(&chunk.states[query].candidates[Precision::filter], countBits(bits));
        if (slot + countBits(bits) <= stage.capacity) {
            int* list = chunk.lists + static_cast<std::size_t>(query) * chunk.listLength;
            for (; bits != 0; bits &= bits - 1) {
                const int bit = lowestBit(bits);
                list[slot++] = place + bit / 2 * 8 + bit % 2;
            }
        } else if (Precision::filter == byteFilter) {
            chunk.tooCoarse[query / panelRows] = stage.number;
            return;
        } else if (slot <= stage.capacity) { // Only the first to overflow the list.
            chunk.states[query].hard = 1;
            chunk.hard[1 + fetchAdd(chunk.hard, 1)] = query;
        }
    }
}

template <typename Warp, typename Precision, int Slices>
FRAMERACE_HD void multiplySlices(Scores<Precision>& scores, const uint4* queries, const uint4* references) {
    FRAMERACE_UNROLL
    for (int step = 0; step < Slices * stepsPerSlice; ++step) {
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
                multiply<Warp>(scores[i][2 * j], left, right[j].x, right[j].y);
                multiply<Warp>(scores[i][2 * j + 1], left, right[j].z, right[j].w);
            }
        }
    }
}

/// Leaves the whole stage to halves if the trial of bytes has listed too many candidates. A panel of queries
/// that has failed already counts twice its allowance. `Block` is as in gpu_selection.h.
template <typename Block>
FRAMERACE_HD void judgeTrial(const Chunk& chunk, const Stage& trial) {
    const float allowance = trial.byteShare * static_cast<float>(trial.end - trial.begin);
    const int ofFailure = static_cast<int>(std::ceil(2 * allowance));
    if (Block::isFirstThread())
        Block::counter() = 0;
    int candidates = 0;
    FRAMERACE_UNROLL_BY_8
    for (int query = Block::firstItem(); query < chunk.count; query += Block::itemStep()) {
        const int listed = chunk.states[query].candidates[byteFilter];
        candidates += bytesSuffice(chunk, trial, query) ? listed : ofFailure;
    }
    Block::barrier();
    fetchAdd(&Block::counter(), candidates);
    Block::barrier();
    if (static_cast<float>(Block::counter()) > allowance * static_cast<float>(chunk.count))
        for (int panel = Block::firstItem(); panel * panelRows < chunk.count; panel += Block::itemStep())
            chunk.tooCoarse[panel] = trial.number;
}

} // namespace framerace::knn::gpu
