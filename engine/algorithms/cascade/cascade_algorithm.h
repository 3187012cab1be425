#pragma once

#include "engine/core/algorithm.h"
#include "kernels/cascade/cascade.h"

namespace framerace {

Algorithm cascadeAlgorithm();

CascadeOptions cascadeOptionsOf(const Params& params);

} // namespace framerace
