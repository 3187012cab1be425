#include "engine/media/video_module/container.h"

#include "kernels/core/error.h"

extern "C" {
#include <libavcodec/version.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
}

#include <algorithm>
#include <cmath>
#include <memory>

namespace framerace::video {

namespace {

struct Release {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};

struct Container {
    std::unique_ptr<AVFormatContext, Release> context;
    const AVStream* stream = nullptr; ///< The first video stream, which is the one that OpenCV reads.
};

Container open(const std::string& path) {
    av_log_set_level(AV_LOG_QUIET);
    AVFormatContext* context = nullptr;
    if (avformat_open_input(&context, path.c_str(), nullptr, nullptr) < 0)
        return {};
    Container container;
    container.context.reset(context);
    // "tty" would play any text file as a terminal animation.
    if (std::string_view(context->iformat->name) == "tty" || avformat_find_stream_info(context, nullptr) < 0)
        return {};
    for (unsigned i = 0; i < context->nb_streams && container.stream == nullptr; ++i)
        if (context->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            container.stream = context->streams[i];
    return container;
}

const std::uint8_t* displayMatrix(const AVStream* stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
    const AVPacketSideData* side = av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return side != nullptr ? side->data : nullptr;
#else
    return av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

} // namespace

std::optional<int> readRotation(const std::string& path) {
    const Container container = open(path);
    if (container.stream == nullptr)
        return std::nullopt;
    const auto* matrix = reinterpret_cast<const std::int32_t*>(displayMatrix(container.stream));
    const double anticlockwise = matrix != nullptr ? av_display_rotation_get(matrix) : 0;
    return std::isfinite(anticlockwise) ? static_cast<int>(std::lround(-anticlockwise / 90) & 3) : 0;
}

FrameIndex readFrameIndex(const std::string& path, std::stop_token stop) {
    const Container container = open(path);
    if (container.stream == nullptr)
        return {.timed = false};
    const AVStream& stream = *container.stream;
    const std::int64_t start = stream.start_time == AV_NOPTS_VALUE ? 0 : stream.start_time;

    FrameIndex index;
    const std::unique_ptr<AVPacket, Release> packet(av_packet_alloc());
    for (; av_read_frame(container.context.get(), packet.get()) >= 0; av_packet_unref(packet.get())) {
        throwIfStopped(stop);
        if (packet->stream_index != stream.index || (packet->flags & AV_PKT_FLAG_DISCARD) != 0)
            continue;
        index.timed = index.timed && packet->pts != AV_NOPTS_VALUE;
        const double seconds =
            index.timed ? static_cast<double>(packet->pts - start) * av_q2d(stream.time_base) : 0;
        index.frames.push_back({seconds, (packet->flags & AV_PKT_FLAG_KEY) != 0});
    }
    std::ranges::stable_sort(index.frames, {}, &IndexEntry::seconds);
    index.timed = index.timed &&
                  std::ranges::adjacent_find(index.frames, {}, &IndexEntry::seconds) == index.frames.end();
    return index;
}

} // namespace framerace::video
