#include "kernels/cuda/runtime.h"

#include "kernels/core/error.h"

#include <fmt/format.h>

#include <atomic>

namespace framerace::cuda {

namespace {

std::atomic<std::size_t> bytesHeld = 0;
std::atomic<std::size_t> allocationCount = 0;
std::atomic<std::size_t> byteLimit = 0;

int currentDevice() {
    int index = 0;
    cudaGetDevice(&index);
    return index;
}

double megabytes(std::size_t bytes) {
    return static_cast<double>(bytes) / (1 << 20);
}

[[noreturn]] void throwOutOfMemory(std::size_t wanted, const std::string& situation) {
    throw UnavailableError(fmt::format("GPU {} is out of memory: {:.1f} MiB more are needed and {}",
                                       currentDevice(), megabytes(wanted), situation));
}

} // namespace

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess)
        return;
    cudaGetLastError(); // Otherwise the next launch would report this error again.
    throw UnavailableError(
        fmt::format("GPU {} failed while {}: {}", currentDevice(), action, cudaGetErrorString(status)));
}

DeviceGuard::DeviceGuard(int index) : m_index(device(index).index) {
    m_previous = currentDevice();
    check(cudaSetDevice(m_index), "selecting the GPU");
}

DeviceGuard::~DeviceGuard() {
    // The previous device may be one that we cannot use. The next launch must not report that as its own
    // error.
    if (m_previous != m_index && cudaSetDevice(m_previous) != cudaSuccess)
        cudaGetLastError();
}

Event::Event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    m_event.reset(event);
}

void Event::record(cudaStream_t stream) const {
    check(cudaEventRecord(get(), stream), "recording an event");
}

void Event::synchronize() const {
    check(cudaEventSynchronize(get()), "running queued work");
}

Stream::Stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    m_stream.reset(stream);
}

void Stream::wait(const Event& event) const {
    check(cudaStreamWaitEvent(get(), event.get()), "ordering two streams");
}

void Stream::synchronize() const {
    check(cudaStreamSynchronize(get()), "running queued work");
}

void Graph::capture(const Stream& stream, const std::function<void()>& enqueue) {
    clear();
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal), "recording a graph");
    cudaError_t status = cudaSuccess;
    const auto finish = [&] {
        cudaGraph_t graph = nullptr;
        status = cudaStreamEndCapture(stream.get(), &graph);
        return std::unique_ptr<CUgraph_st, Destroyer<cudaGraphDestroy>>(graph);
    };
    try {
        enqueue();
    } catch (...) {
        finish();
        cudaGetLastError();
        throw;
    }
    const auto recorded = finish();
    check(status, "recording a graph");
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, recorded.get(), 0), "building a graph");
    m_graph.reset(executable);
}

void Graph::launch(const Stream& stream) const {
    check(cudaGraphLaunch(m_graph.get(), stream.get()), "launching a graph");
}

std::shared_ptr<std::uint8_t> allocateDevice(std::size_t bytes) {
    if (const std::size_t limit = byteLimit; limit != 0 && bytesHeld + bytes > limit)
        throwOutOfMemory(bytes, fmt::format("the limit is set to {:.1f} MiB", megabytes(limit)));
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        std::size_t free = 0;
        std::size_t total = 0;
        cudaMemGetInfo(&free, &total);
        throwOutOfMemory(bytes, fmt::format("{:.1f} MiB are free", megabytes(free)));
    }
    check(status, "allocating memory");
    bytesHeld += bytes;
    ++allocationCount;
    return {static_cast<std::uint8_t*>(block), [bytes](std::uint8_t* held) {
                cudaFree(held);
                bytesHeld -= bytes;
            }};
}

std::shared_ptr<std::uint8_t> allocateOn(int index, std::size_t bytes) {
    const DeviceGuard guard(index);
    return allocateDevice(bytes);
}

void download(std::uint8_t* to, const ImageView& image) {
    const DeviceGuard guard(image.gpu);
    const Stream stream;
    uploadAsync(to, image, stream); // It copies in either direction.
    stream.synchronize();
}

cudaMemoryType memoryTypeOf(const void* address) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "looking up an address");
    return attributes.type;
}

std::size_t freeMemory(int index) {
    const DeviceGuard guard(index);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for its free memory");
    return free;
}

std::size_t memoryUnderLimit() {
    const std::size_t limit = byteLimit;
    return limit == 0 ? SIZE_MAX : limit - std::min<std::size_t>(limit, bytesHeld);
}

void uploadAsync(std::uint8_t* to, const ImageView& image, const Stream& stream) {
    const std::size_t rowBytes = image.rowBytes();
    if (image.stride == rowBytes)
        copyAsync(to, image.data, rowBytes * image.height, stream);
    else
        check(cudaMemcpy2DAsync(to, rowBytes, image.data, image.stride, rowBytes, image.height,
                                cudaMemcpyDefault, stream.get()),
              "uploading the image");
}

MemoryUse memoryUse() {
    return {bytesHeld, allocationCount};
}

void setMemoryLimit(std::size_t bytes) {
    byteLimit = bytes;
}

} // namespace framerace::cuda
