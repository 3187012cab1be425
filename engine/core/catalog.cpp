#include "engine/core/catalog.h"

#include "engine/algorithms/canny/canny_algorithm.h"
#include "engine/algorithms/cascade/cascade_algorithm.h"
#include "engine/algorithms/knn/knn_algorithm.h"
#include "engine/algorithms/primitives/primitive_algorithms.h"
#include "engine/algorithms/svm/svm_algorithm.h"
#include "engine/algorithms/window/window_algorithm.h"
#include "engine/core/text.h"
#include "kernels/core/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace framerace {

const std::vector<Algorithm>& catalog() {
    static const std::vector<Algorithm> algorithms{
        cannyAlgorithm(), cascadeAlgorithm(),  windowAlgorithm(),   knnAlgorithm(),
        svmAlgorithm(),   svmTrainAlgorithm(), integralAlgorithm(), equalizeAlgorithm(),
        cubeAlgorithm(),  reduceAlgorithm(),   scanAlgorithm(),
    };
    return algorithms;
}

const Algorithm& findAlgorithm(const std::string& id) {
    const auto found = std::ranges::find(catalog(), id, &Algorithm::id);
    if (found == catalog().end())
        throw InputError(fmt::format("there is no algorithm '{}'; there are {}", id, joinIds(catalog())));
    return *found;
}

} // namespace framerace
