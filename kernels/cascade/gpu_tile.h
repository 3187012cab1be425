#pragma once

// A tile's shared memory, and what single threads do to fill its tables. gpu_scan.cu explains how they work
// together.

#include "kernels/cascade/gpu_splits.h"
#include "kernels/cascade/normaliser.h"
#include "kernels/primitives/integral.h"

namespace framerace::cascade {

/// A row of a tile is one warp wide.
constexpr int gpuTileColumns = lanes;

/// A block's shared memory, as offsets in words. For Haar, a word for each window comes first: its sum of
/// squares, and later its normaliser.
struct TileShape {
    int rows = 0; ///< Of windows.
    Layout layout;
    int tables = 0;
    int squares = 0; ///< From `tables`: a row per row of windows. Once used, they make way for what follows.
    int queues = 0;
    int stages = 0; ///< The NearPart's codes.
    int splits = 0; ///< Its splits.
    int words = 0;
};

struct GpuCode : SplitCode {
    TileShape shape;
};

/// Within its row, a window is known by its column or by the bank of shared memory that holds its origin.
FRAMERACE_HD int bankOf(const Layout& layout, int column, int row) {
    return (column + row * layout.phases * layout.pitch) & (lanes - 1);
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

FRAMERACE_HD int slotsOf(const Layout& layout) {
    return layout.phases * layout.phasePitch;
}

/// Calls `use(load())` `count` times, with several loads under way at once.
template <int InFlight = 10, typename Load, typename Use>
FRAMERACE_HD void inBatches(int count, Load load, Use use) {
    FRAMERACE_NO_UNROLL
    for (; count >= InFlight; count -= InFlight) {
        std::uint32_t values[InFlight];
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

/// A term that depends only on the column cancels out of every rectangle. So the sums may start from zero in
/// the middle, which lets one thread work downwards and another upwards.
FRAMERACE_HD void sumHalfColumn(const TilePixels& pixels, const Layout& layout, int slot, bool upper,
                                std::uint32_t* table) {
    const int middle = pixels.rows / 2;
    const int direction = upper ? -1 : 1;
    const int pixelStep = direction * pixels.pitch;
    const int entryStep = direction * layout.pitch;
    const std::uint8_t* pixel =
        columnOfSlot(pixels, layout, slot) + (upper ? middle : middle - 1) * pixels.pitch;
    std::uint32_t* entry = table + middle * layout.pitch + slot;
    if (!upper)
        *entry = 0;
    std::uint32_t sum = 0;
    inBatches(
        upper ? middle : pixels.rows - middle, [&] { return loadConstant(pixel += pixelStep); },
        [&](std::uint32_t value) { *(entry += entryStep) = sum += direction * value; });
}

/// Squares are needed only over each window's inner rectangle, so a sliding sum per row of windows will do.
FRAMERACE_HD void sumSquaresOfHalfColumn(const TilePixels& pixels, const Layout& layout, const Box& inner,
                                         int slot, bool upper, std::uint32_t* squares) {
    const int first = upper ? 0 : pixels.windowRows / 2;
    const int end = upper ? pixels.windowRows / 2 : pixels.windowRows;
    if (first == end)
        return;
    const std::uint8_t* leaving =
        columnOfSlot(pixels, layout, slot) + (first * layout.phases + inner.y) * pixels.pitch;
    const std::uint8_t* entering = leaving;
    const auto nextSquare = [&](const std::uint8_t*& pixel) {
        const std::uint32_t value = loadConstant(pixel);
        pixel += pixels.pitch;
        return value * value;
    };
    std::uint32_t sum = 0;
    inBatches(
        inner.height, [&] { return nextSquare(entering); }, [&](std::uint32_t square) { sum += square; });
    std::uint32_t* entry = squares + first * layout.pitch + slot;
    *entry = sum;
    const auto change = [&] { return nextSquare(entering) - nextSquare(leaving); };
    const auto store = [&](std::uint32_t value) { *(entry += layout.pitch) = sum += value; };
    if (layout.phases == 2)
        inBatches<4>(
            end - first - 1, [&] { return change() + change(); }, store);
    else
        inBatches<8>(end - first - 1, change, store);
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

/// Each half of a column is a task of the first pass, and for Haar so is each half of its squares.
FRAMERACE_HD int columnTasks(const GpuCode& code) {
    return (code.program.lbp ? 2 : 4) * roundUp(slotsOf(code.shape.layout), lanes);
}

FRAMERACE_HD void fillColumn(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* tables) {
    const Layout layout = code.shape.layout;
    const int perKind = roundUp(slotsOf(layout), lanes); // A warp does one kind of work.
    const bool squares = task >= 2 * perKind;
    const bool upper = task - (squares ? 2 * perKind : 0) >= perKind;
    const int slot = task - (squares ? 2 * perKind : 0) - (upper ? perKind : 0);
    if (slot >= slotsOf(layout))
        return;
    if (squares)
        sumSquaresOfHalfColumn(pixels, layout, code.program.inner, slot, upper, tables + code.shape.squares);
    else
        sumHalfColumn(pixels, layout, slot, upper, tables);
}

/// Layout::at(x, 0) without a division, as a tile has one or two phases.
struct SlotOf {
    int phaseBits = 0;
    int phasePitch = 0;

    FRAMERACE_HD explicit SlotOf(const Layout& layout)
        : phaseBits(layout.phases - 1), phasePitch(layout.phasePitch) {}
    FRAMERACE_HD int operator()(int x) const { return (x & phaseBits) * phasePitch + (x >> phaseBits); }
};

/// Slides along one row of the squares' columns, and gives each window of that row its sum.
template <int Step>
FRAMERACE_HD void sumSquaresOfRow(const GpuCode& code, int row, std::uint32_t* shared) {
    const Layout layout = code.shape.layout;
    const Box inner = code.program.inner;
    const SlotOf slotOf(layout);
    const std::uint32_t* line = shared + code.shape.tables + code.shape.squares + row * layout.pitch;
    std::uint32_t sum = 0;
    FRAMERACE_UNROLL_BY_8
    for (int x = 1; x <= inner.width; ++x)
        sum += line[slotOf(inner.x + x)];
    FRAMERACE_NO_UNROLL
    for (int first = 0; first < gpuTileColumns; first += slotsInFlight, line += slotsInFlight) {
        std::uint32_t changes[slotsInFlight] = {};
        FRAMERACE_UNROLL
        for (int x = 0; x < slotsInFlight * Step; ++x) {
            const int leaving = inner.x + 1 + x % Step;
            changes[x / Step] +=
                line[slotOf(leaving + inner.width) + x / Step] - line[slotOf(leaving) + x / Step];
        }
        FRAMERACE_UNROLL
        for (int column = 0; column < slotsInFlight; sum += changes[column++])
            shared[row * lanes + bankOf(layout, first + column, row)] = sum;
    }
}

template <int Step>
FRAMERACE_HD void fillRow(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* shared) {
    const Layout& layout = code.shape.layout;
    if (task <= pixels.rows)
        sumAlongRow<Step>(layout.phasePitch, shared + code.shape.tables + task * layout.pitch);
    else if (const int row = task - roundUp(pixels.rows + 1, lanes); row >= 0)
        sumSquaresOfRow<Step>(code, row, shared);
}

/// Task `task` of the second pass.
FRAMERACE_HD void fillRow(const GpuCode& code, const TilePixels& pixels, int task, std::uint32_t* shared) {
    if (code.shape.layout.phases == 2)
        fillRow<2>(code, pixels, task, shared);
    else
        fillRow<1>(code, pixels, task, shared);
}

FRAMERACE_HD int rowTasks(const GpuCode& code, const TilePixels& pixels) {
    return code.program.lbp ? pixels.rows + 1 : roundUp(pixels.rows + 1, lanes) + pixels.windowRows;
}

/// Where the corners of a window's inner rectangle lie from its origin.
struct InnerCorners {
    int topLeft = 0;
    int right = 0;
    int down = 0;

    FRAMERACE_HD InnerCorners(const Layout& layout, const Box& inner)
        : topLeft(inner.y * layout.pitch + SlotOf(layout)(inner.x)),
          right(SlotOf(layout)(inner.x + inner.width) - SlotOf(layout)(inner.x)),
          down(inner.height * layout.pitch) {}

    FRAMERACE_HD std::uint32_t sum(const std::uint32_t* origin) const {
        return origin[topLeft] - origin[topLeft + right] - origin[topLeft + down] +
               origin[topLeft + down + right];
    }
};

FRAMERACE_HD int diagonalTasks(const GpuCode& code) {
    return slotsOf(code.shape.layout);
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

} // namespace framerace::cascade
