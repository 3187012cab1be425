#pragma once

// How the references, the queries and the answer lie in a GPU's memory.

#include "kernels/knn/bound.h"
#include "kernels/knn/gpu_intrinsics.h"
#include "kernels/knn/gpu_plan.h"

namespace framerace::knn::gpu {

// Rounded rows are stored as the tensor cores' operands: by panel, step of 32 bytes, fragment of 16 rows and
// lane. Lane 4g + t holds bytes 8t to 8t + 7 of rows g and g + 8. So copies are linear and free of bank
// conflicts, and since both operands permute the features alike, the products are the same.
constexpr int fragmentsPerPanel = panelRows / 16;
constexpr int stepVectors = fragmentsPerPanel * 32;
constexpr int stepsPerSlice = sliceBytes / 32;
constexpr int sliceVectors = stepsPerSlice * stepVectors;

/// Rows in one precision.
template <typename Precision>
struct Packed {
    uint4* rows;
    typename Precision::Score* terms;
};

/// A stretch of the references, on the device.
struct Tile {
    const float* values;
    int firstRow; ///< Among all references.
    int rows;
    int dimensions;
    const int* order;      ///< Rows of the tile, in the order of visiting.
    int visits;            ///< The length of `order`.
    Packed<Halves> halves; ///< In visiting order.
    const float* centre;
    Bound bound;
    Packed<Bytes> bytes; ///< Null if there are none.
    const float* byteCentre;
    ByteBound byteBound;
    float* worstByteError; ///< The largest ByteNorms::error.
};

/// The queries of one launch, and their working memory.
struct Chunk {
    const float* values;
    int count;
    int k;
    Key* best;  ///< The k nearest so far for each query, sorted.
    bool fresh; ///< Whether `best` holds nothing yet.
    Packed<Halves> halves;
    Packed<Bytes> bytes; ///< Null unless the plan tries them.
    int* tooCoarse;      ///< For each panel of queries, the number of the last stage in which bytes failed.
    QueryState* states;
    int* hard;  ///< How many queries the tensor filters have given up, then which.
    int* lists; ///< For each query, its candidates' places in the visiting order.
    int listLength;
    unsigned* scores; ///< The bits of the single path's, in visiting order and without the query's term.
};

/// Where the launch that completes a search writes. The others get one with no `rows`.
struct Answer {
    int* rows = nullptr;
    float* distances = nullptr;
    int* votes = nullptr;
    const int* labels = nullptr; ///< Of the references, if they have any.

    /// The part for the queries from `first` on.
    Answer from(int first, int k) const {
        const std::size_t skipped = static_cast<std::size_t>(first) * k;
        return rows == nullptr ? *this : Answer{rows + skipped, distances + skipped, votes + first, labels};
    }
};

FRAMERACE_HD const float* rowAt(const float* values, int row, int dimensions) {
    return values + static_cast<std::size_t>(row) * dimensions;
}

FRAMERACE_HD Key* bestOf(const Chunk& chunk, int query) {
    return chunk.best + static_cast<std::size_t>(query) * chunk.k;
}

/// The query's term that keeps the references within `limit` of it, or none if that is negative.
template <typename Precision>
FRAMERACE_HD typename Precision::Score termFor(const Tile& tile, const QueryState& state, float limit) {
    if (limit < 0)
        return Precision::rejected;
    if constexpr (Precision::filter == byteFilter)
        return tile.byteBound.queryTerm(state.byteNorms, tile.bound.reach(limit), *tile.worstByteError);
    else
        return tile.bound.queryTerm(state.norm, limit);
}

/// Whether the query's candidates in this stage are those of the filter in bytes.
FRAMERACE_HD bool bytesSuffice(const Chunk& chunk, const Stage& stage, int query) {
    return stage.triesBytes && loadFresh(chunk.tooCoarse + query / panelRows) != stage.number;
}

} // namespace framerace::knn::gpu
