#pragma once

// The kernel launches of one GPU for a plan, and where everything lies in its memory. Needs no CUDA.

#include "kernels/cascade/gpu_packing.h"
#include "kernels/cascade/gpu_tile.h"
#include "kernels/cascade/plan.h"

namespace framerace::cascade {

/// A block of the pyramid kernel makes this many pixels.
constexpr Size pyramidBlock{128, 32};

/// A level in the atlas, which holds the levels of one batch.
struct GpuLevel {
    Level level;
    std::size_t offset = 0;
    int pitch = 0;
};

struct alignas(16) GpuSweep {
    GpuCode code; ///< Its pointers are set when the programs are uploaded.
    Placement placement;
    GpuLevel pixels;
    std::size_t marks = 0; ///< Where its marks start: one word per row of each tile.
    int tilesAcross = 0;
    int tileRows = 0; ///< At most those of its TileShape.
    int cascade = 0;
    int index = 0; ///< In the plan.
    int own = 0;   ///< Its index in the schedule.

    /// The columns and rows of windows that a tile covers.
    FRAMERACE_HD Box windowsOfTile(int tile) const {
        const int x = tile % tilesAcross * gpuTileColumns;
        const int y = tile / tilesAcross * tileRows;
        return {x, y, std::min(+gpuTileColumns, placement.grid.width - x),
                std::min(tileRows, placement.grid.height - y)};
    }
};

/// A run of levels or sweeps that share a kernel launch.
struct Launch {
    int first = 0;
    int count = 0;
    int blocks = 0;
};

struct ScanLaunch : Launch {
    Evaluator evaluator = Evaluator::AnyHaar;
    /// False if the tiles read tables of the whole image or level: for scaled features, and for a window that
    /// is too large for shared memory.
    bool onChip = true;
    int sharedBytes = 0;
};

struct GpuBatch {
    Launch pyramid;
    std::vector<ScanLaunch> scans;
};

struct GpuProgram {
    /// What it was made from.
    struct Source {
        Cascade cascade;
        int phases = 1;
        float scale = 1;
        bool onChip = true;
        bool followStageTree = false;

        bool operator==(const Source&) const = default;
    };

    Source source;
    Program program;
    TileShape shape;
    Packing packing;

    GpuCode code() const; ///< In host memory.
};

struct GpuSchedule {
    std::vector<GpuBatch> batches; ///< One for each of the plan's; it may be empty.
    std::vector<GpuProgram> programs;
    std::vector<GpuLevel> levels;
    std::vector<int> firstBlockOfLevel; ///< Within its launch.
    std::vector<GpuSweep> sweeps;
    std::vector<int> firstBlockOfSweep;
    std::vector<int> programOfSweep;

    std::size_t atlasBytes = 0;
    std::size_t markWords = 0;
    /// Which tables of the whole image are read.
    bool needsSums = false;
    bool needsSquares = false;
    bool needsTilted = false;
    /// The hits will be grouped, and one report holds all those of its cascades.
    bool findsClusters = false;
};

/// A GPU compares every pair of hits, so it leaves the clusters of more than these to the host.
constexpr std::size_t maxClusteredHits = 1 << 14;

/// Shared memory that a block takes besides its TileShape, the driver's part included.
constexpr int fixedSharedBytes = 2048;
/// Higher tiles keep more lanes busy in the later stages. More blocks cover up each other's waits.
constexpr int maxTileRows = 104;
constexpr int maxTilesAtOnce = 3; ///< On one multiprocessor.

struct GpuSize {
    int sharedBytes = 0; ///< The most that a block can have.
    int multiprocessors = 1;
};

/// For the sweeps whose entry in `owners` is `worker`. It takes over those programs of an `earlier` schedule
/// for the same GPU that it needs again, as packing them takes milliseconds.
GpuSchedule makeSchedule(const Plan& plan, const std::vector<int>& owners, int worker, GpuSize gpu,
                         std::vector<GpuProgram> earlier = {});

} // namespace framerace::cascade
