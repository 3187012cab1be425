#include "engine/media/video_module/sound_encoder.h"

#include "engine/media/video_module/decoder.h"

#include <algorithm>

namespace framerace::video {

SoundEncoder::SoundEncoder(const AVStream& from, AVCodecID codec, bool globalHeader)
    : m_decoder(prepareDecoder(*from.codecpar)),
      m_encoder(own(avcodec_alloc_context3(avcodec_find_encoder(codec)))) {
    constexpr int bitsPerChannel = 96'000;
    const int channels = std::clamp(from.codecpar->ch_layout.nb_channels, 1, 6);
    av_channel_layout_default(&m_encoder->ch_layout, channels);
    m_encoder->sample_rate = from.codecpar->sample_rate == 44100 ? 44100 : 48000;
    m_encoder->sample_fmt = codec == AV_CODEC_ID_AAC ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_S16;
    m_encoder->bit_rate = bitsPerChannel * channels;
    m_encoder->time_base = {1, m_encoder->sample_rate};
    m_encoder->flags |= globalHeader ? AV_CODEC_FLAG_GLOBAL_HEADER : 0;
    if (m_decoder)
        m_decoder->pkt_timebase = from.time_base;
    if (!m_decoder || avcodec_open2(m_decoder.get(), nullptr, nullptr) < 0 ||
        avcodec_open2(m_encoder.get(), nullptr, nullptr) < 0)
        throw Error(std::string("sound in the codec ") + avcodec_get_name(from.codecpar->codec_id) +
                    " cannot be converted for this kind of file; try .mkv");
    m_waiting = own(av_audio_fifo_alloc(m_encoder->sample_fmt, channels, 1));
}

Owned<AVFrame> SoundEncoder::emptyFrame() const {
    auto frame = own(av_frame_alloc());
    frame->format = m_encoder->sample_fmt;
    frame->sample_rate = m_encoder->sample_rate;
    av_channel_layout_copy(&frame->ch_layout, &m_encoder->ch_layout);
    return frame;
}

/// Null takes what the resampler still holds.
void SoundEncoder::resample(AVFrame* decoded) {
    const auto converted = emptyFrame();
    if (decoded != nullptr && decoded->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&decoded->ch_layout, decoded->ch_layout.nb_channels);
    if (decoded != nullptr && !m_resampler) {
        m_resampler = own(swr_alloc());
        // With these, the resampler pads or trims the samples to follow their stamps.
        av_opt_set_double(m_resampler.get(), "async", 1, 0);
        av_opt_set_int(m_resampler.get(), "first_pts",
                       av_rescale(m_resampled, decoded->sample_rate, m_encoder->sample_rate), 0);
        if (swr_config_frame(m_resampler.get(), converted.get(), decoded) < 0 ||
            swr_init(m_resampler.get()) < 0)
            throw Error("the sound cannot be converted for this kind of file; try .mkv");
    }
    if (!m_resampler)
        return;
    if (decoded != nullptr && decoded->pts != AV_NOPTS_VALUE) {
        const AVRational tick = m_decoder->pkt_timebase;
        swr_next_pts(m_resampler.get(),
                     av_rescale(decoded->pts,
                                std::int64_t{tick.num} * decoded->sample_rate * m_encoder->sample_rate,
                                tick.den));
    }
    const int code = swr_convert_frame(m_resampler.get(), converted.get(), decoded);
    if (code == AVERROR_INPUT_CHANGED) { // As from stereo to surround in a broadcast.
        m_resampler.reset();
        resample(decoded);
    } else if (code >= 0 && converted->nb_samples > 0) {
        if (av_audio_fifo_write(m_waiting.get(), reinterpret_cast<void**>(converted->extended_data),
                                converted->nb_samples) < 0)
            throw std::bad_alloc();
        m_resampled += converted->nb_samples;
    }
}

void SoundEncoder::encode(const AVFrame* frame, const Sink& sink) {
    if (const int code = avcodec_send_frame(m_encoder.get(), frame); code < 0)
        throw Error("the sound cannot be encoded: " + errorText(code));
    for (const auto packet = own(av_packet_alloc());
         avcodec_receive_packet(m_encoder.get(), packet.get()) == 0;)
        sink(*packet, m_encoder->time_base);
}

void SoundEncoder::encodeWaiting(int fewestSamples, const Sink& sink) {
    const int frameSamples = m_encoder->frame_size > 0 ? m_encoder->frame_size : 1024;
    while (av_audio_fifo_size(m_waiting.get()) >= std::min(fewestSamples, frameSamples)) {
        const auto frame = emptyFrame();
        frame->nb_samples = std::min(frameSamples, av_audio_fifo_size(m_waiting.get()));
        if (av_frame_get_buffer(frame.get(), 0) < 0)
            throw std::bad_alloc();
        av_audio_fifo_read(m_waiting.get(), reinterpret_cast<void**>(frame->extended_data),
                           frame->nb_samples);
        frame->pts = m_encoded;
        m_encoded += frame->nb_samples;
        encode(frame.get(), sink);
    }
}

void SoundEncoder::add(const AVPacket& packet, const Sink& sink) {
    if (avcodec_send_packet(m_decoder.get(), &packet) < 0)
        return; // A damaged packet leaves a gap.
    for (const auto frame = own(av_frame_alloc()); avcodec_receive_frame(m_decoder.get(), frame.get()) == 0;)
        resample(frame.get());
    encodeWaiting(INT_MAX, sink);
}

void SoundEncoder::finish(const Sink& sink) {
    resample(nullptr);
    encodeWaiting(1, sink);
    encode(nullptr, sink);
}

} // namespace framerace::video
