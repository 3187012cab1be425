#pragma once

// How the references, the queries and the answer lie in a GPU's memory.

#include "kernels/knn/bound.h"
#include "kernels/knn/gpu_intrinsics.h"
#include "kernels/knn/gpu_plan.h"

namespace framerace::knn::gpu {

// Halves are stored as the tensor cores' operands: by panel, step of 16 features, fragment of 16 rows and
// lane. Lane 4g + t holds features 4t to 4t + 3 of rows g and g + 8. So copies are linear and free of bank
// conflicts, and since both operands permute the features alike, the products are the same.
constexpr int fragmentsPerPanel = panelRows / 16;
constexpr int stepVectors = fragmentsPerPanel * 32;
constexpr int stepsPerSlice = sliceFeatures / 16;
constexpr int sliceVectors = stepsPerSlice * stepVectors;

/// A stretch of the references, on the device.
struct Tile {
    const float* values;
    int firstRow; ///< Among all references.
    int rows;
    int dimensions;
    const int* order; ///< Rows of the tile, in the order of visiting.
    int visits;       ///< The length of `order`.
    uint4* halves;    ///< Scaled, in visiting order, laid out for the tensor cores.
    float* terms;     ///< In visiting order.
    const float* centre;
    Bound bound;
};

/// The queries of one launch, and their working memory.
struct Chunk {
    const float* values;
    int count;
    int k;
    Key* best;  ///< The k nearest so far for each query, sorted.
    bool fresh; ///< Whether `best` holds nothing yet.
    uint4* halves;
    float* terms;
    QueryState* states;
    int* hard;  ///< How many queries the tensor filter has given up, then which.
    int* lists; ///< For each query, its candidates' places in the visiting order.
    int listLength;
    float* scores; ///< Of the single path's filter, in visiting order and without the query's term.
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

} // namespace framerace::knn::gpu
