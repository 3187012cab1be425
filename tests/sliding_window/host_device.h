#pragma once

#include "kernels/window/device.h"

namespace framerace::test {

/// Runs the CUDA kernel's per-thread functions on the host, one thread after the other.
std::unique_ptr<window::Device> makeHostDevice();

} // namespace framerace::test
