#pragma once

// The kernels of the GPU detector. Pointers are to device memory unless noted.

#include "kernels/cascade/gpu_schedule.h"
#include "kernels/cascade/group.h"

#include <cuda_runtime_api.h>

namespace framerace::cascade {

/// All zeros before a batch.
struct ScanState {
    unsigned long long hits = 0; ///< It keeps counting when the buffer is full.
    unsigned cancelled = 0;      ///< The host sets it while the kernels run.
};

struct PyramidWork {
    ImageView gray;
    const Tap* taps = nullptr;
    const GpuLevel* levels = nullptr;
    const int* firstBlocks = nullptr;
    std::uint8_t* atlas = nullptr;
    ScanState* state = nullptr; ///< Cleared on the way, which saves a launch.
};

void launchPyramid(const PyramidWork& work, const Launch& launch, cudaStream_t stream);

struct ScanWork {
    const GpuSweep* sweeps = nullptr;
    const int* firstBlocks = nullptr;
    const std::uint8_t* atlas = nullptr;
    EdgeTable edges;

    // The tables of the whole image or level, for launches that are not on chip.
    const std::uint32_t* sums = nullptr;
    const std::uint64_t* squares = nullptr;
    /// OpenCV's sums of squares wrap at 32 bits; those of scaled features must not.
    std::uint64_t squareMask = 0;

    std::uint32_t* marks = nullptr;
    ScanState* state = nullptr;
    Hit* hits = nullptr; ///< Their `sweep` is an index into `sweeps`.
    std::size_t hitCapacity = 0;
};

/// Lets the scan kernels use this much shared memory on the current device.
void allowSharedMemory(int bytes);

void launchScan(const ScanWork& work, const ScanLaunch& launch, cudaStream_t stream);

/// The `sweep` of a hit that OpenCV would not have tested.
constexpr int skippedHit = -1;

struct ReportCounts {
    std::size_t hits = 0; ///< If they exceed the capacity, none was written.
    std::size_t clusters = 0;
};

struct ReportWork {
    // Pinned host memory.
    ReportCounts* counts = nullptr;
    Hit* hits = nullptr;
    Cluster* clusters = nullptr;

    // Scratch memory for finding clusters, with room for maxClusteredHits.
    std::uint32_t* parents = nullptr; ///< And one more; null if clusters are not wanted.
    Box* boxes = nullptr;
    Cluster* sums = nullptr;
};

/// Gives the host the clusters of two or more hits, if they are wanted and the hits are few enough. Otherwise
/// it gets the hits, each with its sweep of the plan or skippedHit.
void launchReport(const ScanWork& work, const ReportWork& report, cudaStream_t stream);

} // namespace framerace::cascade
