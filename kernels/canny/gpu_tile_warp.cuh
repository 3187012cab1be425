#pragma once

// How the lanes of a warp work together on a tile. What each of them does alone is in the headers below.

#include "kernels/canny/gpu_hysteresis.h"
#include "kernels/canny/gpu_tile_peaks.h"

namespace framerace::canny::gpu {

constexpr unsigned allLanes = ~0U;

__device__ inline int laneIndex() {
    return threadIdx.x % warpLanes;
}

__device__ inline bool anyLane(bool condition) {
    return __any_sync(allLanes, condition);
}

__device__ inline Cell cellOfLane(Cell own, int lane) {
    return {__shfl_sync(allLanes, own.strong, lane), __shfl_sync(allLanes, own.weak, lane)};
}

/// A warp's shared memory, in the order of its uses.
union TileMemory {
    SourceTile source;
    SmoothedTile smoothed;
    TileForest forest;
};

/// The peaks of the row with the lane's number, or none.
template <int Radius>
__device__ Cell searchTile(const TileSearch& search, Tile tile, TileMemory& memory) {
    const int lane = laneIndex();
    search.smoother.fetch(tile, lane, memory.source);
    __syncwarp();
    const SmoothedTile::Patch patch = search.smoother.smooth<Radius>(lane, memory.source);
    __syncwarp();
    memory.smoothed.put(lane, patch);
    __syncwarp();
    if (search.isAtSide(tile)) {
        search.repeatEnds(tile, lane, memory.smoothed);
        __syncwarp();
    }
    const RowSlopes slopes = search.slopes(tile, lane, memory.smoothed);
    __syncwarp();
    if (__all_sync(allLanes, search.isPlain(slopes)))
        return {0, 0};
    const Cell peaks = search.peaks(tile, lane, slopes, [](int own) {
        return Magnitudes{__shfl_up_sync(allLanes, own, 1), own, __shfl_down_sync(allLanes, own, 1)};
    });
    const Cell cell = cellOfLane(peaks, lane + 1);
    return lane < tileRows ? cell : Cell{0, 0};
}

/// All of `mask` that is connected to `reached`, across the rows that the lanes of a warp hold.
__device__ inline std::uint32_t floodTile(std::uint32_t reached, std::uint32_t mask) {
    // A shuffle past the first or last lane returns the lane's own bits, which does no harm.
    const auto step = [&](std::uint32_t bits) {
        return floodStep(__shfl_up_sync(allLanes, bits, 1), bits, __shfl_down_sync(allLanes, bits, 1), mask);
    };
    while (true) {
        const std::uint32_t before = step(reached);
        reached = step(before);
        if (__all_sync(allLanes, reached == before))
            return reached;
    }
}

/// Writes the edges of the lanes that have a bit in `rows`. Neighbouring lanes take the halves of a row, so
/// that each store fills whole sectors.
__device__ inline void writeTile(const Hysteresis& work, Tile tile, std::uint32_t edges,
                                 unsigned rows = allLanes) {
    FRAMERACE_UNROLL
    for (int first = 0; first < tileRows; first += warpLanes / 2) {
        const int row = first + laneIndex() / 2;
        if (const std::uint32_t ofRow = __shfl_sync(allLanes, edges, row); (rows >> row & 1) != 0)
            work.writeHalf(tile, row, laneIndex() % 2, ofRow);
    }
}

/// Each lane gives the peaks of its row, or none.
__device__ inline void settleTile(const Hysteresis& work, Tile tile, Cell cell, TileForest& forest) {
    const int lane = laneIndex();
    const std::uint32_t peaks = cell.strong | cell.weak;
    if (__all_sync(allLanes, peaks == 0)) {
        writeTile(work, tile, 0);
        work.storeRim(tile, lane, {{noPeak, noPeak, noPeak, noPeak}});
        return;
    }
    cell.strong = floodTile(cell.strong, peaks);
    cell.weak &= ~cell.strong;
    writeTile(work, tile, cell.strong);
    work.storeCell(tile, lane, cell);

    const auto runsOfLane = [&](int other) { return Runs{cellOfLane(cell, other), other}; };
    const Runs runs{cell, lane};
    const Runs above = runsOfLane(lane - 1); // Lane 0 gets the last lane's, which has no peaks.
    std::uint32_t forks = forest.plant(runs, above);
    __syncwarp();
    while (anyLane(forks != 0)) {
        const Link roots = forest.rootsAtFork(forks, runs, above);
        __syncwarp();
        if (Forest{forest.parents}.joinRoots(roots.a, roots.b))
            forks &= forks - 1;
        __syncwarp();
    }
    const Rim roots = forest.rootsOnRim(runs, runsOfLane(0), runsOfLane(tileRows - 1));
    __syncwarp();
    forest.nominate(roots, work.nodesOf(tile, lane));
    __syncwarp();
    work.storeRim(tile, lane, forest.winners(roots));
}

/// Few places have a link, so the warp first gathers them in `list`, and then each lane makes one.
template <int Count>
__device__ void joinLinks(Forest forest, const Link (&offered)[Count], Link (&list)[Count * warpLanes]) {
    int count = 0;
    FRAMERACE_UNROLL
    for (const Link link : offered) {
        const unsigned givers = __ballot_sync(allLanes, link.isNew());
        if (link.isNew())
            list[count + countBits(givers & ((1U << laneIndex()) - 1))] = link;
        count += countBits(givers);
    }
    __syncwarp();
    FRAMERACE_NO_UNROLL
    for (int i = laneIndex(); i < count; i += warpLanes)
        forest.join(list[i].a, list[i].b);
}

__device__ inline void finishTile(const Hysteresis& work, Tile tile) {
    const int lane = laneIndex();
    const Rim rim = work.loadRim(tile, lane);
    if (!anyLane((rim.at[Left] & rim.at[Right] & rim.at[Top] & rim.at[Bottom]) != noPeak))
        return;
    const Cell cell = work.loadCell(tile, lane);
    const auto edges = work.edgesOnRim(rim, [](bool climbing) { return anyLane(climbing); });
    std::uint32_t marks[sides];
    FRAMERACE_UNROLL
    for (int side = 0; side < sides; ++side)
        marks[side] = __ballot_sync(allLanes, edges.at[side]);
    const std::uint32_t seeds = markedInRow(marks, lane) & cell.weak;
    if (!anyLane(seeds != 0))
        return;
    const std::uint32_t added = floodTile(seeds, cell.weak);
    if (added != 0)
        work.storeCell(tile, lane, {cell.strong | added, cell.weak & ~added});
    writeTile(work, tile, cell.strong | added, __ballot_sync(allLanes, added != 0));
}

} // namespace framerace::canny::gpu
