#include "engine/media/frame_pool.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <mutex>
#include <vector>

namespace framerace {

struct FramePool::Shelf {
    Size size;
    std::mutex mutex;
    std::vector<Image> spare;
};

FramePool::FramePool(HostMemory memory)
    : m_memory(memory == HostMemory::Pinned && cuda::available() ? memory : HostMemory::Pageable) {}

Image FramePool::take(Size size) {
    constexpr int channels = 3;
    if (!m_shelf || m_shelf->size != size) {
        m_shelf = std::make_shared<Shelf>();
        m_shelf->size = size;
    }
    Image buffer;
    if (const std::scoped_lock lock(m_shelf->mutex); !m_shelf->spare.empty()) {
        buffer = std::move(m_shelf->spare.back());
        m_shelf->spare.pop_back();
    }
    try {
        if (buffer.empty())
            buffer = Image(size, channels, m_memory);
    } catch (const UnavailableError&) {
        // A GPU that is lost must not end the video for the CPU.
        buffer = Image(size, channels);
    }

    const auto giveBack = [shelf = m_shelf, buffer](std::uint8_t*) {
        const std::scoped_lock lock(shelf->mutex);
        shelf->spare.push_back(buffer);
    };
    return {size, channels, std::shared_ptr<std::uint8_t>(buffer.data(), giveBack)};
}

} // namespace framerace
