#include "kernels/cascade/pipeline.h"
#include "kernels/core/error.h"

namespace framerace {

std::unique_ptr<cascade::Pipeline> cascade::makeTunedPipeline(const Execution& execution) {
    if (execution.target == Target::Cuda)
        throw UnavailableError("the cascade detector has no CUDA back end yet");
    return makeSerialPipeline();
}

CascadeTrace traceCascades(const ImageView&, const std::vector<Cascade>&, const CascadeOptions&,
                           std::stop_token) {
    throw UnavailableError("the cascade detector has no views yet");
}

} // namespace framerace
