#pragma once

// What stands behind a CascadeDetector.

#include "kernels/cascade/cascade.h"

namespace framerace::cascade {

/// Enlarged features reach windows up to this many pixels, whose sums still fit 31 bits.
constexpr std::int64_t maxScaledWindowArea = 1 << 23;

class Pipeline {
public:
    virtual ~Pipeline() = default;

    /// The arguments have been validated.
    virtual void prepare(const ImageView& image, const std::vector<Cascade>& cascades,
                         const CascadeOptions& options) = 0;
    virtual void startUpload() {}
    virtual void finishUpload() {}
    /// The detections in any order. Follows startUpload().
    virtual std::vector<Detection> compute(std::stop_token stop) = 0;
    virtual Traffic traffic() const { return {}; }
};

/// Throws InputError unless a detector can work with these.
void validate(const ImageView& image, const std::vector<Cascade>& cascades, const CascadeOptions& options);

std::unique_ptr<Pipeline> makeSerialPipeline();
std::unique_ptr<Pipeline> makeTunedPipeline(const Execution& execution);

} // namespace framerace::cascade
