// devices.h for a build without CUDA.

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

// CMake gives the reason and a remedy, but not to a linter that reads a build with CUDA.
#ifndef FRAMERACE_WHY_NO_CUDA
#define FRAMERACE_WHY_NO_CUDA "nvcc was not found"
#endif

namespace framerace::cuda {

namespace {
[[noreturn]] void refuse() {
    throw UnavailableError("CUDA is off: " + platform().whyOff);
}
} // namespace

const Platform& platform() {
    static const Platform none{.whyOff = "this build has no CUDA code, because " FRAMERACE_WHY_NO_CUDA};
    return none;
}

const DeviceInfo& device(int /*index*/) {
    refuse();
}

double createContext(int /*index*/) {
    refuse();
}

std::shared_ptr<std::uint8_t> allocatePinned(std::size_t /*bytes*/) {
    refuse();
}

std::shared_ptr<std::uint8_t> allocateOn(int /*index*/, std::size_t /*bytes*/) {
    refuse();
}

void download(std::uint8_t* /*to*/, const ImageView& /*image*/) {
    refuse();
}

MemoryUse memoryUse() {
    return {};
}

void setMemoryLimit(std::size_t /*bytes*/) {}

} // namespace framerace::cuda
