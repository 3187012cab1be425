#pragma once

#include "engine/bench/results.h"
#include "engine/bench/rig.h"
#include "engine/run/input.h"

namespace framerace::bench {

/// Results with no points yet. Throws InputError for a wrong job or plan; looks at neither files nor devices.
Results planResults(Job job, const Plan& plan);

/// Throws InputError unless `earlier`, read from `path`, is a run of the same job and plan as `planned`.
void requireSameSweep(const Results& earlier, const Results& planned, const std::string& path);

/// Both are called on the measuring thread, and may be unset.
struct SweepObserver {
    std::function<void(const Setting&)> starting;
    std::function<void(const Results&)> grown; ///< After each setting.
};

/// Measures the settings that `results` does not hold yet, so it also resumes. Throws InputError for an
/// unusable input, or points from other hardware, and Cancelled; the finished settings stay in `results`.
/// A `frame` stands in for the job's input, such as a camera that is already open.
void runSweep(Results& results, const SweepObserver& observer = {}, std::stop_token stop = {},
              std::optional<Frame> frame = {});

/// The same on `rig`.
void runSweep(Results& results, Rig& rig, const SweepObserver& observer = {}, std::stop_token stop = {},
              std::optional<Frame> frame = {});

} // namespace framerace::bench
