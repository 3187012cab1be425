#pragma once

// NVIDIA's tools and the memory's speed, on the machine where a job runs.

#include "engine/run/input.h"

namespace framerace::worker {
struct Services;
}

namespace framerace::custom {

enum class Tool { Sanitizer, Profiler };

/// "compute-sanitizer" or "Nsight Compute".
std::string nameOf(Tool tool);

struct ToolReport {
    bool clean = false;  ///< The tool ran to its end, and found no fault.
    std::string summary; ///< A sentence.
    std::string text;    ///< All that it printed.
};

/// Those on the PATH, beside nvcc, or in CUDA's usual folder.
std::vector<Tool> installedTools(const Job& job, const std::stop_token& stop = {});

/// Calls the job's back end once on `input`, under the tool. Throws UnavailableError if the tool is not
/// installed, or Cancelled.
ToolReport runTool(Tool tool, const Job& job, const Input& input, const std::stop_token& stop = {});

/// In GB/s, read plus written. 0 if it is not known.
struct MemorySpeeds {
    double cpu = 0;
    double gpu = 0; ///< Of the job's first one.
};

/// Takes a second or so, in which nothing else should run.
MemorySpeeds measureMemory(const Job& job, const std::stop_token& stop = {});

/// The worker's side of the functions above.
void addToolServices(worker::Services& services);

} // namespace framerace::custom
