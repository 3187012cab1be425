#include "kernels/opencl/devices.h"

#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace::opencl {

std::string DeviceInfo::kind() const {
    if (type == DeviceType::Gpu)
        return sharesHostMemory ? "integrated GPU" : "GPU";
    return type == DeviceType::Cpu ? "CPU" : "accelerator";
}

const DeviceInfo& device(int index) {
    if (!available())
        throw UnavailableError("OpenCL is off: " + platform().whyOff);
    const int last = static_cast<int>(platform().devices.size()) - 1;
    if (index < 0 || index > last)
        throw UnavailableError(
            fmt::format("there is no OpenCL device {}; this machine has {}", index,
                        last == 0 ? "only device 0" : fmt::format("devices 0 to {}", last)));
    return platform().devices[index];
}

} // namespace framerace::opencl
