#pragma once

#include "engine/bench/job_contestant.h"

#include <deque>

namespace framerace::bench {

/// Measures one round of one setting of a whole-job race at a time. In each, the back ends take turns at
/// running the whole input. In the first, their stages are also timed apart and their answers compared frame
/// by frame.
class JobRace {
public:
    /// `results` gives the job, the plan and the machine, and receives warnings. `recording` stands in for a
    /// camera. `working` is told what is being measured, and may be unset.
    JobRace(Results& results, std::vector<Frame> recording, Rig& rig,
            std::function<void(const std::string&)> working, std::stop_token stop);

    /// These two are as in Race.
    std::vector<Point> run(const Setting& setting);
    std::vector<Point> runAgain(std::span<const Point> known, int round);

private:
    using Contestants = std::deque<JobContestant>;

    void timeStages(Contestants& contestants);
    void takeTurn(JobContestant& contestant, int round);
    void announce(const JobContestant& contestant, const std::string& step) const;

    Results& m_results;
    std::vector<Frame> m_recording;
    Rig& m_rig;
    std::function<void(const std::string&)> m_working;
    std::stop_token m_stop;
    bool m_answered = false;
};

} // namespace framerace::bench
