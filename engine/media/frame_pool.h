#pragma once

#include "kernels/core/image.h"

namespace framerace {

/// Hands out images whose memory comes back when their last copy is gone, so a stream allocates only until it
/// has as many buffers as it has frames in flight. The images may outlive the pool. Any thread may take one.
class FramePool {
public:
    /// HostMemory::Pinned holds only where there is a GPU.
    explicit FramePool(HostMemory memory);
    /// A pool in the memory of a GPU, whose take() throws UnavailableError.
    static FramePool onGpu(int gpu);

    Image take(Size size, int channels = 3);

private:
    struct FreeList;
    HostMemory m_memory;
    int m_gpu = noGpu;
    std::shared_ptr<FreeList> m_free;
};

} // namespace framerace
