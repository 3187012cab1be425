#pragma once

#include "engine/data/problem.h"

namespace framerace {

/// Tuning::loadDivisible and Tuning::seedParam of an algorithm that has the parameters of addDataSets().
Tuning dataSetTuning(Precision precision);

} // namespace framerace
