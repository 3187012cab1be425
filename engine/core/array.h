#pragma once

#include "engine/core/data.h"
#include "kernels/core/matrix.h"

namespace framerace {

/// The Data of InputKind::Numbers.
struct Array : Data {
    Matrix<float> numbers; ///< One row, or those of the picture that they come from.
};

} // namespace framerace
