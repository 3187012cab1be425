#pragma once

#include "kernels/cascade/gpu_splits.h"
#include "kernels/cascade/group.h"
#include "tests/cascade/cases.h"

namespace framerace::test {

/// The raw candidates of a case without options, from the GPU's schedule and per-thread logic run on the
/// host, as if on `workers` GPUs that give a block `sharedBytes`.
Found runKernelLogic(const CascadeCase& test, int workers, int sharedBytes);

/// The cluster of each candidate, from the test that a GPU applies to every pair.
std::vector<cascade::Cluster> clustersByPairs(const Found& candidates);

/// For one window. The least is one for each term.
int passesThroughSharedMemory(const cascade::Round& round);

} // namespace framerace::test
