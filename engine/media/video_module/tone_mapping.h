#pragma once

#include "engine/media/video_module/libav.h"

namespace framerace::video {

/// True for a frame that is tagged as HLG or PQ.
inline bool isHighDynamicRange(const AVFrame& frame) {
    return frame.color_trc == AVCOL_TRC_ARIB_STD_B67 || frame.color_trc == AVCOL_TRC_SMPTE2084;
}

/// Writes such a frame as BGR in the colours of BT.709. Tones up to a little under paper white (203 cd/m²)
/// keep their brightness, and all above are pressed into the rest of the range.
void toneMap(const AVFrame& frame, std::uint8_t* bgr, std::size_t stride);

} // namespace framerace::video
