// A segment gives the frames from its key frame up to the next segment's. In HEVC, the last of those may be
// stored after that next key frame and refer to it. They are then decoded, with it, in the earlier segment.

#include "engine/media/video_module/splitter.h"

#include "engine/media/video_module/decoder.h"
#include "engine/media/video_module/segment_decoder.h"
#include "engine/media/video_module/tone_mapping.h"

#include <algorithm>
#include <array>

namespace framerace::video {

namespace {

/// Starting a segment costs about as much as a few frames.
constexpr std::size_t shortestSegment = 24;
constexpr std::size_t mostSegmentBytes = std::size_t{128} << 20;

PlainFormat plainFormatOf(const Demuxer& demuxer, const DecodedFrame& first) {
    const AVCodecParameters& codec = *demuxer.video().codecpar;
    const AVFrame& frame = first.frame();
    const Size size{frame.width, frame.height};
    if (codec.codec_id != AV_CODEC_ID_H264 && codec.codec_id != AV_CODEC_ID_HEVC)
        throw Error(std::string("its codec is ") + avcodec_get_name(codec.codec_id) + ", not H.264 or HEVC");
    if ((frame.format != AV_PIX_FMT_YUV420P && frame.format != AV_PIX_FMT_YUVJ420P) ||
        isHighDynamicRange(frame))
        throw Error("its frames are not ordinary 8-bit 4:2:0");
    if (codec.field_order > AV_FIELD_PROGRESSIVE)
        throw Error("it is interlaced");
    if (first.stretchedSize() != size)
        throw Error("its pixels are not square");
    if (frame.pts == AV_NOPTS_VALUE)
        throw Error("its frames have no time stamps");
    return {codec.codec_id == AV_CODEC_ID_H264 ? PlainFormat::Codec::H264 : PlainFormat::Codec::Hevc, size,
            matrixOf(frame), demuxer.orientation()};
}

/// Other key frames of H.264 do not promise that what follows is decoded exactly.
bool holdsIdrPicture(std::span<const std::uint8_t> bytes) {
    constexpr int idrUnit = 5;
    constexpr std::array<std::uint8_t, 3> startCode{0, 0, 1};
    while (true) {
        bytes = {std::ranges::search(bytes, startCode).end(), bytes.end()};
        if (bytes.empty())
            return false;
        if (const int type = bytes[0] & 0x1F; type >= 1 && type <= idrUnit)
            return type == idrUnit;
    }
}

class KeyFrameSplitter final : public Splitter {
public:
    KeyFrameSplitter(std::unique_ptr<Demuxer> demuxer, const DecodedFrame& first)
        : m_demuxer(std::move(demuxer)),
          m_format(plainFormatOf(*m_demuxer, first)),
          m_firstPts(first.frame().pts),
          m_firstSeconds(first.seconds),
          m_fromPts(m_firstPts),
          m_nextIndex(first.index) {
        const char* name =
            m_format.codec == PlainFormat::Codec::H264 ? "h264_mp4toannexb" : "hevc_mp4toannexb";
        AVBSFContext* filter = nullptr;
        av_bsf_alloc(av_bsf_get_by_name(name), &filter);
        m_filter = own(filter);
        if (avcodec_parameters_copy(filter->par_in, m_demuxer->video().codecpar) < 0 ||
            av_bsf_init(filter) < 0)
            throw Error("its header is damaged");
    }

    PlainFormat format() const override { return m_format; }

    DecoderMaker cpuDecoders(int threads, int channels, const FrameAllocator& allocate) const override {
        const AVStream& stream = m_demuxer->video();
        return cpuDecoderMaker(*stream.codecpar, {m_format.orientation, stream.sample_aspect_ratio}, threads,
                               channels, allocate);
    }

