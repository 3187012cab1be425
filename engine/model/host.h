#pragma once

#include "kernels/cuda/devices.h"
#include "kernels/opencl/devices.h"

namespace framerace {

/// How a worker on another machine is reached.
struct Route {
    std::string on;  ///< A destination for ssh; empty for this machine.
    std::string via; ///< A shell command that the worker's command line is appended to; may be empty.

    bool empty() const { return on.empty() && via.empty(); }
    bool operator==(const Route&) const = default;
};

/// The processors of a machine, but for those of OpenCL, whose drivers are slow to load.
struct Devices {
    std::string cpu;
    int threads = 0;
    cuda::Platform cuda;
};

/// Another process that does a job's work, on this machine or on another one. engine/worker implements it,
/// and engine/run/remote.h adds the work. Any thread may use it.
class Host {
public:
    virtual ~Host() = default;

    /// These two never block. Both are empty for a process that only keeps a user's code apart.
    virtual const Route& route() const = 0;
    virtual std::string name() const = 0;

    /// These two throw UnavailableError if the host cannot be reached. Once it has been, the first never
    /// blocks.
    virtual Devices devices() = 0;
    virtual opencl::Platform openCl() = 0;
};

/// The start of an input or a file parameter that names a path on the job's host.
inline constexpr std::string_view remotePrefix = "remote:";

inline bool isRemoteName(std::string_view name) {
    return name.starts_with(remotePrefix);
}

} // namespace framerace
