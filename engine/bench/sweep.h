#pragma once

#include "engine/bench/results.h"
#include "engine/bench/rig.h"
#include "engine/run/input.h"

namespace framerace::bench {

/// Results with no points yet. Throws InputError for a wrong job or plan; looks at neither files nor devices.
Results planResults(Job job, const Plan& plan);

/// Throws InputError unless `earlier`, read from `path`, is a run of the same job and plan as `planned`.
void requireSameSweep(const Results& earlier, const Results& planned, const std::string& path);

/// Where a sweep is. Each round visits every setting.
struct SweepProgress {
    Setting setting;
    int index = 0; ///< Of the setting. It and the round are counted from 0.
    int settings = 0;
    int round = 0;
    int rounds = 0;
    std::optional<double> secondsLeft;
};

/// Such as "about 40 s left"; empty until that can be told.
std::string describeTimeLeft(const SweepProgress& progress);

/// All are called on the measuring thread, and may be unset.
struct SweepObserver {
    std::function<void(const Results&)> grown;       ///< After each new setting, and then every second or so.
    std::function<void(const std::string&)> working; ///< In a whole-job race, such as "cpu, pass 2".
    std::function<void(const SweepProgress&)> progressed;
};

/// Measures the rounds that `results` does not hold yet, so it also resumes. Throws InputError for an
/// unusable input, or points from other hardware, and Cancelled; the finished points stay in `results`.
/// Any `frames` stand in for the job's input, such as a camera that is already open; `camera` and `frameRate`
/// are then the caller's to set. If the job has a host, that does the measuring.
void runSweep(Results& results, const SweepObserver& observer = {}, std::stop_token stop = {},
              std::vector<Frame> frames = {});

/// The same in this process, on `rig`.
void runSweep(Results& results, Rig& rig, const SweepObserver& observer = {}, std::stop_token stop = {},
              std::vector<Frame> frames = {});

} // namespace framerace::bench
