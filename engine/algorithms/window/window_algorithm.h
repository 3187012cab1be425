#pragma once

#include "engine/core/algorithm.h"

namespace framerace {

Algorithm windowAlgorithm();

} // namespace framerace
