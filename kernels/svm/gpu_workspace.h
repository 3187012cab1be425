#pragma once

// How the pairs that are being trained lie in a GPU's memory.

#include "kernels/svm/fixed_point.h"
#include "kernels/svm/gpu_space.h"
#include "kernels/svm/pair_math.h"

namespace framerace::svm {

constexpr int workingSetSize = 2048;

/// A pair while it is being solved.
struct Lane {
    int firstStart = 0; ///< The positions of the two classes' first rows.
    int secondStart = 0;
    int positives = 0;
    int size = 0;
    int slot = 0;          ///< Its place in the arrays that have one entry or working set for each lane.
    std::size_t state = 0; ///< Where its rows begin in `beta` and `residuals`.
    /// Where the kernel values of its working set lie in `scratch`; -1 if it reads the shared matrix.
    std::ptrdiff_t scratch = -1;
    double firstCost = 0; ///< Of the two classes, with their weights.
    double secondCost = 0;
    SharedKernel kernel; ///< Applied to the matrix, unless that holds kernel values.

    FRAMERACE_HD bool whole() const { return size <= workingSetSize; }
    FRAMERACE_HD int setSize() const { return whole() ? size : workingSetSize; }
    FRAMERACE_HD int position(int row) const {
        return row < positives ? firstStart + row : secondStart + row - positives;
    }
};

struct RoundResult {
    double gap;     ///< Of the whole pair, before the round.
    int iterations; ///< 0 if the pair is solved, or cannot be improved.
};

struct Change {
    double amount; ///< Of β.
    int position;
};

/// What the shared matrix holds. The last two serve every setting of a grid.
enum class Content { KernelValues, Distances, Products };

/// Makes computeTile() give the dot products, and leave the squared norms in its `terms`.
constexpr Kernel plainProducts{KernelType::Linear, -1};

constexpr int integersPerLoad = 4;

/// The rows in fixed point. They go on with zeros to `pitch`, a multiple of integersPerLoad.
struct IntegerRows {
    FixedPointKernel kernel;
    int* data = nullptr; ///< Null if the kernel values are computed in double.
    std::uint64_t* squaredNorms = nullptr;
    int pitch = 0;
};

/// All that the kernels know. A position is an index into `order`.
struct Workspace {
    Space space;
    DeviceRows rows;
    IntegerRows integers;
    const int* order = nullptr;
    double tolerance = 0;
    int trainingRows = 0; ///< The other `rows` are queries, which the matrix has as columns only.
    Content content = Content::KernelValues;

    float* matrix = nullptr; ///< Kernel values by position, shared by all pairs; null if they do not fit.
    std::size_t pitch = 0;
    float* scratch = nullptr;

    const Lane* lanes = nullptr; ///< Those not yet solved: the large, then the other ones with scratch.
    double* beta = nullptr;
    double* residuals = nullptr;
    int* members = nullptr; ///< The rows of each large pair's working set; -1 for none.
    Change* changes = nullptr;
    int* changeCounts = nullptr;
    RoundResult* results = nullptr; ///< In pinned memory.
};

} // namespace framerace::svm
