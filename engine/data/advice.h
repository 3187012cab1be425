#pragma once

#include "engine/model/operand.h"

namespace framerace {

/// A hint if unscaled features will make a classifier do badly on these training rows, else an empty message.
/// It changes nothing, since the defaults must give LIBSVM's and OpenCV's answers.
Message scalingAdvice(const Problem& problem, const Params& params);

/// The variance of each feature, estimated from evenly spaced training rows. Empty if the features are
/// scaled, sparse or generated, or if there are no training rows.
std::vector<double> unscaledVariances(const Problem& problem, const Params& params);

} // namespace framerace
