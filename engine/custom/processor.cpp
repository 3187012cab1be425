#include "engine/custom/processor.h"

#include "kernels/core/memory.h"
#include "kernels/cuda/devices.h"
#if FRAMERACE_WITH_CUDA
#include "kernels/cuda/runtime.h"
#endif

#include <sys/mman.h>

#include <cstring>
#include <map>

namespace framerace::custom {

namespace {

class Cpu final : public Processor {
public:
    /// Each buffer lies between forbidden pages, so that a stray write cannot reach the program's own heap.
    std::shared_ptr<std::uint8_t> allocate(std::size_t bytes) override {
        constexpr std::size_t fence = std::size_t{2} << 20;
        constexpr const char* purpose = "a contender's buffer";
        requireMemory(bytes, purpose);
        const std::size_t whole = bytes + 2 * fence;
        void* mapping = ::mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping == MAP_FAILED)
            throw OutOfMemory(bytes, purpose);
        std::shared_ptr<std::uint8_t> owner(static_cast<std::uint8_t*>(mapping),
                                            [whole](std::uint8_t* start) { ::munmap(start, whole); });
        std::uint8_t* first = owner.get() + fence;
        if (::mprotect(first, bytes, PROT_READ | PROT_WRITE) != 0)
            throw OutOfMemory(bytes, purpose);
        return {owner, first};
    }

    void fill(std::uint8_t* to, std::uint8_t value, std::size_t bytes) override {
        std::memset(to, value, bytes);
    }
    void copy(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) override {
        std::memcpy(to, from, bytes);
    }
};

#if FRAMERACE_WITH_CUDA

class Gpu final : public Processor {
public:
    explicit Gpu(int index) : m_index(index) {
        const cuda::DeviceGuard guard(index);
        m_stream = std::make_unique<cuda::Stream>();
    }

    std::shared_ptr<std::uint8_t> allocate(std::size_t bytes) override {
        return cuda::allocateOn(m_index, std::max<std::size_t>(bytes, 1));
    }

    void fill(std::uint8_t* to, std::uint8_t value, std::size_t bytes) override {
        const cuda::DeviceGuard guard(m_index);
        cuda::check(cudaMemsetAsync(to, value, bytes, m_stream->get()), "filling memory");
        m_stream->synchronize();
    }

    void copy(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) override {
        const cuda::DeviceGuard guard(m_index);
        cuda::copyAsync(to, from, bytes, *m_stream);
        m_stream->synchronize();
    }

    const std::uint8_t* view(const std::uint8_t* from, std::size_t bytes) override {
        m_viewed.reserve(bytes);
        copy(m_viewed.data(), from, bytes);
        return m_viewed.data();
    }

    HostMemory kindOf(const void* address) override {
        return cuda::memoryTypeOf(address) == cudaMemoryTypeHost ? HostMemory::Pinned : HostMemory::Pageable;
    }

    void* stream() override { return m_stream->get(); }

    std::unique_lock<std::mutex> reserve() override {
        static std::array<std::mutex, 64> cards;
        return std::unique_lock(cards.at(m_index % cards.size()));
    }

    std::string finish() override {
        const cuda::DeviceGuard guard(m_index);
        const cudaError_t status = cudaDeviceSynchronize();
        return status == cudaSuccess ? "" : cudaGetErrorString(status);
    }

private:
    int m_index;
    std::unique_ptr<cuda::Stream> m_stream;
    cuda::PinnedBuffer<std::uint8_t> m_viewed;
};

#endif

} // namespace

std::unique_ptr<Processor> createCpu() {
    return std::make_unique<Cpu>();
}

std::unique_ptr<Processor> createGpu([[maybe_unused]] int index) {
#if FRAMERACE_WITH_CUDA
    return std::make_unique<Gpu>(index);
#else
    throw UnavailableError(cuda::platform().whyOff);
#endif
}

} // namespace framerace::custom
