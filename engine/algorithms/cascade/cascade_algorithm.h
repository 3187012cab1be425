#pragma once

#include "engine/model/algorithm.h"
#include "kernels/cascade/cascade.h"

namespace framerace {

Algorithm cascadeAlgorithm();

cascade::Params toCascadeParams(const Params& params);

} // namespace framerace
