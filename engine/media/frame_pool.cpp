#include "engine/media/frame_pool.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace framerace {

struct FramePool::FreeList {
    /// A buffer that holds `bytes` without much waste, or an empty one. In that case the oldest is freed, so
    /// that frames of changing size do not pile up buffers.
    Image take(std::size_t bytes) {
        const std::scoped_lock lock(mutex);
        if (spare.empty())
            return {};
        const auto fitting = std::ranges::find_if(spare, [&](const Image& buffer) {
            return buffer.bytes() >= bytes && buffer.bytes() / 2 <= bytes;
        });
        Image buffer = fitting != spare.end() ? *fitting : Image();
        spare.erase(fitting != spare.end() ? fitting : spare.begin());
        return buffer;
    }

    std::mutex mutex;
    std::vector<Image> spare;
};

FramePool::FramePool(HostMemory memory)
    : m_memory(memory == HostMemory::Pinned && cuda::available() ? memory : HostMemory::Pageable),
      m_free(std::make_shared<FreeList>()) {}

FramePool FramePool::onGpu(int gpu) {
    FramePool pool(HostMemory::Pageable);
    pool.m_gpu = gpu;
    return pool;
}

Image FramePool::take(Size size, int channels) {
    Image buffer = m_free->take(size.area() * channels);
    if (buffer.empty() && m_gpu != noGpu)
        buffer = Image::onGpu(size, channels, m_gpu);
    try {
        if (buffer.empty())
            buffer = Image(size, channels, m_memory);
    } catch (const UnavailableError&) {
        // A GPU that is lost must not end the video for the CPU.
        buffer = Image(size, channels);
    }

    const auto giveBack = [weakList = std::weak_ptr(m_free), buffer](std::uint8_t*) {
        if (const auto freeList = weakList.lock()) {
            const std::scoped_lock lock(freeList->mutex);
            freeList->spare.push_back(buffer);
        }
    };
    return {size, channels, std::shared_ptr<std::uint8_t>(buffer.data(), giveBack), m_gpu};
}

} // namespace framerace
