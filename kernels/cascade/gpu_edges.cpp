#include "kernels/cascade/gpu_edges.h"

namespace framerace::cascade {

void GpuEdges::reserve(Size image) {
    m_canny = std::make_unique<canny::Detector>();
    m_gray = Image(image, 1);
    m_mask.reserve(image.area());
}

ImageView GpuEdges::enqueue(const ImageView& gray, const cuda::Stream& stream) {
    cuda::copyAsync(m_gray.data(), gray.data, m_gray.bytes(), stream);
    stream.synchronize();
    m_canny->prepare(m_gray.view(), pruningEdges);
    m_canny->process();
    const Image mask = m_canny->result().toImage();
    cuda::copyAsync(m_mask.data(), mask.data(), mask.bytes(), stream);
    stream.synchronize();
    return {m_mask.data(), gray.width, gray.height, 1, gray.stride};
}

} // namespace framerace::cascade
