#pragma once

#include "kernels/measure/gpu.h"

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace framerace::bench {

struct GpuRecord {
    int index = 0;
    std::string name;
    std::string capability;
    std::int64_t memoryBytes = 0;
    double contextMs = 0; ///< What creating its context took; in no sample.
    measure::GpuBandwidth bandwidth;

    bool operator==(const GpuRecord&) const = default;
};

/// The device of the `opencl` back end.
struct OpenClRecord {
    int index = 0;
    std::string name;
    std::string kind; ///< As opencl::DeviceInfo::kind().
    std::string platform;
    std::string driver;
    double contextMs = 0;
    std::optional<int> card; ///< Its number in CUDA, if it has one.

    bool operator==(const OpenClRecord&) const = default;
};

/// Where a benchmark ran. A bandwidth of 0 was not measured.
struct Machine {
    std::string cpu;
    int threads = 0;
    std::int64_t memoryBytes = 0;
    double memoryBandwidth = 0; ///< Gigabytes per second, read plus written.
    std::string system;
    std::string build;           ///< "release", "debug" or "sanitized".
    std::vector<GpuRecord> gpus; ///< Those that raced.
    std::string cudaOff;         ///< Why there is no GPU.
    std::map<std::string, std::string> versions;
    std::optional<OpenClRecord> openCl; ///< If it raced.
    double driverMs = 0; ///< What loading CUDA's driver took; 0 if the process had loaded it before.

    std::string host;       ///< Empty unless it was reached from another machine.
    double roundTripMs = 0; ///< Of the link to it, which is in none of the times.

    const GpuRecord* gpu(int index) const;
    /// Such as "NVIDIA H100; Intel Xeon, 16 threads", after the name of a host.
    std::string hardware() const;

    bool operator==(const Machine&) const = default;
};

/// Describes this machine and measures its bandwidths. Leaves out those of `gpus` that cannot be used.
Machine describeMachine(const std::vector<int>& gpus, std::stop_token stop);
/// Nothing if the device cannot be used.
std::optional<OpenClRecord> describeOpenCl(int index);

} // namespace framerace::bench
