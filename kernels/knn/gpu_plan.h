#pragma once

// How a search is cut to fit a GPU's memory and multiprocessors. Plain arithmetic, in every build.

#include "kernels/knn/key.h"
#include "kernels/knn/knn.h"

namespace framerace::knn::gpu {

/// The filter multiplies panels of this many queries and references,
constexpr int panelRows = 128;
/// this many features at a time.
constexpr int sliceFeatures = 32;
/// Loads that a thread has under way while a block measures distances.
constexpr int loadsPerThread = 8;
constexpr int maxBlockThreads = 512;
/// Up to this many keys may be sorted by counting.
constexpr int maxRankedKeys = 320;
/// The single path's filter has a warp for each fragment of a panel.
constexpr int siftThreads = 256;
/// The most queries in one launch of the single path.
constexpr int maxSingleQueries = 1024;

FRAMERACE_HD constexpr int slicesOf(int dimensions) {
    return (dimensions - 1) / sliceFeatures + 1;
}

/// OpenCV sums each group of features before it joins the total: four at a time, and the last few singly.
FRAMERACE_HD constexpr int groupsOf(int dimensions) {
    return dimensions / 4 + dimensions % 4;
}

/// The bytes of `rows` rows in half precision, in whole panels.
std::size_t halfBytes(int rows, int dimensions);

/// The device memory that a tile of references takes.
std::size_t tileBytes(int rows, int dimensions);

/// How many of a GPU's `rows` references it holds at once: all, if that leaves room for a search.
int chooseTileRows(int rows, int dimensions, std::size_t budget);

/// How a block of threads measures distances and keeps the smallest.
struct BlockShape {
    int threads = 0;
    int rows = 0;       ///< Measured at once,
    int groupShift = 0; ///< each by 2 to this power threads.
    int keys = 0;       ///< Room for keys; a power of two.
    int spareKeys = 0;  ///< Room for sorting by counting; even.
    int sortAbove = 0;  ///< More keys than this are sorted, and all but k dropped.

    FRAMERACE_HD int sumStride() const { return (1 << groupShift) + 4; } // Spreads rows over the banks.
    std::size_t sharedBytes() const {
        return (keys + spareKeys) * sizeof(Key) + rows * (sumStride() + 1) * sizeof(float);
    }
};

/// A stretch of the visiting order. The neighbours found before it set the filter's limits for it.
struct Stage {
    int begin = 0; ///< A multiple of panelRows.
    int end = 0;
    int capacity = 0; ///< A query with more candidates than this is filtered in exact arithmetic.
};

struct Problem {
    int tileRows = 0;
    int dimensions = 0;
    int queries = 0;
    Params params;
    int multiprocessors = 0;
    bool merges = false;  ///< Whether other GPUs' neighbours are merged in.
    bool streams = false; ///< Whether the references come in several tiles.
};

/// Where each array begins in the working memory, in bytes.
struct Layout {
    std::size_t queries = 0, best = 0, incoming = 0, answer = 0;                    // For a span.
    std::size_t halves = 0, terms = 0, states = 0, hard = 0, lists = 0, scores = 0; // For a chunk.
    std::size_t bytes = 0;
};

/// What the filters and the refinement know of one query.
struct QueryState {
    double norm;
    int candidates;      ///< Listed by the tensor filter in this stage.
    int exactCandidates; ///< Listed by the exact filter instead.
    int hard;            ///< Whether the tensor filter has been given up.
};

struct Plan : Problem {
    /// Stays within `budget` bytes if any plan does.
    Plan(const Problem& problem, std::size_t budget);
    Plan() = default;

    int span = 0;  ///< Queries on the device at once.
    int chunk = 0; ///< Queries in one launch.
    BlockShape block;
    double workPerWait = 0; ///< Features compared between two looks at the stop token.

    int growth = 0;       ///< Each stage multiplies the number of visited references by this,
    int longestStage = 0; ///< unless that would visit more than these.

    int blocksPerQuery = 0; ///< Of the single path,
    int scoringBlocks = 0;  ///< and of its filter, or 0 if it has none.

    /// Whether the search reads the references in half precision.
    bool filters() const { return params.path != Path::Single || scoringBlocks > 0; }
    /// The general path sorts whatever k is.
    bool sorts() const { return params.k > 1 || params.path == Path::Batch; }

    Stage firstStage(int rows) const;
    Stage stageAfter(const Stage& stage, int rows) const;
    /// Room in each query's list of candidates.
    int listLength() const { return capacityFor(longestStage); }
    Layout layout() const;

    /// The most that a launch for `count` queries can cost, in the units of workPerWait.
    double workOfScan(int count, int rows) const;
    double workOfStage(int count, const Stage& stage) const;

private:
    int capacityFor(int stageRows) const;
    bool siftingPays(std::size_t budget) const;
    void shapeSifting();
    void shapeSingle();
    void shapeBatch();
    bool shrink();
};

/// Rows, distances and votes, in that order.
constexpr std::size_t answerWords(int queries, int k) {
    return static_cast<std::size_t>(queries) * (2 * k + 1);
}

} // namespace framerace::knn::gpu
