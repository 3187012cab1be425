#include "tests/support/gpu_faults.h"

#include <mutex>
#include <optional>

#if FRAMERACE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace framerace::test {

namespace {

std::mutex mutex;
std::optional<GpuFault::Kind> armed;
int callsLeft = 0;

[[maybe_unused]] bool fails(GpuFault::Kind kind) {
    const std::scoped_lock lock(mutex);
    if (armed == GpuFault::Kind::Loss && callsLeft < 0)
        return true;
    return armed == kind && callsLeft-- == 0;
}

} // namespace

GpuFault::GpuFault(Kind kind, int after) {
    const std::scoped_lock lock(mutex);
    armed = kind;
    callsLeft = after;
}

GpuFault::~GpuFault() {
    const std::scoped_lock lock(mutex);
    armed.reset();
}

bool GpuFault::struck() {
    const std::scoped_lock lock(mutex);
    return callsLeft < 0;
}

#if FRAMERACE_WITH_CUDA
// A launch fails by being given no blocks, so the runtime itself reports and remembers the error.
#define WRAP_LAUNCH(name)                                                                                    \
    cudaError_t __real_##name(const void*, dim3, dim3, void**, std::size_t, cudaStream_t);                   \
    cudaError_t __wrap_##name(const void* kernel, dim3 grid, dim3 block, void** arguments,                   \
                              std::size_t shared, cudaStream_t stream) {                                     \
        return __real_##name(kernel, fails(GpuFault::Kind::Loss) ? dim3(0) : grid, block, arguments, shared, \
                             stream);                                                                        \
    }

extern "C" {

WRAP_LAUNCH(cudaLaunchKernel)
#if CUDART_VERSION >= 13000
WRAP_LAUNCH(__cudaLaunchKernel)
#endif

cudaError_t __real_cudaLaunchKernelExC(const cudaLaunchConfig_t*, const void*, void**);
cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* wanted, const void* kernel,
                                       void** arguments) {
    cudaLaunchConfig_t config = *wanted;
    if (fails(GpuFault::Kind::Loss))
        config.gridDim = dim3(0);
    return __real_cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t __real_cudaGraphLaunch(cudaGraphExec_t, cudaStream_t);
cudaError_t __wrap_cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    return fails(GpuFault::Kind::Loss) ? cudaErrorLaunchFailure : __real_cudaGraphLaunch(graph, stream);
}

cudaError_t __real_cudaMalloc(void**, std::size_t);
cudaError_t __wrap_cudaMalloc(void** block, std::size_t bytes) {
    return fails(GpuFault::Kind::Allocation) ? cudaErrorMemoryAllocation : __real_cudaMalloc(block, bytes);
}

cudaError_t __real_cudaHostAlloc(void**, std::size_t, unsigned);
cudaError_t __wrap_cudaHostAlloc(void** block, std::size_t bytes, unsigned flags) {
    return fails(GpuFault::Kind::Allocation) ? cudaErrorMemoryAllocation
                                             : __real_cudaHostAlloc(block, bytes, flags);
}

} // extern "C"
#endif

} // namespace framerace::test
