#pragma once

// Move-only owners of CUDA resources. Only for builds with CUDA. Each is made on the current device.

#include "kernels/core/image.h"
#include "kernels/cuda/devices.h"

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace framerace::cuda {

/// Throws UnavailableError if `status` is a failure. `action` completes "... failed while".
void check(cudaError_t status, const char* action);

/// Call after each kernel launch.
inline void checkLaunch(const char* action) {
    check(cudaGetLastError(), action);
}

/// Makes a device current on this thread until the end of the scope.
class DeviceGuard {
public:
    explicit DeviceGuard(int index);
    ~DeviceGuard();
    DeviceGuard(const DeviceGuard&) = delete;
    DeviceGuard& operator=(const DeviceGuard&) = delete;

private:
    int m_previous = 0;
    int m_index;
};

/// Destructors ignore errors: the driver may have shut down, or the device been lost, before them.
template <auto Destroy>
struct Destroyer {
    void operator()(auto* handle) const { Destroy(handle); }
};

class Event {
public:
    Event();
    cudaEvent_t get() const { return m_event.get(); }
    void record(cudaStream_t stream) const;
    void synchronize() const;

private:
    std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>> m_event;
};

/// A stream that does not synchronise with the default stream.
class Stream {
public:
    Stream();
    cudaStream_t get() const { return m_stream.get(); }
    void wait(const Event& event) const;
    void synchronize() const;

private:
    std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>> m_stream;
};

/// Recorded stream work that is replayed with one call.
class Graph {
public:
    /// Records what `enqueue` puts on `stream`, in place of what the graph held. Nothing runs yet.
    void capture(const Stream& stream, const std::function<void()>& enqueue);
    void launch(const Stream& stream) const;
    bool empty() const { return !m_graph; }
    void clear() { m_graph.reset(); }

private:
    std::unique_ptr<CUgraphExec_st, Destroyer<cudaGraphExecDestroy>> m_graph;
};

/// Device memory, counted in memoryUse().
std::shared_ptr<std::uint8_t> allocateDevice(std::size_t bytes);

/// Whether an address is pageable (unregistered), pinned (host) or on a device.
cudaMemoryType memoryTypeOf(const void* address);

/// The bytes that a device has free now.
std::size_t freeMemory(int index);

/// The bytes that setMemoryLimit() still allows, over all devices.
std::size_t memoryUnderLimit();

/// An uninitialised array that only grows, so a steady stream of frames allocates nothing.
template <typename T, auto Allocate>
class Buffer {
public:
    Buffer() = default;
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer&& other) noexcept {
        swap(other);
        return *this;
    }

    /// Makes room for `count` elements. Returns true if that moved the buffer, which loses its contents.
    bool reserve(std::size_t count) {
        if (count <= m_capacity)
            return false;
        m_capacity = 0;
        m_storage.reset();
        m_storage = Allocate(count * sizeof(T));
        m_capacity = count;
        return true;
    }

    T* data() const { return reinterpret_cast<T*>(m_storage.get()); }
    std::size_t capacity() const { return m_capacity; }

private:
    void swap(Buffer& other) noexcept {
        m_storage.swap(other.m_storage);
        std::swap(m_capacity, other.m_capacity);
    }

    std::shared_ptr<std::uint8_t> m_storage;
    std::size_t m_capacity = 0;
};

template <typename T>
using DeviceBuffer = Buffer<T, allocateDevice>;

/// Host memory that kernels on any device can also read and write through the same pointer.
template <typename T>
using PinnedBuffer = Buffer<T, allocatePinned>;

/// Enqueues a copy of `count` elements in any direction.
template <typename T>
void copyAsync(T* to, const T* from, std::size_t count, const Stream& stream) {
    if (count > 0)
        check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream.get()),
              "copying memory");
}

/// Enqueues a copy of the pixels that leaves no padding between their rows.
void uploadAsync(std::uint8_t* to, const ImageView& image, const Stream& stream);

} // namespace framerace::cuda
