#include "engine/media/video_module/demuxer.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace framerace::video {

namespace {

constexpr int isPlaylist = FFERRTAG('L', 'I', 'S', 'T');

const std::int32_t* displayMatrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
    const AVPacketSideData* side = av_packet_side_data_get(
        stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    const std::uint8_t* bytes = side != nullptr ? side->data : nullptr;
#else
    const std::uint8_t* bytes = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
    return reinterpret_cast<const std::int32_t*>(bytes);
}

/// In MP4 and Matroska, each unit of an H.264 or HEVC packet follows its length. Gives the bytes of that
/// length, or 0 for any other stream.
int unitLengthBytes(const AVCodecParameters& codec) {
    const int at = codec.codec_id == AV_CODEC_ID_H264 ? 4 : codec.codec_id == AV_CODEC_ID_HEVC ? 21 : 0;
    return at > 0 && codec.extradata_size > at && codec.extradata[0] == 1 ? (codec.extradata[at] & 3) + 1 : 0;
}

std::string whyNotConnected(int code) {
    switch (code) {
    case AVERROR_HTTP_UNAUTHORIZED:
    case AVERROR_HTTP_FORBIDDEN:
        return "needs a user name and password, or refused those in the address";
    case AVERROR_HTTP_NOT_FOUND:
        return "has no stream at this path";
    case AVERROR_EXIT:
    case AVERROR(ETIMEDOUT):
        return "does not answer";
    case AVERROR_INVALIDDATA:
    case AVERROR_STREAM_NOT_FOUND:
        return "sends no video at this address; it may be that of its web page";
    case AVERROR_PROTOCOL_NOT_FOUND:
        return "needs a protocol that this build of FFmpeg lacks";
    case isPlaylist:
        return "sends a playlist, and addresses inside a playlist are never opened";
    default:
        return "cannot be reached: " + errorText(code);
    }
}

} // namespace

std::unique_ptr<Demuxer> Demuxer::openFile(const std::string& path) {
    std::unique_ptr<Demuxer> demuxer(new Demuxer);
    const int code = demuxer->open("file:" + path, "file", {});
    if (code == isPlaylist)
        throw InputError(path +
                         ": is a playlist, and what a playlist names is never opened; open the video itself");
    return code == 0 ? std::move(demuxer) : nullptr;
}

std::unique_ptr<Demuxer> Demuxer::openHeader(const std::string& path) {
    std::unique_ptr<Demuxer> demuxer(new Demuxer);
    return demuxer->open("file:" + path, "file", {}, true) == 0 ? std::move(demuxer) : nullptr;
}

std::unique_ptr<Demuxer> Demuxer::reopen(const std::string& path) {
    if (auto demuxer = openFile(path))
        return demuxer;
    throw InputError(path + ": the video can no longer be read");
}

std::unique_ptr<Demuxer> Demuxer::openAddress(const std::string& address, AVIOInterruptCB interrupt) {
    std::unique_ptr<Demuxer> demuxer(new Demuxer);
    if (const int code = demuxer->open(address, "http,https,httpproxy,tcp,tls", interrupt); code != 0)
        throw UnavailableError(whyNotConnected(code));
    return demuxer;
}

int Demuxer::openBytes(const std::string& address, const char* protocols, const AVIOInterruptCB& interrupt,
                       const AVInputFormat*& format) {
    AVDictionary* options = nullptr;
    av_dict_set(&options, "protocol_whitelist", protocols, 0);
    AVIOContext* bytes = nullptr;
    int code = avio_open2(&bytes, address.c_str(), AVIO_FLAG_READ, &interrupt, &options);
    av_dict_free(&options);
    m_bytes.reset(bytes);
    if (code < 0)
        return code;

    // A camera's multipart JPEG often has a name like video.mjpg, which would pass for bare JPEG files.
    std::uint8_t* type = nullptr;
    av_opt_get(bytes, "mime_type", AV_OPT_SEARCH_CHILDREN, &type);
    const bool multipart =
        type != nullptr && std::string_view(reinterpret_cast<char*>(type)).starts_with("multipart/");
    av_free(type);
    if (multipart)
        format = av_find_input_format("mpjpeg");
    else if (code = av_probe_input_buffer2(bytes, &format, address.c_str(), nullptr, 0, 0); code < 0)
        return code;
    if (av_match_name(format->name, "hls,dash,concat,sdp,imf") != 0)
        return isPlaylist;
    // "tty" would play any text file as a terminal animation.
    return std::string_view(format->name) == "tty" ? AVERROR_INVALIDDATA : 0;
}

