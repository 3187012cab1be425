#pragma once

// Which pixels on the rim of a tile are connected inside it. A lane has one row of the tile.

#include "kernels/canny/gpu_layout.h"

namespace framerace::canny::gpu {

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

enum Side { Left, Right, Top, Bottom, sides };

/// A node for each of a lane's pixels on the rim of a tile: the ends of its row, and those of the column with
/// its number.
struct Rim {
    Node at[sides];
};

/// The parent of a pixel on a rim that is no peak.
constexpr Node noPeak = ~Node{0};

/// Two nodes that belong together.
struct alignas(8) Link {
    Node a;
    Node b;

    FRAMERACE_HD bool isNew() const { return a != b; }
};

/// A row of a tile. Each run of weak bits is a node of the tile's forest.
struct Runs {
    Cell cell;
    int row;

    FRAMERACE_HD Node node(int number) const { return number * warpLanes + row; }
    /// `bit` has one bit set, that of a weak peak.
    FRAMERACE_HD Node nodeAt(std::uint32_t bit) const {
        return node(countBits(runStarts(cell.weak) & (bit | (bit - 1))));
    }
};

/// The forest of one tile, in shared memory. The lanes wait for each other between any two calls.
struct TileForest {
    Node parents[(1 + cellBits / 2) * warpLanes]; ///< The runs of a row are numbered from 1.

    /// Makes each run a child of the first run that it touches in `above`, or else a root. That needs no
    /// search and settles most contacts. Returns a bit of each further run of `above` that one touches.
    FRAMERACE_HD std::uint32_t plant(const Runs& runs, const Runs& above) {
        Node node = runs.node(0);
        parents[node] = node; // For row 0 this is strongNode.
        std::uint32_t forks = 0;
        for (std::uint32_t rest = runs.cell.weak; rest != 0;) {
            node += warpLanes;
            const std::uint32_t touched = runStarts(dilate(takeRun(rest)) & above.cell.weak);
            parents[node] = touched != 0 ? above.nodeAt(lowestBit(touched)) : node;
            forks |= touched & (touched - 1);
        }
        return forks;
    }

    /// The roots of the two runs that meet at the first of `forks`, or strongNode twice if there is none.
    FRAMERACE_HD Link rootsAtFork(std::uint32_t forks, const Runs& runs, const Runs& above) const {
        if (forks == 0)
            return {};
        const std::uint32_t bit = lowestBit(forks);
        Node nodes[] = {above.nodeAt(bit), runs.nodeAt((runs.cell.weak & bit) != 0 ? bit : bit >> 1)};
        findRoots(nodes);
        return {nodes[0], nodes[1]};
    }

    /// Once the forks are joined. A strong pixel has strongNode.
    FRAMERACE_HD Rim rootsOnRim(const Runs& own, const Runs& top, const Runs& bottom) const {
        const Runs runs[sides] = {own, own, top, bottom};
        const std::uint32_t bits[sides] = {1, 1U << (cellBits - 1), 1U << own.row, 1U << own.row};
        Rim roots;
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            roots.at[side] =
                (runs[side].cell.weak & bits[side]) != 0 ? runs[side].nodeAt(bits[side]) : strongNode;
        findRoots(roots.at);
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side)
            if (((runs[side].cell.strong | runs[side].cell.weak) & bits[side]) == 0)
                roots.at[side] = noPeak;
        return roots;
    }

    /// Offers a lane's nodes of the image's forest to stand for their components. Any offer may win. This
    /// ends the forest.
    FRAMERACE_HD void nominate(const Rim& roots, const Rim& nodes) {
        FRAMERACE_UNROLL
        for (int side = 0; side < sides; ++side) {
            if (roots.at[side] == strongNode || roots.at[side] == noPeak)
                continue;
#ifdef __CUDA_ARCH__
            atomicExch(parents + roots.at[side], nodes.at[side]);
#else
            parents[roots.at[side]] = nodes.at[side];
#endif
        }
    }

    /// The parents of a lane's nodes in the image's forest.
    FRAMERACE_HD Rim winners(Rim roots) const {
        FRAMERACE_UNROLL
        for (Node& root : roots.at)
            root = root == noPeak ? noPeak : parents[root];
        return roots;
    }

private:
    /// The paths are short, so it does not pay to shorten them as Forest does.
    template <int Count>
    FRAMERACE_HD void findRoots(Node (&nodes)[Count]) const {
        for (Node moved = 1; moved != 0;) {
            moved = 0;
            FRAMERACE_UNROLL
            for (Node& node : nodes) {
                const Node parent = parents[node];
                node = parents[parent];
                moved |= parent ^ node;
            }
        }
    }
};

} // namespace framerace::canny::gpu
