#pragma once

#include <span>
#include <vector>

namespace framerace::tune {

/// The fold of what is held out.
inline constexpr int heldOutFold = -1;

/// The fold of each item, from 0. Every class is spread over the folds and the held-out share as evenly as
/// its size allows. The same seed gives the same folds on every machine.
std::vector<int> assignFolds(std::span<const int> labels, int folds, double holdOut, int seed);

} // namespace framerace::tune
