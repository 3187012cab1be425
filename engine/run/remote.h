#pragma once

#include "engine/media/source.h"
#include "engine/model/host.h"
#include "engine/run/runner.h"

namespace framerace {

/// The work that a Host takes over. The cut is at the runner, so the host holds the clock and the link is in
/// none of the times. All members throw UnavailableError if the host cannot be reached.
class Remote : public Host {
public:
    /// Why the host has no such devices, or "" if it has them.
    virtual std::string whyAbsent(BackendKind kind, const Resources& resources) = 0;

    /// These do what Runner::run() and typicalTimes() do.
    virtual Result run(const Job& job, Input input, Timing timing, const Control& control) = 0;
    virtual PhaseTimes typicalTimes(const Job& job, const Input& input, Turn turn, std::stop_token stop) = 0;

    /// Opens an input whose name starts with remotePrefix.
    virtual std::unique_ptr<Source> open(const std::string& input, const SourceOptions& options,
                                         std::optional<InputKind> kind) = 0;
    /// Loads a data set there, for a job that names one of the host's files.
    virtual Data loadData(const Job& job, const Input& input, std::stop_token stop) = 0;
};

/// Null if the job runs in this process.
inline Remote* remoteOf(const Job& job) {
    return dynamic_cast<Remote*>(hostOf(job));
}

/// The host that has the file `name`. Throws InputError if there is none.
Remote& holderOf(const std::string& name, const std::shared_ptr<Host>& host);

/// The processors of a host, or of this machine for null. Here that loads the GPU driver.
Devices devicesOf(Host* host);

} // namespace framerace
