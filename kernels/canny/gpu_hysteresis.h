#pragma once

// From bit planes of peaks to the mask, in three kernels however long the edges are.
//
//  1. A warp settles a tile of 32 x 32 pixels, one row to a lane. It floods from the strong pixels, drops the
//     weak ones that cannot reach the tile's border, and makes each remaining run of weak bits a node of a
//     union-find forest, joined to the other runs of its component in shared memory.
//  2. Threads join the nodes and strong pixels that touch across the borders of tiles, one pair each.
//  3. A run is an edge if its root is strongNode.
//
// Each kernel looks only at rows above its own, so the three can run on one chunk of rows after another. A
// later chunk can only add to the edges of an earlier one.

#include "kernels/canny/gpu_layout.h"

#include <utility>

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

FRAMERACE_HD std::uint32_t tileBorder(int row) {
    return row == 0 || row == tileRows - 1 ? ~0U : 0x80000001U;
}

FRAMERACE_HD std::uint32_t lowestBit(std::uint32_t bits) {
    return bits & (0 - bits);
}

FRAMERACE_HD std::uint32_t runStarts(std::uint32_t bits) {
    return bits & ~(bits << 1);
}

/// Takes the lowest run out of `bits` and returns it.
FRAMERACE_HD std::uint32_t takeRun(std::uint32_t& bits) {
    const std::uint32_t run = bits & ~(bits + lowestBit(bits));
    bits ^= run;
    return run;
}

/// A cell, and the node of each of its runs of weak bits.
struct Runs {
    Cell cell;
    Node firstNode;
    Node nodeStep;

    FRAMERACE_HD std::uint32_t peaks() const { return cell.strong | cell.weak; }
    FRAMERACE_HD int count() const { return countBits(runStarts(cell.weak)); }

    /// The node of the peak at `bit`, a word with one bit set.
    FRAMERACE_HD Node nodeAt(std::uint32_t bit) const {
        if ((cell.weak & bit) == 0)
            return strongNode;
        return firstNode + nodeStep * (countBits(runStarts(cell.weak) & (bit | (bit - 1))) - 1);
    }

    /// Calls `visit(run, node, root)` for each run, or what lies of it in `window`, a range of bits.
    template <typename Visit>
    FRAMERACE_HD void forEachRoot(std::uint32_t window, Forest forest, const Visit& visit) const {
        constexpr int atOnce = 4;
        std::uint32_t rest = cell.weak & window;
        for (Node first = nodeAt(lowestBit(rest)); rest != 0; first += atOnce * nodeStep) {
            std::uint32_t runs[atOnce];
            Node roots[atOnce];
            FRAMERACE_UNROLL
            for (int i = 0; i < atOnce; ++i) {
                runs[i] = takeRun(rest);
                roots[i] = runs[i] != 0 ? first + i * nodeStep : strongNode;
            }
            forest.findRoots(roots);
            FRAMERACE_UNROLL
            for (int i = 0; i < atOnce; ++i)
                if (runs[i] != 0)
                    visit(runs[i], first + i * nodeStep, roots[i]);
        }
    }

    /// Makes each run a child of the first run that it touches in `above`, or else a root. That needs no
    /// search and settles most contacts. Returns a bit of each further run of `above` that one touches.
    FRAMERACE_HD std::uint32_t plant(const Runs& above, Forest forest) const {
        std::uint32_t forks = 0;
        Node node = firstNode;
        for (std::uint32_t rest = cell.weak; rest != 0; node += nodeStep) {
            const std::uint32_t touched = runStarts(dilate(takeRun(rest)) & above.cell.weak);
            forest.parents[node] = touched != 0 ? above.nodeAt(lowestBit(touched)) : node;
            forks |= touched & (touched - 1);
        }
        return forks;
    }

