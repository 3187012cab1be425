// Times single calls of the C++ library, so that tools/measure_python.py can alternate them with Python's.
// Each function keeps its object, as a C++ program would, and returns microseconds.

#include "kernels/canny/canny.h"
#include "kernels/cascade/cascade.h"
#include "kernels/knn/knn.h"
#include "kernels/svm/svm.h"

#include <chrono>

using namespace framerace;

namespace {

Execution execution;

double microsecondsOf(const auto& call) {
    const auto start = std::chrono::steady_clock::now();
    call();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

} // namespace

extern "C" {

/// Must come before the other calls.
void useCuda() {
    execution.target = Target::Cuda;
}

double timeCanny(const std::uint8_t* pixels, int width, int height) {
    static auto& detector = *new canny::Detector(execution);
    return microsecondsOf([&] { detector.run({pixels, width, height, 1, std::size_t(width)}); });
}

/// The pixels and the mask are on GPU 0.
double timeCannyOnGpu(const std::uint8_t* pixels, std::uint8_t* mask, int width, int height) {
    static auto& detector = *new canny::Detector(execution);
    const ImageView image{.data = pixels,
                          .width = width,
                          .height = height,
                          .channels = 1,
                          .stride = std::size_t(width),
                          .gpu = 0};
    return microsecondsOf([&] { detector.runInto(mask, image, {}); });
}

double timeCascade(const char* path, const std::uint8_t* pixels, int width, int height) {
    static const std::vector cascades{Cascade::load(path)};
    static auto& detector = *new cascade::Detector(execution);
    return microsecondsOf([&] { detector.run({pixels, width, height, 1, std::size_t(width)}, cascades); });
}

/// The query is the first reference.
double timeKnn(const float* references, const int* labels, int rows, int columns) {
    static knn::Searcher* searcher = nullptr;
    if (searcher == nullptr) {
        searcher = new knn::Searcher(execution);
        searcher->setReferences({references, rows, columns}, {labels, std::size_t(rows)});
    }
    return microsecondsOf([&] { searcher->run({references, 1, columns}); });
}

double timeSvm(const char* path, const double* query, int columns) {
    static auto& predictor = *new svm::Predictor(svm::readModel(path), execution);
    return microsecondsOf([&] { predictor.run(MatrixView<double>{query, 1, columns}); });
}
}
