#include "engine/run/gpu_caveat.h"

#include <fmt/format.h>

namespace framerace {

std::string gpuCaveat(const Algorithm& algorithm, const std::vector<int>& gpus,
                      const cuda::Platform& platform) {
    for (const int index : gpus)
        if (const cuda::DeviceInfo* gpu = platform.find(index);
            algorithm.usesTensorCores && gpu != nullptr && !gpu->hasTensorCores)
            return fmt::format("GPU {} has no tensor cores, so {} is slower on it than on an RTX card", index,
                               algorithm.id);
    return {};
}

} // namespace framerace
