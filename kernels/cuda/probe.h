#pragma once

#include <cuda_runtime_api.h>

namespace framerace::cuda {

/// Runs an empty kernel on the current device, which shows whether this build has code for it.
cudaError_t launchProbe();

/// Whether the current device, with this build's code for it, can start a kernel before the last has ended.
bool kernelsCanStartEarly();

} // namespace framerace::cuda
