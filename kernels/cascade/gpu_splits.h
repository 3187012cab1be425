#pragma once

// The forms that a program takes on a GPU, and how one thread evaluates them. There are two ways to fill a
// warp: all lanes apply one split to different windows, or each lane applies its own split to one window.

#include "kernels/cascade/program.h"
#include "kernels/cuda/intrinsics.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace framerace::cascade {

/// Of a warp. Shared memory has as many banks.
constexpr int lanes = 32;

/// How a kernel evaluates trees. The first three read PackedSplits, and serve all stock cascades. The others
/// read the program's own splits.
enum class Evaluator { HaarStumps, HaarTrees, LbpStumps, AnyHaar, AnyLbp };

FRAMERACE_HD constexpr bool isLbp(Evaluator kind) {
    return kind == Evaluator::LbpStumps || kind == Evaluator::AnyLbp;
}

FRAMERACE_HD constexpr bool isPacked(Evaluator kind) {
    return kind != Evaluator::AnyHaar && kind != Evaluator::AnyLbp;
}

FRAMERACE_HD constexpr bool hasTerms(Evaluator kind) {
    return isPacked(kind) && !isLbp(kind);
}

/// Packed offsets reach this many table entries from a window's origin.
constexpr int maxPackedReach = (1 << 16) / sizeof(std::uint32_t);

/// A HaarSplit or an LbpSplit in the least space. Offsets count bytes in 16 bits, and factors take 8 bits.
struct alignas(16) PackedSplit {
    static constexpr int size = 12;
    // Haar. A stump needs no word after `lastTerm`.
    static constexpr int offsets = 0;
    static constexpr int factors = 4;
    static constexpr int threshold = 6;
    static constexpr int leftGain = 7;
    static constexpr int lastTerm = 8; ///< Its offset, then its factor.
    static constexpr int rightGain = 9;
    static constexpr int ancestors = 10; ///< The splits that lead here, as bits of gainInTree()'s `lefts`.
    static constexpr int turns = 11;     ///< Those of them that do so on their left.
    // LBP.
    static constexpr int columns = 0;
    static constexpr int rows = 2; ///< The first two of four, which are equally far apart.
    static constexpr int gain = 3;
    static constexpr int subset = 4;

    std::uint32_t words[size] = {};
};

/// A Haar split for each lane, word by word. A tree's splits are in neighbouring lanes.
struct Round {
    std::uint32_t words[PackedSplit::size][lanes] = {};
};

struct GpuStage : StageCode {
    int firstRound = 0; ///< Only for evaluators with terms.
    int rounds = 0;     ///< How often the lanes must take new splits or trees to get through the stage.
};

/// What every tile copies to shared memory. Nothing is copied of a program that is not packed.
struct NearPart {
    int codes = 0;  ///< The GpuStages, which are all of them.
    int splits = 0; ///< The PackedSplits of the first stages.
    int stages = 0; ///< How many stages can run from the queues, as they lack no PackedSplit.
};

struct SplitCode {
    ProgramView program; ///< Its stages are not read.
    const GpuStage* stages = nullptr;
    const PackedSplit* splits = nullptr;
    const Round* rounds = nullptr;
    NearPart near;
};

/// The compiler would merge a shift into the address of each window, where this is done once.
FRAMERACE_HD int halfOf(std::uint32_t word, int half) {
#ifdef __CUDA_ARCH__
    return static_cast<int>(__byte_perm(word, 0, half == 0 ? 0x4410 : 0x4432));
#else
    return static_cast<int>(word >> 16 * half & 0xFFFF);
#endif
}

FRAMERACE_HD int signedByteOf(std::uint32_t word, int byte) {
#ifdef __CUDA_ARCH__
    int value = 0;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(value) : "r"(word), "r"(0x8880 + 0x1111 * byte));
    return value;
#else
    return static_cast<std::int8_t>(word >> 8 * byte);
#endif
}

/// In one instruction, where the compiler would take two.
FRAMERACE_HD void addIf(bool condition, int gain, int& sum) {
#ifdef __CUDA_ARCH__
    asm("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p add.s32 %0, %0, %1; }"
        : "+r"(sum)
        : "r"(gain), "r"(int{condition}));
#else
    sum += condition ? gain : 0;
#endif
}

/// With small whole weights, OpenCV's float arithmetic on a Haar feature never rounds. Its value is then a
/// sum of *terms*, each a corner times a factor, in any order. Rectangles that share a corner share a term.
struct HaarSplit {
    static constexpr int terms = 9;

    std::uint32_t words[PackedSplit::size];

    FRAMERACE_HD int offset(int term) const {
        return halfOf(words[term < 8 ? PackedSplit::offsets + term / 2 : PackedSplit::lastTerm], term % 2);
    }

    FRAMERACE_HD int factor(int term) const {
        return term < 8 ? signedByteOf(words[PackedSplit::factors + term / 4], term % 4)
                        : signedByteOf(words[PackedSplit::lastTerm], 2);
    }

