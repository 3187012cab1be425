#pragma once

// Gray and RGB video with more than 8 bits, as scientific and thermal cameras write it. Its samples often use
// a small part of their range, and are scaled by the rule for still pictures.

#include "engine/media/sample_range.h"
#include "engine/media/video_module/libav.h"

namespace framerace::video {

/// The bits of each sample of such a frame, or 0 for any other frame.
int deepBits(const AVFrame& frame);

/// One scaling for the whole clip, from frames that are spread over it.
SampleScaling findClipScaling(const std::string& path, const AVFrame& first, int threads);

/// Writes BGR. `values` has an entry for each of the 65,536 samples.
void convertDeepSamples(const AVFrame& frame, std::span<const std::uint8_t> values, std::uint8_t* bgr,
                        std::size_t stride);

} // namespace framerace::video
