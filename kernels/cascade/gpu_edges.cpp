#include "kernels/cascade/gpu_edges.h"

#include "kernels/cascade/scanner.h"

namespace framerace::cascade {

void GpuEdges::reserve(Size image, int device, const cuda::Stream& stream) {
    m_queue = canny::gpu::queueOn(stream.get(), device);
    const canny::gpu::Rows rows{0, image.height};
    const int columns = divUp(image.width, canny::gpu::cellBits);
    m_band = canny::gpu::BandLayout(canny::Plan(pruningEdges, 1), image, 1, rows);
    m_pixels.reserve(m_band.bytes());
    m_cells.reserve(static_cast<std::size_t>(columns) * image.height);
    m_hysteresis = {.cells = {m_cells.data(), 0, columns}, .rows = rows, .size = image};
    m_band.place(m_pixels.data(), m_hysteresis.cells);
    m_parents.reserve(m_hysteresis.nodeCount());
    m_mask.reserve(m_hysteresis.maskStride() * image.height);
    m_hysteresis.parents = m_parents.data();
    m_hysteresis.mask = m_mask.data();
}

ImageView GpuEdges::enqueue(const ImageView& gray, const cuda::Stream& stream) const {
    cuda::copyAsync(m_band.sourceRow(0), gray.data, gray.stride * gray.height, stream);
    canny::gpu::launchEdgeSearch(m_band, m_hysteresis, m_queue);
    return {m_mask.data(), gray.width, gray.height, 1, m_hysteresis.maskStride()};
}

} // namespace framerace::cascade