    /// One round of halving the paths to the roots, none of which is strongNode. Returns whether any got
    /// shorter.
    FRAMERACE_HD bool halvePaths(Forest forest) const {
        constexpr int atOnce = 4;
        bool moved = false;
        FRAMERACE_NO_UNROLL
        for (int first = 0; first < count(); first += atOnce) {
            Node nodes[atOnce];
            FRAMERACE_UNROLL
            for (int i = 0; i < atOnce; ++i)
                nodes[i] = firstNode + nodeStep * std::min(first + i, count() - 1);
            moved |= forest.halvePaths(nodes);
        }
        return moved;
    }

    /// Joins what plant() returned, once all rows are planted.
    FRAMERACE_HD void joinForks(std::uint32_t forks, const Runs& above, Forest forest) const {
        for (; forks != 0; forks &= forks - 1) {
            const std::uint32_t bit = lowestBit(forks);
            forest.join(above.nodeAt(bit), nodeAt((cell.weak & bit) != 0 ? bit : bit >> 1));
        }
    }
};

/// The most nodes of a tile, counting the unused entry of strongNode.
constexpr int tileNodes = 1 + tileRows * cellBits / 2;

struct Hysteresis {
    /// A thread writes this many pixels of the mask.
    static constexpr int partBits = 16;

    Cells cells;
    Node* parents = nullptr;
    Rows rows;
    Size size;
    std::uint8_t* mask = nullptr;
    MaskFormat format = MaskFormat::Bytes;

    // A tile's nodes are numbered by run, then by row, which keeps the few that are used close together.
    FRAMERACE_HD Node nodeStep() const { return std::min(+tileRows, size.height); }
    FRAMERACE_HD Node nodesPerTile() const {
        return nodeStep() * std::min(cellBits / 2, (size.width + 1) / 2);
    }
    std::size_t nodeCount() const {
        return 1 + std::size_t{nodesPerTile()} * cells.columns * divUp(size.height, tileRows);
    }

    FRAMERACE_HD int parts() const { return divUp(size.width, +partBits); }
    FRAMERACE_HD int partBytes() const { return format == MaskFormat::Bits ? partBits / 8 : partBits; }
    FRAMERACE_HD std::size_t maskStride() const { return parts() * partBytes(); }

    /// Numbered within the tile.
    FRAMERACE_HD Runs localRuns(std::uint32_t weak, int row) const {
        return {{0, weak}, Node(1 + row), nodeStep()};
    }

    /// Copies the parents of a row's runs from the tile's own, flat forest to the image's.
    FRAMERACE_HD void publish(const Runs& local, Forest tileForest, int column, int y) const {
        const Node offset = nodeOffset(column, y);
        Node node = local.firstNode;
        for (int left = local.count(); left > 0; --left, node += local.nodeStep)
            parents[offset + node] = offset + tileForest.parents[node];
    }

    /// Lane `lane` of a tile joins one place on its left border and one on its top border.
    FRAMERACE_HD void joinAcrossBorders(int column, int top, int lane) const {
        Link pending = top + lane < rows.end && column > 0 ? linkAcrossLeft(column, top + lane) : Link{};
        Link next = top > 0 ? linkAcrossTop(column, top, lane) : Link{};
        // One loop for both, so that the lanes of a warp wait for memory together.
        if (pending.a == pending.b)
            pending = std::exchange(next, Link{});
        FRAMERACE_NO_UNROLL
        for (; pending.a != pending.b; pending = std::exchange(next, Link{}))
            Forest{parents}.join(pending.a, pending.b);
    }

    /// The edges among the pixels of a part of a row, as its low bits.
    FRAMERACE_HD std::uint32_t edgesOf(int part, int y) const {
        const Runs runs = runsAt(part >> 1, y);
        std::uint32_t edges = runs.cell.strong;
        runs.forEachRoot(0xFFFFU << (part & 1) * partBits, {parents},
                         [&](std::uint32_t run, Node, Node root) { edges |= root == strongNode ? run : 0; });
        return halfOf(edges, part);
    }

