#pragma once

// Data, LIBSVM as the judge, and the checks that every target must pass.

#include "kernels/svm/svm.h"
#include "tests/support/support.h"

namespace framerace::test {

struct DataSet {
    Matrix<double> rows;
    std::vector<int> labels;
    bool sparse = false; ///< checkTraining() hands the rows over without their zeros.
};

/// Overlapping clouds in about [0, 1) + offset, with unsorted labels and some features exactly `offset`.
DataSet clouds(int rows, int columns, int classes, unsigned seed, double offset = 0);

/// Like clouds(), with about `entries` features of each row set and the others 0.
DataSet sparseClouds(int rows, int columns, int entries, int classes, unsigned seed);

/// UCI letter recognition, with features / 15; no rows if it is not installed.
DataSet letters();

/// One of each type, fit for clouds() of that many columns.
std::vector<svm::Kernel> everyKernelType(int columns);

/// Random vectors and coefficients, with each rho set so that its classifier divides clouds().
svm::Model randomModel(const svm::Kernel& kernel, const std::vector<int>& counts, int columns, unsigned seed,
                       double offset = 0);

/// Queries ever closer to where the model's label changes, down to neighbouring numbers on both sides.
Matrix<double> closeQueries(const svm::Model& model, const MatrixView<double>& seeds, int lines);

/// The model file that svm_train and svm_save_model make.
std::string libsvmTrain(const MatrixView<double>& rows, std::span<const int> labels,
                        const svm::Params& params, bool nu = false, bool probability = false);

struct LibsvmAnswers {
    std::vector<int> labels;
    std::vector<std::vector<double>> decisions;
};
/// What svm_load_model and svm_predict_values make of a model file.
LibsvmAnswers libsvmPredict(const std::string& modelText, const MatrixView<double>& queries);

/// Each check fails the running test.
void checkPrediction(const svm::Model& model, const MatrixView<double>& queries,
                     const std::vector<Execution>& executions);
void checkPredictionOfAllShapes(const std::vector<Execution>& executions);
void checkPredictionOfCloseVotes(const std::vector<Execution>& executions);
void checkPredictionOfExtremeNumbers(const std::vector<Execution>& executions);

/// Trains on the first `rows` and tests on the others, against LIBSVM, with each of the cache sizes.
void checkTraining(const DataSet& data, int rows, svm::Params params,
                   const std::vector<Execution>& executions,
                   const std::vector<std::size_t>& cacheSizes = {0, 1});
void checkTrainingOfAllKernels(const std::vector<Execution>& executions);
void checkTrainingOfAwkwardData(const std::vector<Execution>& executions);
void checkTrainingWithWeights(const std::vector<Execution>& executions);
/// Training and prediction, with the model and the queries held in either way.
void checkSparseRows(const std::vector<Execution>& executions);
void checkProgressAndCancelling(const Execution& execution);

/// Runs a Grid on the first `rows`, and holds the labels of the others to LIBSVM's at each setting.
void checkGrid(const DataSet& data, int rows, const std::vector<svm::Params>& settings,
               const std::vector<Execution>& executions);
void checkGridOfAllKernels(const std::vector<Execution>& executions);

} // namespace framerace::test
