#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

Tuning knnTuning();

} // namespace framerace
