#pragma once

// How a model and a batch of queries lie in a GPU's memory for prediction.

#include "kernels/svm/gpu_space.h"

namespace framerace::svm {

/// Vectors and queries of a block's tile of tensor-core products.
constexpr int coarseTile = 128;
/// Features of one stage of those products.
constexpr int coarseDepth = 32;
/// Coefficients are summed in runs of this length, which keeps the error bound low.
constexpr int coarseRun = 16;

/// The two halves of a feature and the product of the low ones lose 14 roundings, and the tensor core's
/// truncating sum of 16 products 42. The rest is summed in float.
inline Arithmetic coarseArithmetic(int columns) {
    constexpr int runs = coarseTile / coarseRun;
    return arithmeticOf<float>(56 + divUp(columns, 16), coarseRun + runs + 1);
}

inline Arithmetic fineArithmetic(int columns) {
    return arithmeticOf<double>(columns + 4, 2);
}

/// Centred rows, each scaled by a power of two and split into a high and a low half-precision part.
struct PackedRows {
    std::uint16_t* halves = nullptr; ///< For each row and stage, the high parts and then the low ones.
    float2* factors = nullptr;       ///< For each row, what undoes the scaling, and -gamma |x|².
};

FRAMERACE_HD int stagesOf(int columns) {
    return columns > 0 ? divUp(columns, coarseDepth) : 1;
}

/// The classes that one GPU evaluates, numbered from 0.
struct ModelPart {
    Space space;
    DeviceRows vectors;
    PackedRows packed;
    int classes = 0;                 ///< Of this part.
    int allClasses = 0;              ///< Of the model.
    const int* start = nullptr;      ///< Each class's first vector, and then their number.
    const int* classOf = nullptr;    ///< Each vector's class.
    const float* coarse = nullptr;   ///< TunedModel::coefficients, with rows padded to a multiple of 4.
    const double* fine = nullptr;    ///< TunedModel::coefficients.
    const int* fineStarts = nullptr; ///< The first vector of each tile in double. None spans two classes.
    int fineTiles = 0;
};

/// The arrays of a ModelPart that the host makes, from the sizes of its classes and its `fine` coefficients.
struct PartTables {
    PartTables(std::span<const int> counts, const MatrixView<double>& fine);

    std::vector<int> start{0};
    std::vector<int> classOf;
    std::vector<int> fineStarts;
    std::vector<float> coarse;
};

/// Some queries on one GPU. The arrays of two or three dimensions have `pitch` queries innermost.
struct Batch {
    DeviceRows queries;
    PackedRows packed;
    int pitch = 0;
    double* sums = nullptr;         ///< [class][other class][query]
    std::uint8_t* wanted = nullptr; ///< [class][query]: 1 if these sums are needed in double.
    int* lists = nullptr;           ///< [class][]: those queries.
    int* listSizes = nullptr;
};

/// What a vote gives for a query: its class, with these bits.
constexpr int votedInDouble = 1 << 16;
constexpr int stillInDoubt = 1 << 17;

/// The vote over all classes, on the first GPU.
struct VoteWork {
    Extent extent;
    int classes = 0;
    int columns = 0; ///< Of the model.
    const double* rho = nullptr;
    const double* weights = nullptr;
    double* slack = nullptr;      ///< [class][query]
    Tally* tallies = nullptr;     ///< [class][query]
    std::uint8_t* open = nullptr; ///< [query]: 1 if the first vote was in doubt.
    int* results = nullptr;       ///< In pinned memory.
};

} // namespace framerace::svm
