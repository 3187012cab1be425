#pragma once

// The common search for peaks: Sobel's aperture 3 on one plane. A warp does a whole tile on chip.
//
//  1. It smooths the tile and two pixels around it into shared memory.
//  2. Each lane takes the gradients along one row. The first and last lane have the rows beside the tile.
//  3. Unless the tile is plain, the lanes walk along their rows in step and show each other their magnitudes.

#include "kernels/canny/gpu_halves.h"
#include "kernels/canny/gpu_peaks.h"
#include "kernels/canny/gpu_tile_smoothing.h"

#include <cmath>

namespace framerace::canny::gpu {

/// The gradients of a tile's row and of one more column on each side.
struct RowSlopes {
    static constexpr int columns = cellBits + 2;

    Halves x[columns / 2];
    Halves y[columns / 2];

    FRAMERACE_HD float xAt(int column) const { return x[column / 2][column % 2]; }
    FRAMERACE_HD float yAt(int column) const { return y[column / 2][column % 2]; }
};

/// The magnitudes in one column of a lane and its neighbours. They are the bits of floats that are not
/// negative, which have the same order.
struct Magnitudes {
    int above;
    int own;
    int below;
};

class TileSearch {
public:
    TileSmoother smoother;
    Cells cells;
    Rows rows;
    Size size;

    static bool suits(const PeakSearch& search) {
        return search.gradient == Gradient::Sobel && search.aperture == 3 && search.planes == 1;
    }

    TileSearch(const PeakSearch& search, const Smoothing& smoothing);

    FRAMERACE_HD bool isAtSide(Tile tile) const {
        return tile.column == 0 || tile.left() + cellBits + 1 >= size.width;
    }

    /// Beside the image, a gradient reads the first or last pixel again. Only a tile at a side needs this.
    FRAMERACE_HD void repeatEnds(Tile tile, int lane, SmoothedTile& smoothed) const {
        for (int row = lane; row < SmoothedTile::height; row += warpLanes) {
            std::uint16_t* const pixels = smoothed.rows[row] + SmoothedTile::margin;
            if (tile.column == 0)
                pixels[-1] = pixels[0];
            if (const int end = size.width - tile.left(); end <= cellBits + 1)
                pixels[end] = pixels[end - 1];
        }
    }

    FRAMERACE_HD RowSlopes slopes(Tile tile, int lane, const SmoothedTile& smoothed) const {
        const auto rowAt = [&](int offset) {
            const int y = replicate(rowOf(tile, lane) + offset, size.height);
            return smoothed.rows[y - tile.top() + SmoothedTile::margin];
        };
        const std::uint16_t* const three[] = {rowAt(-1), rowAt(0), rowAt(1)};
        // Down each two columns, the sums by 1, 2, 1 and the differences.
        constexpr int pairs = SmoothedTile::width / 2;
        Halves sums[pairs];
        Halves rises[pairs];
        FRAMERACE_UNROLL
        for (int i = 0; i < pairs; ++i) {
            const auto pairOf = [&](int row) { return Halves{load<Quad>(three[row] + i / 4 * 8).at[i % 4]}; };
            sums[i] = pairOf(1).twicePlus(pairOf(0) + pairOf(2));
            rises[i] = pairOf(2) - pairOf(0);
        }
        RowSlopes slopes;
        FRAMERACE_UNROLL
        for (int i = 0; i < pairs - 1; ++i) {
            const Halves between{pickBytes(rises[i].bits, rises[i + 1].bits, 0x5432)};
            slopes.x[i] = sums[i + 1] - sums[i];
            slopes.y[i] = between.twicePlus(rises[i] + rises[i + 1]);
        }
        if (isAtSide(tile))
            clearOutside(tile, slopes);
        return slopes;
    }

