#pragma once

// A cascade compiled for one arrangement of integral images: every corner of every feature becomes an offset
// from the window's own entry, its *origin*.
//
// OpenCV adds a stage's leaves in double, in file order. A program adds rounded 32-bit *gains* instead, in
// any order and across any number of lanes. The rounding error is bounded, and only a sum that close to the
// threshold is done again the exact way, so the verdict is OpenCV's for any file.

#include "kernels/cascade/model.h"
#include "kernels/core/portable.h"

namespace framerace::cascade {

/// Where the entries of an integral image are stored. Each row is sorted by column modulo `phases`, so
/// windows that are `phases` pixels apart find each corner in neighbouring words.
struct Layout {
    int pitch = 0;
    int phases = 1;
    int phasePitch = 0;
    int tilted = 0; ///< The offset of the tilted table from the upright one.

    FRAMERACE_HD int at(int x, int y) const { return y * pitch + x % phases * phasePitch + x / phases; }
};

/// A node of a tree.
struct alignas(16) Split {
    /// Haar: pairs of corners. With d(i) = table[at[2i]] - table[at[2i + 1]], the rectangles' sums are
    /// d(0) - d(1), d(3) - d(2) and d(4) - d(5). LBP: the offsets of the grid's four columns, then its four
    /// rows.
    int at[12] = {};
    float weight[3] = {};
    float threshold = 0;
    int gain[2] =
        {}; ///< Left and right; 0 for a side that leads to another split, and on the right of a stump.
    int next[2] = {}; ///< That split, or 0 for a leaf.
    float leaf[2] = {};
    int corners = 0; ///< 12, 8 without a third rectangle, or 6 if also d(3) = d(0), as for most features.
};

struct alignas(16) StageCode {
    int firstTree = 0;
    int trees = 0;
    /// A stage's splits are [firstSplit, splitEnd). Stumps are sorted by their corners: 6, then 8, then 12.
    int firstSplit = 0;
    int sixEnd = 0;
    int eightEnd = 0;
    int splitEnd = 0;
    int failBelow = 0; ///< Sums of gains in [failBelow, passFrom) need the exact sum.
    int passFrom = 0;
    float threshold = 0;
    int onPass = accepted;
    int onFail = rejected;
    bool sumNeverRounds = false; ///< In double, so its leaves can be added in any order. True of stock files.
};

constexpr int subsetWords = 8;
constexpr int lbpCorners = 16;

/// A program without its storage, which may be on a GPU.
struct ProgramView {
    const StageCode* stages = nullptr;
    const Split* splits = nullptr;
    const int* roots = nullptr;             ///< The first split of each tree, in file order.
    const std::uint32_t* subsets = nullptr; ///< LBP: subsetWords per split.
    Size window;
    Box inner;     ///< Where the contrast is measured.
    int chain = 0; ///< Each stage before this one rejects a window or hands it to the next.
    bool lbp = false;
    bool stumps = false; ///< Every tree is a single split.
    bool tilted = false;
};

struct Program {
    std::vector<StageCode> stages;
    std::vector<Split> splits;
    std::vector<int> roots;
    std::vector<std::uint32_t> subsets;
    ProgramView traits; ///< Without the pointers.

    ProgramView view() const;
};

bool hasTiltedFeatures(const Model& model);

/// `scale` enlarges the features.
Program compile(const Model& model, const Layout& layout, bool followStageTree, float scale = 1);

/// One window of an integral image.
struct Window {
    const std::uint32_t* origin = nullptr;
    float normaliser = 0;
};

/// What the offsets of corners count. A GPU's loads take bytes, and converting costs as much as a load.
enum class Unit { Entries, Bytes };

template <Unit Offsets>
FRAMERACE_HD const std::uint32_t* offsetBy(const std::uint32_t* entry, int offset) {
    if constexpr (Offsets == Unit::Bytes)
        return reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const char*>(entry) + offset);
    else
        return entry + offset;
}

