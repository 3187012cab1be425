#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

/// Algorithm::tuning of a detector that has minNeighborsParam(). `groupsLast` says whether, with these
/// parameters, the scan is complete before any candidates are grouped.
Tuning scanTuning(const std::vector<ParamSweep>& sweeps, bool (*groupsLast)(const Params&));

} // namespace framerace
