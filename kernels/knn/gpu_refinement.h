#pragma once

// Which references a stage measures for a query, and the limit that it leaves for the next.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

/// The largest distance that can still improve on a query's k-th neighbour, given that all rows before `seen`
/// are measured. Negative if none can.
FRAMERACE_HD float limitFor(Key last, int seen) {
    if (last == noKey || rowOf(last) >= seen)
        return distanceOf(last);
    // Every other row loses a tie. This ends the search where all distances underflow or overflow.
    return distanceOf(last) == 0 ? -1 : distanceOf(last - (Key{1} << 32));
}

/// Makes the tensor filters keep the references within `limit` of a query, or none if it is negative.
FRAMERACE_HD void setLimit(const Tile& tile, const Chunk& chunk, int query, float limit) {
    const float term = termFor<Halves>(tile, chunk.states[query], limit);
    if (chunk.bytes.rows != nullptr)
        chunk.bytes.terms[query] = termFor<Bytes>(tile, chunk.states[query], limit);
    chunk.halves.terms[query] = term;
}

/// One query in one stage. The first stage also measures the tile's first k rows, which win all ties.
class Refinement {
public:
    FRAMERACE_HD Refinement(const Tile& tile, const Chunk& chunk, const Stage& stage, int query)
        : m_tile(tile),
          m_chunk(chunk),
          m_stage(stage),
          m_query(query),
          m_listed(listed()),
          m_list(chunk.lists + static_cast<std::size_t>(query) * chunk.listLength),
          m_usesList(!isFirst() && m_listed <= stage.capacity),
          m_leading(isFirst() && stage.end == tile.visits ? 0 : std::min(chunk.k, tile.rows)),
          m_extra(isFirst() ? m_leading : 0),
          m_candidates(m_usesList ? m_listed : m_extra + stage.end - stage.begin) {}

    /// Whether the query's neighbours and state stay as they are.
    FRAMERACE_HD bool isIdle() const {
        return !isFirst() && m_listed == 0 && !state().hard && state().candidates[byteFilter] == 0;
    }
    /// The neighbours so far, if there are any.
    FRAMERACE_HD const Key* known() const {
        return isFirst() && m_chunk.fresh ? nullptr : bestOf(m_chunk, m_query);
    }
    FRAMERACE_HD int candidates() const { return m_candidates; }

    /// The row of the tile that is candidate i, or row 0 past the last.
    FRAMERACE_HD int candidateRow(int i) const {
        if (i >= m_candidates)
            return 0;
        return i < m_extra ? i : m_tile.order[m_usesList ? m_list[i] : m_stage.begin + i - m_extra];
    }

    /// False where the visiting order comes to a leading row, which has been offered already.
    FRAMERACE_HD bool isNew(int i, int row) const { return row >= m_leading || i < m_extra; }

    /// Empties the query's list and sets its terms, from its k nearest after this stage.
    FRAMERACE_HD void prepareNextStage(const Key* keys) const {
        if (m_stage.end >= m_tile.visits)
            return;
        setLimit(m_tile, m_chunk, m_query,
                 state().hard ? -1 : limitFor(keys[m_chunk.k - 1], m_tile.firstRow + m_leading));
        for (int& count : state().candidates)
            count = 0;
    }

private:
    FRAMERACE_HD bool isFirst() const { return m_stage.begin == 0; }
    FRAMERACE_HD QueryState& state() const { return m_chunk.states[m_query]; }

    FRAMERACE_HD int listed() const {
        const QueryState now = state();
        const bool inBytes = bytesSuffice(m_chunk, m_stage, m_query);
        return now.hard  ? now.candidates[exactFilter]
               : inBytes ? now.candidates[byteFilter]
                         : now.candidates[halfFilter];
    }

    const Tile& m_tile;
    const Chunk& m_chunk;
    const Stage& m_stage;
    int m_query;
    int m_listed;
    const int* m_list;
    bool m_usesList; ///< If not, all of the stage is measured.
    int m_leading;   ///< The rows that the first stage measures out of turn,
    int m_extra;     ///< and how many that adds to this stage.
    int m_candidates;
};

} // namespace framerace::knn::gpu
