#pragma once

// What single threads of the GPU detector do. gpu_scan.cu explains how they work together.

#include "kernels/cascade/normaliser.h"
#include "kernels/cascade/program.h"
#include "kernels/cuda/intrinsics.h"
#include "kernels/primitives/integral.h"

#include <cstring>
#include <type_traits>

namespace framerace::cascade {

/// A row of a tile is one warp wide.
constexpr int gpuTileColumns = 32;

/// A stage of so few trees is not worth sharing among warps.
constexpr int shortStage = 12;

/// A block's shared memory, as offsets in words. Its normalisers come first.
struct TileShape {
    int rows = 0; ///< Of windows.
    Layout layout;
    int tables = 0;
    int squares = 0; ///< From `tables`: a row per row of windows. Once used, they make way for what follows.
    int sums = 0;
    int queues = 0;
    int stumps = 0; ///< Copies of PackedStages: an even one from here, an odd one up to `stumpsEnd`.
    int stumpsEnd = 0;
    int words = 0;
};

/// What one load instruction fetches.
struct alignas(16) Words {
    std::uint32_t at[4];
};

/// The stumps of one stage in the least space, in arrays that the lanes of a warp can read side by side.
struct PackedStage {
    /// Per stump, over all three arrays.
    FRAMERACE_HD static constexpr int wordsPerStump(bool lbp) { return lbp ? 4 : 3; }

    FRAMERACE_HD PackedStage(const Words* first, int stumps)
        : corners(first), numbers(first + stumps), extras(first + 2 * stumps) {}

    const Words* corners; ///< The first eight entries of Split::at, as bytes in 16 bits each.
    const Words* numbers; ///< Two weights, the threshold and the gain.
    const Words* extras;  ///< Haar: four more corners and their weight. LBP: the subset, in two entries.
};

/// How a kernel evaluates trees.
enum class Evaluator { HaarStumps, LbpStumps, HaarTrees, LbpTrees };

FRAMERACE_HD constexpr bool isLbp(Evaluator kind) {
    return kind == Evaluator::LbpStumps || kind == Evaluator::LbpTrees;
}

/// The others read the program's own splits, which may also be stumps.
FRAMERACE_HD constexpr bool isPacked(Evaluator kind) {
    return kind == Evaluator::HaarStumps || kind == Evaluator::LbpStumps;
}

struct GpuCode {
    ProgramView program;
    const Words* packed = nullptr; ///< Stage after stage.
    TileShape shape;

