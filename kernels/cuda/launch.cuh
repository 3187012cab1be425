#pragma once

// Chains of short kernels. From Hopper on, each can be set up while the one before it still runs, which saves
// a few microseconds a link.

#include "kernels/cuda/probe.h"
#include "kernels/cuda/runtime.h"

namespace framerace::cuda {

/// Every kernel that launchChained() starts calls this before it touches what earlier work reads or writes.
__device__ inline void awaitPreviousKernel() {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

/// Once every block has called this or ended, the next kernel's blocks may start, and take up room.
__device__ inline void admitNextKernel() {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct LaunchShape {
    dim3 grid;
    dim3 block;
    std::size_t sharedBytes = 0;
};

/// `action` is as for check().
template <typename... Arguments>
void launchChained(const char* action, void (*kernel)(Arguments...), const LaunchShape& shape,
                   cudaStream_t stream, const std::type_identity_t<Arguments>&... arguments) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const unsigned attributes = kernelsCanStartEarly() ? 1 : 0;
    const cudaLaunchConfig_t config{shape.grid, shape.block, shape.sharedBytes, stream, &early, attributes};
    check(cudaLaunchKernelEx(&config, kernel, arguments...), action);
}

} // namespace framerace::cuda
