#include "engine/media/video_module/conversion.h"

#include "engine/media/video_module/deep_samples.h"
#include "engine/media/video_module/tone_mapping.h"
#include "engine/support/opencv.h"

#include <opencv2/imgproc.hpp>

#include <array>
#include <cmath>

namespace framerace::video {

namespace {

bool hasFullRange(const AVFrame& frame) {
    const char* name = av_get_pix_fmt_name(static_cast<AVPixelFormat>(frame.format));
    return frame.color_range == AVCOL_RANGE_JPEG || std::string_view(name).starts_with("yuvj");
}

/// The frames for which libswscale repeats U and V too. It interpolates those of all others.
bool isPlainYuv(const AVFrame& frame) {
    const int format = frame.format;
    return (format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P || format == AV_PIX_FMT_YUV422P ||
            format == AV_PIX_FMT_YUVJ422P) &&
           frame.height % 2 == 0 && frame.linesize[1] == frame.linesize[2] && !isHighDynamicRange(frame);
}

void convertPlainYuv(const AVFrame& frame, cv::Mat& picture) {
    const int rowShift = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->log2_chroma_h;
    convertYuv({{frame.width, frame.height},
                frame.data[0],
                frame.data[1],
                frame.data[2],
                frame.linesize[0],
                frame.linesize[1],
                1,
                rowShift},
               matrixOf(frame), picture.channels(), picture.data);
}

/// Memory that a thread keeps from frame to frame. Its rows are padded, since libswscale writes past their
/// ends.
cv::Mat paddedScratch(const AVFrame& frame) {
    thread_local cv::Mat scratch;
    scratch.create(frame.height + 1, roundUp(frame.width, 64) + 64, CV_8UC3);
    return scratch(cv::Rect(0, 0, frame.width, frame.height));
}

cv::Mat toBgr(const AVFrame& frame, const ClipLook& look) {
    if (isPlainYuv(frame)) {
        thread_local cv::Mat packed;
        packed.create(frame.height, frame.width, CV_8UC3);
        convertPlainYuv(frame, packed);
        return packed;
    }
    cv::Mat bgr = paddedScratch(frame);
    if (!look.deepValues.empty() && deepBits(frame) > 0)
        convertDeepSamples(frame, look.deepValues, bgr.data, bgr.step);
    else if (isHighDynamicRange(frame))
        toneMap(frame, bgr.data, bgr.step);
    else
        convertWithSwscale(frame, AV_PIX_FMT_BGR24, bgr.data, bgr.step);
    return bgr;
}

void turnUpright(const cv::Mat& stored, Orientation orientation, cv::Mat& upright) {
    if (orientation.transpose)
        cv::transpose(stored, upright);
    else
        stored.copyTo(upright);
    if (orientation.flipX || orientation.flipY)
        cv::flip(upright, upright, !orientation.flipY ? 1 : orientation.flipX ? -1 : 0);
}

} // namespace

YuvMatrix matrixOf(const AVFrame& frame) {
    // libswscale's factors are in units of 1/65536, for the limited range.
    const int* factors = sws_getCoefficients(frame.colorspace);
    const bool full = hasFullRange(frame);
    const auto scaled = [&](int factor) {
        return static_cast<std::int16_t>(std::floor((full ? factor * 224 / 255 : factor) / 8.0 + 0.5));
    };
    constexpr std::int16_t one = 8192;
    constexpr std::int16_t limitedLuma = (one * 255 + 219 / 2) / 219;
    return {.black = static_cast<std::int16_t>(full ? 0 : 16),
            .luma = full ? one : limitedLuma,
            .blueU = scaled(factors[1]),
            .greenU = scaled(-factors[2]),
            .greenV = scaled(-factors[3]),
            .redV = scaled(factors[0])};
}

void convertWithSwscale(const AVFrame& frame, AVPixelFormat format, void* to, std::size_t stride) {
    thread_local Owned<SwsContext> scaler;
    thread_local std::array<int, 6> madeFor{};
    const std::array<int, 6> wanted{frame.width, frame.height,     frame.format,
                                    format,      frame.colorspace, frame.color_range};
    if (!scaler || wanted != madeFor) {
        const auto from = static_cast<AVPixelFormat>(frame.format);
        scaler.reset(sws_getContext(frame.width, frame.height, from, frame.width, frame.height, format,
                                    SWS_BICUBIC, nullptr, nullptr, nullptr));
        if (!scaler)
            throw InputError(std::string("frames in the pixel format ") + av_get_pix_fmt_name(from) +
                             " cannot be converted");
        madeFor = wanted;
        const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(from);
        constexpr int unchanged = 1 << 16;
        const int* factors = sws_getCoefficients(frame.colorspace);
        if (layout.nb_components >= 3 && (layout.flags & AV_PIX_FMT_FLAG_RGB) == 0)
            sws_setColorspaceDetails(scaler.get(), factors, hasFullRange(frame) ? 1 : 0, factors, 1, 0,
                                     unchanged, unchanged);
    }
    const std::array<std::uint8_t*, 4> planes{static_cast<std::uint8_t*>(to)};
    const std::array<int, 4> strides{static_cast<int>(stride)};
    sws_scale(scaler.get(), frame.data, frame.linesize, 0, frame.height, planes.data(), strides.data());
}

Size DecodedFrame::stretchedSize() const {
    const Size stored{m_frame->width, m_frame->height};
    const double shape =
        av_q2d(m_look->pixelShape.num > 0 ? m_look->pixelShape : m_frame->sample_aspect_ratio);
    const double stretch = std::max(shape, 1 / shape);
    if (constexpr double mostStretch = 16;
        !(shape > 0) || stretch > mostStretch || static_cast<double>(stored.area()) * stretch > maxPixels)
        return stored;
    const auto longer = [&](int side) { return static_cast<int>(std::lround(side * stretch)); };
    return shape > 1 ? Size{longer(stored.width), stored.height} : Size{stored.width, longer(stored.height)};
}

Image DecodedFrame::toPicture(const FrameAllocator& allocate, int channels) const {
    const Size stretched = stretchedSize();
    const bool squarePixels = stretched == Size{m_frame->width, m_frame->height};
    Image picture = allocate(m_look->orientation.apply(stretched), channels);
    cv::Mat upright = toMat(picture);
    if (squarePixels && m_look->orientation == Orientation() && isPlainYuv(*m_frame)) {
        convertPlainYuv(*m_frame, upright);
        return picture;
    }
    cv::Mat stored = toBgr(*m_frame, *m_look);
    if (!squarePixels) {
        thread_local cv::Mat resized;
        cv::resize(stored, resized, {stretched.width, stretched.height}, 0, 0, cv::INTER_LINEAR_EXACT);
        stored = resized;
    }
    if (channels == 1) {
        thread_local cv::Mat gray;
        cv::cvtColor(stored, gray, cv::COLOR_BGR2GRAY);
        stored = gray;
    }
    turnUpright(stored, m_look->orientation, upright);
    return picture;
}

} // namespace framerace::video
