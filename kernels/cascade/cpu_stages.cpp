// One stage on the windows of one tile.

#include "kernels/cascade/cpu_tile.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cascade/cpu_stages.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::cascade::HWY_NAMESPACE {

namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::int32_t, maxLanes>;
using Ints = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag d;
constexpr hn::Rebind<float, Tag> df;
using Floats = hn::Vec<decltype(df)>;
constexpr int lanes = hn::MaxLanes(d);
constexpr std::uint64_t laneBits = (std::uint64_t{1} << lanes) - 1;

/// Vectors that share the loading of each split.
constexpr int groupSize = 4;

/// The first window of a vector.
struct Anchor {
    int column = 0;
    int row = 0;
};

/// A vector of windows on its way through a stage.
struct Run {
    Floats normalisers;
    Ints sums;
    const std::int32_t* origin;
};

HWY_INLINE std::uint64_t bitsOf(Mask mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(d, mask, bytes);
    return bytes[0] | bytes[1] << 8;
}

template <int Corners>
HWY_INLINE Mask haarGoesLeft(const Split& split, const Run& run) {
    const auto pair = [&](int index) HWY_ATTR {
        return hn::LoadU(d, run.origin + split.at[2 * index]) -
               hn::LoadU(d, run.origin + split.at[2 * index + 1]);
    };
    const auto weighted = [&](int rect, Ints sums)
                              HWY_ATTR { return hn::Set(df, split.weight[rect]) * hn::ConvertTo(df, sums); };
    const Ints first = pair(0);
    Floats value = weighted(0, first - pair(1)) + weighted(1, (Corners == 6 ? first : pair(3)) - pair(2));
    if constexpr (Corners == 12)
        value += weighted(2, pair(4) - pair(5));
    return hn::RebindMask(d, value * run.normalisers < hn::Set(df, split.threshold));
}

HWY_INLINE Mask lbpGoesLeft(const Split& split, const std::uint32_t* subset, const Run& run) {
    Ints cell[3][3];
    Ints above[3];
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
        const std::int32_t* line = run.origin + split.at[4 + row];
#pragma GCC unroll 3
        for (int column = 0; column < 3; ++column) {
            const Ints strip =
                hn::LoadU(d, line + split.at[column + 1]) - hn::LoadU(d, line + split.at[column]);
            if (row > 0)
                cell[row - 1][column] = strip - above[column];
            above[column] = strip;
        }
    }
    // A darker cell is a 0 in the code. Its top three bits choose the word, the others the bit.
    const auto darker = [&](int row, int column) HWY_ATTR { return cell[row][column] < cell[1][1]; };
    const auto ofTwo = [&](int first) HWY_ATTR {
        return hn::IfThenElse(darker(0, 2), hn::Set(d, static_cast<int>(subset[first])),
                              hn::Set(d, static_cast<int>(subset[first + 1])));
    };
    const auto ofFour = [&](int first)
                            HWY_ATTR { return hn::IfThenElse(darker(0, 1), ofTwo(first), ofTwo(first + 2)); };
    Ints word = hn::IfThenElse(darker(0, 0), ofFour(0), ofFour(4));
    // These shifts bring that bit to the sign.
    word = hn::IfThenElse(darker(1, 2), hn::ShiftLeft<16>(word), word);
    word = hn::IfThenElse(darker(2, 2), hn::ShiftLeft<8>(word), word);
    word = hn::IfThenElse(darker(2, 1), hn::ShiftLeft<4>(word), word);
    word = hn::IfThenElse(darker(2, 0), hn::ShiftLeft<2>(word), word);
    word = hn::IfThenElse(darker(1, 0), hn::ShiftLeft<1>(word), word);
    return word < hn::Zero(d);
}

template <int Corners>
HWY_INLINE Mask goesLeft(const ProgramView& program, int index, const Run& run) {
    if constexpr (Corners == lbpCorners)
        return lbpGoesLeft(program.splits[index], program.subsets + index * subsetWords, run);
    else
        return haarGoesLeft<Corners>(program.splits[index], run);
}

template <int Corners, int Count>
HWY_INLINE void addStumps(const ProgramView& program, int first, int end, Run (&runs)[Count]) {
    for (int index = first; index < end; ++index) {
        const Ints gain = hn::Set(d, program.splits[index].gain[0]);
#pragma GCC unroll 4
        for (Run& run : runs)
            run.sums = hn::IfThenElse(goesLeft<Corners>(program, index, run), run.sums + gain, run.sums);
    }
}

