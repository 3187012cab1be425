#pragma once

#include "engine/bench/job_input.h"
#include "engine/bench/rig.h"
#include "engine/run/pipeline.h"

namespace framerace::bench {

/// What is kept of a frame's result to compare it: a hash where it is large and exact, else the result.
struct FrameAnswer {
    std::size_t hash = 0;
    std::shared_ptr<const Output> output;
    bool dropped = false; ///< It is inexact, and there was no room to keep it.
};

/// What all back ends share at one setting of a whole-job race.
struct JobRaceContext {
    Results& results; ///< Gives the plan and the machine, and receives warnings.
    Rig& rig;
    const std::vector<Frame>& recording; ///< Of a camera; else empty.
    std::stop_token stop;
    /// By whether the job runs on a GPU, and by its decoder.
    std::map<std::pair<bool, Decoder>, Decoding> decodings;
};

/// One back end at one setting of a whole-job race. A failure in any step turns its point into a skipped one;
/// only Cancelled is passed on.
class JobContestant {
public:
    JobContestant(const BackendSpec& spec, const Setting& setting, Job job, JobRaceContext& context);
    /// For a later round.
    JobContestant(Point point, Job job, JobRaceContext& context);

    const BackendSpec& spec() const { return m_spec; }
    const Point& point() const { return m_point; }
    bool running() const { return m_point.measured(); }
    /// The InputError that ended it, if any.
    std::exception_ptr inputError() const { return m_inputError; }
    void skip(SkipCause cause, const std::string& reason);

    /// Times the start-up, and each stage while nothing else runs. If it `mayBeTooSlow`, it is skipped where
    /// one call outlasts the time cap; but a user's code cannot be interrupted.
    void timeStages(bool mayBeTooSlow);
    /// After timeStages(): true if "auto" has the CPU decode a video or JPEG files for it.
    bool leavesGpuDecoderUnused();
    /// Gives it only as many frames as it can compute within the time cap.
    void limitToTimeCap();
    /// Takes the passes of one round. Each times the job from opening the input to the last result.
    void takeTurn(int round);

    /// Compares each frame's answer with that of the first of the `referees` that has one. Returns how many
    /// differ. Frames that none of them had time for are passed over, with a warning.
    std::int64_t checkAgainst(const std::vector<const JobContestant*>& referees);
    /// How far the GPU's decoder changes the pixels and the result of one picture; empty if it does not.
    std::string describeDecoding();

private:
    void attempt(const std::function<void()>& step);
    double runPass();
    void applyFlaw();
    bool gotOnlyFirstFrames() const;
    const Decoding& decoding();
    std::unique_ptr<Source> open() const;
    void warn(const std::string& warning);

    const BackendSpec& m_spec;
    Job m_job;
    JobRaceContext& m_context;
    Point m_point;
    std::int64_t m_mostFrames;
    std::optional<Pipeline> m_pipeline;
    std::map<std::int64_t, FrameAnswer> m_answers; ///< Of the first pass, by Frame::index.
    std::exception_ptr m_inputError;
    std::string m_flaw; ///< The first that the back end has shown; see Backend::flaw().
};

} // namespace framerace::bench
