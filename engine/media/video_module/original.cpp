#include "engine/media/video_module/original.h"

#include "engine/media/video_module/decoder.h"

#include <cmath>
#include <span>
#include <utility>

namespace framerace::video {

namespace {

/// Frames are stored out of order by no more than this.
constexpr std::size_t reorderReach = 17;
constexpr double sameMoment = 1e-4;

/// The time of frame 0 on the file's own clock.
double originSeconds(const std::string& path) {
    const auto demuxer = Demuxer::reopen(path);
    const auto frame = StreamDecoder(*demuxer, 1).next();
    if (!frame || frame->best_effort_timestamp == AV_NOPTS_VALUE)
        return 0;
    return static_cast<double>(frame->best_effort_timestamp) * av_q2d(demuxer->video().time_base);
}

/// True if players take the codec in this container. AVI has no stamps for sound, so it needs gaps filled.
bool canCopySound(const AVOutputFormat& container, AVCodecID codec) {
    const std::string_view name = container.name;
    if (name == "matroska")
        return avformat_query_codec(&container, codec, FF_COMPLIANCE_NORMAL) == 1;
    return name != "avi" && av_match_name(avcodec_get_name(codec), "aac,ac3,eac3,alac") != 0;
}

} // namespace

Original::Original(std::unique_ptr<Demuxer> demuxer, const std::string& path, double firstSeconds,
                   AVFormatContext& output)
    : m_demuxer(std::move(demuxer)), m_start(originSeconds(path) + firstSeconds) {
    const AVFormatContext& container = m_demuxer->container();
    std::vector<const AVStream*> sounds;
    for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
        // Phones add a spatial track, in a codec that FFmpeg does not know, beside the ordinary one.
        const AVCodecParameters& codec = *stream->codecpar;
        if (codec.codec_type != AVMEDIA_TYPE_AUDIO || codec.codec_id == AV_CODEC_ID_NONE ||
            codec.sample_rate <= 0)
            continue;
        sounds.push_back(stream);
        // An encoder of sound puts a few hundredths of a second of silence first.
        constexpr double shortestLead = 0.1;
        if (const double lead = m_start - secondsOf(stream->start_time, stream->index);
            firstSeconds == 0 && stream->start_time != AV_NOPTS_VALUE && lead > shortestLead)
            m_lead = std::max(m_lead, lead);
    }
    m_start -= m_lead;
    for (const AVStream* stream : sounds)
        addTrack(*stream, output);
    // Where stamps may start again, a time does not name one place in the file.
    if (constexpr double margin = 10;
        firstSeconds > margin && (container.iformat->flags & AVFMT_TS_DISCONT) == 0)
        m_demuxer->seekNear(std::llround((m_start - margin) * AV_TIME_BASE));
}

void Original::addTrack(const AVStream& stream, AVFormatContext& output) {
    AVStream* added = avformat_new_stream(&output, nullptr);
    if (added == nullptr)
        throw std::bad_alloc();
    Track track{.outputIndex = added->index, .shift = -std::llround(m_start / av_q2d(stream.time_base))};
    if (canCopySound(*output.oformat, stream.codecpar->codec_id)) {
        avcodec_parameters_copy(added->codecpar, stream.codecpar);
        added->codecpar->codec_tag = 0;
    } else {
        track.encoder = std::make_unique<SoundEncoder>(
            stream, std::string_view(output.oformat->name) == "avi" ? AV_CODEC_ID_PCM_S16LE : AV_CODEC_ID_AAC,
            (output.oformat->flags & AVFMT_GLOBALHEADER) != 0);
        avcodec_parameters_from_context(added->codecpar, &track.encoder->encoder());
    }
    added->time_base = {1, added->codecpar->sample_rate};
    added->disposition = stream.disposition;
    if (const AVDictionaryEntry* language = av_dict_get(stream.metadata, "language", nullptr, 0))
        av_dict_set(&added->metadata, language->key, language->value, 0);
    m_tracks.emplace(stream.index, std::move(track));
}

