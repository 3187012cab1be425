#pragma once

// Runs the per-thread logic of the GPU's kernels on the host, in the order in which the kernels do.

#include "kernels/knn/gpu_plan.h"

#include <vector>

namespace framerace::knn::model {

struct Setup {
    Path path = Path::Batch; ///< Or Path::Single.
    int multiprocessors = 1;
    int gpus = 1;
    int tiles = 1;       ///< Of each GPU's share.
    int growth = 0;      ///< Of the stages; 0 leaves it to the plan.
    bool bytes = false;  ///< Whether sifting and all stages but the first try bytes, however short.
    float byteShare = 1; ///< Of every stage.
};

struct Outcome {
    Matrix<int> rows;
    Matrix<float> distances;
    std::vector<int> votes;
    int measured = 0;     ///< Distances computed for the candidates of a filter, or for lack of one.
    int hardQueries = 0;  ///< Those for which the tensor filter was given up.
    int byteStages = 0;   ///< For each panel of queries, the stages in which bytes sufficed,
    int coarseStages = 0; ///< and those in which they were given up.
    bool sifted = false;

    Neighbours neighbours() const { return {rows.view(), distances.view(), votes}; }
};

Outcome search(MatrixView<float> references, std::span<const int> labels, MatrixView<float> queries, int k,
               const Setup& setup);

/// For each query, the rows that a tensor filter lets through if its k-th neighbour is at that limit.
std::vector<std::vector<int>> passingRows(MatrixView<float> references, MatrixView<float> queries,
                                          std::span<const float> limits, gpu::Filter filter);

/// Gives k of the keys to each block, and lets one warp merge their lists.
std::vector<Key> smallestOfBlocks(std::vector<Key> keys, int k);

} // namespace framerace::knn::model
