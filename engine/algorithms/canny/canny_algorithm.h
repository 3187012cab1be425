#pragma once

#include "engine/model/algorithm.h"
#include "kernels/canny/canny.h"

namespace framerace {

Algorithm cannyAlgorithm();

/// The typed form of a complete set of the algorithm's values.
canny::Params toCannyParams(const Params& values);

} // namespace framerace