/// Splits come after their parents, so one pass visits them all; each lane counts only those on its own path.
template <int Corners, int Count>
HWY_INLINE void addTreeSplit(const ProgramView& program, int index, bool isRoot, Run (&runs)[Count],
                             Ints (&places)[Count]) {
    const Split& split = program.splits[index];
#pragma GCC unroll 4
    for (int at = 0; at < Count; ++at) {
        const Mask left = goesLeft<Corners>(program, index, runs[at]);
        const Ints gain = hn::IfThenElse(left, hn::Set(d, split.gain[0]), hn::Set(d, split.gain[1]));
        const Ints next = hn::IfThenElse(left, hn::Set(d, split.next[0]), hn::Set(d, split.next[1]));
        const Mask here = isRoot ? hn::FirstN(d, lanes) : places[at] == hn::Set(d, index);
        runs[at].sums += hn::IfThenElseZero(here, gain);
        places[at] = hn::IfThenElse(here, next, places[at]);
    }
}

template <int Count>
HWY_INLINE void addTrees(const ProgramView& program, const StageCode& stage, Run (&runs)[Count]) {
    Ints places[Count] = {};
    const int* root = program.roots + stage.firstTree;
    const int* const rootEnd = root + stage.trees;
    for (int index = stage.firstSplit; index < stage.splitEnd; ++index) {
        const bool isRoot = root != rootEnd && *root == index;
        root += isRoot ? 1 : 0;
        if (program.lbp)
            addTreeSplit<lbpCorners>(program, index, isRoot, runs, places);
        else if (program.splits[index].corners == 6)
            addTreeSplit<6>(program, index, isRoot, runs, places);
        else if (program.splits[index].corners == 8)
            addTreeSplit<8>(program, index, isRoot, runs, places);
        else
            addTreeSplit<12>(program, index, isRoot, runs, places);
    }
}

HWY_NOINLINE std::uint64_t passExactly(const ProgramView& program, const StageCode& stage,
                                       const CpuTile& tile, int row, std::uint64_t windows) {
    std::uint64_t passed = 0;
    for (; windows != 0; windows &= windows - 1) {
        const int column = std::countr_zero(windows);
        if (exactSum(program, stage, tile.window(column, row)) >= stage.threshold)
            passed |= std::uint64_t{1} << column;
    }
    return passed;
}

template <int Count>
HWY_NOINLINE void runGroup(const ProgramView& program, const StageCode& stage, const CpuTile& tile,
                           const Anchor* anchors, const WindowSet& windows, WindowSet& passed) {
    Run runs[Count];
#pragma GCC unroll 4
    for (int at = 0; at < Count; ++at) {
        const auto [column, row] = anchors[at];
        runs[at] = {hn::LoadU(df, &tile.normalisers[row * cpuTileSide + column]), hn::Zero(d),
                    reinterpret_cast<const std::int32_t*>(tile.window(column, row).origin)};
    }
    if (!program.stumps) {
        addTrees(program, stage, runs);
    } else if (program.lbp) {
        addStumps<lbpCorners>(program, stage.firstSplit, stage.splitEnd, runs);
    } else {
        addStumps<6>(program, stage.firstSplit, stage.sixEnd, runs);
        addStumps<8>(program, stage.sixEnd, stage.eightEnd, runs);
        addStumps<12>(program, stage.eightEnd, stage.splitEnd, runs);
    }
#pragma GCC unroll 4
    for (int at = 0; at < Count; ++at) {
        const auto [column, row] = anchors[at];
        const std::uint64_t sure =
            bitsOf(runs[at].sums > hn::Set(d, stage.passFrom - 1)) << column & windows[row];
        const std::uint64_t maybe =
            bitsOf(runs[at].sums > hn::Set(d, stage.failBelow - 1)) << column & windows[row];
        passed[row] |= sure;
        if (HWY_UNLIKELY(maybe != sure))
            passed[row] |= passExactly(program, stage, tile, row, maybe & ~sure);
    }
}

} // namespace

WindowSet runStageFor(const ProgramView& program, int stageIndex, const CpuTile& tile,
                      const WindowSet& windows) {
    const StageCode& stage = program.stages[stageIndex];
    WindowSet passed{};
    Anchor anchors[groupSize];
    int count = 0;
    for (int row = 0; row < tile.windows.height; ++row) {
        for (std::uint64_t left = windows[row]; left != 0;) {
            const int column = std::countr_zero(left);
            left &= ~(laneBits << column);
            anchors[count++] = {column, row};
            if (count == groupSize) {
                runGroup<groupSize>(program, stage, tile, anchors, windows, passed);
                count = 0;
            }
        }
    }
    for (int at = 0; at < count; ++at)
        runGroup<1>(program, stage, tile, anchors + at, windows, passed);
    return passed;
}

} // namespace framerace::cascade::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::cascade {

HWY_EXPORT(runStageFor);

WindowSet runStage(const ProgramView& program, int stage, const CpuTile& tile, const WindowSet& windows) {
    return HWY_DYNAMIC_DISPATCH(runStageFor)(program, stage, tile, windows);
}

} // namespace framerace::cascade
#endif
