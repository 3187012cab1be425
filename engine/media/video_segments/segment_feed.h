#pragma once

#include "engine/media/frame_pool.h"
#include "engine/media/source.h"
#include "engine/media/video_segments/segment_decoding.h"

namespace framerace::video {

/// The frames of a video from several decoders that each take a segment, for as long as they are sure to be
/// those that the FileReader gives. Each begins at `reader`'s next frame, which is `firstIndex`.
class SegmentFeed {
public:
    /// Null where the options, or the size of the job, favour the CPU. Throws UnavailableError if the GPU has
    /// no decoder at all, and any other Error with the reason why it cannot decode this video.
    static std::unique_ptr<SegmentFeed> onGpu(FileReader& reader, std::int64_t firstIndex,
                                              const SourceOptions& options, const std::stop_token& stop);
    /// Null where one decoder can use all the threads, of which `options` has the number. Throws Error with
    /// the reason why the video cannot be split.
    static std::unique_ptr<SegmentFeed> onCpu(FileReader& reader, std::int64_t firstIndex,
                                              const SourceOptions& options, const std::stop_token& stop);

    struct Plan {
        std::unique_ptr<Splitter> splitter;
        std::int64_t firstIndex = 0;
        DecoderMaker makeDecoder;
        int decoders = 1;
        std::int64_t window = 1;
        bool onGpu = false;
        std::optional<FramePool> downloadTo; ///< Unset if the frames stay where they are decoded.
    };
    explicit SegmentFeed(Plan plan) : m_plan(std::move(plan)) {}

    int decoders() const { return m_plan.decoders; }
    bool usesGpu() const { return m_plan.onGpu; }
    /// As SegmentDecoding's. The first read() starts the decoders.
    std::optional<Frame> read(const std::stop_token& stop);
    std::string failure() const { return m_decoding->failure(); }

private:
    Plan m_plan;
    std::optional<SegmentDecoding> m_decoding;
};

} // namespace framerace::video