    /// True only if no gradient is above the low threshold.
    FRAMERACE_HD bool isPlain(const RowSlopes& slopes) const {
        std::uint32_t signs = 0;
        FRAMERACE_UNROLL
        for (int i = 0; i < RowSlopes::columns / 2; ++i)
            signs |= (m_plainLimit - slopes.x[i].size() - slopes.y[i].size()).bits;
        return (signs & Halves::signs) == 0;
    }

    /// The peaks of the lane's row, if that is in the tile. `exchange(magnitude)` returns Magnitudes.
    template <typename Exchange>
    FRAMERACE_HD Cell peaks(Tile tile, int lane, const RowSlopes& slopes, const Exchange& exchange) const {
        const int y = rowOf(tile, lane);
        const float low = y >= 0 && y < size.height ? m_low : 1; // Magnitudes outside the image are 0.
        return m_norm == Norm::L2 ? suppress<Norm::L2>(slopes, low, exchange)
                                  : suppress<Norm::L1>(slopes, low, exchange);
    }

    /// As peakBar(). No gradient of aperture 3 is so large that the two disagree on its direction.
    FRAMERACE_HD static int barOf(float x, float y, Magnitudes left, Magnitudes middle, Magnitudes right) {
        constexpr float tangent = static_cast<float>(tangent22) / (1 << tangentShift);
        int bar = std::max(left.above, right.below);
        if (x * y < 0)
            bar = std::max(right.above, left.below);
        if (fabsf(x) < tangent * fabsf(y))
            bar = std::max(middle.above, middle.below - 1);
        if (fabsf(y) < tangent * fabsf(x))
            bar = std::max(left.own, right.own - 1);
        return bar;
    }

private:
    FRAMERACE_HD static int rowOf(Tile tile, int lane) { return tile.top() - 1 + lane; }

    FRAMERACE_HD void clearOutside(Tile tile, RowSlopes& slopes) const {
        FRAMERACE_UNROLL
        for (int i = 0; i < RowSlopes::columns / 2; ++i) {
            const int x = tile.left() + 2 * i; // Of the second of the pair.
            const std::uint32_t inside =
                (x > 0 && x <= size.width ? 0xFFFF : 0) | (x < size.width ? 0xFFFF0000 : 0);
            slopes.x[i].bits &= inside;
            slopes.y[i].bits &= inside;
        }
    }

    /// A magnitude here is what lies above the low threshold, or else 0, which leaves the peaks as they are.
    /// It has at most 21 bits, so nothing rounds.
    template <Norm Kind, typename Exchange>
    FRAMERACE_HD Cell suppress(const RowSlopes& slopes, float low, const Exchange& exchange) const {
        const auto magnitudesAt = [&](int i) {
            const float x = slopes.xAt(i);
            const float y = slopes.yAt(i);
            const float excess = Kind == Norm::L2 ? fmaf(x, x, fmaf(y, y, -low)) : fabsf(x) - low + fabsf(y);
            return exchange(bitCast<int>(saturate(excess)));
        };
        std::uint32_t peaks = 0;
        std::uint32_t large = 0;
        Magnitudes right = magnitudesAt(cellBits + 1);
        Magnitudes middle = magnitudesAt(cellBits);
        FRAMERACE_UNROLL
        for (int i = cellBits; i > 0; --i) {
            const Magnitudes left = magnitudesAt(i - 1);
            const int bar = barOf(slopes.xAt(i), slopes.yAt(i), left, middle, right);
            const auto own = bitCast<float>(middle.own);
            peaks = appendSign(peaks, bitCast<int>(bitCast<float>(bar) - own));
            large = appendSign(large, bitCast<int>(m_highAboveLow - own));
            right = middle;
            middle = left;
        }
        return {peaks & large, peaks & ~large};
    }

    Norm m_norm;
    float m_low; ///< In the units of Halves, or their square.
    float m_highAboveLow;
    Halves m_plainLimit; ///< The largest |x| + |y| that is certainly not above the low threshold.
};

} // namespace framerace::canny::gpu
