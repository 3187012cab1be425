#pragma once

#include "kernels/window/pipeline.h"
#include "kernels/window/tile.h"

namespace framerace::window {

/// A search cut into tiles, which are numbered scale by scale and row by row.
struct Tiling {
    TileLayout layout;
    std::vector<TileStump> stumps;
    std::vector<TileScale> scales;
    int tiles = 0;
};

/// For tiles of `windows`.
Tiling makeTiling(const Search& search, Size windows);

/// The tallest tiles of a device whose table fits `fastBytes`, or else the flattest.
Tiling makeDeviceTiling(const Search& search, std::size_t fastBytes);

/// Throws std::bad_alloc unless there is memory for so many hits, and for sorting and grouping their boxes. A
/// low threshold on a large image gives billions.
void requireRoomForHits(std::size_t count);

/// Groups the hits if the options ask for that.
std::vector<Detection> objectsOf(const Search& search, std::span<const Hit> hits,
                                 const std::stop_token& stop);

} // namespace framerace::window
