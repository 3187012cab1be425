#pragma once

#include "kernels/canny/canny.h"

namespace framerace::canny {

/// A Detector on one target. It is given only valid images and parameters.
class Implementation : public Phases {
public:
    virtual void prepare(const ImageView& image, const Params& params) = 0;
    virtual MaskView result() const = 0;
    /// As Detector::runInto(). Unless it is overridden, it copies the result of process().
    virtual void processInto(std::uint8_t* mask, std::stop_token stop);
};

std::unique_ptr<Implementation> makeSerial();
std::unique_ptr<Implementation> makeCpu(int threads);
std::unique_ptr<Implementation> makeCuda(const std::vector<int>& gpus);

/// Throws InputError unless the image is gray or BGR and small enough for 32-bit pixel indices.
void validateImage(const ImageView& image, Target target = Target::Cpu);

} // namespace framerace::canny
