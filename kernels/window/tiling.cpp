#include "kernels/window/tiling.h"

#include "kernels/cascade/group.h"
#include "kernels/core/error.h"
#include "kernels/core/memory.h"

#include <array>

namespace framerace::window {

namespace {

struct Corner {
    int offset = 0;
    int weight = 0;
};

/// In the order of TwoRects.
std::array<int, 4> offsetsOf(const TileLayout& layout, const Box& box, bool tilted) {
    const auto at = [&](int column, int row) {
        const int word = (tilted ? layout.tiltedOffset : 0) + row * layout.pitch + layout.offsetOf(column);
        return word * static_cast<int>(sizeof(std::uint32_t));
    };
    const auto [x, y, w, h] = box;
    if (tilted)
        return {at(x, y), at(x - h, y + h), at(x + w, y + w), at(x + w - h, y + w + h)};
    return {at(x, y), at(x + w, y), at(x, y + h), at(x + w, y + h)};
}

/// Each corner once, by rising weight.
std::vector<Corner> distinctCorners(const TileStump& stump) {
    std::vector<Corner> corners;
    for (int index = 0; index < 12; ++index) {
        const int weight = stump.weights[index / 4] * (index % 4 == 0 || index % 4 == 3 ? 1 : -1);
        if (const auto known = std::ranges::find(corners, stump.corners[index], &Corner::offset);
            known != corners.end())
            known->weight += weight;
        else
            corners.push_back({stump.corners[index], weight});
    }
    std::erase_if(corners, [](const Corner& corner) { return corner.weight == 0; });
    std::ranges::sort(corners, {}, &Corner::weight);
    return corners;
}

/// Rewrites a stump of up to three rectangles in the shape that reads the fewest corners.
Shape simplify(TileStump& stump) {
    std::vector<Corner> corners = distinctCorners(stump);
    const auto opposite = [&](int index) { return corners[index].weight == -corners[5 - index].weight; };
    if (corners.size() == 6 && opposite(0) && opposite(1) && opposite(2)) {
        for (int pair = 0; pair < 3; ++pair) {
            stump.weights[pair] = corners[pair].weight;
            stump.corners[2 * pair] = corners[pair].offset;
            stump.corners[2 * pair + 1] = corners[5 - pair].offset;
        }
        return Halves;
    }
    if (stump.weights[2] == 0)
        return TwoRects;

    // The centre of a checker weighs most.
    std::ranges::sort(corners, {}, [](const Corner& corner) { return std::abs(corner.weight); });
    const auto fourAlike = [&](int first) {
        return std::count_if(corners.begin() + first, corners.begin() + first + 4, [&](const Corner& corner) {
                   return corner.weight == corners[first].weight;
               }) == 4;
    };
    if (corners.size() != 9 || !fourAlike(0) || !fourAlike(4))
        return ThreeRects;
    for (int index = 0; index < 9; ++index) {
        stump.weights[index / 4] = corners[index].weight;
        stump.corners[index] = corners[index].offset;
    }
    return Checker;
}

TileLayout makeLayout(const Search& search, Size windows) {
    const int stride = search.params.stride;
    TileLayout layout{.columns = windows.width,
                      .rows = windows.height,
                      .stride = stride,
                      .cellsAcross = (windows.width - 1) * stride + search.ensemble.window.width,
                      .cellsDown = (windows.height - 1) * stride + search.ensemble.window.height,
                      .scaleCount = static_cast<int>(search.scales.size())};
    layout.phaseLength = divUp(layout.cellsAcross + 1, stride);
    layout.pitch = layout.phaseLength * stride;
    // Rows of windows that are an odd multiple of threadsPerRow apart fall into different banks.
    while (stride % (2 * threadsPerRow) != 0 && layout.pitch * stride % (2 * threadsPerRow) != threadsPerRow)
        ++layout.pitch;
    layout.words = layout.pitch * (layout.cellsDown + 1);
    if (std::ranges::any_of(search.ensemble.stumps, &Stump::tilted)) {
        layout.tiltedOffset = layout.words;
        layout.words *= 2;
    }
    return layout;
}

} // namespace

Tiling makeTiling(const Search& search, Size windows) {
    Tiling tiling{makeLayout(search, windows)};
    std::array<std::vector<TileStump>, shapeCount> byShape;
    for (const Stump& stump : search.ensemble.stumps) {
        TileStump placed{.threshold = stump.threshold, .gain = 2 * stump.alpha};
        for (std::size_t index = 0; index < stump.rects.size(); ++index) {
            placed.weights[index] = stump.rects[index].weight;
            std::ranges::copy(offsetsOf(tiling.layout, stump.rects[index].box, stump.tilted),
                              placed.corners + 4 * index);
        }
        const Shape shape = simplify(placed);
        byShape[shape].push_back(placed);
        tiling.layout.leastVotes -= stump.alpha;
    }
    for (int shape = 0; shape < shapeCount; ++shape) {
        tiling.stumps.insert(tiling.stumps.end(), byShape[shape].begin(), byShape[shape].end());
        tiling.layout.firstOfShape[shape + 1] = static_cast<int>(tiling.stumps.size());
    }
    for (const Scale& scale : search.scales) {
        const int across = divUp(scale.columns, windows.width);
        tiling.scales.push_back({scale, tiling.tiles, across});
        tiling.tiles += across * divUp(scale.rows, windows.height);
    }
    return tiling;
}

Tiling makeDeviceTiling(const Search& search, std::size_t fastBytes) {
    constexpr int rowsPerWarp = 32 / threadsPerRow;
    Size windows{deviceTileColumns, deviceTileRows};
    while (windows.height > rowsPerWarp &&
           makeLayout(search, windows).words * sizeof(std::uint32_t) > fastBytes)
        windows.height -= rowsPerWarp;
    return makeTiling(search, windows);
}

void requireRoomForHits(std::size_t count) {
    requireMemory(count * 2 * (sizeof(Hit) + sizeof(Detection)), "the detections");
}

std::vector<Detection> objectsOf(const Search& search, std::span<const Hit> hits,
                                 const std::stop_token& stop) {
    requireRoomForHits(hits.size());
    std::vector<Detection> candidates;
    candidates.reserve(hits.size());
    for (const Hit& hit : hits) {
        throwIfStopped(stop);
        candidates.push_back({search.boxOf(search.scales[hit.scale], hit.column, hit.row), 1,
                              search.ensemble.scoreOf(hit.votes)});
    }
    if (search.params.minNeighbors == 0)
        return candidates;
    return cascade::groupCandidates(candidates, search.params.minNeighbors, stop);
}

} // namespace framerace::window
