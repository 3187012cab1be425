#include "kernels/cuda/devices.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/cuda/probe.h"
#include "kernels/cuda/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>

namespace framerace::cuda {

namespace {

std::string versionText(int version) {
    return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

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
    Platform found{.runtimeVersion = versionText(CUDART_VERSION), .driverVersion = versionText(driver)};

    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (driver == 0)
        found.whyOff = "no NVIDIA driver is installed";
    else if (status == cudaErrorInsufficientDriver)
        found.whyOff = fmt::format("the NVIDIA driver supports CUDA {}, but this build needs {}",
                                   found.driverVersion, found.runtimeVersion);
    else if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        found.whyOff = "the NVIDIA driver shows no GPU";
    else if (status != cudaSuccess)
        found.whyOff = fmt::format("the NVIDIA driver failed to start: {}", cudaGetErrorString(status));
    else
        for (int index = 0; index < count; ++index)
            found.devices.push_back(describe(index));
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
    const auto& devices = platform().devices;
    if (devices.empty())
        throw UnavailableError("CUDA is off: " + platform().whyOff);
    const int count = static_cast<int>(devices.size());
    if (index < 0 || index >= count)
        throw UnavailableError(
            fmt::format("there is no GPU {}; this machine has {}", index,
                        count == 1 ? "only GPU 0" : fmt::format("GPUs 0 to {}", count - 1)));
    return devices[index];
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
        throw UnavailableError(fmt::format("this build has no code for GPU {} ({}); build again with "
                                           "-DCMAKE_CUDA_ARCHITECTURES={}{}",
                                           index, info.name, info.major, info.minor));
    check(status, "starting the GPU");
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    return created[index] = elapsed.count();
}

std::shared_ptr<std::uint8_t> allocatePinned(std::size_t bytes) {
    device(0);
    requireMemory(bytes, "a buffer that the GPU copies from");
    void* block = nullptr;
    check(cudaHostAlloc(&block, std::max<std::size_t>(bytes, 1), cudaHostAllocPortable | cudaHostAllocMapped),
          "allocating pinned host memory");
    return {static_cast<std::uint8_t*>(block), cudaFreeHost};
}

} // namespace framerace::cuda
