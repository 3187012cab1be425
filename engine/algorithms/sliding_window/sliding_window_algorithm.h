#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

Algorithm slidingWindowAlgorithm();

} // namespace framerace
