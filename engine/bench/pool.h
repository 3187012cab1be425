#pragma once

#include "engine/bench/results.h"

namespace framerace::bench {

/// One run with the rounds of all. Throws InputError unless they are different runs of one job and sweep,
/// with the same files on the same hardware. They may differ in how long they sampled.
Results poolRuns(const std::vector<Results>& runs);

} // namespace framerace::bench
