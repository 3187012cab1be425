#pragma once

// Where the SVM back ends get their models, and what they make of them.

#include "engine/algorithms/svm/model_cache.h"
#include "engine/data/problem.h"
#include "kernels/svm/svm.h"

namespace framerace {

/// Algorithm::loadData of `svm`: the problem, and the model if a parameter names its file.
Problem loadSvmProblem(const DataRequest& request, const Params& params);

/// Such as "rbf kernel, 10 classes, 412 support vectors".
std::string describe(const svm::Model& model);

svm::Params toTrainParams(const Problem& problem, const Params& params);

/// The model that all back ends predict with: the file's, or one made from the training rows by the first
/// back end that asks. `resources` are those to train with; the model does not depend on them.
std::shared_ptr<const svm::Training> modelFor(const Data& data, const Params& params,
                                              const Resources& resources, const Control& control,
                                              ModelCache& cache);

/// The output for the labels that a model gave to the problem's queries.
Labels labelsOf(const Problem& problem, const svm::Training& training, std::span<const int> labels);

} // namespace framerace