    FRAMERACE_HD void writePart(std::uint8_t* to, int part, int y, std::uint32_t edges) const {
        std::uint8_t* out = to + y * maskStride() + part * partBytes();
        if (format == MaskFormat::Bits) {
            store(out, static_cast<std::uint16_t>(edges));
            return;
        }
        Quad bytes;
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) // The product has bit n of the four at the bottom of byte n.
            bytes.at[i] = ((edges >> 4 * i & 0xF) * 0x00204081 & 0x01010101) * 255;
        store(out, bytes);
    }

    /// Writes to `copy`, which holds an earlier state of the mask, the edges that have been added since.
    FRAMERACE_HD void patchCopy(std::uint8_t* copy, int part, int y) const {
        if (halfOf(cells.at(part >> 1, y).weak, part) == 0)
            return;
        const std::uint32_t edges = edgesOf(part, y);
        if (edges != readPart(part, y))
            writePart(copy, part, y, edges);
    }

private:
    static constexpr std::uint32_t lastBit = 1U << (cellBits - 1);

    FRAMERACE_HD Node nodeOffset(int column, int y) const {
        return (static_cast<Node>(y) / tileRows * cells.columns + column) * nodesPerTile();
    }

    FRAMERACE_HD Runs runsAt(int column, int y) const {
        return {cells.at(column, y), nodeOffset(column, y) + 1 + static_cast<Node>(y) % tileRows, nodeStep()};
    }

    /// A pixel that may be a peak.
    struct PeakCandidate {
        Runs runs;
        std::uint32_t bit;

        FRAMERACE_HD bool isPeak() const { return (runs.peaks() & bit) != 0; }
    };

    struct Link {
        Node a = strongNode;
        Node b = strongNode;
    };

    /// The peaks in a square of 2 x 2 pixels all touch, and those on one side of a border are joined already,
    /// so one link across it does. Each side has a pixel at this place on the border and one at the place
    /// before. If both of the latter are peaks, that place has made the link, unless it is another tile's.
    FRAMERACE_HD static Link linkOf(PeakCandidate before, PeakCandidate here, PeakCandidate otherBefore,
                                    PeakCandidate otherHere, bool first) {
        if (!first && before.isPeak() && otherBefore.isPeak())
            return {};
        const PeakCandidate one = here.isPeak() ? here : before;
        const PeakCandidate other = otherHere.isPeak() ? otherHere : otherBefore;
        return one.isPeak() && other.isPeak() ? Link{one.runs.nodeAt(one.bit), other.runs.nodeAt(other.bit)}
                                              : Link{};
    }

    FRAMERACE_HD Link linkAcrossLeft(int column, int y) const {
        const int above = std::max(y - 1, 0); // In row 0 the place before is the place itself.
        return linkOf({runsAt(column - 1, above), lastBit}, {runsAt(column - 1, y), lastBit},
                      {runsAt(column, above), 1}, {runsAt(column, y), 1}, y % tileRows == 0);
    }

    FRAMERACE_HD Link linkAcrossTop(int column, int y, int lane) const {
        const int x = std::max(column * cellBits + lane - 1, 0); // Likewise in column 0.
        const std::uint32_t before = 1U << x % cellBits;
        return linkOf({runsAt(x / cellBits, y - 1), before}, {runsAt(column, y - 1), 1U << lane},
                      {runsAt(x / cellBits, y), before}, {runsAt(column, y), 1U << lane}, lane == 0);
    }

    FRAMERACE_HD static std::uint32_t halfOf(std::uint32_t bits, int part) {
        return bits >> (part & 1) * partBits & 0xFFFF;
    }

    FRAMERACE_HD std::uint32_t readPart(int part, int y) const {
        const std::uint8_t* in = mask + y * maskStride() + part * partBytes();
        if (format == MaskFormat::Bits)
            return load<std::uint16_t>(in);
        const auto bytes = load<Quad>(in);
        std::uint32_t edges = 0;
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i)
            edges |= dotBytes(bytes.at[i] & 0x01010101, 0x08040201, 0) << 4 * i;
        return edges;
    }
};

} // namespace framerace::canny::gpu
