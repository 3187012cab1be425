#pragma once

#include <cuda_runtime_api.h>

namespace framerace::cuda {

/// Runs an empty kernel on the current device, which shows whether this build has code for it.
cudaError_t launchProbe();

} // namespace framerace::cuda
