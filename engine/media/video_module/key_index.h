#pragma once

#include "engine/media/video_module/demuxer.h"

#include <optional>
#include <vector>

namespace framerace::video {

/// Finds the numbers of a file's key frames by counting packets, which takes no decoding. It reads only as
/// far as it is asked, and ends where damage or odd time stamps would make the count wrong.
class KeyIndex {
public:
    /// `firstPts` is that of frame 0.
    KeyIndex(const std::string& path, std::int64_t firstPts);

    /// The last known key frame that is not after frame `index`.
    std::optional<KeyFrame> keyBefore(std::int64_t index, const std::stop_token& stop);

private:
    bool add(const AVPacket& packet);

    std::unique_ptr<Demuxer> m_demuxer; ///< Null once the index has ended.
    std::int64_t m_firstPts;
    std::int64_t m_latestPts = AV_NOPTS_VALUE;
    std::int64_t m_frames = 0;
    std::vector<KeyFrame> m_keys;
    std::optional<KeyFrame> m_unsettled; ///< A key frame that packets of earlier frames may still follow.
};

inline KeyFrame keyFrameOf(const AVPacket& packet, std::int64_t index) {
    return {packet.pts, packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts, packet.pos, index};
}

} // namespace framerace::video
