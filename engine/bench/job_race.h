#pragma once

#include "engine/bench/job_contestant.h"

#include <deque>

namespace framerace::bench {

/// Measures the settings of a whole-job race, one at a time: each back end's stages are timed apart, the back
/// ends take turns at running the whole input, and their answers are compared frame by frame.
class JobRace {
public:
    /// `results` gives the job, the plan and the machine, and receives warnings. `recording` stands in for a
    /// camera. `working` is told what is being measured, and may be unset.
    JobRace(Results& results, std::vector<Frame> recording, Rig& rig,
            std::function<void(const std::string&)> working, std::stop_token stop);

    /// As Race::run().
    std::vector<Point> run(const Setting& setting);

private:
    using Contestants = std::deque<JobContestant>;

    void timeStages(Contestants& contestants);
    void takeTurns(const std::vector<JobContestant*>& contestants);
    void announce(const JobContestant& contestant, const std::string& step) const;

    Results& m_results;
    std::vector<Frame> m_recording;
    Rig& m_rig;
    std::function<void(const std::string&)> m_working;
    std::stop_token m_stop;
    bool m_answered = false;
};

} // namespace framerace::bench
