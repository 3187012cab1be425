#include "kernels/opencl/runtime.h"

#include "kernels/core/error.h"

#include <fmt/format.h>

#include <array>

namespace framerace::opencl {

namespace {

std::string causeOf(cl_int status) {
    switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is busy or gone";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
        return "out of memory";
    case CL_OUT_OF_RESOURCES:
        return "out of resources";
    case CL_INVALID_BUFFER_SIZE:
        return "a buffer is larger than the device allows";
    default:
        return fmt::format("error {}", status);
    }
}

} // namespace

void check(cl_int status, int index, const char* action) {
    if (status != CL_SUCCESS)
        throw UnavailableError(fmt::format("OpenCL device {} ({}) failed while {}: {}", index,
                                           device(index).name, action, causeOf(status)));
}

Kernel::Kernel(const Program& program, const char* name) {
    cl_int status = CL_SUCCESS;
    m_kernel.reset(api().clCreateKernel(program.get(), name, &status));
    check(status, program.device(), "loading a kernel");
    std::size_t items = 0;
    check(api().clGetKernelWorkGroupInfo(get(), handleOf(program.device()), CL_KERNEL_WORK_GROUP_SIZE,
                                         sizeof items, &items, nullptr),
          program.device(), "loading a kernel");
    m_maxItems = static_cast<int>(items);
}

void Buffer::reserve(const Queue& queue, std::size_t bytes) {
    if (bytes <= m_capacity)
        return;
    m_capacity = 0;
    m_memory.reset();
    const int index = queue.device().index;
    // NVIDIA's driver grants any size, and fails only when the buffer is used.
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (bytes <= queue.device().memoryBytes)
        m_memory.reset(api().clCreateBuffer(contextOf(index), CL_MEM_READ_WRITE, bytes, nullptr, &status));
    check(status, index, "allocating memory");
    m_capacity = bytes;
}

void Buffer::assign(const Queue& queue, std::span<const std::byte> contents) {
    reserve(queue, contents.size());
    if (!contents.empty())
        check(api().clEnqueueWriteBuffer(queue.get(), get(), CL_TRUE, 0, contents.size(), contents.data(), 0,
                                         nullptr, nullptr),
              queue.device().index, "copying memory");
}

Queue::Queue(int device) : m_device(&opencl::device(device)) {
    cl_int status = CL_SUCCESS;
    m_queue.reset(api().clCreateCommandQueue(contextOf(device), handleOf(device), 0, &status));
    check(status, device, "creating a queue");
}

void Queue::write(const Buffer& to, const ImageView& image) const {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> extent{image.rowBytes(), static_cast<std::size_t>(image.height), 1};
    check(image.stride == image.rowBytes()
              ? api().clEnqueueWriteBuffer(get(), to.get(), CL_FALSE, 0, extent[0] * extent[1], image.data, 0,
                                           nullptr, nullptr)
              : api().clEnqueueWriteBufferRect(get(), to.get(), CL_FALSE, origin.data(), origin.data(),
                                               extent.data(), extent[0], 0, image.stride, 0, image.data, 0,
                                               nullptr, nullptr),
          m_device->index, "uploading the image");
}

void Queue::zero(const Buffer& buffer) const {
    const cl_uchar pattern = 0;
    check(api().clEnqueueFillBuffer(get(), buffer.get(), &pattern, 1, 0, buffer.capacity(), 0, nullptr,
                                    nullptr),
          m_device->index, "clearing memory");
}

void Queue::read(const Buffer& from, std::span<std::byte> to) const {
    check(api().clEnqueueReadBuffer(get(), from.get(), CL_TRUE, 0, to.size(), to.data(), 0, nullptr, nullptr),
          m_device->index, "running queued work");
}

void Queue::finish() const {
    check(api().clFinish(get()), m_device->index, "running queued work");
}

void Queue::passBytes(const Kernel& kernel, cl_uint index, std::size_t bytes, const void* value) const {
    check(api().clSetKernelArg(kernel.get(), index, bytes, value), m_device->index, "launching a kernel");
}

void Queue::enqueue(const Kernel& kernel, std::size_t groups, std::size_t items) const {
    const std::size_t all = groups * items;
    check(api().clEnqueueNDRangeKernel(get(), kernel.get(), 1, nullptr, &all, &items, 0, nullptr, nullptr),
          m_device->index, "launching a kernel");
}

} // namespace framerace::opencl
