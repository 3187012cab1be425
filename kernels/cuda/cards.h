#pragma once

// What a card can do, from what the driver tells of it. Needs no CUDA.

#include "kernels/cuda/devices.h"

namespace framerace::cuda {

/// What decides whether the program's GPU code can be loaded.
struct Software {
    std::string architectures; ///< CMAKE_CUDA_ARCHITECTURES with spaces, such as "86-real 90".
    int runtime = 0;           ///< Of the build, as CUDA counts versions: 12040 is 12.4.
    int driver = 0;
};

/// "12.4" for 12040, and empty for 0.
std::string versionText(int version);

bool hasTensorCores(const DeviceInfo& card);

/// Empty if the card can run the build's code, or if the architectures do not tell, as "native" does not.
std::string whyUnusable(const DeviceInfo& card, const Software& software);

/// Divides the cards into the usable ones and the others.
Platform platformOf(const std::vector<DeviceInfo>& cards, const Software& software);

/// The device with this index. Throws UnavailableError with the reason if it is missing or unusable.
const DeviceInfo& usableDevice(const Platform& platform, int index);

} // namespace framerace::cuda
