#pragma once

// From bit planes of peaks to the mask, in three steps however long the edges are. In each a warp has a tile.
//
//  1. Settling. With one row to a lane, it floods from the strong pixels and writes what that reaches to the
//     mask. It finds the components of the other peaks in a union-find forest of their runs. The pixels of
//     the tile's rim are the nodes of the image's forest, and those of one component get the same parent.
//  2. Joining. Each lane joins nodes that touch across the border of two tiles.
//  3. Finishing. It floods from the pixels of the rim whose root has become strongNode, and adds to the mask.
//
// Each step looks only at rows above its own, so the three can run on one chunk of rows after another. A
// later chunk can only add to the edges of an earlier one.

#include "kernels/canny/gpu_tile_forest.h"

namespace framerace::canny::gpu {

/// The runs of set bits in `mask` that hold one of `seeds`, which lie within it.
FRAMERACE_HD std::uint32_t runsOf(std::uint32_t seeds, std::uint32_t mask) {
    return fillUp(seeds, mask) | reverseBits(fillUp(reverseBits(seeds), reverseBits(mask)));
}

/// One step of a flood through `mask`, from a row's own bits and those of the rows beside it.
FRAMERACE_HD std::uint32_t floodStep(std::uint32_t above, std::uint32_t own, std::uint32_t below,
                                     std::uint32_t mask) {
    return runsOf(dilate(above | own | below) & mask, mask);
}

/// The pixels of a row that lie on the rim and are marked. Bit n of `marks[side]` is lane n's mark.
FRAMERACE_HD std::uint32_t markedInRow(const std::uint32_t (&marks)[sides], int row) {
    return (marks[Left] >> row & 1) | marks[Right] >> row << (cellBits - 1) | (row == 0 ? marks[Top] : 0) |
           (row == tileRows - 1 ? marks[Bottom] : 0);
}

struct Hysteresis {
    /// The mask is written in parts of this many pixels.
    static constexpr int partBits = 16;

    Cells cells; ///< Once a tile with peaks is settled, its strong bits are those of the mask.
    Node* parents = nullptr;
    Rows rows;
    Size size;
    std::uint8_t* mask = nullptr;
    MaskFormat format = MaskFormat::Bytes;

    std::size_t nodeCount() const { return nodeOf({0, divUp(size.height, tileRows)}, Left, 0); }

    FRAMERACE_HD unsigned partBytes() const { return format == MaskFormat::Bits ? partBits / 8 : partBits; }
    FRAMERACE_HD std::size_t maskStride() const {
        return divUp<unsigned>(size.width, partBits) * partBytes();
    }

    /// A lane that has no row loads no peaks and stores nothing.
    FRAMERACE_HD Cell loadCell(Tile tile, int row) const {
        return hasRow(tile, row) ? cells.at(tile.column, tile.top() + row) : Cell{0, 0};
    }
    FRAMERACE_HD void storeCell(Tile tile, int row, Cell cell) const {
        if (hasRow(tile, row))
            cells.at(tile.column, tile.top() + row) = cell;
    }

    FRAMERACE_HD Rim nodesOf(Tile tile, int lane) const {
        Rim nodes;
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            nodes.at[side] = nodeOf(tile, side, lane);
        return nodes;
    }

    FRAMERACE_HD Rim loadRim(Tile tile, int lane) const {
        Rim rim;
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            rim.at[side] = entry(tile, side, lane);
        return rim;
    }

    FRAMERACE_HD void storeRim(Tile tile, int lane, const Rim& rim) const {
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            entry(tile, side, lane) = rim.at[side];
    }

    // Each lane looks at one place on a tile's left border and one on its top border. At the edge of the
    // image, a side is linked to itself. That changes nothing, and spares a branch that would hold the loads
    // back.

    FRAMERACE_HD Link linkAcrossLeft(Tile tile, int lane) const {
        const Node here = nodeOf(tile, Left, lane);
        const Node other = tile.column > 0 ? nodeOf({tile.column - 1, tile.row}, Right, lane) : here;
        // The links across the top see to the corners.
        return linkAt(here, other, lane > 0 ? 1 : 0, lane == 0);
    }

    FRAMERACE_HD Link linkAcrossTop(Tile tile, int lane) const {
        const Node here = nodeOf(tile, Top, lane);
        const Node other = tile.row > 0 ? nodeOf({tile.column, tile.row - 1}, Bottom, lane) : here;
        constexpr int intoLeftTile = (sides - 1) * warpLanes + 1;
        return linkAt(here, other, lane > 0 ? 1 : tile.column > 0 ? intoLeftTile : 0, lane == 0);
    }

    /// Which pixels of a loaded rim are edges. `any` is as for Forest::findRoots().
    template <typename Any>
    FRAMERACE_HD Pack<bool, sides> edgesOnRim(const Rim& rim, const Any& any) const {
        Node roots[sides];
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            roots[side] = rim.at[side] == noPeak ? strongNode : rim.at[side];
        Forest{parents}.findRoots(roots, any);
        Pack<bool, sides> edges;
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            edges.at[side] = rim.at[side] != noPeak && roots[side] == strongNode;
        return edges;
    }

    /// Writes one of the two parts of a tile's row, as far as the image has it.
    FRAMERACE_HD void writeHalf(Tile tile, int row, int half, std::uint32_t edges) const {
        const unsigned part = 2 * tile.column + half;
        if (!hasRow(tile, row) || part * partBits >= static_cast<unsigned>(size.width))
            return;
        edges >>= half * partBits;
        std::uint8_t* out =
            mask + static_cast<unsigned>(tile.top() + row) * maskStride() + part * partBytes();
        if (format == MaskFormat::Bits) {
            store(out, static_cast<std::uint16_t>(edges));
            return;
        }
        Quad bytes;
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) // The product has bit n of the four at the bottom of byte n.
            bytes.at[i] = ((edges >> 4 * i & 0xF) * 0x00204081 & 0x01010101) * 255;
        storePassing(out, bytes);
    }

private:
    FRAMERACE_HD bool hasRow(Tile tile, int row) const {
        return row < tileRows && tile.top() + row < rows.end;
    }

    /// The first warpLanes nodes are left to strongNode, which keeps the sides aligned.
    FRAMERACE_HD Node nodeOf(Tile tile, int side, int lane) const {
        return (1 + static_cast<Node>(tile.row * cells.columns + tile.column) * sides + side) * warpLanes +
               lane;
    }
    FRAMERACE_HD Node& entry(Tile tile, int side, int lane) const {
        return (parents + nodeOf(tile, Left, lane))[side * warpLanes];
    }

    /// The peaks in a square of 2 x 2 pixels all touch, and those on one side of a border are joined already,
    /// so one link across it does. Each side has a pixel at this place on the border and one at the place
    /// before, `back` nodes earlier. If both of the latter are peaks, that place has made the link, unless
    /// this is the `first` of the tile. The parents may be changing meanwhile, but any ancestor will do.
    FRAMERACE_HD Link linkAt(Node here, Node other, Node back, bool first) const {
        const Node before = parents[here - back];
        const Node otherBefore = parents[other - back];
        // noPeak is above every node.
        const Node a = std::min(before, parents[here]);
        const Node b = std::min(otherBefore, parents[other]);
        const Node madeBefore = first ? noPeak : std::max(before, otherBefore);
        const bool complete = std::max(a, b) != noPeak;
        const Node partner = complete ? b : a;
        return {a, madeBefore == noPeak ? partner : a};
    }
};

} // namespace framerace::canny::gpu
