#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

Tuning svmTuning();

} // namespace framerace
