#include "engine/algorithms/built_in.h"

#include "engine/algorithms/canny/canny_algorithm.h"
#include "engine/algorithms/cascade/cascade_algorithm.h"
#include "engine/algorithms/knn/knn_algorithm.h"
#include "engine/algorithms/primitives/primitive_algorithms.h"
#include "engine/algorithms/sliding_window/sliding_window_algorithm.h"
#include "engine/algorithms/svm/svm_algorithm.h"

namespace framerace {

Catalog builtInCatalog() {
    return Catalog({cannyAlgorithm(), cascadeAlgorithm(), slidingWindowAlgorithm(), knnAlgorithm(),
                    svmAlgorithm(), svmTrainAlgorithm(), integralAlgorithm(), equalizeAlgorithm(),
                    cubeAlgorithm(), reduceAlgorithm(), scanAlgorithm()});
}

} // namespace framerace
