#pragma once

#include "engine/model/algorithm.h"

namespace framerace {

/// Prediction, with a model from a file or one that is trained beforehand.
Algorithm svmAlgorithm();

/// Training. Its output is the new model, with the labels that it gives the queries.
Algorithm svmTrainAlgorithm();

} // namespace framerace