    template <int First, int End, int Count>
    FRAMERACE_HD void addTerms(const Window (&windows)[Count], std::uint32_t (&values)[Count]) const {
        FRAMERACE_UNROLL
        for (int term = First; term < End; ++term) {
            FRAMERACE_UNROLL
            for (int at = 0; at < Count; ++at)
                values[at] += factor(term) * *offsetBy<Unit::Bytes>(windows[at].origin, offset(term));
        }
    }

    FRAMERACE_HD bool goesLeft(std::uint32_t value, Window window) const {
        float threshold = 0;
        memcpy(&threshold, &words[PackedSplit::threshold], sizeof(threshold));
        return static_cast<float>(static_cast<std::int32_t>(value)) * window.normaliser < threshold;
    }

    FRAMERACE_HD int leftGain() const { return static_cast<int>(words[PackedSplit::leftGain]); }

    /// Every split of a tree is evaluated, but counts only if the window's path leads to it. The top bit of
    /// `lefts` says whether this split sent the window left, and the bits below it say so for those before.
    FRAMERACE_HD int gainInTree(std::uint32_t lefts) const {
        const auto gain =
            static_cast<int>(lefts >> 31 != 0 ? words[PackedSplit::leftGain] : words[PackedSplit::rightGain]);
        return ((lefts ^ words[PackedSplit::turns]) & words[PackedSplit::ancestors]) == 0 ? gain : 0;
    }
};

/// In one load.
FRAMERACE_HD uint4 fourWords(const PackedSplit& split, int first) {
    uint4 words{};
#ifdef __CUDA_ARCH__
    words = *reinterpret_cast<const uint4*>(split.words + first);
#else
    memcpy(&words, split.words + first, sizeof(words));
#endif
    return words;
}

struct LbpSplit {
    int at[12] = {};
    int gain = 0;
    const std::uint32_t* subset = nullptr;

    LbpSplit() = default;
    FRAMERACE_HD explicit LbpSplit(const PackedSplit& packed) : subset(packed.words + PackedSplit::subset) {
        const uint4 four = fourWords(packed, 0);
        const std::uint32_t words[] = {four.x, four.y, four.z, four.w};
        const std::uint32_t upperRows = words[PackedSplit::rows];
        // Twice the distance between rows is added to both halves.
        const std::uint32_t lowerRows = upperRows + (halfOf(upperRows, 1) - halfOf(upperRows, 0)) * 0x20002;
        FRAMERACE_UNROLL
        for (int line = 0; line < 4; ++line) {
            at[line] = halfOf(words[PackedSplit::columns + line / 2], line % 2);
            at[4 + line] = halfOf(line < 2 ? upperRows : lowerRows, line % 2);
        }
        gain = static_cast<int>(words[PackedSplit::gain]);
    }

    FRAMERACE_HD bool goesLeft(Window window) const { return lbpGoesLeft<Unit::Bytes>(at, subset, window); }
};

// One split for all lanes.

/// Terms that are not needed come last here, and have the factor 0.
template <bool Stumps, int Count>
FRAMERACE_HD void addHaarSplit(const PackedSplit& packed, const Window (&windows)[Count],
                               std::uint32_t (&lefts)[Count], int (&sums)[Count]) {
    const uint4 first = fourWords(packed, 0);
    const uint4 second = fourWords(packed, 4);
    const uint4 third = Stumps ? uint4{} : fourWords(packed, 8);
    HaarSplit split{{first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w, third.x,
                     third.y, third.z, third.w}};
    std::uint32_t values[Count] = {};
    split.addTerms<0, 6>(windows, values);
    if (split.factor(6) != 0) {
        if constexpr (Stumps)
            split.words[PackedSplit::lastTerm] = packed.words[PackedSplit::lastTerm];
        split.addTerms<6, 8>(windows, values);
        if (split.factor(8) != 0)
            split.addTerms<8, 9>(windows, values);
    }
    FRAMERACE_UNROLL
    for (int at = 0; at < Count; ++at) {
        const bool left = split.goesLeft(values[at], windows[at]);
        if constexpr (Stumps) {
            addIf(left, split.leftGain(), sums[at]);
        } else {
            lefts[at] = lefts[at] >> 1 | (left ? 1U << 31 : 0);
            sums[at] += split.gainInTree(lefts[at]);
        }
    }
}

/// Visits every split of a tree, so that lanes never part ways; each window counts only those on its own
/// path.
template <bool Lbp, int Count>
FRAMERACE_HD void addTree(const ProgramView& program, int tree, const Window (&windows)[Count],
                          int (&sums)[Count]) {
    int places[Count];
    int index = program.roots[tree];
    FRAMERACE_UNROLL
    for (int& place : places)
        place = index;
    for (int last = index; index <= last; ++index) {
        const Split split = program.splits[index];
        last = std::max(last, std::max(split.next[0], split.next[1]));
        const auto visit = [&](auto corners) {
            FRAMERACE_UNROLL
            for (int window = 0; window < Count; ++window) {
                const bool left = goesLeft<decltype(corners)::value>(program, split, index, windows[window]);
                if (places[window] == index) {
                    sums[window] += left ? split.gain[0] : split.gain[1];
                    places[window] = left ? split.next[0] : split.next[1];
                }
            }
        };
        if (Lbp || split.corners == 12)
            visit(std::integral_constant < int, Lbp ? lbpCorners : 12 > ());
        else
            visit(std::integral_constant<int, 8>());
    }
}

