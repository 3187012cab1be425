#pragma once

#include "kernels/canny/gpu_kernels.h"
#include "kernels/cuda/runtime.h"

namespace framerace::cascade {

/// The edge map for Canny pruning, from Canny's own kernels, without leaving the current device.
class GpuEdges {
public:
    void reserve(Size image, int device, const cuda::Stream& stream);
    /// `gray` has no padding between its rows. The result is 255 on an edge, else 0.
    ImageView enqueue(const ImageView& gray, const cuda::Stream& stream) const;

private:
    canny::gpu::Queue m_queue;
    canny::gpu::BandLayout m_band;
    canny::gpu::Hysteresis m_hysteresis;
    cuda::DeviceBuffer<std::uint8_t> m_pixels;
    cuda::DeviceBuffer<canny::gpu::Cell> m_cells;
    cuda::DeviceBuffer<canny::Node> m_parents;
    cuda::DeviceBuffer<std::uint8_t> m_mask;
};

} // namespace framerace::cascade
