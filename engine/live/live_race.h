#pragma once

#include "engine/live/referee.h"

#include <map>

namespace framerace {

/// A frame that has been shown, for the rivals to race on.
struct RaceTask {
    FrameTask task;
    std::shared_ptr<const Scene> scene;
    double intervalMs = 0; ///< From one frame of a stream to the next; 0 if that is not known.
};

/// Decides when the rivals of the live view run. On a still picture, all back ends are timed in rounds, as in
/// a benchmark. On a stream, a rival runs only where it will not cost the picture a frame.
class LiveRace {
public:
    struct Session {
        std::function<void(const FrameTask&, std::vector<TimedRun>)> report;
        std::function<bool(const FrameTask&)> hasNewerFrame;
        std::function<std::int64_t()> droppedFrames;
    };

    explicit LiveRace(Session session) : m_session(std::move(session)) {}

    /// Throws only Cancelled.
    void run(SceneMaker& maker, const RaceTask& race);

private:
    /// What is known of one rival on the current stream.
    struct Rival {
        int probeShrink = 4;   ///< Until it is 1, the rival gets a corner with sides so many times shorter.
        double expectedMs = 0; ///< For its next run.
        int runs = 0;
        int framesPassedOver = 0;
        int runsWithDrops = 0;
    };

    void raceOnStill(SceneMaker& maker, const RaceTask& race);
    void recheck(SceneMaker& maker, const RaceTask& race, const std::vector<TimedRun>& firstRuns,
                 Referee::Moment moment);
    void timeInRounds(SceneMaker& maker, const RaceTask& race, const std::vector<TimedRun>& firstRuns);
    void raceOnStream(SceneMaker& maker, const RaceTask& race, const std::string& backend);

    Session m_session;
    Referee m_referee;
    std::uint64_t m_jobId = 0;
    std::map<std::string, Rival> m_rivals;
};

} // namespace framerace
