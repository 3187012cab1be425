#pragma once

#include "engine/live/live_session.h"

#include <deque>

namespace framerace::ui {

/// How one back end is doing.
struct BackendTimes {
    std::string backend;
    BackendKind kind = BackendKind::Cpu;
    bool onGpu = false;   ///< Known for OpenCL once it has run.
    bool own = false;     ///< It makes the picture.
    bool current = false; ///< False while the figures are those of the previous set-up.
    bool cold = false;    ///< Its times are those of a first run.
    bool tooSlowForStream = false;
    bool waitsForPause = false;      ///< It is too slow for the stream, which is playing.
    std::optional<PhaseTimes> times; ///< The median of the latest runs.
    std::deque<PhaseTimes> timedRuns;
    Agreement agreement; ///< The latest disagreement of this set-up, if there was one.
    std::string problem;
    Colour colour = 0;

    /// Only a user's back end is found wrong, by the reference. It then has no times.
    bool isWrong() const { return current && !problem.empty() && !agreement.identical(); }
    /// Says where OpenCL runs if that is not a GPU.
    std::string name() const {
        return kind == BackendKind::OpenCl && times && !onGpu ? backend + " (CPU)" : backend;
    }
};

struct Speedup {
    std::string backend;  ///< These two as BackendTimes::name().
    std::string baseline; ///< The fastest of the other CPU back ends.
    double factor = 1;
    std::size_t runs = 0; ///< Of whichever of the two has fewer.
    bool current = false; ///< Every CPU back end that could be the fastest has run this set-up.
    bool onGpu = false;
    bool warm = false; ///< None of the times is that of a first run.
    BackendKind kind = BackendKind::Cpu;
    BackendKind baselineKind = BackendKind::Cpu;
};

/// Sums up the timed runs of a live race.
class RaceModel {
public:
    /// The figures of the last set-up stay, marked as outdated, so that nothing flickers under a slider.
    void begin(const LiveSetup& setup);
    void add(const TimedRun& timed);
    void setPlaying(bool playing);

    const std::vector<BackendTimes>& entries() const { return m_entries; }
    /// End to end: the fastest back end on the GPU, or without one the job's own back end, over the fastest
    /// other CPU back end.
    std::optional<Speedup> speedup() const;
    /// What the link to a server has lately added to a frame; nothing on this computer.
    std::optional<double> linkMs() const;

private:
    Job m_job;
    std::vector<BackendTimes> m_entries;
    std::vector<double> m_linkMs;
};

/// Measures the frames that reach the screen.
class StreamMeter {
public:
    struct Figures {
        double framesPerSecond = 0;
        double medianLatencyMs = 0;
        double p99LatencyMs = 0;
    };

    void frameShown(Clock::time_point captured, Clock::time_point shown);
    void clear() { m_frames.clear(); }
    /// The rate is that of the last two seconds, and the latencies are of the last 300 frames.
    std::optional<Figures> figures(Clock::time_point now) const;

private:
    struct Shown {
        Clock::time_point at;
        double latencyMs;
    };
    std::deque<Shown> m_frames;
};

} // namespace framerace::ui
