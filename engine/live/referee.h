#pragma once

#include "engine/live/scene_maker.h"

#include <set>

namespace framerace {

/// Keeps a user's wrong back ends out of the live race. Their runs get a TimedRun::problem in place of times,
/// so nothing shows a speedup for them.
class Referee {
public:
    /// Asks the reference about the leader's frame, on a stream only now and then. Returns a run for the
    /// leader if that turns out to be wrong. Throws only Cancelled.
    std::optional<TimedRun> consult(SceneMaker& maker, const FrameTask& task, const Result& leader);

    /// True once a back end has failed or been wrong on this still or stream.
    bool bars(const std::string& backend) const { return m_barred.contains(backend); }
    /// Does what SceneMaker::race() does, on the frame of the last consult().
    TimedRun race(SceneMaker& maker, const std::string& backend, const FrameTask& task, const Result& leader);

    enum class Moment { BeforeTiming, AfterTiming };
    /// Holds a user's contender to the reference again, for a still picture that is timed in many calls.
    /// Returns a run only if it fails. Throws only Cancelled.
    std::optional<TimedRun> recheck(SceneMaker& maker, const std::string& backend, const FrameTask& task,
                                    const Result& leader, Moment moment);
    /// Bars the back end of that run if it is a user's and has a problem.
    bool expels(const FrameTask& task, const TimedRun& timed);

private:
    std::uint64_t m_jobId = 0;
    std::set<std::string> m_barred;
    Clock::time_point m_due;

    std::optional<Result> m_expected; ///< The reference's, if it has seen this frame.
    TimedRun m_referenceRun;
};

} // namespace framerace
