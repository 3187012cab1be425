#pragma once

#include "kernels/core/image.h"

namespace framerace {

/// Hands out BGR images whose memory comes back when their last copy is gone, so a stream allocates only
/// until it has as many buffers as it has frames in flight. The images may outlive the pool.
class FramePool {
public:
    /// HostMemory::Pinned holds only where there is a GPU.
    explicit FramePool(HostMemory memory);
    Image take(Size size);

private:
    struct FreeList;
    HostMemory m_memory;
    std::shared_ptr<FreeList> m_free;
};

} // namespace framerace
