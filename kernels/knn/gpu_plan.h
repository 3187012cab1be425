#pragma once

// How a search is cut to fit a GPU's memory and multiprocessors. Plain arithmetic, in every build.

#include "kernels/knn/bound.h"
#include "kernels/knn/gpu_byte_bound.h"
#include "kernels/knn/key.h"
#include "kernels/knn/knn.h"

#include <array>

namespace framerace::knn::gpu {

/// The filter multiplies panels of this many queries and references,
constexpr int panelRows = 128;
/// this many bytes of each row at a time.
constexpr int sliceBytes = 64;
/// Loads that a thread has under way while a block measures distances.
constexpr int loadsPerThread = 8;
constexpr int maxBlockThreads = 512;
/// Up to this many keys may be sorted by counting.
constexpr int maxRankedKeys = 320;
/// The single path's filter has a warp for each fragment of a panel.
constexpr int siftThreads = 256;
/// The most queries in one launch of the single path.
constexpr int maxSingleQueries = 1024;

/// The filters, from the quickest to the most precise.
enum Filter { byteFilter, halfFilter, exactFilter, filterCount };

// The two precisions of the tensor cores' operands. of() picks the rows of a Tile or a Chunk.

struct Halves {
    using Score = float;
    static constexpr Score rejected = rejectAll;
    static constexpr Filter filter = halfFilter;
    static constexpr int featureBytes = 2;
    static FRAMERACE_HD const auto& of(const auto& owner) { return owner.halves; }
};

struct Bytes {
    using Score = int;
    static constexpr Score rejected = rejectAllBytes;
    static constexpr Filter filter = byteFilter;
    static constexpr int featureBytes = 1;
    static FRAMERACE_HD const auto& of(const auto& owner) { return owner.bytes; }
};

template <typename Precision>
FRAMERACE_HD constexpr int slicesOf(int dimensions) {
    return divUp(dimensions * Precision::featureBytes, sliceBytes);
}

/// OpenCV sums each group of features before it joins the total: four at a time, and the last few singly.
FRAMERACE_HD constexpr int groupsOf(int dimensions) {
    return dimensions / 4 + dimensions % 4;
}

/// The size of `rows` rounded rows, in whole panels.
template <typename Precision>
std::size_t packedBytes(int rows, int dimensions) {
    return roundUp<std::size_t>(rows, panelRows) * slicesOf<Precision>(dimensions) * sliceBytes;
}

/// The device memory that a tile of references takes.
std::size_t tileBytes(int rows, int dimensions);

/// How many of a GPU's `rows` references it holds at once: all, if that leaves room for a search.
int chooseTileRows(int rows, int dimensions, std::size_t budget);

/// What it takes to keep a GPU's references as bytes too, or 0 if they do not fit or are of no use.
std::size_t roomForBytes(int rows, int dimensions, std::size_t budget);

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
    int capacity = 0;        ///< A query with more candidates than this is filtered in exact arithmetic.
    bool triesBytes = false; ///< Whether halves are only for the queries for which bytes prove too coarse.
    float byteShare = 0;     ///< Bytes pay if they let at most this share of the references through.
    int number = 0;          ///< Counts the stages of a tile.
};

struct Problem {
    int tileRows = 0;
    int dimensions = 0;
    int queries = 0;
    Params params;
    int multiprocessors = 0;
    bool merges = false;   ///< Whether other GPUs' neighbours are merged in.
    bool streams = false;  ///< Whether the references come in several tiles.
    bool hasBytes = false; ///< Whether the references are kept as bytes too.
};

/// Where each array begins in the working memory, in bytes.
struct Layout {
    std::size_t queries = 0, best = 0, incoming = 0, answer = 0;                    // For a span.
    std::size_t halves = 0, terms = 0, states = 0, hard = 0, lists = 0, scores = 0; // For a chunk,
    std::size_t byteRows = 0, byteTerms = 0, tooCoarse = 0; // and for its filter in bytes.
    std::size_t bytes = 0;
};

/// What the filters and the refinement know of one query.
struct QueryState {
    double norm = 0;
    ByteNorms byteNorms{};
    int candidates[filterCount] = {}; ///< Listed by each filter in this stage.
    int hard = 0;                     ///< Whether the tensor filters have been given up.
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

    /// Whether the search reads the rounded references.
    bool filters() const { return params.path != Path::Single || scoringBlocks > 0; }
    /// Whether it may read them as bytes.
    bool triesBytes() const;
    /// The general path sorts whatever k is.
    bool sorts() const { return params.k > 1 || params.path == Path::Batch; }

    Stage firstStage(int rows) const;
    Stage stageAfter(const Stage& stage, int rows) const;
    /// A short trial, and the rest of the stage.
    static std::array<Stage, 2> partsForBytes(const Stage& stage);
    /// Into how many runs of panels a tensor filter divides a stage, for `count` queries.
    int runsOf(const Stage& stage, int count, int slices) const;
    /// Room in each query's list of candidates.
    int listLength() const { return capacityFor(longestStage); }
    Layout layout() const;

    /// The most that a launch for `count` queries can cost, in the units of workPerWait.
    double workOfScan(int count, int rows) const;
    double workOfStage(int count, const Stage& stage) const;

private:
    int capacityFor(int stageRows) const;
    bool bytesMayPay(int visited, int stageRows) const;
    float byteShareAfter(int visited) const;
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
