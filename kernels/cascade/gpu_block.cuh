#pragma once

// What the parts of the scan kernel share.

#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/gpu_threads.cuh"

namespace framerace::cascade {

/// Three such blocks leave 56 registers to a thread. That makes the compiler keep what all lanes agree on in
/// the registers that a warp shares, which saves a fifth of the inner loops.
constexpr int scanWarps = 12;
constexpr int scanThreads = scanWarps * lanes;

/// The running stage, the next and the one after it each have queue lengths, at their number modulo this.
constexpr int stagesInFlight = 4;

struct BlockState {
    GpuSweep sweep;
    int queueLengths[stagesInFlight][lanes];
    alignas(uint4) Box windows; ///< Of the tile. Here they take no registers.
};
static_assert(sizeof(BlockState) <= fixedSharedBytes / 2, "the driver takes the rest");

/// A queue holds rows, each in a byte. The places of one word form a *group*.
constexpr int groupPlaces = 4;
/// In the first stage's queues, where each row has its own place.
constexpr int untestedRow = UINT8_MAX;
static_assert(maxTileRows <= scanThreads && maxTileRows <= INT8_MAX, "only untestedRow has its top bit set");

/// In bytes from a queue's first place. The groups of all queues lie side by side, for two stages.
__device__ inline unsigned offsetOfPlace(unsigned place) {
    return place / groupPlaces * (2 * lanes * groupPlaces) + place % groupPlaces;
}

/// One thread's view of its block's tile.
template <Evaluator Kind, bool OnChip>
struct Tile {
    __device__ Tile(const ScanWork& scanWork, BlockState& blockState, std::uint32_t* memory)
        : work(scanWork),
          state(blockState),
          sweep(blockState.sweep),
          code(blockState.sweep.code),
          windows(blockState.windows),
          shared(memory),
          warp(maxOfLanes(threadIdx.x / lanes)),
          rowStride(sweep.placement.step * code.shape.layout.pitch),
          queueWords(opaque(memory + code.shape.queues)),
          copiedStages(opaque(reinterpret_cast<GpuStage*>(memory + code.shape.stages))),
          nearSplits(opaque(reinterpret_cast<PackedSplit*>(memory + code.shape.splits))),
          origin(OnChip ? memory + code.shape.tables
                        : work.sums + windows.y * rowStride + windows.x * sweep.placement.step) {}

    __device__ int columnOf(int bank, int row) const { return (bank - row * rowStride) & (lanes - 1); }

    __device__ float& normaliser(int bank, int row) const {
        return reinterpret_cast<float*>(shared)[row * lanes + bank];
    }

    __device__ Window window(int bank, int row) const {
        const int column = columnOf(bank, row);
        const std::uint32_t* first = origin + row * rowStride;
        // On chip, windows beyond the level read harmless words. In global memory there may be none.
        return {OnChip ? opaque(first + column)
                       : first + min(column, windows.width - 1) * sweep.placement.step,
                isLbp(Kind) ? 1 : normaliser(bank, row)};
    }

    /// For the lanes that want it, the sum of their window as OpenCV computes it. All lanes must call it.
    __device__ double exactSum(const StageCode& stage, int bank, int row, bool wanted) const {
        double own = 0;
        for (unsigned owners = __ballot_sync(allLanes, wanted); owners != 0; owners &= owners - 1) {
            const int owner = __ffs(owners) - 1;
            // In one word, as CUDA 12.0 and 12.1 leave rubbish in the upper half of a shuffled byte's.
            const unsigned place = __shfl_sync(allLanes, row * lanes + bank, owner);
            const double sum =
                exactSumByWarp<isLbp(Kind)>(code.program, stage, window(place % lanes, place / lanes));
            own = ownLane() == owner ? sum : own;
        }
        return own;
    }

    __device__ std::uint32_t& marksOf(int row) const {
        return work.marks[sweep.marks + static_cast<std::size_t>(windows.y + row) * sweep.tilesAcross +
                          windows.x / lanes];
    }

    __device__ int& queueLength(int stage) const {
        return state.queueLengths[stage & (stagesInFlight - 1)][ownLane()];
    }

    __device__ std::uint32_t& group(int stage, int place, int bank) const {
        return queueWords[(place / unsigned{groupPlaces} * 2 + (stage & 1)) * lanes + bank];
    }

    __device__ std::uint8_t& entry(int stage, int place, int bank) const {
        return reinterpret_cast<std::uint8_t*>(&group(stage, place, bank))[place % unsigned{groupPlaces}];
    }

    __device__ const GpuStage& stage(int index) const {
        return (isPacked(Kind) ? copiedStages : code.stages)[index];
    }

    const ScanWork& work;
    BlockState& state;
    const GpuSweep& sweep;
    const GpuCode& code;
    const Box& windows;
    std::uint32_t* shared;
    int warp; ///< The result of a reduction, so the compiler knows that all lanes agree on it.
    int rowStride;
    std::uint32_t* queueWords;
    GpuStage* copiedStages;
    PackedSplit* nearSplits;
    const std::uint32_t* origin; ///< Of the first window.
};

} // namespace framerace::cascade
