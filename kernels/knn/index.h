#pragma once

// What the tuned targets learn about the references beforehand. It affects their speed, never their answer.

#include "kernels/core/matrix.h"

#include <stop_token>
#include <vector>

namespace framerace::knn {

/// Brings typical rows to the middle of the range of half precision. Medians keep outliers from spoiling it.
struct Scaling {
    std::vector<float> centre;
    float scale = 1;
};

Scaling chooseScaling(MatrixView<float> references);

/// Brings all but the rarest values of the widest feature within `largest` of 0, and as near to that as it
/// can.
Scaling chooseTightScaling(MatrixView<float> references, float largest);

/// The rows to visit, shuffled, so that every prefix is a fair sample even of sorted data. A row that makes
/// up much of the data is left out after its first maxK copies, since no later one can be a neighbour.
std::vector<int> visitingOrder(MatrixView<float> references, const std::stop_token& stop);

} // namespace framerace::knn
