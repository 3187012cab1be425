#pragma once

#include "kernels/canny/canny.h"

namespace framerace::test {

/// Runs the CUDA kernels' own per-thread code on the host, one thread after another, over `bands` bands of
/// up to `chunks` chunks. Memory starts out as garbage, as on a device. Standing in for tensor cores is slow.
Image runKernelsOnHost(const ImageView& image, const canny::Params& params, int bands, int chunks,
                       bool tensorCores = false);

} // namespace framerace::test
