#pragma once

#include "kernels/window/tiling.h"

namespace framerace::window {

/// Wide enough for four of the longest vectors, and tall enough that few corners are read twice.
constexpr Size cpuTileWindows{64, 32};

/// One worker's memory.
struct CpuScratch {
    std::vector<std::uint32_t> table;
    /// For each word of a row of the table, the fields of its Interpolation.
    std::vector<std::int32_t> firsts;
    std::vector<std::int32_t> seconds;
    std::vector<std::uint32_t> fractions;
    std::vector<std::int32_t> votes; ///< Of the last tile, in rows of cpuTileWindows.width.
};

/// Fills `scratch.votes`.
void scanTile(const Tiling& tiling, const Integrals& integrals, const Tile& tile, CpuScratch& scratch);

} // namespace framerace::window
