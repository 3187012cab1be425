#pragma once

// What single threads of the GPU detector do. gpu_scan.cu explains how they work together.

#include "kernels/cascade/program.h"
#include "kernels/cascade/window_math.h"
#include "kernels/primitives/integral.h"

#include <cstring>

namespace framerace::cascade {

/// A row of a tile is one warp wide.
constexpr int gpuTileColumns = 32;

/// A block's shared memory, as offsets in words. Its normalisers come first.
struct TileShape {
    int rows = 0; ///< Of windows.
    Layout layout;
    int tables = 0;
    int squares =
        0; ///< From `tables`: one row per row of windows. Other things replace them once they are used.
    int sums = 0;
    int queues = 0;
    int words = 0;
};

/// What one load instruction fetches.
struct alignas(16) Words {
    std::uint32_t at[4];
};

/// Haar stumps in the least space, in arrays that the lanes of a warp can read side by side.
struct PackedStumps {
    const Words* corners = nullptr; ///< The first eight, in 16 bits each.
    const Words* numbers = nullptr; ///< Two weights, the threshold and the gain.
    const Words* thirds = nullptr;  ///< Four more corners and their weight.
};

/// For three arrays that follow one another and have `words` entries in all.
inline PackedStumps packedStumpsAt(const Words* first, std::size_t words) {
    return {first, first + words / 3, first + words / 3 * 2};
}

/// How a kernel evaluates trees.
enum class Evaluator { PackedHaar, LbpStumps, HaarTrees, LbpTrees };

struct GpuCode {
    ProgramView program;
    PackedStumps packed;
    TileShape shape;
};

/// Loads from global memory that no thread writes.
template <typename T>
FRAMERACE_HD T readOnly(const T* from) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, Words>) {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
        return {{words.x, words.y, words.z, words.w}};
    } else {
        return __ldg(from);
    }
#else
    return *from;
#endif
}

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

/// The column of pixels that a slot adds to the slot on its left. The first slot should add zeros, and slots
/// beyond the level nothing, but whatever they add cancels out of every window.
template <int Step>
FRAMERACE_HD const std::uint8_t* columnOfSlot(const TilePixels& pixels, const Layout& layout, int slot) {
    const int x = slot < layout.phasePitch ? slot * Step : (slot - layout.phasePitch) * Step + 1;
    return pixels.corner + std::max(0, std::min(x, pixels.width) - 1);
}

template <int Step>
FRAMERACE_HD void sumColumn(const TilePixels& pixels, const Layout& layout, int slot, std::uint32_t* table) {
    constexpr int inFlight = 16;
    const std::uint8_t* column = columnOfSlot<Step>(pixels, layout, slot);
    std::uint32_t* entry = table + slot;
    std::uint32_t sum = *entry = 0;
    int y = 0;
    for (; y + inFlight <= pixels.rows; y += inFlight) {
        std::uint32_t values[inFlight];
        FRAMERACE_UNROLL
        for (std::uint32_t& value : values) {
            value = readOnly(column);
            column += pixels.pitch;
        }
        FRAMERACE_UNROLL
        for (const std::uint32_t value : values)
            *(entry += layout.pitch) = sum += value;
    }
    FRAMERACE_UNROLL_BY_2
    for (; y < pixels.rows; ++y, column += pixels.pitch)
        *(entry += layout.pitch) = sum += readOnly(column);
}

/// Squares are needed only over each window's inner rectangle, so a sliding sum per row of windows will do.
template <int Step>
FRAMERACE_HD void sumSquaresOfColumn(const TilePixels& pixels, const Layout& layout, const Box& inner,
                                     int slot, std::uint32_t* squares) {
    const std::uint8_t* leaving = columnOfSlot<Step>(pixels, layout, slot) + inner.y * pixels.pitch;
    const std::uint8_t* entering = leaving;
    const auto nextSquare = [&](const std::uint8_t*& pixel) {
        const std::uint32_t value = readOnly(pixel);
        pixel += pixels.pitch;
        return value * value;
    };
    std::uint32_t sum = 0;
    FRAMERACE_UNROLL_BY_8
    for (int y = 0; y < inner.height; ++y)
        sum += nextSquare(entering);
    std::uint32_t* entry = squares + slot;
    *entry = sum;
    FRAMERACE_UNROLL_BY_8
    for (int row = 1; row < pixels.windowRows; ++row) {
        FRAMERACE_UNROLL
        for (int y = 0; y < Step; ++y)
            sum += nextSquare(entering) - nextSquare(leaving);
        *(entry += layout.pitch) = sum;
    }
}

/// `phasePitch` is a multiple of this.
constexpr int slotsInFlight = 4;

