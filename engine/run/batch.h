#pragma once

#include "engine/run/pipeline.h"
#include "engine/run/selection.h"

#include <thread>

namespace framerace {

/// How the run over one group of inputs went.
struct BatchSummary {
    SourceInfo source;
    std::int64_t frames = 0;
    std::int64_t dropped = 0; ///< By a camera.
    double milliseconds = 0;  ///< From opening the input to the last result.
    double starvedMs = 0;     ///< See Pipeline::starvedMs().
};

/// Runs a job over whole inputs. It opens them as the job and the needs allow, and lets "auto" start a GPU
/// only if the work repays that.
class Batch {
public:
    /// Any of them may be unset. All but `frames.plan` are called on the thread of run().
    struct Handlers {
        /// `failed` also gets an input that cannot be opened.
        Pipeline::Handlers frames;
        /// Comes before the first frame is planned.
        std::function<void(const SourceInfo&)> opened;
        /// What the user should know, such as what was left out and what "auto" chose.
        std::function<void(const Message&)> note;
    };

    Batch(Job job, const Needs& needs);

    /// Receives the share that is done of long work on a still input, from any thread.
    void setProgress(std::function<void(double)> progress) { m_stills.progress = std::move(progress); }

    /// Runs one of groupInputs(). Stopping a camera is its normal end. Throws as Pipeline::run() does.
    BatchSummary run(const std::vector<std::string>& group, const Handlers& handlers,
                     const std::stop_token& stop);

private:
    bool openOnGpu(std::optional<Selection>& source, const std::string& input, const Handlers& handlers,
                   const std::stop_token& stop);
    bool turnTo(const std::string& gpuBackend, const std::string& reason, const Handlers& handlers);
    bool choose(Selection& source, const Handlers& handlers, const std::stop_token& stop);
    void announce(const std::string& backend, const std::string& reason, const Handlers& handlers);
    std::optional<Result> runStill(Selection& source, const Handlers& handlers, const std::stop_token& stop);
    void runStream(Selection& source, const Pipeline::Handlers& handlers, const std::stop_token& stop);

    Job m_job;
    Needs m_needs;
    bool m_undecided;       ///< "auto" is on the CPU, and may yet turn to the GPU.
    double m_cpuWorkMs = 0; ///< Its estimate for all inputs so far.
    std::string m_announced;
    bool m_decodersCompared = false;
    Runner m_stills; ///< Splits one picture over the whole GPU set.
    std::optional<Pipeline> m_pipeline;
    std::jthread m_gpuStarter;
};

} // namespace framerace
