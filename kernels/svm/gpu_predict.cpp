#include "kernels/core/error.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/training.h"

namespace framerace::svm {

std::unique_ptr<Prediction> makeGpuPrediction(const Model&, const std::vector<int>&) {
    throw UnavailableError("SVM prediction has no CUDA target yet");
}

std::unique_ptr<PairSolver> makeGpuSolver(const std::vector<int>&) {
    throw UnavailableError("SVM training has no CUDA target yet");
}

} // namespace framerace::svm
