#pragma once

#include "engine/media/video_module/demuxer.h"
#include "engine/media/video_module/sound_encoder.h"

#include <deque>
#include <map>
#include <set>

namespace framerace::video {

/// The video that an export was made from. It is read a second time, in step with the export, for its sound
/// and for the time at which the last frame ends. All seconds count from the export's start.
class Original {
public:
    /// Takes a packet with its stream_index set.
    using Sink = SoundEncoder::Sink;

    /// `firstSeconds` is the time in the file of the export's first frame. Adds a stream to `output` for each
    /// sound track. Throws Error.
    Original(std::unique_ptr<Demuxer> demuxer, const std::string& path, double firstSeconds,
             AVFormatContext& output);

    /// How long the sound plays before the first frame. It is 0 unless the export starts with the file.
    double leadSeconds() const { return m_lead; }
    /// The lowest rate on whose ticks all frames lie, as far as FFmpeg can tell; 0 if it cannot.
    double baseRate() const;
    /// Passes on the sound that starts before the frame at `seconds`.
    void advanceTo(double seconds, const Sink& sink);
    /// Passes on the rest of the sound that belongs to the frames so far. Returns when the last of them ends,
    /// or `usualEnd` if the file does not tell.
    double finish(double usualEnd, const Sink& sink);

private:
    struct Track {
        int outputIndex = 0;
        std::unique_ptr<SoundEncoder> encoder; ///< Null where packets are copied.
        std::int64_t shift = 0;                ///< From the file's stamps to the export's.
        std::int64_t lastPts = AV_NOPTS_VALUE;
        std::int64_t endPts = 0;
    };

    void addTrack(const AVStream& stream, AVFormatContext& output);
    bool readPacket();
    double secondsOf(std::int64_t stamp, int stream) const;
    void passOnBefore(double seconds, const Sink& sink);
    static Sink sinkFor(const Track& track, const Sink& sink);

    std::unique_ptr<Demuxer> m_demuxer;
    double m_start = 0;            ///< The export's time 0 on the file's own clock.
    std::map<int, Track> m_tracks; ///< By the index of the stream in the file.
    std::deque<Owned<AVPacket>> m_sound;
    std::multiset<double> m_laterFrames; ///< The times of the frames read so far that the export lacks.
    double m_position = 0;
    double m_videoEnd = 0;
    double m_lead = 0;
    double m_videoShift = 0; ///< For the recordings that were joined before this one.
    std::int64_t m_videoDts = AV_NOPTS_VALUE;
};

} // namespace framerace::video
