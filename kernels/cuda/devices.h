#pragma once

// The GPUs of this machine. Works in every build and includes no CUDA header.

#include "kernels/core/error.h"
#include "kernels/core/image.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace framerace::cuda {

struct DeviceInfo {
    int index = 0;
    std::string name;
    std::string pciBusId;
    int major = 0; ///< Compute capability.
    int minor = 0;
    int multiprocessors = 0;
    std::size_t memoryBytes = 0;
    std::size_t l2Bytes = 0;
    std::size_t sharedBytesPerBlock = 0; ///< The most that a kernel can opt in to.
    bool hasTensorCores = true;          ///< Without them k-NN and SVM prediction still run, but more slowly.
};

/// A card that the driver shows and this build cannot run on.
struct UnusableDevice {
    int index = 0;
    std::string name;
    std::string reason; ///< With the remedy, if there is one.
};

struct Platform {
    std::vector<DeviceInfo> devices; ///< The usable ones. Each keeps CUDA's index, so there can be gaps.
    std::string whyOff;              ///< Why there are no usable devices; empty if there are some.
    std::string runtimeVersion;      ///< Empty in a build without CUDA.
    std::string driverVersion;       ///< The newest CUDA version the driver supports; empty without a driver.
    std::vector<UnusableDevice> unusable;

    /// Null unless there is a usable device with this index.
    const DeviceInfo* find(int index) const {
        for (const DeviceInfo& info : devices)
            if (info.index == index)
                return &info;
        return nullptr;
    }
};

/// The first call loads the driver, which can take seconds.
const Platform& platform();

inline bool available() {
    return !platform().devices.empty();
}

/// Throws UnavailableError, with the reason, if there is no such device or it is unusable.
const DeviceInfo& device(int index);

/// The same for each device of a set, and InputError if it is empty.
inline void requireDevices(const std::vector<int>& gpus) {
    if (gpus.empty())
        throw InputError("the GPU set is empty");
    for (const int index : gpus)
        device(index);
}

/// Creates the device's context if it has none yet, so that the cost stays out of later timings.
/// Returns the milliseconds that creating it took. Throws UnavailableError.
double createContext(int index);

/// Page-locked host memory that every device can use. Throws UnavailableError.
std::shared_ptr<std::uint8_t> allocatePinned(std::size_t bytes);

/// Memory of one device. Throws UnavailableError.
std::shared_ptr<std::uint8_t> allocateOn(int index, std::size_t bytes);

/// Copies an image from its GPU, leaving no padding between the rows. Throws UnavailableError.
void download(std::uint8_t* to, const ImageView& image);

struct MemoryUse {
    std::size_t bytes = 0;       ///< Held now by DeviceBuffers, over all devices.
    std::size_t allocations = 0; ///< Made since the process began.
};
MemoryUse memoryUse();

/// Caps MemoryUse::bytes, for sharing a GPU; 0 lifts the cap. An allocation past it fails as out of memory.
void setMemoryLimit(std::size_t bytes);

} // namespace framerace::cuda
