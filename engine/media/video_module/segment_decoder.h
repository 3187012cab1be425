#pragma once

#include "engine/media/video_module/conversion.h"

namespace framerace::video {

/// As Splitter::cpuDecoders(), for a stream with these parameters.
DecoderMaker cpuDecoderMaker(const AVCodecParameters& stream, const ClipLook& look, int threads, int channels,
                             const FrameAllocator& allocate);

} // namespace framerace::video
