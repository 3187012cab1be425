#include "engine/media/video_module/key_index.h"

#include "engine/media/video_module/decoder.h"

#include <algorithm>

namespace framerace::video {

KeyIndex::KeyIndex(const std::string& path, std::int64_t firstPts)
    : m_demuxer(Demuxer::reopen(path)), m_firstPts(firstPts) {}

/// Returns false if the count can no longer be trusted.
bool KeyIndex::add(const AVPacket& packet) {
    if (packet.pts == AV_NOPTS_VALUE || !m_demuxer->isIntact(packet) || m_demuxer->sawDamage())
        return false;
    if (!isShown(packet, m_demuxer->video().codecpar->codec_id) ||
        (packet.pts < m_firstPts && m_keys.empty()))
        return true;
    const bool key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    if ((key && packet.pts < m_latestPts) || packet.pts == m_latestPts ||
        (!m_keys.empty() && packet.pts <= m_keys.back().pts))
        return false;

    if (m_unsettled && packet.pts < m_unsettled->pts) {
        ++m_unsettled->index;
    } else if (m_unsettled) {
        m_keys.push_back(*m_unsettled);
        m_unsettled.reset();
    }
    if (key)
        m_unsettled = keyFrameOf(packet, m_frames);
    m_latestPts = std::max(m_latestPts, packet.pts);
    ++m_frames;
    return true;
}

std::optional<KeyFrame> KeyIndex::keyBefore(std::int64_t index, const std::stop_token& stop) {
    while (m_demuxer && (m_frames <= index || (m_unsettled && m_unsettled->index <= index)))
        if (const auto packet = m_demuxer->readVideo(stop); !packet || !add(*packet))
            m_demuxer.reset();
    const auto after = std::ranges::upper_bound(m_keys, index, {}, &KeyFrame::index);
    return after != m_keys.begin() ? std::optional(*std::prev(after)) : std::nullopt;
}

} // namespace framerace::video
