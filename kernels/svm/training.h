#pragma once

// What the solvers share: the division into pairs of classes, and the model made of their solutions.
//
// With y = +1 for the earlier class and -1 for the later, each pair minimises ½ βᵀKβ - yᵀβ under Σβ = 0 and
// 0 ≤ yβ ≤ the class's cost. Solvers keep the residuals y - Kβ. The gap is the highest residual of a row
// whose β can rise, less the lowest of one whose β can fall; a pair is solved when it is below the tolerance.

#include "kernels/svm/grid.h"

#include <mutex>

namespace framerace::svm {

/// Stands in for the curvature along a step where the kernel gives none.
constexpr double leastCurvature = 1e-12;

/// LIBSVM's, for a pair of that many rows.
inline long long iterationLimit(int rows) {
    return std::max(10'000'000LL, 100LL * rows);
}

/// The cost of the rows with this label.
double costOf(const Params& params, int label);

/// These throw InputError for rows that no target can take.
void validateTraining(const SparseView& rows, std::span<const int> labels);
void validateQueries(const SparseView& queries);
/// Throws InputError unless this number of a pair's solution is finite.
void requireFiniteSolution(double value);

/// Sparse rows as the GPU takes them.
Matrix<double> expandedForGpu(const SparseView& rows);

/// Its rows are those of the class `first`, then those of the class `second`.
struct Pair {
    int first = 0;
    int second = 0;
    int positives = 0; ///< Rows of the class `first`.
    int size = 0;
    double firstCost = 0; ///< The cost times the class's weight.
    double secondCost = 0;

    /// The limits of a row's β.
    double ceiling(int row) const { return row < positives ? firstCost : 0; }
    double floor(int row) const { return row < positives ? 0 : -secondCost; }
    long long iterationLimit() const { return svm::iterationLimit(size); }
};

struct PairOutcome {
    double rho = 0;
    double objective = 0;
    long long iterations = 0;
    bool converged = true;
};

/// One training. Solvers may call report() and submit() from several threads.
class Task {
public:
    /// Throws InputError unless there are 2 to maxClasses classes.
    Task(const SparseView& rows, std::span<const int> labels, const Params& params, const Progress& progress,
         std::stop_token stop);

    /// With the default gamma filled in.
    const Params& params() const { return m_params; }
    /// Other parameters for the same rows, likewise filled in. Throws InputError if their kernel overflows.
    Params completed(Params params) const;
    /// Of each class.
    const std::vector<int>& labels() const { return m_training.model.labels; }
    const std::stop_token& stop() const { return m_stop; }
    const std::vector<Pair>& pairs() const { return m_pairs; }
    std::size_t hostCacheBytes() const;

    const SparseView& rows() const { return m_rows; }
    /// Indices into rows(), grouped by class; class c begins at start(c).
    const std::vector<int>& order() const { return m_order; }
    int start(int classIndex) const { return m_start[classIndex]; }
    /// Where a row of a pair is in order().
    int position(const Pair& pair, int row) const {
        return row < pair.positives ? start(pair.first) + row : start(pair.second) + row - pair.positives;
    }
    SparseRow row(const Pair& pair, int index) const { return m_rows.row(m_order[position(pair, index)]); }

    /// Tells how far a pair has come. Throws Cancelled.
    void report(int pair, double gap);
    /// Hands in a pair's solution. Throws InputError if it is not finite.
    void submit(int index, std::span<const double> beta, std::span<const double> residuals,
                long long iterations);
    void submit(int index, std::span<const double> beta, const PairOutcome& outcome);

    Training finish();

private:
    void advance(int pair, double share);

    SparseView m_rows;
    double m_longest = 0; ///< The largest squared norm of a row.
    Params m_params;
    const Progress& m_progress;
    std::stop_token m_stop;
    std::vector<int> m_order;
    std::vector<int> m_start;
    std::vector<Pair> m_pairs;

    struct Coefficient {
        int position;
        int column;
        double value;
    };
    std::mutex m_mutex; ///< Guards what follows.
    std::vector<Coefficient> m_coefficients;
    std::vector<double> m_shares;
    double m_done = 0; ///< The shares, weighted by the pairs' sizes.
    Training m_training;
};

/// Gives the model these rows as its support vectors, held in the same way.
void setVectors(Model& model, const SparseView& rows, const std::vector<int>& chosen);

/// What each target implements of Trainer.
class PairSolver {
public:
    virtual ~PairSolver() = default;
    /// Submits every pair.
    virtual void solve(Task& task) = 0;
};

std::unique_ptr<PairSolver> makeSerialSolver();
std::unique_ptr<PairSolver> makeCpuSolver(int threads);
std::unique_ptr<PairSolver> makeGpuSolver(const std::vector<int>& gpus);

/// The arguments of Grid::run(), for settings that can share a matrix.
struct GridWork {
    SparseView rows;
    std::span<const int> labels;
    SparseView queries;
    std::span<const Params> settings;
    std::stop_token stop;
    Progress progress;
};

/// Solves the settings of a Grid together.
class GridSolver {
public:
    virtual ~GridSolver() = default;
    /// Returns false if there is no room for that. The answers are then not usable.
    virtual bool solve(const GridWork& grid, std::span<GridAnswer> answers) = 0;
};

std::unique_ptr<GridSolver> makeGpuGridSolver(const std::vector<int>& gpus);

} // namespace framerace::svm
