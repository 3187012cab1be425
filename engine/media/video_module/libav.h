#pragma once

// FFmpeg's libraries, with owners for their objects.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
#include <libavutil/audio_fifo.h>
#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include <atomic>
#include <memory>
#include <span>
#include <string>

namespace framerace::video {

struct Release {
    void operator()(AVAudioFifo* fifo) const { av_audio_fifo_free(fifo); }
    void operator()(AVBSFContext* filter) const { av_bsf_free(&filter); }
    void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
    void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
    void operator()(AVFormatContext* format) const;
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(AVIOContext* bytes) const { avio_close(bytes); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
    void operator()(SwrContext* resampler) const { swr_free(&resampler); }
    void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

/// Takes over what an allocating function returned.
template <typename T>
Owned<T> own(T* made) {
    if (made == nullptr)
        throw std::bad_alloc();
    return Owned<T>(made);
}

/// FFmpeg may read a little past the end of its input, so it gets a padded copy.
Owned<AVPacket> paddedCopy(std::span<const std::uint8_t> buffer);

/// The words for one of FFmpeg's negative results.
std::string errorText(int code);

/// What FFmpeg tells reliably only in its log. The `opaque` of a demuxer's or decoder's context is null, or
/// points to one of these.
struct LoggedDamage {
    /// For a demuxer its errors, and for a decoder the frames of which it had to guess parts.
    std::atomic<int> count = 0;
};

/// Keeps FFmpeg from printing, and counts LoggedDamage.
void captureLog();

} // namespace framerace::video