    FRAMERACE_HD const Words* packedStage(const StageCode& stage) const {
        return packed + stage.firstSplit * PackedStage::wordsPerStump(program.lbp);
    }
};

FRAMERACE_HD float floatFromBits(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/// The part of a level under a tile.
struct TilePixels {
    const std::uint8_t* corner = nullptr;
    int pitch = 0;
    int width = 0;      ///< From the corner to the level's right edge.
    int windowRows = 0; ///< Of this tile, which may be the last of its column.
    int rows = 0;       ///< Of pixels.
};

// A tile's tables are made in two passes: down the columns, then along the rows. A *slot* is a position in a
// row.

/// Calls `use(load())` `count` times, with several loads under way at once.
template <typename Load, typename Use>
FRAMERACE_HD void inBatches(int count, Load load, Use use) {
    constexpr int inFlight = 10;
    FRAMERACE_NO_UNROLL
    for (; count >= inFlight; count -= inFlight) {
        std::uint32_t values[inFlight];
        FRAMERACE_UNROLL
        for (std::uint32_t& value : values)
            value = load();
        FRAMERACE_UNROLL
        for (const std::uint32_t value : values)
            use(value);
    }
    FRAMERACE_UNROLL_BY_2
    for (; count > 0; --count)
        use(load());
}

/// The column of pixels that a slot adds to the slot on its left. The first slot should add zeros, and slots
/// beyond the level nothing, but whatever they add cancels out of every window.
FRAMERACE_HD const std::uint8_t* columnOfSlot(const TilePixels& pixels, const Layout& layout, int slot) {
    const int x = slot < layout.phasePitch ? slot * layout.phases : (slot - layout.phasePitch) * 2 + 1;
    return pixels.corner + std::max(0, std::min(x, pixels.width) - 1);
}

FRAMERACE_HD void sumColumn(const TilePixels& pixels, const Layout& layout, int slot, std::uint32_t* table) {
    const std::uint8_t* pixel = columnOfSlot(pixels, layout, slot);
    std::uint32_t* entry = table + slot;
    std::uint32_t sum = *entry = 0;
    const auto add = [&](std::uint32_t value) { *(entry += layout.pitch) = sum += value; };
    const auto next = [&] { return loadConstant((pixel += pixels.pitch) - pixels.pitch); };
    inBatches(pixels.rows, next, add);
}

/// Squares are needed only over each window's inner rectangle, so a sliding sum per row of windows will do.
FRAMERACE_HD void sumSquaresOfColumn(const TilePixels& pixels, const Layout& layout, const Box& inner,
                                     int slot, std::uint32_t* squares) {
    const std::uint8_t* leaving = columnOfSlot(pixels, layout, slot) + inner.y * pixels.pitch;
    const std::uint8_t* entering = leaving;
    const auto nextSquare = [&](const std::uint8_t*& pixel) {
        const std::uint32_t value = loadConstant(pixel);
        pixel += pixels.pitch;
        return value * value;
    };
    std::uint32_t sum = 0;
    inBatches(
        inner.height, [&] { return nextSquare(entering); }, [&](std::uint32_t square) { sum += square; });
    squares[slot] = sum;
    // With a step of 2, the sum between two rows of windows is stored too, and overwritten at once.
    const int phaseBits = layout.phases - 1;
    int y = phaseBits;
    inBatches(
        (pixels.windowRows - 1) * layout.phases, [&] { return nextSquare(entering) - nextSquare(leaving); },
        [&](std::uint32_t change) { squares[(++y >> phaseBits) * layout.pitch + slot] = sum += change; });
}

/// `phasePitch` is a multiple of this.
constexpr int slotsInFlight = 4;

template <int Step>
FRAMERACE_HD void sumAlongRow(int phasePitch, std::uint32_t* row) {
    std::uint32_t sum = 0;
    FRAMERACE_NO_UNROLL
    for (std::uint32_t* const end = row + phasePitch; row != end; row += slotsInFlight) {
        std::uint32_t values[slotsInFlight * Step];
        FRAMERACE_UNROLL
        for (int x = 0; x < slotsInFlight * Step; ++x)
            values[x] = row[x % Step * phasePitch + x / Step];
        FRAMERACE_UNROLL
        for (int x = 0; x < slotsInFlight * Step; ++x)
            row[x % Step * phasePitch + x / Step] = sum += values[x];
    }
}

/// Task `task` of the first pass. There are as many as slots, and twice that for Haar.
FRAMERACE_HD void fillColumn(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* tables) {
    const Layout layout = code.shape.layout;
    const int slots = layout.phases * layout.phasePitch;
    const int firstSquare = roundUp(slots, gpuTileColumns); // A warp does one kind of work.
    if (task < slots)
        sumColumn(pixels, layout, task, tables);
    else if (task >= firstSquare)
        sumSquaresOfColumn(pixels, layout, code.program.inner, task - firstSquare,
                           tables + code.shape.squares);
}

FRAMERACE_HD int columnTasks(const GpuCode& code) {
    const int slots = code.shape.layout.phases * code.shape.layout.phasePitch;
    return code.program.lbp ? slots : roundUp(slots, gpuTileColumns) + slots;
}

/// Task `task` of the second pass.
FRAMERACE_HD void fillRow(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* tables) {
    const Layout& layout = code.shape.layout;
    std::uint32_t* row =
        tables + (task < pixels.rows ? (task + 1) * layout.pitch
                                     : code.shape.squares + (task - pixels.rows) * layout.pitch);
    if (layout.phases == 2)
        sumAlongRow<2>(layout.phasePitch, row);
    else
        sumAlongRow<1>(layout.phasePitch, row);
}

FRAMERACE_HD int rowTasks(const GpuCode& code, const TilePixels& pixels) {
    return pixels.rows + (code.program.lbp ? 0 : pixels.windowRows);
}

/// Layout::at(x, 0) without a division, as a tile has one or two phases.
struct SlotOf {
    int phaseBits = 0;
    int phasePitch = 0;

    FRAMERACE_HD explicit SlotOf(const Layout& layout)
        : phaseBits(layout.phases - 1), phasePitch(layout.phasePitch) {}
    FRAMERACE_HD int operator()(int x) const { return (x & phaseBits) * phasePitch + (x >> phaseBits); }
};

FRAMERACE_HD float normaliserInTile(const GpuCode& code, const std::uint32_t* tables, int column, int row) {
    const Layout& layout = code.shape.layout;
    const Box& inner = code.program.inner;
    const SlotOf slotOf(layout);
    const auto across = [&](const std::uint32_t* line) {
        return line[column + slotOf(inner.x + inner.width)] - line[column + slotOf(inner.x)];
    };
    const std::uint32_t* top = tables + (row * layout.phases + inner.y) * layout.pitch;
    return quickNormaliserOf(inner, across(top + inner.height * layout.pitch) - across(top),
                             across(tables + code.shape.squares + row * layout.pitch));
}

FRAMERACE_HD int diagonalTasks(const GpuCode& code) {
    return code.shape.layout.phases * code.shape.layout.phasePitch;
}

/// Task `task` of one of the two passes that make the tilted table.
FRAMERACE_HD void fillDiagonal(const GpuCode& code, const TilePixels& pixels, bool firstPass, int task,
                               std::uint32_t* tables) {
    const Layout layout = code.shape.layout;
    const Size size{diagonalTasks(code) - 1, pixels.rows};
    if (firstPass)
        primitives::sumRightSides(tables, tables + layout.tilted, layout.pitch, size, task, SlotOf(layout));
    else
        primitives::subtractLeftSides(tables, tables + layout.tilted, layout.pitch, size, task,
                                      SlotOf(layout));
}

/// The compiler merges a shift into the address of each window. For several it is better done once.
template <int Windows>
FRAMERACE_HD std::uint32_t upperHalf(std::uint32_t pair) {
#ifdef __CUDA_ARCH__
    if constexpr (Windows > 1)
        return __byte_perm(pair, 0, 0x4432);
#endif
    return pair >> 16;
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

template <int Corners, int Count>
FRAMERACE_HD void addStump(const PackedStage& packed, int index, const Window (&windows)[Count],
                           int (&sums)[Count]) {
    const Words corners = packed.corners[index];
    const Words numbers = packed.numbers[index];
    const Words third = Corners == 12 ? packed.extras[index] : Words{};
    int at[12];
    FRAMERACE_UNROLL
    for (int corner = 0; corner < 12; ++corner) {
        const std::uint32_t pair = corner < 8 ? corners.at[corner / 2] : third.at[corner / 2 - 4];
        at[corner] = static_cast<int>(corner % 2 == 0 ? pair & 0xFFFF : upperHalf<Count>(pair));
    }
    const float weight[3] = {floatFromBits(numbers.at[0]), floatFromBits(numbers.at[1]),
                             floatFromBits(third.at[2])};
    FRAMERACE_UNROLL
    for (int window = 0; window < Count; ++window) {
        bool left = false;
        if constexpr (Corners == lbpCorners)
            left = lbpGoesLeft<Unit::Bytes>(
                at, reinterpret_cast<const std::uint32_t*>(packed.extras + 2 * index), windows[window]);
        else
            left =
                haarGoesLeft<Corners, Unit::Bytes>(at, weight, floatFromBits(numbers.at[2]), windows[window]);
        addIf(left, static_cast<int>(numbers.at[3]), sums[window]);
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

/// Adds the gains of a stage's trees [first, end), in whatever order they are stored, for several windows.
/// `stumps` is the packed stage, or a copy of it.
template <Evaluator Kind, int Count>
FRAMERACE_HD void addGains(const ProgramView& program, const StageCode& stage, const Words* stumps, int first,
                           int end, const Window (&windows)[Count], int (&sums)[Count]) {
    const PackedStage packed(stumps, isPacked(Kind) ? stage.trees : 0);
    int index = first;
    if constexpr (Kind == Evaluator::HaarStumps) {
        FRAMERACE_NO_UNROLL
        for (const int last = std::min(end, stage.sixEnd - stage.firstSplit); index < last; ++index)
            addStump<6>(packed, index, windows, sums);
        FRAMERACE_NO_UNROLL
        for (const int last = std::min(end, stage.eightEnd - stage.firstSplit); index < last; ++index)
            addStump<8>(packed, index, windows, sums);
    }
    FRAMERACE_NO_UNROLL
    for (; index < end; ++index) {
        if constexpr (isPacked(Kind))
            addStump<isLbp(Kind) ? lbpCorners : 12>(packed, index, windows, sums);
        else
            addTree<isLbp(Kind)>(program, stage.firstTree + index, windows, sums);
    }
}

/// The gains of every 32nd tree of a stage, starting with `lane`.
template <Evaluator Kind>
FRAMERACE_HD int gainsOfLane(const GpuCode& code, const StageCode& stage, int lane, Window window) {
    const Window windows[1] = {window};
    int sums[1] = {};
    FRAMERACE_NO_UNROLL
    for (int first = 0; first + lane < stage.trees; first += gpuTileColumns) {
        if constexpr (isPacked(Kind)) {
            // Lanes with different numbers of corners would take turns, so each round goes by its last stump.
            const PackedStage packed(code.packedStage(stage), stage.trees);
            if (isLbp(Kind) ||
                stage.firstSplit + std::min(first + gpuTileColumns, stage.trees) > stage.eightEnd)
                addStump<isLbp(Kind) ? lbpCorners : 12>(packed, first + lane, windows, sums);
            else
                addStump<8>(packed, first + lane, windows, sums);
        } else {
            sums[0] += leafOf<isLbp(Kind)>(code.program, stage.firstTree + first + lane, window).gain;
        }
    }
    return sums[0];
}

} // namespace framerace::cascade
