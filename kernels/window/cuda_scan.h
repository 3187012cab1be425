#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/window/device.h"

namespace framerace::window {

/// All pointers are to device memory.
struct ScanWork {
    TileLayout layout;
    Integrals integrals;
    const TileStump* stumps = nullptr;
    const TileScale* scales = nullptr;
    std::uint32_t* tables = nullptr; ///< One for each worker; null if they are in shared memory.
    Tally* tally = nullptr;
    unsigned* counts = nullptr;
    Hit* parts = nullptr;
    Hit* list = nullptr;
};

/// What the scan keeps in shared memory besides its table.
constexpr std::size_t scanOwnSharedBytes = 64;

/// Lets the scan use `maxBytes` of shared memory on the current device. Returns how many workers fit on one
/// multiprocessor if each takes `bytes` of it, or 0 for tables in global memory.
int configureScan(std::size_t maxBytes, std::size_t bytes);
void launchScan(const ScanWork& work, const Slice& slice, cudaStream_t stream);

} // namespace framerace::window
