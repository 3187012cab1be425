#pragma once

// The OpenCL devices of this machine. Works in every build and includes no OpenCL header.

#include <cstddef>
#include <string>
#include <vector>

namespace framerace::opencl {

enum class DeviceType { Gpu, Accelerator, Cpu };

struct DeviceInfo {
    int index = 0;
    std::string name;
    DeviceType type = DeviceType::Gpu;
    std::string platform; ///< Such as "Portable Computing Language".
    std::string driverVersion;
    int computeUnits = 0;
    std::size_t memoryBytes = 0;
    std::size_t localBytes = 0;
    bool sharesHostMemory = false; ///< As integrated GPUs and CPUs do.
    std::string pciBusId;          ///< As in cuda::DeviceInfo; empty if the driver does not tell.

    /// "GPU", "integrated GPU", "accelerator" or "CPU".
    std::string kind() const;
};

struct Platform {
    /// Those with OpenCL 1.2 and a compiler, from all drivers. GPUs come first and CPUs last.
    std::vector<DeviceInfo> devices;
    std::string whyOff; ///< Why there are no devices; empty if there are some.
};

/// The first call loads the drivers, which can take seconds.
const Platform& platform();

inline bool available() {
    return !platform().devices.empty();
}

/// Throws UnavailableError, with the reason, if there is no such device.
const DeviceInfo& device(int index);

/// Creates the device's context if it has none yet, so that the cost stays out of later timings.
/// Returns the milliseconds that creating it took. Throws UnavailableError.
double createContext(int index);

} // namespace framerace::opencl
