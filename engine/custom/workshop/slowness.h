#pragma once

// What holds a contender back, as far as its compiler's figures and its times tell.

#include "engine/custom/build.h"
#include "engine/run/runner.h"

namespace framerace::custom {

/// The share of the memory's `bandwidth`, in GB/s, that a call takes to read and write `bytes` once.
double bandwidthShare(std::size_t bytes, double milliseconds, double bandwidth);

/// The bytes that any implementation must read and write for this result.
std::size_t leastBytes(const Result& result);

/// True if the kernel may use shared memory whose size is given at its launch, which no compiler reports.
bool sizesSharedAtLaunch(const KernelResources& kernel, const std::string& source);

/// Sentences on what to look at, the weightiest first. `times` and `share` are unset if they are not known.
std::vector<std::string> adviceOn(const std::vector<KernelResources>& kernels,
                                  const std::optional<PhaseTimes>& times, std::optional<double> share);

} // namespace framerace::custom
