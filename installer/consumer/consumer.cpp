// Calls each part of the library once, so that all of it must link. Takes the path of a Haar cascade.

#include "kernels/canny/canny.h"
#include "kernels/cascade/cascade.h"
#include "kernels/cuda/devices.h"
#include "kernels/knn/knn.h"
#include "kernels/primitives/primitives.h"
#include "kernels/svm/svm.h"
#include "kernels/window/window.h"

#include <iostream>

using namespace framerace;

namespace {

void require(bool holds, const std::string& what) {
    if (!holds)
        throw Error(what + " gave a wrong answer");
}

void usePictures(const Execution& execution, const Cascade& cascade) {
    constexpr int side = 64;
    std::vector<std::uint8_t> pixels(std::size_t{side} * side);
    std::fill(pixels.begin() + std::ssize(pixels) / 2, pixels.end(), 255);
    const ImageView horizon{pixels.data(), side, side, 1, side};

    const Image edges = canny::detect(horizon, {}, execution);
    require(edges.view().row(side / 2 - 1)[0] == 255 && edges.view().row(0)[0] == 0, "Canny");
    require(cascade::Detector(execution).run(horizon, {cascade}, {}).empty(), "the cascade");
    require(window::Detector(execution).run(horizon, cascade).empty(), "the sliding window");
}

void useNumbers(const Execution& execution) {
    const std::array<double, 4> points{0, 1, 8, 9};
    const std::array<float, 4> floats{0, 1, 8, 9};
    const std::vector<int> labels{1, 1, 2, 2};

    const MatrixView<double> rows{points.data(), 4, 1};
    require(svm::predict(svm::train(rows, labels, {}, execution).model, rows, execution) == labels,
            "the SVM");
    knn::Searcher searcher(execution);
    searcher.setReferences({floats.data(), 4, 1}, labels);
    require(searcher.run({&floats[3], 1, 1}, {.k = 2}).labels[0] == 2, "k-NN");
    require(primitives::Scan(execution).run(floats).back() == 18, "the scan");
}

} // namespace

int main(int argc, char** argv) {
    try {
        const Execution execution{cuda::available() ? Target::Cuda : Target::Cpu};
        usePictures(execution, Cascade::load(argc > 1 ? argv[1] : ""));
        useNumbers(execution);
        std::cout << "All is well on the " << (cuda::available() ? "GPU" : "CPU: " + cuda::platform().whyOff)
                  << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
