#pragma once

// NVIDIA's video decoding engines. The driver's libnvcuvid is loaded on first use.

#include "engine/media/video_segments/segment_decoding.h"

namespace framerace::video {

struct NvdecAbilities {
    int engines = 0; ///< 0 if the GPU cannot decode the format.
    std::size_t freeBytes = 0;
};

/// Throws UnavailableError if there is no such GPU, or the driver has no video decoder.
NvdecAbilities askNvdec(int gpu, const PlainFormat& format);

/// For the decoders of one video. `allocate` gives images on that GPU.
DecoderMaker nvdecMaker(int gpu, const PlainFormat& format, int channels, const FrameAllocator& allocate);

} // namespace framerace::video