int Demuxer::open(const std::string& address, const char* protocols, AVIOInterruptCB interrupt,
                  bool onlyHeader) {
    captureLog();
    const bool rtsp = address.starts_with("rtsp");
    const AVInputFormat* format = rtsp ? av_find_input_format("rtsp") : nullptr;
    if (const int code = rtsp ? 0 : openBytes(address, protocols, interrupt, format); code != 0)
        return code;

    AVFormatContext* container = own(avformat_alloc_context()).release();
    container->pb = m_bytes.get();
    container->interrupt_callback = interrupt;
    AVDictionary* options = nullptr;
    // The bytes are open already, so the demuxer is allowed no protocol with which to open more.
    av_dict_set(&options, "protocol_whitelist", rtsp ? "tcp,tls,rtp,udp" : "none", 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);
    av_dict_set(&options, "allowed_media_types", "video", 0);
    const bool live = interrupt.callback != nullptr;
    if (live)
        container->max_analyze_duration = AV_TIME_BASE / 2;
    int code = avformat_open_input(&container, address.c_str(), format, &options);
    av_dict_free(&options);
    m_container.reset(container);
    if (code < 0)
        return code;
    container->opaque = &m_errors;
    if (code = onlyHeader ? 0 : avformat_find_stream_info(container, nullptr); code < 0)
        return code;

    // The default track is preferred, and cover art counts only where there is nothing else.
    const auto rankOf = [](const AVStream* stream) {
        return (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 ? 0
               : (stream->disposition & AV_DISPOSITION_DEFAULT) != 0    ? 2
                                                                        : 1;
    };
    int videos = 0;
    for (AVStream* stream : std::span(container->streams, container->nb_streams)) {
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
            continue;
        videos += rankOf(stream) > 0 ? 1 : 0;
        if (m_video == nullptr || rankOf(stream) > rankOf(m_video))
            m_video = stream;
    }
    m_otherVideos = std::max(videos - 1, 0);
    return m_video != nullptr ? 0 : AVERROR_STREAM_NOT_FOUND;
}

Orientation Demuxer::orientation() const {
    const std::int32_t* matrix = displayMatrix(*m_video);
    if (matrix == nullptr)
        return {};
    // A point (x, y) is shown at (x * [0] + y * [3], x * [1] + y * [4]).
    if (std::hypot(matrix[0], matrix[4]) >= std::hypot(matrix[1], matrix[3]))
        return {false, matrix[0] < 0, matrix[4] < 0};
    return {true, matrix[3] < 0, matrix[1] < 0};
}

double Demuxer::fps() const {
    for (const AVRational rate : {m_video->avg_frame_rate, m_video->r_frame_rate})
        if (rate.num > 0 && rate.den > 0 && av_q2d(rate) <= 1000)
            return av_q2d(rate);
    return 0;
}

std::int64_t Demuxer::frameCount() const {
    const double claimed =
        m_video->nb_frames > 0
            ? static_cast<double>(m_video->nb_frames)
            : std::round(static_cast<double>(m_container->duration) / AV_TIME_BASE * fps());
    return claimed >= 1 && claimed < 1e9 ? static_cast<std::int64_t>(claimed) : 0;
}

Owned<AVPacket> Demuxer::readAny() {
    if (m_found)
        return std::move(m_found);
    auto packet = own(av_packet_alloc());
    // A demuxer may go on after an error, but one that is stuck gives errors for ever.
    constexpr int mostErrorsInARow = 100;
    for (int tries = 0; !m_ended && tries < mostErrorsInARow; ++tries) {
        const int code = av_read_frame(m_container.get(), packet.get());
        if (code == AVERROR_EOF || code == AVERROR_EXIT)
            break;
        if (code < 0) {
            m_errors.count += code != AVERROR(EAGAIN) ? 1 : 0;
            continue;
        }
        m_packets += packet->stream_index == m_video->index ? 1 : 0;
        m_latestByte = packet->pos + packet->size;
        if (const std::int64_t stamp = std::max(packet->pts, packet->dts); stamp != AV_NOPTS_VALUE)
            m_latestSeconds = std::max(m_latestSeconds,
                                       (static_cast<double>(stamp) + static_cast<double>(packet->duration)) *
                                           av_q2d(m_container->streams[packet->stream_index]->time_base));
        return packet;
    }
    m_ended = true;
    return nullptr;
}

Owned<AVPacket> Demuxer::readVideo(const std::stop_token& stop) {
    while (true) {
        throwIfStopped(stop);
        auto packet = readAny();
        // An empty packet stands for a frame that the recorder dropped.
        if (!packet || (packet->stream_index == m_video->index && packet->size > 0))
            return packet;
    }
}

bool Demuxer::seekNear(std::int64_t time) {
    m_jumped = true;
    m_ended = false;
    return av_seek_frame(m_container.get(), -1, time, AVSEEK_FLAG_BACKWARD) >= 0;
}

bool Demuxer::findKey(const KeyFrame& key, const std::stop_token& stop) {
    while (auto packet = readVideo(stop)) {
        if ((packet->flags & AV_PKT_FLAG_KEY) == 0 || packet->pts < key.pts)
            continue;
        if (packet->pts > key.pts || packet->pos != key.position)
            return false;
        m_found = std::move(packet);
        return true;
    }
    return false;
}

bool Demuxer::jumpTo(const KeyFrame& key, const std::stop_token& stop) {
    m_jumped = true;
    // Containers without an index land near the time that was asked for, and perhaps after it.
    for (const std::int64_t secondsEarly : {0, 2, 30}) {
        m_found.reset();
        m_ended = false;
        const std::int64_t stamp = key.dts - av_rescale_q(secondsEarly, {1, 1}, m_video->time_base);
        if (av_seek_frame(m_container.get(), m_video->index, stamp, AVSEEK_FLAG_BACKWARD) >= 0 &&
            findKey(key, stop))
            return true;
    }
    return false;
}

bool Demuxer::isIntact(const AVPacket& packet) const {
    if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0)
        return false;
    // A disk or a download leaves zeros where data is lost. Only uncompressed frames may rightly start so.
    constexpr int longestStartCode = 8;
    const AVCodecDescriptor* codec = avcodec_descriptor_get(m_video->codecpar->codec_id);
    if (codec != nullptr && (codec->props & AV_CODEC_PROP_LOSSY) != 0 && packet.size >= longestStartCode &&
        std::count(packet.data, packet.data + longestStartCode, 0) == longestStartCode)
        return false;
    const int lengthBytes = unitLengthBytes(*m_video->codecpar);
    for (std::int64_t at = 0; lengthBytes > 0 && at + lengthBytes <= packet.size;) {
        std::int64_t length = 0;
        for (int byte = 0; byte < lengthBytes; ++byte)
            length = length << 8 | packet.data[at++];
        if ((length == 0 && at == lengthBytes) || length > packet.size - at)
            return false;
        at += length;
    }
    return true;
}

bool Demuxer::endedEarly() const {
    const std::string_view name = m_container->iformat->name;
    const double promisedSeconds = static_cast<double>(m_container->duration) / AV_TIME_BASE;
    if (name.starts_with("mov"))
        return m_jumped ? m_latestSeconds < promisedSeconds - 1
                        : m_packets < avformat_index_get_entries_count(m_video);
    // These two state no length, but consist of pieces of one size.
    if (name == "yuv4mpegpipe")
        return m_latestByte < avio_size(m_bytes.get());
    if (std::int64_t piece = 0;
        name == "mpegts" && av_opt_get_int(m_container->priv_data, "ts_packetsize", 0, &piece) >= 0)
        return piece > 0 && avio_size(m_bytes.get()) % piece != 0;
    // AVI counts dropped frames too, and FFmpeg shortens the duration of a short file.
    if (name == "avi")
        return m_latestSeconds < static_cast<double>(m_video->nb_frames - 2) * av_q2d(m_video->time_base);
    return m_container->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           m_latestSeconds < promisedSeconds - 1;
}

} // namespace framerace::video
