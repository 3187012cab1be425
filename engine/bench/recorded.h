#pragma once

// Runs on a GPU server that come with the program, for those who have no GPU.

#include "engine/bench/results.h"

namespace framerace::bench {

/// Ordered by file name. Throws InputError for a damaged one.
std::vector<Results> recordedRuns(const Catalog& catalog);

/// The recorded run of the same algorithm that is most like `run`. If it is to `overlay` the run, it also has
/// the same first axis and kind of call.
std::optional<Results> recordedRunFor(const Results& run, bool overlay, const Catalog& catalog);

} // namespace framerace::bench