/// Adds a stage's gains for several windows. `splits` are the code's, or a copy of the first ones.
template <Evaluator Kind, int Count>
FRAMERACE_HD void addGains(const ProgramView& program, const StageCode& stage, const PackedSplit* splits,
                           const Window (&windows)[Count], int (&sums)[Count]) {
    const int end = isPacked(Kind) ? stage.splitEnd : stage.firstTree + stage.trees;
    [[maybe_unused]] std::uint32_t lefts[Count] = {};
    FRAMERACE_NO_UNROLL
    for (int index = isPacked(Kind) ? stage.firstSplit : stage.firstTree; index < end; ++index) {
        if constexpr (hasTerms(Kind)) {
            addHaarSplit<Kind == Evaluator::HaarStumps>(splits[index], windows, lefts, sums);
        } else if constexpr (isPacked(Kind)) {
            const LbpSplit split(splits[index]);
            FRAMERACE_UNROLL
            for (int at = 0; at < Count; ++at)
                addIf(split.goesLeft(windows[at]), split.gain, sums[at]);
        } else {
            addTree<isLbp(Kind)>(program, index, windows, sums);
        }
    }
}

// One split or tree for each lane.

template <Evaluator Kind>
FRAMERACE_HD HaarSplit loadSplit(const Round& round, int lane) {
    HaarSplit split{};
    FRAMERACE_UNROLL
    for (int word = 0; word < (Kind == Evaluator::HaarTrees ? PackedSplit::size : PackedSplit::lastTerm + 1);
         ++word)
        split.words[word] = loadConstant(&round.words[word][lane]);
    return split;
}

/// What a lane holds during one round of a stage. It first finds an *outcome* for each window. That is its
/// gain, except in Haar trees, where gain() also needs the *votes*: a bit for each lane whose outcome was not
/// 0.
template <Evaluator Kind>
class LaneWork {
public:
    /// `splits` are the code's, or a copy that includes the stage's. `rounds` are the stage's.
    FRAMERACE_HD LaneWork(const ProgramView& program, const StageCode& stage, const PackedSplit* splits,
                          const Round* rounds, int round, int lane)
        : m_program(program), m_lane(lane) {
        if constexpr (hasTerms(Kind)) {
            m_haar = loadSplit<Kind>(rounds[round], lane);
        } else if (const int tree = round * lanes + lane; tree < stage.trees) {
            m_index = isPacked(Kind) ? stage.firstSplit + tree : program.roots[stage.firstTree + tree];
            if constexpr (isPacked(Kind))
                m_lbp = LbpSplit(splits[m_index]);
            else
                m_root = program.splits[m_index];
        }
    }

    template <int Count>
    FRAMERACE_HD void findOutcomes(const Window (&windows)[Count], int (&outcomes)[Count]) const {
        [[maybe_unused]] std::uint32_t values[Count] = {};
        if constexpr (hasTerms(Kind))
            m_haar.addTerms<0, HaarSplit::terms>(windows, values);
        FRAMERACE_UNROLL
        for (int at = 0; at < Count; ++at) {
            if constexpr (Kind == Evaluator::HaarTrees)
                outcomes[at] = m_haar.goesLeft(values[at], windows[at]) ? 1 : 0;
            else if constexpr (Kind == Evaluator::HaarStumps)
                outcomes[at] = m_haar.goesLeft(values[at], windows[at]) ? m_haar.leftGain() : 0;
            else if constexpr (Kind == Evaluator::LbpStumps)
                outcomes[at] = m_index >= 0 && m_lbp.goesLeft(windows[at]) ? m_lbp.gain : 0;
            else
                outcomes[at] = m_index >= 0 ? gainOfTree(windows[at]) : 0;
        }
    }

    FRAMERACE_HD int gain(int outcome, std::uint32_t votes) const {
        return Kind == Evaluator::HaarTrees ? m_haar.gainInTree(votes << (lanes - 1 - m_lane)) : outcome;
    }

private:
    FRAMERACE_HD int gainOfTree(Window window) const {
        constexpr int corners = isLbp(Kind) ? lbpCorners : 12;
        int index = m_index;
        int gain = 0;
        const auto descend = [&](const Split& split) {
            const bool left = goesLeft<corners>(m_program, split, index, window);
            gain = left ? split.gain[0] : split.gain[1];
            index = left ? split.next[0] : split.next[1];
        };
        descend(m_root);
        while (index != 0) // NOLINT(bugprone-infinite-loop): descend() changes it.
            descend(m_program.splits[index]);
        return gain;
    }

    const ProgramView& m_program;
    int m_lane;
    int m_index = -1; ///< Of its split, where there are no terms. It stays so beyond the stage's last tree.
    // Each kind uses one of these.
    HaarSplit m_haar{};
    LbpSplit m_lbp;
    Split m_root;
};

} // namespace framerace::cascade
