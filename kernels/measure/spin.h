#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace framerace::measure {

/// Enqueues one thread that returns when the GPU's global timer has advanced by `nanoseconds`.
void launchSpin(std::uint64_t nanoseconds, cudaStream_t stream);

} // namespace framerace::measure
