#pragma once

#include "engine/media/video_module/demuxer.h"
#include "engine/model/frame.h"

#include <atomic>
#include <thread>

namespace framerace::video {

/// A decoder for these parameters that is not yet open, or null if FFmpeg has none.
Owned<AVCodecContext> prepareDecoder(const AVCodecParameters& parameters);

class UnknownCodec : public InputError {
public:
    using InputError::InputError;
};

/// What went wrong in one pass over a video.
struct Damage {
    std::int64_t lostFrames = 0;
    std::int64_t flawedFrames = 0; ///< Given, with parts guessed.
    bool inContainer = false;
    bool cutOff = false;
    bool countedExactly = true; ///< Otherwise more frames may be lost.
};

/// The frames of a demuxer's video. It goes on past packets that it cannot decode.
class StreamDecoder : LoggedDamage {
public:
    /// Throws UnknownCodec.
    StreamDecoder(Demuxer& demuxer, int threads);

    /// Null at the end.
    Owned<AVFrame> next(const std::stop_token& stop = {});
    /// Call after the demuxer has jumped. Frames before `firstPts` are then left out.
    void restart(std::int64_t firstPts);

    /// Since the start or the last restart.
    Damage damage() const;
    /// True if a packet has given no frame, so that counting packets does not count frames.
    bool skippedPackets() const { return m_skippedPackets || m_errors > 0; }
    /// The work since the last call.
    DecodeTimes takeTimes();

private:
    static int allocateFrame(AVCodecContext* codec, AVFrame* frame, int flags);
    void feed(const std::stop_token& stop);
    void account(const AVFrame& frame);

    Demuxer& m_demuxer;
    std::atomic<std::int64_t> m_workerNanoseconds = 0;
    std::atomic<std::thread::id> m_caller;
    Owned<AVCodecContext> m_codec;
    DecodeTimes m_times;
    std::int64_t m_firstPts = AV_NOPTS_VALUE;
    std::vector<std::int64_t> m_awaited; ///< The stamps of packets whose frames have not come yet.
    bool m_skippedPackets = false;
    bool m_fedEarlierFrames = false; ///< Since a jump, and before its first frame came.
    bool m_draining = false;
    bool m_ended = false;
    std::int64_t m_packets = 0;
    std::int64_t m_frames = 0;
    std::int64_t m_errors = 0;
    std::int64_t m_flawed = 0;
    bool m_sawBrokenPacket = false;
};

/// True if the decoder had to guess parts of the frame.
inline bool isFlawed(const AVFrame& frame) {
    return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

/// False for a packet that is only decoded for others to refer to.
bool isShown(const AVPacket& packet, AVCodecID codec);

} // namespace framerace::video
