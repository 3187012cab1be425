#pragma once

#include "engine/media/video_module/interface.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace framerace::video {

/// Runs several decoders on successive segments of a video, and gives their frames in order.
class SegmentDecoding {
public:
    /// Only the `window` frames from the next one to be read are ever held. All decoders have work while
    /// that is as many as their segments have together.
    SegmentDecoding(std::unique_ptr<Splitter> splitter, std::int64_t firstIndex, DecoderMaker makeDecoder,
                    int decoders, std::int64_t window);
    ~SegmentDecoding() { m_stop.request_stop(); }
    SegmentDecoding(const SegmentDecoding&) = delete;
    SegmentDecoding& operator=(const SegmentDecoding&) = delete;

    /// The next frame, without a name. Gives nothing at the end, and also where failure() has a reason.
    std::optional<Frame> read(const std::stop_token& stop);
    /// After read() has given nothing: why the frames from there on are missing; empty at the real end.
    std::string failure() const;

private:
    void work();
    std::optional<Segment> takeSegment();
    void decode(SegmentDecoder& decoder, const Segment& segment, std::int64_t& index);
    void endAt(std::int64_t index, const std::string& reason);

    DecoderMaker m_makeDecoder;
    std::int64_t m_window;

    std::mutex m_splitting;
    std::unique_ptr<Splitter> m_splitter; ///< Null after its end.
    std::int64_t m_splitUpTo;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_frameCame;
    std::condition_variable_any m_frameLeft;
    std::map<std::int64_t, Frame> m_ready;
    std::int64_t m_next;
    std::int64_t m_end = INT64_MAX; ///< The first frame that will not come.
    std::string m_failure;

    std::stop_source m_stop;
    std::vector<std::jthread> m_threads; // Last, so that they are joined first.
};

} // namespace framerace::video
