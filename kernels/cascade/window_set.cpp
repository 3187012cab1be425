#include "kernels/cascade/window_set.h"

namespace framerace::cascade {

WindowSet withEdges(const EdgeTable& edges, const Placement& placement, const Box& tile) {
    WindowSet windows{};
    if (edges.sums == nullptr)
        std::fill_n(windows.begin(), tile.height, firstWindows(tile.width));
    if (edges.sums == nullptr || !edges.anyEdge(placement, tile))
        return windows;
    std::array<EdgeTable::Range, cpuTileSide> columns;
    for (int column = 0; column < tile.width; ++column)
        columns[column] = edges.columns(placement, tile.x + column, 1);
    for (int row = 0; row < tile.height; ++row) {
        const EdgeTable::Range rows = edges.rows(placement, tile.y + row, 1);
        if (!edges.anyEdge({columns[0].first, columns[tile.width - 1].end}, rows))
            continue;
        std::uint64_t bits = 0;
        for (int column = tile.width - 1; column >= 0; --column)
            bits = 2 * bits + (edges.anyEdge(columns[column], rows) ? 1 : 0);
        windows[row] = bits;
    }
    return windows;
}

} // namespace framerace::cascade