/// `Corners` may be more than the feature has.
template <int Corners>
FRAMERACE_HD bool haarGoesLeft(const int (&at)[12], const float (&weight)[3], float threshold,
                               Window window) {
    const auto pair = [&](int index) {
        return window.origin[at[2 * index]] - window.origin[at[2 * index + 1]];
    };
    const auto real = [](std::uint32_t sum) { return static_cast<float>(static_cast<std::int32_t>(sum)); };
    const std::uint32_t first = pair(0);
    float value =
        weight[0] * real(first - pair(1)) + weight[1] * real((Corners == 6 ? first : pair(3)) - pair(2));
    if constexpr (Corners == 12)
        value += weight[2] * real(pair(4) - pair(5));
    return value * window.normaliser < threshold;
}

template <Unit Offsets = Unit::Entries>
FRAMERACE_HD bool lbpGoesLeft(const int (&at)[12], const std::uint32_t* subset, Window window) {
    std::uint32_t strips[4][3];
    FRAMERACE_UNROLL
    for (int row = 0; row < 4; ++row) {
        const std::uint32_t* line = offsetBy<Offsets>(window.origin, at[4 + row]);
        FRAMERACE_UNROLL
        for (int column = 0; column < 3; ++column)
            strips[row][column] =
                *offsetBy<Offsets>(line, at[column + 1]) - *offsetBy<Offsets>(line, at[column]);
    }
    const std::uint32_t centre = strips[2][1] - strips[1][1];
    // The sign of a difference is the inverse of the code's bit.
    const auto append = [&](std::uint32_t bits, int row, int column) {
        const std::uint32_t difference = strips[row + 1][column] - strips[row][column] - centre;
#ifdef __CUDA_ARCH__
        return __funnelshift_l(difference, bits, 1);
#else
        return bits << 1 | difference >> 31;
#endif
    };
    const std::uint32_t word = append(append(append(0, 0, 0), 0, 1), 0, 2);
    const std::uint32_t bit = append(append(append(append(append(0, 1, 2), 2, 2), 2, 1), 2, 0), 1, 0);
    return static_cast<std::int32_t>(*(subset + (subsetWords - 1) - word) << bit) < 0;
}

template <int Corners>
FRAMERACE_HD bool goesLeft(const ProgramView& program, const Split& split, int index, Window window) {
    if constexpr (Corners == lbpCorners)
        return lbpGoesLeft(split.at, program.subsets + index * subsetWords, window);
    else
        return haarGoesLeft<Corners>(split.at, split.weight, split.threshold, window);
}

struct Leaf {
    int gain = 0;
    float value = 0;
};

template <bool Lbp>
FRAMERACE_HD Leaf leafOf(const ProgramView& program, int tree, Window window) {
    for (int index = program.roots[tree];;) {
        const Split split = program.splits[index];
        const bool left = Lbp || split.corners == 12
                              ? goesLeft < Lbp ? lbpCorners : 12 > (program, split, index, window)
                              : goesLeft<8>(program, split, index, window);
        index = left ? split.next[0] : split.next[1];
        if (index == 0)
            return {left ? split.gain[0] : split.gain[1], left ? split.leaf[0] : split.leaf[1]};
    }
}

/// A stage's sum as OpenCV computes it.
template <bool Lbp>
FRAMERACE_HD double exactSum(const ProgramView& program, const StageCode& stage, Window window) {
    double sum = 0;
    FRAMERACE_NO_UNROLL
    for (int tree = stage.firstTree; tree < stage.firstTree + stage.trees; ++tree)
        sum += leafOf<Lbp>(program, tree, window).value;
    return sum;
}

FRAMERACE_HD double exactSum(const ProgramView& program, const StageCode& stage, Window window) {
    return program.lbp ? exactSum<true>(program, stage, window) : exactSum<false>(program, stage, window);
}

} // namespace framerace::cascade
