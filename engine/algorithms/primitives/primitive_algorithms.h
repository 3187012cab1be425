#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

Algorithm cubeAlgorithm();
Algorithm reduceAlgorithm();
Algorithm scanAlgorithm();
Algorithm integralAlgorithm();
Algorithm equalizeAlgorithm();

} // namespace framerace
