#pragma once

#include "kernels/canny/gpu_band.h"
#include "kernels/canny/gpu_hysteresis.h"

#include <cuda_runtime_api.h>

namespace framerace::canny::gpu {

/// A stream of the current device, and what the launches need to know about that device.
struct Queue {
    cudaStream_t stream = nullptr;
    int multiprocessors = 1;
    bool hasTensorCores = false;
};

/// `device` is current.
Queue queueOn(cudaStream_t stream, int device);

/// From the uploaded rows of a chunk to its cells.
void launchPeakSearch(const BandLayout& band, Rows chunk, const Queue& queue);

/// From cells to the mask, as far as the rows down to the last of `work` decide it.
void launchHysteresis(const Hysteresis& work, const Queue& queue);

/// Both of the above for the rows of `work`, in fewer kernels where it can.
void launchEdgeSearch(const BandLayout& band, const Hysteresis& work, const Queue& queue);

/// Adds what later rows have changed in the rows of `work` to `mask`, which may be a pinned copy.
void launchPatch(Hysteresis work, std::uint8_t* mask, cudaStream_t stream);

} // namespace framerace::canny::gpu
