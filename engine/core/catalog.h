#pragma once

#include "engine/core/algorithm.h"

namespace framerace {

/// Every algorithm, in the order in which they are shown.
const std::vector<Algorithm>& catalog();

/// Throws InputError, listing the algorithms, for an unknown id.
const Algorithm& findAlgorithm(const std::string& id);

} // namespace framerace
