#pragma once

#include "engine/media/video_module/conversion.h"
#include "engine/media/video_module/demuxer.h"

namespace framerace::video {

/// Splits a video from frame `first` on. The demuxer is at a key frame that is not after it. Throws Error as
/// FileReader::split() does.
std::unique_ptr<Splitter> makeSplitter(std::unique_ptr<Demuxer> demuxer, const DecodedFrame& first);

} // namespace framerace::video
