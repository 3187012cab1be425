#include "kernels/cuda/probe.h"

namespace framerace::cuda {

namespace {
__global__ void probe() {}
} // namespace

cudaError_t launchProbe() {
    probe<<<1, 1, 0, cudaStreamPerThread>>>();
    const cudaError_t status = cudaGetLastError();
    return status == cudaSuccess ? cudaStreamSynchronize(cudaStreamPerThread) : status;
}

} // namespace framerace::cuda
