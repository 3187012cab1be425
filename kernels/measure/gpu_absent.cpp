#include "kernels/measure/gpu.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

namespace framerace::measure {

std::unique_ptr<GpuProbe> createGpuProbe(int /*gpu*/) {
    throw UnavailableError("CUDA is off: " + cuda::platform().whyOff);
}

} // namespace framerace::measure
