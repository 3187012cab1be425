#include "kernels/cuda/devices.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/cuda/cards.h"
#include "kernels/cuda/probe.h"
#include "kernels/cuda/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>

namespace framerace::cuda {

namespace {

DeviceInfo describe(int index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
    return {.index = index,
            .name = properties.name,
            .pciBusId = fmt::format("{:08x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                                    properties.pciDeviceID),
            .major = properties.major,
            .minor = properties.minor,
            .multiprocessors = properties.multiProcessorCount,
            .memoryBytes = properties.totalGlobalMem,
            .l2Bytes = static_cast<std::size_t>(properties.l2CacheSize),
            .sharedBytesPerBlock = properties.sharedMemPerBlockOptin};
}

Platform discover() {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    std::vector<DeviceInfo> cards;
    for (int index = 0; status == cudaSuccess && index < count; ++index)
        cards.push_back(describe(index));

    Platform found = platformOf(cards, {FRAMERACE_GPU_ARCHITECTURES, CUDART_VERSION, driver});
    if (driver == 0)
        found.whyOff = "no NVIDIA driver is installed";
    else if (status == cudaErrorInsufficientDriver)
        found.whyOff = fmt::format("the NVIDIA driver supports CUDA {}, but this build needs {}",
                                   found.driverVersion, found.runtimeVersion);
    else if (status != cudaSuccess && status != cudaErrorNoDevice)
        found.whyOff = fmt::format("the NVIDIA driver failed to start: {}", cudaGetErrorString(status));
    return found;
}

} // namespace

const Platform& platform() {
    static const Platform found = [] {
        try {
            return discover();
        } catch (const UnavailableError& error) {
            return Platform{.whyOff = error.what()};
        }
    }();
    return found;
}

const DeviceInfo& device(int index) {
    return usableDevice(platform(), index);
}

double createContext(int index) {
    static std::mutex mutex;
    static std::map<int, double> created;
    const DeviceInfo& info = device(index);
    const std::scoped_lock lock(mutex);
    if (const auto known = created.find(index); known != created.end())
        return known->second;

    const auto start = std::chrono::steady_clock::now();
    const DeviceGuard guard(index);
    const cudaError_t status = launchProbe();
    if (status == cudaErrorNoKernelImageForDevice)
        throw UnavailableError(fmt::format("this build has no code for GPU {} ({}); build it again with "
                                           "-DCMAKE_CUDA_ARCHITECTURES=75, which runs on every card",
                                           index, info.name));
    check(status, "starting the GPU");
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    return created[index] = elapsed.count();
}

std::shared_ptr<std::uint8_t> allocatePinned(std::size_t bytes) {
    if (!available())
        device(0); // Throws the reason.
    // The allocation starts the current device, which in a new thread is GPU 0 even if that is unusable.
    std::optional<DeviceGuard> guard;
    if (platform().find(0) == nullptr)
        guard.emplace(platform().devices.front().index);
    requireMemory(bytes, "a buffer that the GPU copies from");
    void* block = nullptr;
    check(cudaHostAlloc(&block, std::max<std::size_t>(bytes, 1), cudaHostAllocPortable | cudaHostAllocMapped),
          "allocating pinned host memory");
    return {static_cast<std::uint8_t*>(block), cudaFreeHost};
}

} // namespace framerace::cuda
