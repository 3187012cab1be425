// gpu_jpeg.h for a build without CUDA.

#include "engine/media/pictures/gpu_jpeg.h"
#include "kernels/cuda/devices.h"

namespace framerace {

std::unique_ptr<GpuJpegDecoder> makeGpuJpegDecoder(const std::vector<int>& /*gpus*/, bool /*stayOnGpu*/) {
    throw UnavailableError("CUDA is off: " + cuda::platform().whyOff);
}

} // namespace framerace
