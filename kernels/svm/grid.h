#pragma once

// Tries many settings of training on the same rows, as a search for the best cost and gamma does.

#include "kernels/svm/svm.h"

namespace framerace::svm {

/// What the model of one setting makes of the queries.
struct GridAnswer {
    std::vector<int> labels;
    long long iterations = 0;
    int unconverged = 0; ///< As in Training.
};

class GridSolver;

/// Trains a model for each setting and labels the queries with it. On a GPU, neighbouring settings with the
/// same type of kernel, tolerance and cache size share one matrix of distances and are solved together, and
/// their models never leave the device. Where that matrix does not fit, and on the CPU, they take turns.
/// The targets agree as their trainings do. Keeps its buffers from call to call.
class Grid {
public:
    /// A GPU set divides the settings. Throws UnavailableError if one of its GPUs is absent.
    explicit Grid(const Execution& execution = {});
    ~Grid();
    Grid(const Grid&) = delete;
    Grid& operator=(const Grid&) = delete;

    /// An answer for each setting. The queries have as many columns as the rows. Throws InputError,
    /// UnavailableError or Cancelled.
    std::vector<GridAnswer> run(const SparseView& rows, std::span<const int> labels,
                                const SparseView& queries, std::span<const Params> settings,
                                const std::stop_token& stop = {}, const Progress& progress = {});

private:
    Execution m_execution;
    std::unique_ptr<GridSolver> m_together; ///< Only for GPUs.
};

} // namespace framerace::svm
