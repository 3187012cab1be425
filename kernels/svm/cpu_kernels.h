#pragma once

// The SIMD loops of the cpu target.

#include "kernels/svm/svm.h"

namespace framerace::svm {

/// Vectors lie in panels: feature by feature, with this many vectors side by side.
constexpr int panelWidth = 32;
/// Queries that meet a panel at once.
constexpr int groupSize = 6;
/// Dot products are summed in runs of this length, which keeps their error bound low.
constexpr int dotRun = 64;

template <typename T>
struct PanelWork {
    Kernel kernel;
    int columns;
    int pitch;             ///< The number of classes, rounded up to whole panels.
    const T* vectors;      ///< One panel.
    const T* vectorTerms;  ///< -gamma |v|².
    const T* coefficients; ///< pitch / panelWidth panels: vector by vector, with the classes side by side.
    const T* queries;      ///< groupSize rows.
    const T* queryTerms;
    double* const* sums; ///< For each query, `pitch` sums to add to.
};

/// The state of a binary problem. The arrays are padded to whole panels.
struct SolverArrays {
    int size;
    double* residuals;
    const double* diagonal;
    const double* riseBar; ///< 0 for a row whose β can rise, otherwise minus infinity.
    const double* fallBar; ///< 0 for a row whose β can fall, otherwise infinity.
};

struct Extremes {
    int riser; ///< The row of `highest`.
    double highest;
    double lowest;
};

struct CpuKernels {
    void (*addFloatPanel)(const PanelWork<float>& work);
    void (*addDoublePanel)(const PanelWork<double>& work);
    /// The kernel values of `x` with each vector of `count` panels.
    void (*kernelRow)(const Kernel& kernel, std::span<const double> x, const double* panels, int count,
                      float* values);
    /// Replaces dot products by kernel values. The terms are -gamma |x|² of the row and of each vector.
    /// `values` is aligned like a Matrix, and `count` covers whole panels.
    void (*kernelOfDots)(const Kernel& kernel, double term, const double* terms, double* values, int count);
    /// Adds each row, times its factor, to `sums`.
    void (*addRows)(const MatrixView<double>& rows, const double* factors, double* sums);
    /// Takes step * (rowI - rowJ) from the residuals.
    Extremes (*takeStep)(const SolverArrays& arrays, double step, const float* rowI, const float* rowJ);
    /// The row whose fall would gain the most as row i rises, or -1.
    int (*choosePartner)(const SolverArrays& arrays, int i, const float* rowI);
};

/// For the best instruction set of this processor.
const CpuKernels& cpuKernels();

} // namespace framerace::svm
