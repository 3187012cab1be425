#pragma once

#include "engine/media/video_module/libav.h"

#include <functional>

namespace framerace::video {

/// Encodes sound anew, for a container that cannot hold it as it is. Gaps become silence, and what lies
/// before time 0 is left out.
class SoundEncoder {
public:
    using Sink = std::function<void(AVPacket& packet, AVRational timeBase)>;

    /// Throws Error if the sound cannot be decoded or encoded.
    SoundEncoder(const AVStream& from, AVCodecID codec, bool globalHeader);

    const AVCodecContext& encoder() const { return *m_encoder; }
    /// The packet's stamps are in the time base of `from`, and count from the start of the output.
    void add(const AVPacket& packet, const Sink& sink);
    void finish(const Sink& sink);

private:
    void resample(AVFrame* decoded);
    void encodeWaiting(int fewestSamples, const Sink& sink);
    void encode(const AVFrame* frame, const Sink& sink);
    Owned<AVFrame> emptyFrame() const;

    Owned<AVCodecContext> m_decoder;
    Owned<AVCodecContext> m_encoder;
    Owned<SwrContext> m_resampler;
    Owned<AVAudioFifo> m_waiting;
    std::int64_t m_resampled = 0;
    std::int64_t m_encoded = 0;
};

} // namespace framerace::video
