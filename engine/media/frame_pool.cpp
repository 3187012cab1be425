#include "engine/media/frame_pool.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <mutex>
#include <vector>

namespace framerace {

struct FramePool::FreeList {
    Size size;
    std::mutex mutex;
    std::vector<Image> spare;
};

FramePool::FramePool(HostMemory memory)
    : m_memory(memory == HostMemory::Pinned && cuda::available() ? memory : HostMemory::Pageable) {}

Image FramePool::take(Size size) {
    constexpr int channels = 3;
    if (!m_free || m_free->size != size) {
        m_free = std::make_shared<FreeList>();
        m_free->size = size;
    }
    Image buffer;
    if (const std::scoped_lock lock(m_free->mutex); !m_free->spare.empty()) {
        buffer = std::move(m_free->spare.back());
        m_free->spare.pop_back();
    }
    try {
        if (buffer.empty())
            buffer = Image(size, channels, m_memory);
    } catch (const UnavailableError&) {
        // A GPU that is lost must not end the video for the CPU.
        buffer = Image(size, channels);
    }

    const auto giveBack = [freeList = m_free, buffer](std::uint8_t*) {
        const std::scoped_lock lock(freeList->mutex);
        freeList->spare.push_back(buffer);
    };
    return {size, channels, std::shared_ptr<std::uint8_t>(buffer.data(), giveBack)};
}

} // namespace framerace
