#include "engine/media/video_module/conversion.h"
#include "engine/media/video_module/decoder.h"
#include "engine/media/video_module/parts.h"

#include <linux/videodev2.h>

#include <algorithm>
#include <cstring>

namespace framerace::video {

namespace {

AVPixelFormat rawFormatOf(std::uint32_t code) {
    switch (code) {
    case V4L2_PIX_FMT_YUYV:
        return AV_PIX_FMT_YUYV422;
    case V4L2_PIX_FMT_UYVY:
        return AV_PIX_FMT_UYVY422;
    case V4L2_PIX_FMT_NV12:
        return AV_PIX_FMT_NV12;
    case V4L2_PIX_FMT_NV21:
        return AV_PIX_FMT_NV21;
    case V4L2_PIX_FMT_YUV420:
    case V4L2_PIX_FMT_YVU420:
        return AV_PIX_FMT_YUV420P;
    case V4L2_PIX_FMT_BGR24:
        return AV_PIX_FMT_BGR24;
    case V4L2_PIX_FMT_RGB24:
        return AV_PIX_FMT_RGB24;
    case V4L2_PIX_FMT_GREY:
        return AV_PIX_FMT_GRAY8;
    default:
        return AV_PIX_FMT_NONE;
    }
}

Image cameraPicture(Owned<AVFrame> frame, const FrameAllocator& allocate) {
    frame->sample_aspect_ratio = {1, 1};
    return DecodedFrame(std::move(frame), std::make_shared<ClipLook>()).toPicture(allocate, 3);
}

class RawCameraDecoder final : public CameraDecoder {
public:
    explicit RawCameraDecoder(const BufferFormat& format) : m_format(format) {}

    Image decode(std::span<const std::uint8_t> buffer, const FrameAllocator& allocate) override {
        const auto packet = paddedCopy(buffer);
        auto frame = own(av_frame_alloc());
        const AVPixelFormat format = rawFormatOf(m_format.code);
        frame->format = format;
        frame->width = m_format.size.width;
        frame->height = m_format.size.height;
        av_image_fill_linesizes(frame->linesize, format, frame->width);
        // The rows of every plane are padded in the same proportion.
        const int packed = frame->linesize[0];
        for (int& stride : frame->linesize)
            stride = static_cast<int>(std::int64_t{stride} * std::max(m_format.stride, packed) / packed);
        const int bytes =
            av_image_fill_pointers(frame->data, format, frame->height, packet->data, frame->linesize);
        if (bytes < 0 || bytes > packet->size)
            return {};
        if (m_format.code == V4L2_PIX_FMT_YVU420)
            std::swap(frame->data[1], frame->data[2]);
        return cameraPicture(std::move(frame), allocate);
    }

private:
    BufferFormat m_format;
};

class JpegCameraDecoder final : public CameraDecoder {
public:
    JpegCameraDecoder() : m_codec(own(avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_MJPEG)))) {
        m_codec->max_pixels = maxPixels;
        if (avcodec_open2(m_codec.get(), nullptr, nullptr) < 0)
            throw UnavailableError("this build of FFmpeg cannot decode JPEG");
    }

    Image decode(std::span<const std::uint8_t> buffer, const FrameAllocator& allocate) override {
        auto frame = own(av_frame_alloc());
        if (buffer.empty() || avcodec_send_packet(m_codec.get(), paddedCopy(buffer).get()) < 0 ||
            avcodec_receive_frame(m_codec.get(), frame.get()) < 0)
            return {};
        return cameraPicture(std::move(frame), allocate);
    }

private:
    Owned<AVCodecContext> m_codec;
};

} // namespace

std::unique_ptr<CameraDecoder> makeCameraDecoder(const BufferFormat& format) {
    captureLog();
    if (format.code == V4L2_PIX_FMT_MJPEG || format.code == V4L2_PIX_FMT_JPEG)
        return std::make_unique<JpegCameraDecoder>();
    if (rawFormatOf(format.code) == AV_PIX_FMT_NONE || format.size.empty())
        return nullptr;
    return std::make_unique<RawCameraDecoder>(format);
}

} // namespace framerace::video