    std::optional<Segment> next(std::stop_token stop) override {
        const auto start = Clock::now();
        std::vector<Item> items = std::exchange(m_carried, {});
        const std::int64_t untilPts = readSegment(items, stop);
        if (items.empty())
            return std::nullopt;

        Segment segment{.firstIndex = m_nextIndex};
        const AVRational tick = m_demuxer->video().time_base;
        const std::int64_t keyPts = items.front().packet.stamp;
        for (Item& item : items) {
            const std::int64_t pts = item.packet.stamp;
            if (item.shown && pts >= m_fromPts && pts < untilPts)
                segment.frames.push_back(
                    {pts, m_firstSeconds + static_cast<double>(pts - m_firstPts) * tick.num / tick.den});
            if (pts >= keyPts)
                segment.packets.push_back(std::move(item.packet));
            else if (item.shown && (pts >= m_fromPts || m_fromPts != m_firstPts))
                throw Error("its time stamps go backwards");
        }
        std::ranges::sort(segment.frames, {}, &Segment::Wanted::stamp);
        if (std::ranges::adjacent_find(segment.frames, {}, &Segment::Wanted::stamp) != segment.frames.end())
            throw Error("its time stamps repeat");
        m_fromPts = std::max(m_fromPts, untilPts);
        m_nextIndex += std::ssize(segment.frames);
        segment.readMilliseconds = millisecondsBetween(start, Clock::now());
        return segment;
    }

private:
    struct Item {
        Segment::Packet packet;
        bool shown = true;
        bool canStart = false;
    };

    std::optional<Item> readItem(const std::stop_token& stop) {
        const auto packet = m_demuxer->readVideo(stop);
        if (m_demuxer->sawDamage() || (packet ? !m_demuxer->isIntact(*packet) : m_demuxer->endedEarly()))
            throw Error("it is damaged or cut off");
        if (!packet)
            return std::nullopt;
        if (packet->pts == AV_NOPTS_VALUE)
            throw Error("its frames have no time stamps");
        if (av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr)
            throw Error("its format changes");
        if (av_bsf_send_packet(m_filter.get(), packet.get()) < 0 ||
            av_bsf_receive_packet(m_filter.get(), packet.get()) < 0)
            throw Error("it is damaged");
        Item item{{{packet->data, packet->data + packet->size}, packet->pts},
                  isShown(*packet, m_filter->par_in->codec_id)};
        item.canStart = (packet->flags & AV_PKT_FLAG_KEY) != 0 &&
                        (m_format.codec == PlainFormat::Codec::Hevc || holdsIdrPicture(item.packet.bytes));
        return item;
    }

    /// Adds the rest of a segment to `items`. Returns the stamp at which the next one starts.
    std::int64_t readSegment(std::vector<Item>& items, const std::stop_token& stop) {
        std::size_t bytes = 0;
        std::int64_t latest = AV_NOPTS_VALUE;
        while (auto item = readItem(stop)) {
            if (items.empty() && !item->canStart)
                throw Error("it does not start with a key frame that stands alone");
            const std::int64_t pts = item->packet.stamp;
            if (item->canStart && pts <= latest)
                throw Error("its time stamps go backwards");
            if (item->canStart && items.size() >= shortestSegment) {
                carryOver(std::move(*item), items, stop);
                return pts;
            }
            if (bytes += item->packet.bytes.size(); bytes > mostSegmentBytes)
                throw Error("its key frames are too far apart");
            latest = std::max(latest, pts);
            items.push_back(std::move(*item));
        }
        return INT64_MAX;
    }

    /// Keeps `key` for the next segment, and adds to this one the earlier frames that are stored after it.
    void carryOver(Item key, std::vector<Item>& items, const std::stop_token& stop) {
        auto item = readItem(stop);
        const auto isEarlier = [&] { return item && item->packet.stamp < key.packet.stamp; };
        if (isEarlier())
            items.push_back(key);
        for (; isEarlier(); item = readItem(stop)) {
            if (item->canStart)
                throw Error("its time stamps go backwards");
            items.push_back(std::move(*item));
        }
        m_carried.push_back(std::move(key));
        if (item)
            m_carried.push_back(std::move(*item));
    }

    std::unique_ptr<Demuxer> m_demuxer;
    PlainFormat m_format;
    Owned<AVBSFContext> m_filter;
    std::int64_t m_firstPts;
    double m_firstSeconds;
    std::int64_t m_fromPts; ///< Of the first frame that no segment has given yet.
    std::int64_t m_nextIndex;
    std::vector<Item> m_carried;
};

} // namespace

std::unique_ptr<Splitter> makeSplitter(std::unique_ptr<Demuxer> demuxer, const DecodedFrame& first) {
    return std::make_unique<KeyFrameSplitter>(std::move(demuxer), first);
}

} // namespace framerace::video
