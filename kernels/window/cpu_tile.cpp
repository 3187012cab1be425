// One tile on the CPU. The lanes of a vector are neighbouring windows.

#include "kernels/window/cpu_tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/window/cpu_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::window::HWY_NAMESPACE {

namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<std::uint32_t, 16> d;
constexpr hn::RebindToSigned<decltype(d)> di;
using Words = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(di)>;
constexpr int lanes = hn::MaxLanes(d);
/// Vectors that share the loading of each stump.
constexpr int groupSize = 4;

/// cornerAt() for a whole table.
void fillTable(const TileLayout& layout, const Integrals& integrals, const Scale& scale, const Tile& tile,
               int cellsDown, CpuScratch& scratch) {
    for (int column = 0; column <= layout.cellsAcross; ++column) {
        const Interpolation x(tile.column * layout.stride + column, scale.cell, integrals.image.width);
        const int offset = layout.offsetOf(column);
        scratch.firsts[offset] = x.first;
        scratch.seconds[offset] = x.second;
        scratch.fractions[offset] = x.fraction;
    }
    for (int line = 0; line <= cellsDown; ++line) {
        const Interpolation y(tile.row * layout.stride + line, scale.cell, integrals.image.height);
        const std::uint32_t* upper = integrals.sums + y.first * integrals.pitch;
        const std::uint32_t* lower = integrals.sums + y.second * integrals.pitch;
        const Words down = hn::Set(d, y.fraction);
        for (int offset = 0; offset < layout.pitch; offset += lanes) {
            const Ints first = hn::LoadU(di, &scratch.firsts[offset]);
            const Ints second = hn::LoadU(di, &scratch.seconds[offset]);
            const Words right = hn::LoadU(d, &scratch.fractions[offset]);
            const Words whole = hn::GatherIndex(d, upper, first);
            const Words column = hn::GatherIndex(d, upper, second) - whole;
            const Words row = hn::GatherIndex(d, lower, first) - whole;
            const Words pixel = hn::GatherIndex(d, lower, second) - whole - column - row;
            Words part = right * column + down * row + hn::ShiftRight<subpixelBits>(right * down * pixel);
            part = hn::ShiftRightSame(hn::ShiftLeftSame(part, std::max(scale.exponent, 0)),
                                      std::max(-scale.exponent, 0));
            hn::StoreU(hn::ShiftLeftSame(whole, subpixelBits + scale.exponent) + part, d,
                       &scratch.table[line * layout.pitch + offset]);
        }
    }
}

template <Shape Kind>
HWY_INLINE Words valuesOf(const TileStump& stump, const std::uint32_t* origin) {
    const auto c = [&](int index) HWY_ATTR {
        return hn::LoadU(d, reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const char*>(origin) +
                                                                   stump.corners[index]));
    };
    const auto w = [&](int index)
                       HWY_ATTR { return hn::Set(d, static_cast<std::uint32_t>(stump.weights[index])); };
    const auto rect = [&](int at) HWY_ATTR { return c(at) - c(at + 1) - c(at + 2) + c(at + 3); };
    const auto four = [&](int at) HWY_ATTR { return c(at) + c(at + 1) + c(at + 2) + c(at + 3); };
    if constexpr (Kind == Halves)
        return w(0) * (c(0) - c(1)) + w(1) * (c(2) - c(3)) + w(2) * (c(4) - c(5));
    else if constexpr (Kind == TwoRects)
        return w(0) * rect(0) + w(1) * rect(4);
    else if constexpr (Kind == Checker)
        return w(0) * four(0) + w(1) * four(4) + w(2) * c(8);
    else
        return w(0) * rect(0) + w(1) * rect(4) + w(2) * rect(8);
}

template <Shape Kind, int Vectors>
HWY_INLINE void collect(const Tiling& tiling, const std::uint32_t* origin, const Ints (&contrasts)[Vectors],
                        Ints (&votes)[Vectors]) {
    for (int index = tiling.layout.firstOfShape[Kind]; index < tiling.layout.firstOfShape[Kind + 1];
         ++index) {
        const TileStump& stump = tiling.stumps[index];
#pragma GCC unroll 4
        for (int vector = 0; vector < Vectors; ++vector) {
            const Ints values = hn::BitCast(di, valuesOf<Kind>(stump, origin + vector * lanes));
            votes[vector] += hn::IfThenZeroElse(values < hn::Set(di, stump.threshold) * contrasts[vector],
                                                hn::Set(di, stump.gain));
        }
    }
}

/// Replaces the contrasts of neighbouring windows by their votes.
template <int Vectors>
void vote(const Tiling& tiling, const std::uint32_t* origin, std::int32_t* windows) {
    Ints contrasts[Vectors];
    Ints votes[Vectors];
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
        contrasts[vector] = hn::LoadU(di, windows + vector * lanes);
        votes[vector] = hn::Set(di, tiling.layout.leastVotes);
    }
    collect<Halves>(tiling, origin, contrasts, votes);
    collect<TwoRects>(tiling, origin, contrasts, votes);
    collect<Checker>(tiling, origin, contrasts, votes);
    collect<ThreeRects>(tiling, origin, contrasts, votes);
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector)
        hn::StoreU(votes[vector], di, windows + vector * lanes);
}

} // namespace

void scanTileFor(const Tiling& tiling, const Integrals& integrals, const Tile& tile, CpuScratch& scratch) {
    const TileLayout& layout = tiling.layout;
    const Scale& scale = tiling.scales[tile.scale].scale;
    const int cellsDown = layout.cellsDown - (layout.rows - tile.rows) * layout.stride;
    // The last vector of a row spills into the next one.
    scratch.table.resize(layout.words + lanes);
    scratch.firsts.assign(layout.pitch + lanes, 0);
    scratch.seconds.assign(layout.pitch + lanes, 0);
    scratch.fractions.resize(layout.pitch + lanes);
    scratch.votes.assign(cpuTileWindows.area(), 0);

    fillTable(layout, integrals, scale, tile, cellsDown, scratch);
    if (layout.tiltedOffset != 0)
        for (const bool secondStep : {false, true})
            for (int diagonal = 0; diagonal <= layout.cellsAcross; ++diagonal)
                tiltDiagonal(layout, scratch.table.data(), cellsDown, diagonal, secondStep);

    for (int row = 0; row < tile.rows; ++row) {
        std::int32_t* windows = &scratch.votes[row * cpuTileWindows.width];
        for (int column = 0; column < tile.columns; ++column)
            windows[column] = contrastAt(integrals, scale, (tile.column + column) * layout.stride,
                                         (tile.row + row) * layout.stride);
        const std::uint32_t* origin = &scratch.table[row * layout.stride * layout.pitch];
        int column = 0;
        for (; column + (groupSize - 1) * lanes < tile.columns; column += groupSize * lanes)
            vote<groupSize>(tiling, origin + column, windows + column);
        for (; column < tile.columns; column += lanes)
            vote<1>(tiling, origin + column, windows + column);
    }
}

} // namespace framerace::window::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::window {

HWY_EXPORT(scanTileFor);

void scanTile(const Tiling& tiling, const Integrals& integrals, const Tile& tile, CpuScratch& scratch) {
    HWY_DYNAMIC_DISPATCH(scanTileFor)(tiling, integrals, tile, scratch);
}

} // namespace framerace::window
#endif
