#pragma once

#include "kernels/cascade/scanner.h"
#include "kernels/cuda/runtime.h"

namespace framerace::cascade {

/// The edge map for Canny pruning, on the current device.
class GpuEdges {
public:
    void reserve(Size image);
    ImageView enqueue(const ImageView& gray, const cuda::Stream& stream);

private:
    std::unique_ptr<canny::Detector> m_canny;
    Image m_gray;
    cuda::DeviceBuffer<std::uint8_t> m_mask;
};

} // namespace framerace::cascade
