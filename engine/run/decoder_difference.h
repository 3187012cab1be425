#pragma once

#include "engine/run/runner.h"

namespace framerace {

/// True for a JPEG file, the only kind whose pixels depend on what decodes it.
bool dependsOnDecoder(const Frame& frame);

/// Decodes the picture of `result` again on the CPU and runs the job on that. Says how far the pixels and the
/// result differ from those with the GPU's decoder; empty if the pixels are the same. Throws Error.
std::string describeDecoderDifference(Job job, const Result& result, const std::stop_token& stop);

} // namespace framerace
