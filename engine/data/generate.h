#pragma once

#include "engine/data/problem.h"

namespace framerace {

/// Uniform float32 rows in [0, 1), the same on every machine. The classes are the arms of a spiral over the
/// first two features. A row does not depend on how many others there are.
void generateProblem(Problem& problem, const Params& params, const DataRequest& request, Precision precision);

/// Allocates the matrix of that precision.
Rows allocateRows(int count, int dimensions, Precision precision, HostMemory memory, const std::string& what);

} // namespace framerace
