#pragma once

#include "engine/media/video_module/libav.h"
#include "engine/media/video_module/yuv.h"

#include <stop_token>

namespace framerace::video {

/// A packet at which decoding can begin.
struct KeyFrame {
    std::int64_t pts = 0;
    std::int64_t dts = 0;
    std::int64_t position = 0; ///< In the file. The stamps alone repeat where recordings were joined.
    std::int64_t index = 0;    ///< Of its frame.
};

/// The packets of one file or address. It opens nothing else, whatever the content refers to.
class Demuxer {
public:
    /// Null if the file holds no video. Throws InputError for a playlist.
    static std::unique_ptr<Demuxer> openFile(const std::string& path);
    /// Knows only what the header says, which may be nothing. Null after any failure.
    static std::unique_ptr<Demuxer> openHeader(const std::string& path);
    /// The same for a file that was read before. Throws InputError if it no longer opens.
    static std::unique_ptr<Demuxer> reopen(const std::string& path);
    /// Throws UnavailableError, whose text completes "the camera ...".
    static std::unique_ptr<Demuxer> openAddress(const std::string& address, AVIOInterruptCB interrupt);

    AVFormatContext& container() const { return *m_container; }
    AVStream& video() const { return *m_video; }
    /// How many more video tracks there are, without cover art.
    int otherVideos() const { return m_otherVideos; }
    Orientation orientation() const;
    /// The average rate; 0 if it is not known.
    double fps() const;
    /// As the container claims; 0 if it does not.
    std::int64_t frameCount() const;

    /// The next packet of any stream, or null at the end.
    Owned<AVPacket> readAny();
    Owned<AVPacket> readVideo(const std::stop_token& stop = {});
    /// Goes to a key frame before this time in microseconds. Returns false if the container cannot.
    bool seekNear(std::int64_t time);
    /// Makes the key frame's packet the next. Returns false if it is not found.
    bool jumpTo(const KeyFrame& key, const std::stop_token& stop);

    /// False if the packet is known to be damaged, without decoding it.
    bool isIntact(const AVPacket& packet) const;
    /// True if the container was damaged in the part read so far.
    bool sawDamage() const { return m_errors.count > 0; }
    /// After the end was reached: true if the container promised more.
    bool endedEarly() const;

private:
    Demuxer() = default;
    /// Returns FFmpeg's error code, or 0.
    int open(const std::string& address, const char* protocols, AVIOInterruptCB interrupt,
             bool onlyHeader = false);
    int openBytes(const std::string& address, const char* protocols, const AVIOInterruptCB& interrupt,
                  const AVInputFormat*& format);
    bool findKey(const KeyFrame& key, const std::stop_token& stop);

    LoggedDamage m_errors;
    Owned<AVIOContext> m_bytes;
    Owned<AVFormatContext> m_container;
    AVStream* m_video = nullptr;
    int m_otherVideos = 0;
    Owned<AVPacket> m_found;
    std::int64_t m_packets = 0; ///< Of the video, while there was no jump.
    bool m_jumped = false;
    bool m_ended = false;
    std::int64_t m_latestByte = 0; ///< The end of the latest packet in the file.
    double m_latestSeconds = 0;    ///< The end of the latest packet of any stream.
};

} // namespace framerace::video
