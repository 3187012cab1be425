#pragma once

#include "engine/core/algorithm.h"

namespace framerace {

Algorithm knnAlgorithm();

} // namespace framerace
