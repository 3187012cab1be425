#pragma once

// Smoothing by the warp that goes on to search a tile, for Gaussians of up to 7 taps.
//
// The warp copies the tile's source to shared memory. Then each lane filters a patch along its rows and down
// its columns, in registers and with the instructions of gpu_smoothing.h.

#include "kernels/canny/gpu_smoothing.h"

namespace framerace::canny::gpu {

/// The pixels that a tile is smoothed from, by columns of words, so that a lane reads four rows at once.
struct SourceTile {
    static constexpr int margin = 8;
    static constexpr int words = (cellBits + 2 * margin) / 4;
    static constexpr int quads = 10;

    Quad columns[words][quads + 1]; ///< The padding avoids bank conflicts, and feeds only unused rows.
};

/// The smoothed pixels of a tile and its margin, in 16 bits each.
struct alignas(Quad) SmoothedTile {
    static constexpr int margin = 2;
    static constexpr int width = cellBits + 2 * margin;
    static constexpr int height = tileRows + 2 * margin;

    /// A lane smooths four columns of this many rows.
    static constexpr int patchRows = 12;
    static constexpr int patchesAcross = width / 4;
    static constexpr int patches = patchesAcross * divUp(height, patchRows);
    struct Patch {
        Pair rows[patchRows];
    };

    std::uint16_t rows[roundUp(height, patchRows)][roundUp(width, 8)];

    FRAMERACE_HD void put(int lane, const Patch& patch) {
        FRAMERACE_UNROLL
        for (int row = 0; row < patchRows && lane < patches; ++row)
            store(&rows[lane / patchesAcross * patchRows + row][lane % patchesAcross * 4], patch.rows[row]);
    }
};

constexpr int maxTileRadius = (4 * SourceTile::quads - SmoothedTile::height) / 2;

class TileSmoother {
public:
    static bool canApply(const Filter& filter) {
        return filter.radius == 0 || (filter.radius <= maxTileRadius && filter.dividesByShift);
    }

    /// For the tiles of `rows`. If it cannot apply the filter, it copies what another kernel has smoothed.
    TileSmoother(const Smoothing& smoothing, Rows rows);

    int radius() const { return m_radius; }

    /// A lane copies eight columns of eight rows.
    FRAMERACE_HD void fetch(Tile tile, int lane, SourceTile& source) const {
        constexpr int lanesAcross = SourceTile::words / 2;
        const int word = lane % lanesAcross * 2;
        const int quad = lane / lanesAcross * 2;
        if (quad >= SourceTile::quads)
            return;
        const int left = tile.left() - SourceTile::margin;
        const int top = tile.top() - SmoothedTile::margin - m_radius;
        Pair pixels[8];
        if (std::min(left, top) >= 0 && left <= m_lastAlignedLeft && top <= m_lastAlignedTop) {
            const std::uint8_t* const first = m_from.row(0, top + 4 * quad) + left + 4 * word;
            FRAMERACE_UNROLL
            for (int row = 0; row < 8; ++row)
                pixels[row] = load<Pair>(first + std::size_t{m_from.pitch} * row);
        } else {
            fetchMirrored(left + 4 * word, top + 4 * quad, pixels);
        }
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) {
            const Pair* const four = pixels + i / 2 * 4;
            source.columns[word + i % 2][quad + i / 2] = {
                {four[0].at[i % 2], four[1].at[i % 2], four[2].at[i % 2], four[3].at[i % 2]}};
        }
    }

    /// The lane's patch. It begins in the middle of a word, so up to radius 2 it reads only two words of a
    /// row.
    template <int Radius>
    FRAMERACE_HD SmoothedTile::Patch smooth(int lane, const SourceTile& source) const {
        constexpr int patchRows = SmoothedTile::patchRows;
        const int patch = std::min(lane, SmoothedTile::patches - 1);
        const int firstWord = patch % SmoothedTile::patchesAcross + 1;
        const int firstQuad = patch / SmoothedTile::patchesAcross * (patchRows / 4);
        const auto wordAt = [&](int word, int row) {
            return load<Quad>(&source.columns[firstWord + word][firstQuad + row / 4]).at[row % 4];
        };
        const auto sumAlongRow = [&](int column, int row) {
            std::uint32_t sum = 0;
            FRAMERACE_UNROLL
            for (int word = -1; word <= 2; ++word)
                if (const int distance = 4 * word - 2 - column; distance + 3 >= -Radius && distance <= Radius)
                    sum = dotBytes(wordAt(word, row), m_byDistance[farthest + distance], sum);
            return sum;
        };
        SmoothedTile::Patch result;
        if constexpr (Radius == 0) {
            FRAMERACE_UNROLL
            for (int row = 0; row < patchRows; ++row)
                result.rows[row] = {
                    {pickBytes(wordAt(0, row), 0, 0x4342), pickBytes(wordAt(1, row), 0, 0x4140)}};
        } else {
            Quad sums[patchRows / 2 + Radius]; // Of two rows each, with the upper in the low halves.
            FRAMERACE_UNROLL
            for (int i = 0; i < 4 * (patchRows / 2 + Radius); ++i)
                sums[i / 4].at[i % 4] =
                    pickBytes(sumAlongRow(i % 4, i / 4 * 2), sumAlongRow(i % 4, i / 4 * 2 + 1), 0x5410);
            FRAMERACE_UNROLL
            for (int row = 0; row < patchRows; ++row)
                result.rows[row] = sumDownColumns<Radius>(sums + row / 2, row % 2);
        }
        return result;
    }

private:
    static constexpr int farthest = maxTileRadius + 3; ///< From an output, of the first byte of a word.

    FRAMERACE_HD void fetchMirrored(int x, int y, Pair (&pixels)[8]) const {
        int numbers[8];
        FRAMERACE_UNROLL
        for (int row = 0; row < 8; ++row)
            numbers[row] = std::min(y + row, m_lastRow);
        reflectAll(numbers, m_size.height);
        const MirroredWord words[] = {mirroredWord(x, m_size.width), mirroredWord(x + 4, m_size.width)};
        FRAMERACE_UNROLL
        for (int row = 0; row < 8; ++row) {
            const std::uint8_t* const line = m_from.row(0, numbers[row]);
            pixels[row] = {{words[0].from(line), words[1].from(line)}};
        }
    }

    template <int Radius>
    FRAMERACE_HD Pair sumDownColumns(const Quad* sums, int odd) const {
        std::uint32_t totals[4];
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) {
            totals[i] = gaussianTotal * gaussianTotal / 2;
            FRAMERACE_UNROLL
            for (int pair = 0; pair <= Radius; ++pair)
                totals[i] = dotHalves(sums[pair].at[i], m_downColumns[pair], odd, totals[i]);
        }
        return {{pickBytes(totals[0], totals[1], 0x7632), pickBytes(totals[2], totals[3], 0x7632)}};
    }

    Planes m_from;
    Size m_size;
    int m_radius;
    int m_lastRow; ///< Before mirroring. Later rows feed no peak, and may not be there.
    // A source that begins no later than here needs no mirroring, and its pairs of words are aligned.
    int m_lastAlignedLeft;
    int m_lastAlignedTop;
    // As in Filter.
    std::uint32_t m_byDistance[farthest + maxTileRadius + 1];
    std::uint32_t m_downColumns[maxTileRadius + 1];
};

} // namespace framerace::canny::gpu
