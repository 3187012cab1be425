#pragma once

#include "engine/live/live_session.h"

namespace framerace {

/// A frame with what is to be done to it.
struct FrameTask {
    std::shared_ptr<const LiveSetup> setup;
    std::uint64_t jobId = 0;
    std::stop_token stop; ///< Triggered when the set-up is outdated.
    Frame frame;
    std::uint64_t frameSerial = 0; ///< Rises with every frame delivered.
    bool streaming = false;        ///< More frames are on their way, so this one is seen only once.
    std::optional<int> gpu;        ///< Set if the GPUs of the set take frames in turn.
};

/// The TimedRun::problem of a user's back end whose answer is wrong, or that has a flaw.
inline std::string describeWrong(const std::string& detail) {
    return "it is wrong: " + detail;
}

/// Does the work of one thread of the live view, keeping back ends and the prepared input between tasks.
class SceneMaker {
public:
    /// `runner` takes the place of the back ends if it is set.
    explicit SceneMaker(FrameRunner runner) : m_substitute(std::move(runner)) {}

    /// `progress` is that of Control.
    Scene makeScene(const FrameTask& task, std::function<void(double)> progress = {});
    /// Times a rival on the input of `leader`. Given the `expected` answer, a rival with another
    /// one has a problem and no times. `kept` receives its result. Throws only Cancelled.
    TimedRun race(const std::string& backend, const FrameTask& task, const Result& leader,
                  Timing timing = Timing::Phases, const Output* expected = nullptr,
                  std::optional<Result>* kept = nullptr);
    /// Times a back end on a still picture as a benchmark does, and compares nothing. Throws only Cancelled.
    TimedRun takeTurn(const TimedRun& first, const FrameTask& task, Turn turn);
    /// The milliseconds that a rival takes on a corner of the input of `leader`, whose sides are `shrink`
    /// times shorter. Throws only Cancelled.
    double probe(const std::string& backend, const FrameTask& task, const Result& leader, int shrink);

private:
    Input inputFor(const FrameTask& task, const Job& job);
    Result run(Runner& runner, const Job& job, const Input& input, const FrameTask& task,
               Timing timing = Timing::Phases);

    FrameRunner m_substitute;
    Runner m_runner;
    Runner m_comparisonRunner;
    Runner m_mapRunner;
    /// The inputs used last, such as of the job and its comparison, all of one frame; the latest comes last.
    std::vector<std::pair<InputKey, Input>> m_inputs;
    std::uint64_t m_frameSerial = 0;
};

} // namespace framerace
