#pragma once

#include "engine/core/params.h"

namespace framerace {

struct Data;

/// A hint, with the flag that helps, if unscaled features will make a classifier do badly on these training
/// rows; else "". It changes nothing, since the defaults must give LIBSVM's and OpenCV's answers.
std::string scalingAdvice(const Data* data, const Params& params);

} // namespace framerace
