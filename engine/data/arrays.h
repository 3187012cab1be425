#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

/// The parameter that says how many numbers are generated.
inline const std::string countParam = "count";

/// Makes the algorithm work on an Array: random numbers, or the gray values of a picture. It gets countParam
/// as its first parameter.
void takeNumbers(Algorithm& algorithm);

} // namespace framerace
