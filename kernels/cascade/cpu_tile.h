#pragma once

// The CPU detector works on tiles of up to 64 x 64 windows, whose integral images are made on the spot and
// stay in the cache. SIMD lanes run across neighbouring windows of a row, so every load is contiguous. As
// windows drop out, the survivors of each row are covered with as few vectors as possible.

#include "kernels/cascade/plan.h"
#include "kernels/cascade/program.h"
#include "kernels/cascade/window_set.h"

namespace framerace::cascade {

/// The most lanes in a vector. Arrays have this many spare entries, which lanes beyond the last window may
/// read.
constexpr int maxLanes = 16;

struct CpuTile {
    Box windows;                           ///< Its columns and rows in the sweep's grid.
    const std::uint32_t* origin = nullptr; ///< Of the first window; the next one in the row is one entry on.
    std::ptrdiff_t rowStride = 0;
    std::array<float, cpuTileSide * cpuTileSide + maxLanes> normalisers{};

    Window window(int column, int row) const {
        return {origin + row * rowStride + column, normalisers[row * cpuTileSide + column]};
    }
};

/// The arrangement of a tile's upright, squared and tilted tables.
struct CpuTables {
    CpuTables(const Model& model, int step);

    Layout layout;
    int squares = 0; ///< Offset from the upright table.
    int entries = 0; ///< Of all tables together.
};

/// One image of the pyramid, which is never stored as a whole.
struct LevelSource {
    ImageView gray; ///< Readable up to maxLanes * 2 bytes beyond each row.
    std::span<const Tap> columns;
    std::span<const Tap> rows;
};

/// Memory that a thread reuses from tile to tile.
struct TableScratch {
    std::vector<std::int32_t> taps;
    std::vector<std::uint16_t> line;
    std::vector<std::uint32_t> diagonals;
};

/// Resamples the pixels under `windows` and writes the tables that the program reads.
void fillTables(const LevelSource& source, const Box& windows, const ProgramView& program,
                const CpuTables& shape, std::uint32_t* tables, TableScratch& scratch);

/// Sets the tile's normalisers, and returns the windows with enough contrast.
WindowSet measureContrast(const ProgramView& program, const CpuTables& shape, CpuTile& tile);

/// Those of `windows` that pass the stage.
WindowSet runStage(const ProgramView& program, int stage, const CpuTile& tile, const WindowSet& windows);

} // namespace framerace::cascade
