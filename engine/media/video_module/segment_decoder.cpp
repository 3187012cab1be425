#include "engine/media/video_module/segment_decoder.h"

#include "engine/media/video_module/decoder.h"

namespace framerace::video {

namespace {

class CpuSegmentDecoder final : public SegmentDecoder {
public:
    CpuSegmentDecoder(const AVCodecParameters& stream, const ClipLook& look, int threads, int channels,
                      FrameAllocator allocate)
        : m_codec(prepareDecoder(stream)),
          m_look(std::make_shared<ClipLook>(look)),
          m_channels(channels),
          m_allocate(std::move(allocate)) {
        // Segments have start codes and carry their own headers.
        av_freep(static_cast<void*>(&m_codec->extradata));
        m_codec->extradata_size = 0;
        m_codec->thread_count = threads;
        m_codec->opaque = &m_damage;
        requireWhole(avcodec_open2(m_codec.get(), nullptr, nullptr) >= 0);
    }

    void decode(const Segment& segment, const Receiver& receive) override {
        avcodec_flush_buffers(m_codec.get());
        for (const Segment::Packet& stored : segment.packets) {
            const auto packet = paddedCopy(stored.bytes);
            packet->pts = stored.stamp;
            send(packet.get(), receive);
        }
        send(nullptr, receive);
    }

private:
    static void requireWhole(bool whole) {
        if (!whole)
            throw Error("it is damaged");
    }

    void send(const AVPacket* packet, const Receiver& receive) {
        requireWhole(avcodec_send_packet(m_codec.get(), packet) >= 0);
        while (true) {
            auto frame = own(av_frame_alloc());
            const int code = avcodec_receive_frame(m_codec.get(), frame.get());
            if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
                return;
            requireWhole(code >= 0 && !isFlawed(*frame) && m_damage.count == 0);
            const DecodedFrame decoded(std::move(frame), m_look);
            receive(decoded.frame().pts, [&] { return decoded.toPicture(m_allocate, m_channels); });
        }
    }

    LoggedDamage m_damage;
    Owned<AVCodecContext> m_codec;
    std::shared_ptr<const ClipLook> m_look;
    int m_channels;
    FrameAllocator m_allocate;
};

} // namespace

DecoderMaker cpuDecoderMaker(const AVCodecParameters& stream, const ClipLook& look, int threads, int channels,
                             const FrameAllocator& allocate) {
    const std::shared_ptr<AVCodecParameters> kept = own(avcodec_parameters_alloc());
    if (avcodec_parameters_copy(kept.get(), &stream) < 0)
        throw std::bad_alloc();
    return [=] { return std::make_unique<CpuSegmentDecoder>(*kept, look, threads, channels, allocate); };
}

} // namespace framerace::video
