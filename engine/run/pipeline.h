#pragma once

#include "engine/media/source.h"
#include "engine/run/runner.h"

namespace framerace {

/// Runs one job over whole sources. Decoding, the work on several frames and the caller's use of the results
/// overlap: each GPU of the set takes two frames at a time, so that one is copied while the other is
/// computed.
class Pipeline {
public:
    struct Handlers {
        std::function<void(const Result&)> result;
        /// A file of a folder that could not be used; the rest go on. If unset, its error is thrown.
        std::function<void(const std::string& message)> skipped;
    };

    /// Throws UnavailableError if the job's back end cannot run.
    explicit Pipeline(Job job);

    /// The kind of memory that sources should decode into.
    HostMemory hostMemory() const { return m_onGpu ? HostMemory::Pinned : HostMemory::Pageable; }

    /// Receives the share that is done of long work on a still input, from any thread.
    void setProgress(std::function<void(double)> progress) { m_stills.progress = std::move(progress); }

    /// Calls the handlers on this thread, in the order of the frames. No frame of a file is left out; of a
    /// camera the newest is taken, and Frame::index shows the gaps. Throws what reading, running or a handler
    /// throws.
    void run(Source& source, const Handlers& handlers, std::stop_token stop = {});

private:
    struct Lane {
        Job job;
        Runner runner;
    };
    class Flow;

    Job m_job;
    bool m_onGpu;
    Runner m_stills; ///< Splits one picture over the whole GPU set.
    std::vector<Lane> m_lanes;
};

} // namespace framerace
