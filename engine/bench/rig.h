#pragma once

#include "engine/bench/machine.h"
#include "engine/model/backend.h"

namespace framerace::bench {

struct Power {
    std::optional<double> cpuWatts; ///< All packages.
    std::optional<double> gpuWatts; ///< All the cards asked for, or nothing.
};

/// All that a benchmark asks of the machine, so that a test can stand in for it, clock and GPU included.
/// No list of `gpus` names a card twice, and it is empty for work on the CPU.
class Rig {
public:
    virtual ~Rig() = default;

    /// Milliseconds since some fixed moment.
    virtual double now() = 0;
    /// Waits until the threads of the last back end have stopped spinning for more work.
    virtual void settle() = 0;
    /// Does nothing until now() reaches `moment`. Throws Cancelled.
    virtual void waitUntil(double moment, const std::stop_token& stop) = 0;
    virtual void flushCaches(const std::vector<int>& gpus) = 0;

    virtual Machine describe(const std::vector<int>& gpus, std::stop_token stop) = 0;
    virtual std::optional<OpenClRecord> describeOpenCl(int index) = 0;
    /// Warnings about other programs on these GPUs, before any timing.
    virtual std::vector<std::string> gpuRivals(const std::vector<int>& gpus, std::stop_token stop) = 0;
    /// Warnings about throttling now.
    virtual std::vector<std::string> disturbances(const std::vector<int>& gpus) = 0;
    /// The share of the CPU that other programs have used since the rig was made.
    virtual double othersCpuShare() = 0;

    virtual bool readsPower(const std::vector<int>& gpus) = 0;
    virtual Power powerDuring(const std::vector<int>& gpus, const std::function<void()>& work) = 0;

    virtual std::string whyUnavailable(const BackendSpec& spec, const Params& params,
                                       const Resources& resources) = 0;
    virtual std::unique_ptr<Backend> create(const BackendSpec& spec, const Resources& resources) = 0;
    /// The kind of host memory that a GPU copies fastest.
    virtual HostMemory fastestMemory() = 0;
};

/// This machine.
std::unique_ptr<Rig> createRig();

} // namespace framerace::bench
