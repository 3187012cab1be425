#pragma once

// What a worker does with one tile of windows, thread by thread. The windows of a tile share their corners,
// so it reads each of those once from the integral image into a table of its own. On that table, a stump is
// the same at every scale. scan.cl repeats these structures and functions in OpenCL C.

#include "kernels/primitives/integral.h"
#include "kernels/window/ensemble.h"

#include <algorithm>
#include <cmath>

namespace framerace::window {

/// How a stump's value comes from its corners c and weights w.
enum Shape {
    Halves,     ///< w0 (c0 - c1) + w1 (c2 - c3) + w2 (c4 - c5): two rectangles that share a side.
    TwoRects,   ///< w0 (c0 - c1 - c2 + c3) + w1 (c4 - c5 - c6 + c7)
    Checker,    ///< w0 (c0 + c1 + c2 + c3) + w1 (c4 + c5 + c6 + c7) + w2 c8
    ThreeRects, ///< As TwoRects, + w2 (c8 - c9 - c10 + c11)
    shapeCount,
};

struct alignas(16) TileStump {
    int threshold = 0;
    int gain = 0; ///< What passing adds to the votes of failing: twice alpha.
    int weights[3] = {};
    int corners[15] = {}; ///< Offsets in bytes from the window's own corner. The last three are padding.
};

struct TileScale {
    Scale scale;
    int firstTile = 0;
    int tilesAcross = 0;
};

/// A window that reached the threshold.
struct Hit {
    int scale = 0;
    std::uint16_t column = 0;
    std::uint16_t row = 0;
    int votes = 0;
};

FRAMERACE_HD Hit hitAt(int scale, int column, int row, int votes) {
    return {scale, static_cast<std::uint16_t>(column), static_cast<std::uint16_t>(row), votes};
}

/// What all tiles of a search have in common.
struct TileLayout {
    int columns = 0; ///< Of windows.
    int rows = 0;
    int stride = 0;
    int cellsAcross = 0; ///< The table has one corner more in each direction.
    int cellsDown = 0;
    int phaseLength = 0;
    int pitch = 0;
    int tiltedOffset = 0; ///< Where the tilted table follows the upright one; 0 if there is none.
    int words = 0;
    int firstOfShape[shapeCount + 1] = {}; ///< The stumps are sorted by shape.
    int leastVotes = 0;                    ///< Of a window that fails every stump.
    int scaleCount = 0;

    /// Columns are sorted by their remainder of the stride, so neighbouring windows read neighbouring words.
    FRAMERACE_HD int offsetOf(int column) const { return column % stride * phaseLength + column / stride; }
};

/// The whole image's tables, which all workers share.
struct Integrals {
    const std::uint32_t* sums = nullptr;
    const std::uint64_t* squares = nullptr;
    int pitch = 0;
    Size image;
};

/// Where a tile lies.
struct Tile {
    int scale = 0;
    int column = 0; ///< Its first window.
    int row = 0;
    int columns = 0; ///< Fewer than the layout's at the edge of the image.
    int rows = 0;
};

FRAMERACE_HD Tile locateTile(const TileLayout& layout, const TileScale* scales, int index) {
    int found = 0;
    for (int end = layout.scaleCount; end - found > 1;) {
        const int middle = (found + end) / 2;
        if (scales[middle].firstTile <= index)
            found = middle;
        else
            end = middle;
    }
    const TileScale& owner = scales[found];
    const int column = (index - owner.firstTile) % owner.tilesAcross * layout.columns;
    const int row = (index - owner.firstTile) / owner.tilesAcross * layout.rows;
    return {found, column, row, std::min(layout.columns, owner.scale.columns - column),
            std::min(layout.rows, owner.scale.rows - row)};
}

/// The first of the tiles that static balancing gives to a worker.
FRAMERACE_HD int firstOfShare(int tiles, int worker, int workers) {
    return static_cast<int>(std::int64_t{tiles} * worker / workers);
}

/// A line of the grid between two lines of the integral image. Beyond the image, it is the last one.
struct Interpolation {
    int first = 0;
    int second = 0;
    std::uint32_t fraction = 0;

