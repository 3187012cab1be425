#pragma once

// What OpenCV does not tell about a video file, read from the container without decoding.

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace framerace::video {

/// The quarter turns clockwise, 0 to 3, that make the frames upright; nothing if the file is not a video.
std::optional<int> readRotation(const std::string& path);

struct IndexEntry {
    double seconds = 0; ///< From the start of the stream.
    bool key = false;
};

struct FrameIndex {
    std::vector<IndexEntry> frames; ///< In display order.
    bool timed = true;              ///< False if the times do not tell the frames apart.
};

FrameIndex readFrameIndex(const std::string& path, std::stop_token stop = {});

} // namespace framerace::video
