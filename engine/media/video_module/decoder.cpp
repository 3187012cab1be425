#include "engine/media/video_module/decoder.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace framerace::video {

Owned<AVCodecContext> prepareDecoder(const AVCodecParameters& parameters) {
    const AVCodec* decoder = avcodec_find_decoder(parameters.codec_id);
    if (decoder == nullptr)
        return nullptr;
    auto codec = own(avcodec_alloc_context3(decoder));
    codec->max_pixels = maxPixels;
    return avcodec_parameters_to_context(codec.get(), &parameters) >= 0 ? std::move(codec) : nullptr;
}

bool isShown(const AVPacket& packet, AVCodecID codec) {
    constexpr int vp8ShowFrame = 0x10;
    return (packet.flags & AV_PKT_FLAG_DISCARD) == 0 &&
           (codec != AV_CODEC_ID_VP8 || (packet.data[0] & vp8ShowFrame) != 0);
}

StreamDecoder::StreamDecoder(Demuxer& demuxer, int threads)
    : m_demuxer(demuxer), m_codec(prepareDecoder(*demuxer.video().codecpar)) {
    if (m_codec) {
        m_codec->pkt_timebase = demuxer.video().time_base;
        m_codec->thread_count = threads;
        m_codec->opaque = static_cast<LoggedDamage*>(this);
        m_codec->get_buffer2 = allocateFrame;
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
        m_codec->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
    }
    if (!m_codec || avcodec_open2(m_codec.get(), nullptr, nullptr) < 0)
        throw UnknownCodec(std::string("this build of FFmpeg cannot decode the codec ") +
                           avcodec_get_name(demuxer.video().codecpar->codec_id));
}

/// The only code of ours that FFmpeg's threads run, once for each frame. So their work is measured here.
int StreamDecoder::allocateFrame(AVCodecContext* codec, AVFrame* frame, int flags) {
    auto& self = *static_cast<StreamDecoder*>(static_cast<LoggedDamage*>(codec->opaque));
    if (std::this_thread::get_id() != self.m_caller) {
        thread_local std::int64_t counted = 0;
        timespec used{};
        ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        const std::int64_t total = used.tv_sec * 1'000'000'000 + used.tv_nsec;
        self.m_workerNanoseconds += total - std::exchange(counted, total);
    }
    return avcodec_default_get_buffer2(codec, frame, flags);
}

void StreamDecoder::feed(const std::stop_token& stop) {
    const auto start = Clock::now();
    const auto packet = m_demuxer.readVideo(stop);
    const double reading = millisecondsBetween(start, Clock::now());
    m_times.read += reading;
    m_times.decode -= reading;

    m_draining = !packet;
    m_fedEarlierFrames = m_fedEarlierFrames || (packet && packet->pts < m_firstPts);
    if (packet && isShown(*packet, m_codec->codec_id) && packet->pts >= m_firstPts) {
        ++m_packets;
        m_sawBrokenPacket = m_sawBrokenPacket || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
        if (constexpr std::size_t longestDelay = 256; m_awaited.size() < longestDelay)
            m_awaited.push_back(packet->pts);
    }
    const int code = avcodec_send_packet(m_codec.get(), packet.get());
    if (code == AVERROR(ENOMEM))
        throw std::bad_alloc();
    m_errors += code < 0 ? 1 : 0;
}

void StreamDecoder::account(const AVFrame& frame) {
    const auto answered = std::erase_if(m_awaited, [&](std::int64_t pts) { return pts <= frame.pts; });
    // What comes before the first frame is not counted by anyone.
    m_skippedPackets = m_skippedPackets || (m_frames > 0 && answered != 1);
    ++m_frames;
    m_flawed += isFlawed(frame) ? 1 : 0;
}

Owned<AVFrame> StreamDecoder::next(const std::stop_token& stop) {
    m_caller = std::this_thread::get_id();
    const auto start = Clock::now();
    auto frame = own(av_frame_alloc());
    while (!m_ended) {
        const int code = avcodec_receive_frame(m_codec.get(), frame.get());
        if (code == 0 && frame->pts >= m_firstPts) {
            // After a jump, the frames before this one lacked what they refer to.
            m_firstPts = AV_NOPTS_VALUE;
            if (std::exchange(m_fedEarlierFrames, false))
                m_errors = count = 0;
            account(*frame);
            m_times.decode += millisecondsBetween(start, Clock::now());
            return frame;
        }
        if (code == AVERROR_EOF || (code == AVERROR(EAGAIN) && m_draining))
            m_ended = true;
        else if (code == AVERROR(EAGAIN))
            feed(stop);
        else if (code == AVERROR(ENOMEM))
            throw std::bad_alloc();
        else if (code < 0)
            m_ended = ++m_errors > m_packets + 1000; // The decoder is stuck.
    }
    return nullptr;
}

void StreamDecoder::restart(std::int64_t firstPts) {
    avcodec_flush_buffers(m_codec.get());
    m_firstPts = firstPts;
    m_awaited.clear();
    m_fedEarlierFrames = m_draining = m_ended = m_skippedPackets = m_sawBrokenPacket = false;
    m_packets = m_frames = m_errors = m_flawed = count = 0;
}

Damage StreamDecoder::damage() const {
    // These decoders also drop frames without an error. Others have packets that rightly give no frame.
    const AVCodecParameters& codec = *m_demuxer.video().codecpar;
    const bool framePerPacket = (codec.codec_id == AV_CODEC_ID_H264 || codec.codec_id == AV_CODEC_ID_HEVC) &&
                                codec.field_order <= AV_FIELD_PROGRESSIVE;
    return {.lostFrames =
                m_ended && framePerPacket ? std::max<std::int64_t>(m_packets - m_frames, 0) : m_errors,
            .flawedFrames = std::max<std::int64_t>(m_flawed, count),
            .inContainer = m_demuxer.sawDamage() || m_sawBrokenPacket,
            .cutOff = m_ended && m_demuxer.endedEarly(),
            .countedExactly = framePerPacket};
}

DecodeTimes StreamDecoder::takeTimes() {
    // The time in next() is work if there is one thread, and mostly waiting for the others if there are more.
    DecodeTimes times = std::exchange(m_times, {});
    const double onWorkers = static_cast<double>(m_workerNanoseconds.exchange(0)) / 1e6;
    times.decode = std::max(0.0, onWorkers > 0 ? onWorkers : times.decode);
    return times;
}

} // namespace framerace::video
