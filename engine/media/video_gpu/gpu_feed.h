#pragma once

#include "engine/media/frame_pool.h"
#include "engine/media/source.h"
#include "engine/media/video_gpu/segment_decoding.h"

namespace framerace::video {

/// The frames of a video from a GPU's decoders, for as long as they are sure to be those of the CPU's.
class GpuFeed {
public:
    /// For the frames from `reader`'s next one on, which is `firstIndex`. Null where the options, or the size
    /// of the job, favour the CPU. Throws UnavailableError if the GPU has no decoder at all, and any other
    /// Error with the reason why it cannot decode this video.
    static std::unique_ptr<GpuFeed> open(FileReader& reader, std::int64_t firstIndex,
                                         const SourceOptions& options, const std::stop_token& stop);

    int decoders() const { return m_decoders; }
    /// As SegmentDecoding's. The first read() starts the decoders.
    std::optional<Frame> read(const std::stop_token& stop);
    std::string failure() const { return m_decoding->failure(); }

private:
    GpuFeed(std::unique_ptr<Splitter> splitter, std::int64_t firstIndex, SourceOptions options, int engines,
            std::size_t freeBytes);

    std::unique_ptr<Splitter> m_splitter;
    std::int64_t m_firstIndex;
    SourceOptions m_options;
    int m_channels;
    int m_decoders = 1;
    std::int64_t m_window = 1;
    FramePool m_onGpu;
    FramePool m_onHost;
    std::optional<SegmentDecoding> m_decoding;
};

} // namespace framerace::video