template <int Step>
FRAMERACE_HD void sumAlongRow(int phasePitch, std::uint32_t* row) {
    std::uint32_t sum = 0;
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
template <int Step>
FRAMERACE_HD void fillColumn(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* tables) {
    const Layout layout = code.shape.layout;
    const int slots = Step * layout.phasePitch;
    const int firstSquare = roundUp(slots, gpuTileColumns); // A warp does one kind of work.
    if (task < slots)
        sumColumn<Step>(pixels, layout, task, tables);
    else if (task >= firstSquare)
        sumSquaresOfColumn<Step>(pixels, layout, code.program.inner, task - firstSquare,
                                 tables + code.shape.squares);
}

FRAMERACE_HD int columnTasks(const GpuCode& code) {
    const int slots = code.shape.layout.phases * code.shape.layout.phasePitch;
    return code.program.lbp ? slots : roundUp(slots, gpuTileColumns) + slots;
}

/// Task `task` of the second pass.
template <int Step>
FRAMERACE_HD void fillRow(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* tables) {
    const Layout& layout = code.shape.layout;
    sumAlongRow<Step>(layout.phasePitch,
                      task < pixels.rows ? tables + (task + 1) * layout.pitch
                                         : tables + code.shape.squares + (task - pixels.rows) * layout.pitch);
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
    return normaliserOf(inner, across(top + inner.height * layout.pitch) - across(top),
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

template <int Corners, int Count>
FRAMERACE_HD void addPackedStump(const PackedStumps& packed, int index, const Window (&windows)[Count],
                                 int (&sums)[Count]) {
    const Words corners = readOnly(packed.corners + index);
    const Words numbers = readOnly(packed.numbers + index);
    const Words third = Corners == 12 ? readOnly(packed.thirds + index) : Words{};
    int at[12];
    FRAMERACE_UNROLL
    for (int corner = 0; corner < 12; ++corner) {
        const std::uint32_t pair = corner < 8 ? corners.at[corner / 2] : third.at[corner / 2 - 4];
        at[corner] = static_cast<int>(corner % 2 == 0 ? pair & 0xFFFF : pair >> 16);
    }
    const float weight[3] = {floatFromBits(numbers.at[0]), floatFromBits(numbers.at[1]),
                             floatFromBits(third.at[2])};
    FRAMERACE_UNROLL
    for (int window = 0; window < Count; ++window)
        if (haarGoesLeft<Corners>(at, weight, floatFromBits(numbers.at[2]), windows[window]))
            sums[window] += static_cast<int>(numbers.at[3]);
}

/// Adds the gains of a stage's trees [first, end), in whatever order they are stored, for several windows.
template <Evaluator Kind, int Count>
FRAMERACE_HD void addGains(const GpuCode& code, const StageCode& stage, int first, int end,
                           const Window (&windows)[Count], int (&sums)[Count]) {
    if constexpr (Kind == Evaluator::PackedHaar) {
        const PackedStumps packed = code.packed;
        int index = stage.firstSplit + first;
        end += stage.firstSplit;
        FRAMERACE_UNROLL_BY_2
        for (const int last = std::min(end, stage.sixEnd); index < last; ++index)
            addPackedStump<6>(packed, index, windows, sums);
        FRAMERACE_UNROLL_BY_2
        for (const int last = std::min(end, stage.eightEnd); index < last; ++index)
            addPackedStump<8>(packed, index, windows, sums);
        FRAMERACE_NO_UNROLL
        for (; index < end; ++index)
            addPackedStump<12>(packed, index, windows, sums);
    } else if constexpr (Kind == Evaluator::LbpStumps) {
        FRAMERACE_NO_UNROLL
        for (int index = stage.firstSplit + first; index < stage.firstSplit + end; ++index) {
            const Split split = code.program.splits[index];
            FRAMERACE_UNROLL
            for (int window = 0; window < Count; ++window)
                if (lbpGoesLeft(split.at, code.program.subsets + index * subsetWords, windows[window]))
                    sums[window] += split.gain[0];
        }
    } else {
        FRAMERACE_NO_UNROLL
        for (int tree = stage.firstTree + first; tree < stage.firstTree + end; ++tree) {
            FRAMERACE_UNROLL
            for (int window = 0; window < Count; ++window)
                sums[window] += leafOf<Kind == Evaluator::LbpTrees>(code.program, tree, windows[window]).gain;
        }
    }
}

/// The gains of every 32nd tree of a stage, starting with `lane`.
template <Evaluator Kind>
FRAMERACE_HD int gainsOfLane(const GpuCode& code, const StageCode& stage, int lane, Window window) {
    const Window windows[1] = {window};
    int sums[1] = {};
    if constexpr (Kind == Evaluator::PackedHaar) {
        // Lanes with different numbers of corners would take turns, so each round goes by its last stump.
        const PackedStumps packed = code.packed;
        for (int first = stage.firstSplit; first + lane < stage.splitEnd; first += gpuTileColumns) {
            const int end = std::min(first + gpuTileColumns, stage.splitEnd);
            if (end <= stage.sixEnd)
                addPackedStump<6>(packed, first + lane, windows, sums);
            else if (end <= stage.eightEnd)
                addPackedStump<8>(packed, first + lane, windows, sums);
            else
                addPackedStump<12>(packed, first + lane, windows, sums);
        }
    } else {
        for (int tree = lane; tree < stage.trees; tree += gpuTileColumns)
            addGains<Kind>(code, stage, tree, tree + 1, windows, sums);
    }
    return sums[0];
}

} // namespace framerace::cascade
