#pragma once

// Holding a user's contenders to the reference on the inputs that kernels most often get wrong.

#include "engine/run/runner.h"

namespace framerace::custom {

/// The job on tiny and odd sizes, and with random values of the manifest's parameters, from the smallest on.
/// Each is on the algorithm's sample, so its command line repeats it. They are the same every time.
std::vector<Job> trialsOf(const Job& job);

struct TrialFailure {
    Job job;
    std::string what;
    bool wrongAnswer = true; ///< Otherwise it gave none, as after a crash.
};

/// Runs trials, keeping the reference's answers for the next contender.
class Trials {
public:
    explicit Trials(const Job& job) : m_trials(trialsOf(job)) {}

    std::size_t count() const { return m_trials.size(); }
    /// The smallest case that the back end fails, which may be the reference itself. Throws only Cancelled.
    std::optional<TrialFailure> firstFailure(const std::string& backend, const std::stop_token& stop);

private:
    std::optional<TrialFailure> failureOn(Job job, const std::string& backend, const std::stop_token& stop);

    std::vector<Job> m_trials;
    std::optional<Frame> m_sample;
    Runner m_runner;
    std::map<std::string, Result> m_expected; ///< By the command line of the case.
};

/// Such as "7x5, radius 3".
std::string describeTrial(const Job& trial);

} // namespace framerace::custom
