#pragma once

#include "kernels/canny/canny.h"

namespace framerace::test {

/// Runs the CUDA kernels' own per-thread code on the host, one thread after another, over `bands` bands of
/// up to `chunks` chunks. Memory starts out as garbage, as on a device.
Image runKernelsOnHost(const ImageView& image, const canny::Params& params, int bands, int chunks);

} // namespace framerace::test
