#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

Algorithm knnAlgorithm();

} // namespace framerace
