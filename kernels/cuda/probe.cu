#include "kernels/cuda/probe.h"

#include "kernels/cuda/runtime.h"

#include <algorithm>
#include <map>

namespace framerace::cuda {

namespace {
__global__ void probe() {}
} // namespace

cudaError_t launchProbe() {
    probe<<<1, 1, 0, cudaStreamPerThread>>>();
    const cudaError_t status = cudaGetLastError();
    return status == cudaSuccess ? cudaStreamSynchronize(cudaStreamPerThread) : status;
}

bool kernelsCanStartEarly() {
    thread_local std::map<int, bool> known;
    int index = 0;
    check(cudaGetDevice(&index), "asking which GPU is current");
    if (!known.contains(index)) {
        // Only code built for Hopper or later has the wait in it, and graphs allow it from CUDA 12.3.
        constexpr int firstVersion = 12030;
        cudaFuncAttributes built{};
        int driver = 0;
        check(cudaFuncGetAttributes(&built, probe), "loading the kernels");
        check(cudaDriverGetVersion(&driver), "asking for the driver's version");
        known[index] = built.ptxVersion >= 90 && std::min(driver, CUDART_VERSION) >= firstVersion;
    }
    return known[index];
}

} // namespace framerace::cuda