    FRAMERACE_HD Interpolation(int line, int cell, int length) {
        const int position = std::min(line * cell, length * subpixels);
        first = position >> subpixelBits;
        second = std::min(first + 1, length);
        fraction = position & (subpixels - 1);
    }
};

/// Interpolates from differences, which stay right when the entries wrap around.
FRAMERACE_HD std::uint32_t cornerAt(const Integrals& integrals, Interpolation x, Interpolation y,
                                    int exponent) {
    const std::uint32_t* upper = integrals.sums + y.first * integrals.pitch;
    const std::uint32_t* lower = integrals.sums + y.second * integrals.pitch;
    const std::uint32_t whole = upper[x.first];
    const std::uint32_t column = upper[x.second] - whole;
    const std::uint32_t row = lower[x.first] - whole;
    const std::uint32_t pixel = lower[x.second] - whole - column - row;
    const std::uint32_t part =
        x.fraction * column + y.fraction * row + (x.fraction * y.fraction * pixel >> subpixelBits);
    return (whole << (subpixelBits + exponent)) + (part << std::max(exponent, 0) >> std::max(-exponent, 0));
}

/// For the window whose top-left cell is (x, y).
FRAMERACE_HD int contrastAt(const Integrals& integrals, const Scale& scale, int x, int y) {
    const int top = scale.pixelAt(y + 1) * integrals.pitch + scale.pixelAt(x + 1);
    const int bottom = top + scale.innerHeight * integrals.pitch;
    const auto sumOf = [&](const auto* table) {
        return table[top] - table[top + scale.innerWidth] - table[bottom] + table[bottom + scale.innerWidth];
    };
    const std::uint64_t sum = sumOf(integrals.sums);
    const auto area = static_cast<std::uint32_t>(scale.innerWidth * scale.innerHeight);
    const auto spread =
        static_cast<std::uint32_t>((area * sumOf(integrals.squares) - sum * sum) >> scale.spreadShift);
    // The float is only a guess, which is never off by more than one.
    auto root = static_cast<std::uint32_t>(sqrtf(static_cast<float>(spread)));
    root -= root * root > spread ? 1 : 0;
    root += (root + 1) * (root + 1) <= spread ? 1 : 0;
    return static_cast<int>(std::max(root, scale.leastRoot) * scale.gain >> 16);
}

/// One of the two steps that derive a tile's tilted table, for one of its cellsAcross + 1 diagonals.
FRAMERACE_HD void tiltDiagonal(const TileLayout& layout, std::uint32_t* table, int cellsDown, int diagonal,
                               bool secondStep) {
    const Size cells{layout.cellsAcross, cellsDown};
    const auto column = [&](int x) { return layout.offsetOf(x); };
    if (secondStep)
        primitives::subtractLeftSides(table, table + layout.tiltedOffset, layout.pitch, cells, diagonal,
                                      column);
    else
        primitives::sumRightSides(table, table + layout.tiltedOffset, layout.pitch, cells, diagonal, column);
}

/// On a GPU, a thread takes this many windows of one row, which share the loading of each stump.
constexpr int windowsPerThread = 8;
/// They are this far apart, so that a warp covers eight rows of a tile and reads all 32 banks.
constexpr int threadsPerRow = 4;
constexpr int deviceTileColumns = windowsPerThread * threadsPerRow;
constexpr int deviceTileRows = 32;

template <Shape Kind>
FRAMERACE_HD int valueOf(const TileStump& stump, const std::uint32_t* origin) {
    const auto c = [&](int index) {
        return *reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const char*>(origin) +
                                                       stump.corners[index]);
    };
    const auto rect = [&](int first) { return c(first) - c(first + 1) - c(first + 2) + c(first + 3); };
    const auto four = [&](int first) { return c(first) + c(first + 1) + c(first + 2) + c(first + 3); };
    const int* w = stump.weights;
    if constexpr (Kind == Halves)
        return w[0] * (c(0) - c(1)) + w[1] * (c(2) - c(3)) + w[2] * (c(4) - c(5));
    else if constexpr (Kind == TwoRects)
        return w[0] * rect(0) + w[1] * rect(4);
    else if constexpr (Kind == Checker)
        return w[0] * four(0) + w[1] * four(4) + w[2] * c(8);
    else
        return w[0] * rect(0) + w[1] * rect(4) + w[2] * rect(8);
}

/// The windows of one GPU thread.
struct ThreadWindows {
    int contrasts[windowsPerThread];
    int votes[windowsPerThread];

    /// Windows beyond the tile's last column are evaluated too, to no effect.
    FRAMERACE_HD ThreadWindows(const TileLayout& layout, const TileStump* stumps, const Integrals& integrals,
                               const Scale& scale, const Tile& tile, const std::uint32_t* table, int column,
                               int row) {
        FRAMERACE_UNROLL
        for (int own = 0; own < windowsPerThread; ++own) {
            const int inside = tile.column + std::min(column + own * threadsPerRow, tile.columns - 1);
            contrasts[own] =
                contrastAt(integrals, scale, inside * layout.stride, (tile.row + row) * layout.stride);
            votes[own] = layout.leastVotes;
        }
        const std::uint32_t* origin = table + row * layout.stride * layout.pitch + column;
        collect<Halves>(layout, stumps, origin);
        collect<TwoRects>(layout, stumps, origin);
        collect<Checker>(layout, stumps, origin);
        collect<ThreeRects>(layout, stumps, origin);
    }

private:
    template <Shape Kind>
    FRAMERACE_HD void collect(const TileLayout& layout, const TileStump* stumps,
                              const std::uint32_t* origin) {
        FRAMERACE_NO_UNROLL
        for (int index = layout.firstOfShape[Kind]; index < layout.firstOfShape[Kind + 1]; ++index) {
            const TileStump stump = stumps[index];
            FRAMERACE_UNROLL
            for (int own = 0; own < windowsPerThread; ++own)
                if (valueOf<Kind>(stump, origin + own * threadsPerRow) >= stump.threshold * contrasts[own])
                    votes[own] += stump.gain;
        }
    }
};

} // namespace framerace::window
