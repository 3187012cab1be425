#pragma once

// What stands behind a cascade::Detector.

#include "kernels/cascade/cascade.h"
#include "kernels/cascade/detection_pipeline.h"

namespace framerace::cascade {

/// Enlarged features reach windows up to this many pixels, whose sums still fit 31 bits.
constexpr std::int64_t maxScaledWindowArea = 1 << 23;

class Pipeline : public DetectionPipeline {
public:
    /// The arguments have been validated.
    virtual void prepare(const ImageView& image, const std::vector<Cascade>& cascades,
                         const Params& params) = 0;
};

/// Throws InputError unless a detector can work with these.
void validateInput(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params,
                   Target target = Target::Cpu);

std::unique_ptr<Pipeline> makeSerialPipeline();
std::unique_ptr<Pipeline> makeTunedPipeline(const Execution& execution);

} // namespace framerace::cascade
