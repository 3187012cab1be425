#pragma once

// Move-only owners of OpenCL resources. Only for builds with OpenCL. Failures throw UnavailableError.

#include "kernels/core/image.h"
#include "kernels/opencl/api.h"
#include "kernels/opencl/devices.h"

#include <span>
#include <type_traits>

namespace framerace::opencl {

template <auto Release>
struct Releaser {
    void operator()(auto* handle) const { (api().*Release)(handle); }
};

/// Built for one device. Its binary is kept in $XDG_CACHE_HOME/framerace/opencl, or
/// ~/.cache/framerace/opencl, for as long as the source, the options, the device and the driver stay the
/// same.
class Program {
public:
    Program(int device, const std::string& source, const std::string& options);

    cl_program get() const { return m_program.get(); }
    int device() const { return m_device; }
    bool cameFromCache() const { return m_cached; }

private:
    bool buildFromBinary(const std::string& binary, const std::string& options);
    void buildFromSource(const std::string& source, const std::string& options);
    std::string binary() const;

    int m_device;
    bool m_cached = false;
    std::unique_ptr<_cl_program, Releaser<&Api::clReleaseProgram>> m_program;
};

/// Keeps its program alive.
class Kernel {
public:
    Kernel(const Program& program, const char* name);

    cl_kernel get() const { return m_kernel.get(); }
    /// The largest work-group.
    int maxItems() const { return m_maxItems; }

private:
    std::unique_ptr<_cl_kernel, Releaser<&Api::clReleaseKernel>> m_kernel;
    int m_maxItems = 1;
};

class Queue;

/// Uninitialised device memory that only grows, so a steady stream of frames allocates nothing.
class Buffer {
public:
    /// Growing loses the contents.
    void reserve(const Queue& queue, std::size_t bytes);
    /// Waits for the copy.
    void assign(const Queue& queue, std::span<const std::byte> contents);

    cl_mem get() const { return m_memory.get(); }
    std::size_t capacity() const { return m_capacity; }

private:
    std::unique_ptr<_cl_mem, Releaser<&Api::clReleaseMemObject>> m_memory;
    std::size_t m_capacity = 0;
};

/// A kernel argument that stands for so much local memory.
struct Local {
    std::size_t bytes = 0;
};

/// Runs its work in order. Calls return at once, unless they say that they wait.
class Queue {
public:
    explicit Queue(int device);

    cl_command_queue get() const { return m_queue.get(); }
    const DeviceInfo& device() const { return *m_device; }

    /// Leaves out the padding between rows. The pixels must stay until the copy is done.
    void write(const Buffer& to, const ImageView& image) const;
    void zero(const Buffer& buffer) const;
    /// These wait.
    void read(const Buffer& from, std::span<std::byte> to) const;
    void finish() const;

    /// Each argument is a Buffer, a Local, or a plain value.
    template <typename... Arguments>
    void launch(const Kernel& kernel, int groups, int items, const Arguments&... arguments) const {
        cl_uint index = 0;
        (pass(kernel, index++, arguments), ...);
        enqueue(kernel, groups, items);
    }

private:
    template <typename T>
    void pass(const Kernel& kernel, cl_uint index, const T& argument) const {
        if constexpr (std::is_same_v<T, Buffer>) {
            cl_mem memory = argument.get();
            passBytes(kernel, index, sizeof(cl_mem), &memory);
        } else if constexpr (std::is_same_v<T, Local>) {
            passBytes(kernel, index, argument.bytes, nullptr);
        } else {
            static_assert(std::is_trivially_copyable_v<T>);
            passBytes(kernel, index, sizeof argument, &argument);
        }
    }
    void passBytes(const Kernel& kernel, cl_uint index, std::size_t bytes, const void* value) const;
    void enqueue(const Kernel& kernel, std::size_t groups, std::size_t items) const;

    const DeviceInfo* m_device;
    std::unique_ptr<_cl_command_queue, Releaser<&Api::clReleaseCommandQueue>> m_queue;
};

} // namespace framerace::opencl
