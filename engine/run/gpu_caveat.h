#pragma once

#include "engine/model/algorithm.h"
#include "kernels/cuda/devices.h"

namespace framerace {

/// Why the algorithm's times on these GPUs say little about other cards, or "" if nothing is special about
/// them.
std::string gpuCaveat(const Algorithm& algorithm, const std::vector<int>& gpus,
                      const cuda::Platform& platform);

} // namespace framerace
