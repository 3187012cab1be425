#pragma once

// Where the SVM back ends get their models, and what they make of them.

#include "engine/data/problem.h"
#include "kernels/svm/svm.h"

namespace framerace {

/// Algorithm::loadData of `svm`: the problem, and the model if --model names one.
std::shared_ptr<const Data> loadSvmProblem(const std::string& input, const Params& params, HostMemory memory,
                                           std::stop_token stop);

/// Such as "rbf kernel, 10 classes, 412 support vectors".
std::string describe(const svm::Model& model);

svm::TrainParams toTrainParams(const Problem& problem, const Params& params);

/// The model that all back ends predict with: the file's, or one made from the training rows by the first
/// back end that asks. `resources` are those to train with; the model does not depend on them.
std::shared_ptr<const svm::Training> modelFor(const Operand& operand, const Params& params,
                                              const Resources& resources);

/// The output for the labels that a model gave to the problem's queries.
Labels labelsOf(const Problem& problem, const svm::Training& training, std::span<const int> labels);

} // namespace framerace
