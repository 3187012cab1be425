#pragma once

#include "engine/core/algorithm.h"

namespace framerace {

Algorithm cubeAlgorithm();
Algorithm reduceAlgorithm();
Algorithm scanAlgorithm();
Algorithm integralAlgorithm();
Algorithm equalizeAlgorithm();

} // namespace framerace
