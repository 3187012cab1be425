#include "kernels/core/error.h"
#include "kernels/window/device.h"

namespace framerace::window {

std::unique_ptr<Device> makeOpenClDevice(const opencl::DeviceInfo&) {
    throw UnavailableError("OpenCL is off: " + opencl::platform().whyOff);
}

} // namespace framerace::window