double Original::baseRate() const {
    const double rate = av_q2d(av_guess_frame_rate(&m_demuxer->container(), &m_demuxer->video(), nullptr));
    return rate > 0 && rate <= 1000 ? rate : 0;
}

double Original::secondsOf(std::int64_t stamp, int stream) const {
    return static_cast<double>(stamp) * av_q2d(m_demuxer->container().streams[stream]->time_base);
}

/// Returns false at the end.
bool Original::readPacket() {
    auto packet = m_demuxer->readAny();
    if (!packet)
        return false;
    const int stream = packet->stream_index;
    const std::int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (stamp == AV_NOPTS_VALUE || packet->size == 0)
        return true;
    if (stream == m_demuxer->video().index && isShown(*packet, m_demuxer->video().codecpar->codec_id)) {
        // Where two recordings were joined, the stamps start again.
        if (packet->dts != AV_NOPTS_VALUE && packet->dts < std::exchange(m_videoDts, packet->dts))
            m_videoShift = m_videoEnd - (secondsOf(stamp, stream) - m_start);
        const double seconds = secondsOf(stamp, stream) - m_start + m_videoShift;
        m_videoEnd = std::max(m_videoEnd, seconds + secondsOf(packet->duration, stream));
        if (seconds > m_position + sameMoment)
            m_laterFrames.insert(seconds);
    } else if (const auto found = m_tracks.find(stream); found != m_tracks.end()) {
        Track& track = found->second;
        if (track.lastPts != AV_NOPTS_VALUE && secondsOf(track.lastPts - stamp - track.shift, stream) > 0.25)
            track.shift = track.endPts - stamp;
        packet->pts = packet->dts = stamp + track.shift;
        if (packet->pts <= track.lastPts)
            return true;
        track.lastPts = packet->pts;
        track.endPts = packet->pts + packet->duration;
        if (track.endPts > 0)
            m_sound.push_back(std::move(packet));
    }
    return true;
}

Original::Sink Original::sinkFor(const Track& track, const Sink& sink) {
    return [&](AVPacket& packet, AVRational timeBase) {
        packet.stream_index = track.outputIndex;
        sink(packet, timeBase);
    };
}

void Original::passOnBefore(double seconds, const Sink& sink) {
    for (Owned<AVPacket>& packet : m_sound) {
        const int stream = packet->stream_index;
        if (secondsOf(packet->pts, stream) >= seconds)
            continue;
        const Track& track = m_tracks.at(stream);
        if (track.encoder)
            track.encoder->add(*packet, sinkFor(track, sink));
        else
            sinkFor(track, sink)(*packet, m_demuxer->container().streams[stream]->time_base);
        packet.reset();
    }
    std::erase(m_sound, nullptr);
}

void Original::advanceTo(double seconds, const Sink& sink) {
    m_position = seconds;
    m_laterFrames.erase(m_laterFrames.begin(), m_laterFrames.upper_bound(seconds + sameMoment));
    while (m_laterFrames.size() < reorderReach && readPacket()) {
    }
    passOnBefore(seconds, sink);
}

double Original::finish(double usualEnd, const Sink& sink) {
    const bool wholeRest = m_laterFrames.empty();
    double end = wholeRest ? m_videoEnd : *m_laterFrames.begin();
    // Where the stream has a duration, only that tells how long the last frame is shown.
    if (const AVStream& video = m_demuxer->video();
        wholeRest && m_videoShift == 0 && video.duration > 0 && video.start_time != AV_NOPTS_VALUE)
        end =
            m_demuxer->endedEarly() ? 0 : secondsOf(video.start_time + video.duration, video.index) - m_start;
    if (end <= m_position + sameMoment)
        end = baseRate() > 0 ? m_position + 1 / baseRate() : usualEnd;

    // Sound may be stored some seconds after its frames.
    constexpr double longestLag = 10;
    while (!m_tracks.empty() && m_videoEnd < end + longestLag && readPacket()) {
    }
    passOnBefore(wholeRest ? HUGE_VAL : end, sink);
    for (const auto& [stream, track] : m_tracks)
        if (track.encoder)
            track.encoder->finish(sinkFor(track, sink));
    return end;
}

} // namespace framerace::video
