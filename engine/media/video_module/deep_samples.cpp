#include "engine/media/video_module/deep_samples.h"

#include "engine/media/video_module/decoder.h"
#include "engine/media/video_module/tone_mapping.h"

namespace framerace::video {

namespace {

const AVPixFmtDescriptor& layoutOf(const AVFrame& frame) {
    return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

/// Calls `take(y, colour, samples)` for each row of gray, or of red, green and blue.
void forEachDeepRow(const AVFrame& frame, const auto& take) {
    const AVPixFmtDescriptor& layout = layoutOf(frame);
    std::array<const std::uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
    std::vector<std::uint16_t> samples(frame.width);
    for (int y = 0; y < frame.height; ++y) {
        for (int colour = 0; colour < (layout.nb_components < 3 ? 1 : 3); ++colour) {
            av_read_image_line(samples.data(), planes.data(), frame.linesize, &layout, 0, y, colour,
                               frame.width, 0);
            take(y, colour, std::span<const std::uint16_t>(samples));
        }
    }
}

} // namespace

int deepBits(const AVFrame& frame) {
    const AVPixFmtDescriptor& layout = layoutOf(frame);
    const bool grayOrRgb = layout.nb_components < 3 || (layout.flags & AV_PIX_FMT_FLAG_RGB) != 0;
    const bool integers = (layout.flags & (AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BAYER)) == 0;
    const int bits = layout.comp[0].depth;
    return grayOrRgb && integers && bits > 8 && bits <= 16 && !isHighDynamicRange(frame) ? bits : 0;
}

SampleScaling findClipScaling(const std::string& path, const AVFrame& first, int threads) {
    constexpr std::int64_t mostFrames = 16;
    const auto demuxer = Demuxer::reopen(path);
    const std::int64_t claimed = demuxer->frameCount();
    const bool spread = claimed > mostFrames;
    const std::int64_t frames = claimed > 0 && !spread ? claimed : mostFrames;
    StreamDecoder decoder(*demuxer, spread ? 1 : threads);
    RangeFinder<std::uint16_t> finder(
        frames * first.width * first.height * (layoutOf(first).nb_components < 3 ? 1 : 3), deepBits(first));
    AVFormatContext& container = demuxer->container();
    const std::int64_t start = container.start_time != AV_NOPTS_VALUE ? container.start_time : 0;
    for (std::int64_t taken = 0; taken < mostFrames; ++taken) {
        if (spread && taken > 0 && demuxer->seekNear(start + container.duration / (mostFrames - 1) * taken))
            decoder.restart(AV_NOPTS_VALUE);
        if (const auto frame = decoder.next(); frame && deepBits(*frame) > 0)
            forEachDeepRow(*frame, [&](int, int, auto samples) { finder.add(samples); });
    }
    return finder.scaling();
}

void convertDeepSamples(const AVFrame& frame, std::span<const std::uint8_t> values, std::uint8_t* bgr,
                        std::size_t stride) {
    const bool gray = layoutOf(frame).nb_components < 3;
    forEachDeepRow(frame, [&](int y, int colour, auto samples) {
        std::uint8_t* pixel = bgr + y * stride;
        for (const std::uint16_t sample : samples) {
            if (gray)
                pixel[0] = pixel[1] = pixel[2] = values[sample];
            else
                pixel[2 - colour] = values[sample];
            pixel += 3;
        }
    });
}

} // namespace framerace::video
