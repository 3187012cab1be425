// Highway compiles this file once for each instruction set.

#include "kernels/svm/cpu_kernels.h"

#include "kernels/svm/decision.h"
#include "kernels/svm/training.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/svm/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::svm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
constexpr Tag<double> f64;
constexpr hn::Rebind<float, Tag<double>> f32;
using Doubles = hn::Vec<Tag<double>>;
constexpr int doubleLanes = hn::MaxLanes(f64);

HWY_INLINE Doubles loadDoubles(const double* values) {
    return hn::LoadU(f64, values);
}

HWY_INLINE Doubles loadDoubles(const float* values) {
    return hn::PromoteTo(f64, hn::LoadU(f32, values));
}

/// Replaces dot products by kernel values. For RBF it is given the exponents.
template <typename T>
HWY_INLINE void applyKernel(const Kernel& kernel, T* values, int count) {
    const Tag<T> tag;
    const auto gamma = hn::Set(tag, static_cast<T>(kernel.gamma));
    const auto coef0 = hn::Set(tag, static_cast<T>(kernel.coef0));
    constexpr int lanes = hn::MaxLanes(Tag<T>());
    if (kernel.type == KernelType::Rbf) {
        for (int i = 0; i < count; i += lanes) {
            const auto exponent = hn::Max(hn::Load(tag, values + i), hn::Set(tag, leastExponent<T>));
            hn::Store(hn::Exp(tag, hn::Min(exponent, hn::Zero(tag))), tag, values + i);
        }
    } else if (kernel.type == KernelType::Sigmoid) {
        for (int i = 0; i < count; i += lanes)
            hn::Store(hn::Tanh(tag, hn::MulAdd(gamma, hn::Load(tag, values + i), coef0)), tag, values + i);
    } else if (kernel.type == KernelType::Polynomial) {
        for (int i = 0; i < count; i += lanes) {
            auto base = hn::MulAdd(gamma, hn::Load(tag, values + i), coef0);
            auto result = hn::Set(tag, 1);
            for (int exponent = kernel.degree; exponent > 0; exponent >>= 1, base = hn::Mul(base, base))
                if (exponent & 1)
                    result = hn::Mul(result, base);
            hn::Store(result, tag, values + i);
        }
    }
}

/// Multiplies groupSize rows of `depth` numbers, `stride` apart, by a panel. Hands each vector of the product
/// to `take(row, column, vector)`.
template <typename T>
HWY_INLINE void multiply(const T* rows, std::size_t stride, const T* panel, int depth, const auto& take) {
    const Tag<T> tag;
    constexpr int lanes = hn::MaxLanes(Tag<T>());
    for (int column = 0; column < panelWidth; column += 2 * lanes) {
        hn::Vec<Tag<T>> sums[groupSize][2];
#pragma GCC unroll 8
        for (auto& pair : sums)
            pair[0] = pair[1] = hn::Zero(tag);
        for (int k = 0; k < depth; ++k) {
            const auto left = hn::Load(tag, panel + k * panelWidth + column);
            const auto right = hn::Load(tag, panel + k * panelWidth + column + lanes);
#pragma GCC unroll 8
            for (int row = 0; row < groupSize; ++row) {
                const auto factor = hn::Set(tag, rows[row * stride + k]);
                sums[row][0] = hn::MulAdd(factor, left, sums[row][0]);
                sums[row][1] = hn::MulAdd(factor, right, sums[row][1]);
            }
        }
#pragma GCC unroll 8
        for (int row = 0; row < groupSize; ++row) {
            take(row, column, sums[row][0]);
            take(row, column + lanes, sums[row][1]);
        }
    }
}

template <typename T>
void addPanel(const PanelWork<T>& work) {
    const Tag<T> tag;
    constexpr int lanes = hn::MaxLanes(Tag<T>());
    alignas(64) T values[groupSize][panelWidth];
    int first = 0;
    do {
        multiply(work.queries + first, work.columns,
                 work.vectors + static_cast<std::size_t>(first) * panelWidth,
                 std::min(dotRun, work.columns - first), [&](int row, int column, auto run) HWY_ATTR {
                     T* value = &values[row][column];
                     hn::Store(first == 0 ? run : hn::Add(run, hn::Load(tag, value)), tag, value);
                 });
        first += dotRun;
    } while (first < work.columns);

    if (work.kernel.type == KernelType::Rbf) {
        const auto twoGamma = hn::Set(tag, static_cast<T>(2 * work.kernel.gamma));
        for (int row = 0; row < groupSize; ++row) {
            for (int column = 0; column < panelWidth; column += lanes) {
                const auto terms =
                    hn::Add(hn::Set(tag, work.queryTerms[row]), hn::Load(tag, work.vectorTerms + column));
                T* value = &values[row][column];
                hn::Store(hn::MulAdd(twoGamma, hn::Load(tag, value), terms), tag, value);
            }
        }
    }
    applyKernel(work.kernel, &values[0][0], groupSize * panelWidth);

    for (int firstClass = 0; firstClass < work.pitch; firstClass += panelWidth) {
        alignas(64) T parts[groupSize][panelWidth];
        multiply(&values[0][0], panelWidth, work.coefficients + firstClass * panelWidth, panelWidth,
                 [&](int row, int column, auto part) HWY_ATTR { hn::Store(part, tag, &parts[row][column]); });
        for (int row = 0; row < groupSize; ++row) {
            double* sums = work.sums[row] + firstClass;
#pragma GCC unroll 4
            for (int c = 0; c < panelWidth; c += doubleLanes)
                hn::StoreU(hn::Add(loadDoubles(sums + c), loadDoubles(&parts[row][c])), f64, sums + c);
        }
    }
}

void kernelRow(const Kernel& kernel, std::span<const double> x, const double* panels, int count,
               float* values) {
    constexpr int ways = 4;
    const bool rbf = kernel.type == KernelType::Rbf;
    for (int panel = 0; panel < count; ++panel, panels += x.size() * panelWidth, values += panelWidth) {
        alignas(64) double results[panelWidth];
        for (int column = 0; column < panelWidth; column += ways * doubleLanes) {
            Doubles sums[ways] = {hn::Zero(f64), hn::Zero(f64), hn::Zero(f64), hn::Zero(f64)};
            for (std::size_t k = 0; k < x.size(); ++k) {
                const Doubles feature = hn::Set(f64, x[k]);
#pragma GCC unroll 4
                for (int way = 0; way < ways; ++way) {
                    const Doubles v = hn::Load(f64, panels + k * panelWidth + column + way * doubleLanes);
                    const Doubles difference = hn::Sub(feature, v);
                    sums[way] = rbf ? hn::MulAdd(difference, difference, sums[way])
                                    : hn::MulAdd(feature, v, sums[way]);
                }
            }
#pragma GCC unroll 4
            for (int way = 0; way < ways; ++way)
                hn::Store(hn::Mul(sums[way], hn::Set(f64, rbf ? -kernel.gamma : 1)), f64,
                          results + column + way * doubleLanes);
        }
        applyKernel(kernel, results, panelWidth);
        for (int column = 0; column < panelWidth; column += doubleLanes)
            hn::StoreU(hn::DemoteTo(f32, hn::Load(f64, results + column)), f32, values + column);
    }
}

void kernelOfDots(const Kernel& kernel, double term, const double* terms, double* values, int count) {
    const Doubles twoGamma = hn::Set(f64, 2 * kernel.gamma);
    for (int at = 0; kernel.type == KernelType::Rbf && at < count; at += doubleLanes) {
        const Doubles both = hn::Add(hn::Set(f64, term), loadDoubles(terms + at));
        hn::Store(hn::MulAdd(twoGamma, hn::Load(f64, values + at), both), f64, values + at);
    }
    applyKernel(kernel, values, count);
}

void addRows(const MatrixView<double>& rows, const double* factors, double* sums) {
    const int whole = rows.columns - rows.columns % doubleLanes;
    for (int row = 0; row < rows.rows && whole > 0; ++row) {
        const Doubles factor = hn::Set(f64, factors[row]);
        const double* values = rows.row(row);
        for (int at = 0; at < whole; at += doubleLanes)
            hn::StoreU(hn::MulAdd(factor, loadDoubles(values + at), loadDoubles(sums + at)), f64, sums + at);
    }
    for (int at = whole; at < rows.columns; ++at) {
        double sum = sums[at];
        for (int row = 0; row < rows.rows; ++row)
            sum += factors[row] * rows.row(row)[at];
        sums[at] = sum;
    }
}

/// The highest of the values offered, and the last row that had it.
struct Best {
    Doubles values;
    Doubles rows;

    HWY_INLINE void offer(Doubles candidates, Doubles candidateRows) {
        const auto better = hn::Ge(candidates, values);
        values = hn::IfThenElse(better, candidates, values);
        rows = hn::IfThenElse(better, candidateRows, rows);
    }
    HWY_INLINE double value() const { return hn::GetLane(hn::MaxOfLanes(f64, values)); }
    HWY_INLINE int row() const {
        const Doubles winners = hn::IfThenElse(hn::Eq(values, hn::Set(f64, value())), rows, hn::Set(f64, -1));
        return static_cast<int>(hn::GetLane(hn::MaxOfLanes(f64, winners)));
    }
};

Extremes takeStep(const SolverArrays& arrays, double step, const float* rowI, const float* rowJ) {
    const SolverArrays a = arrays; // A copy that the stores cannot alias.
    Best riser{hn::Set(f64, std::numeric_limits<double>::lowest()), hn::Set(f64, -1)};
    Doubles lowest = hn::Set(f64, HUGE_VAL);
    Doubles rows = hn::Iota(f64, 0);
    for (int t = 0; t < a.size; t += doubleLanes, rows = hn::Add(rows, hn::Set(f64, doubleLanes))) {
        const Doubles change = hn::Sub(loadDoubles(rowI + t), loadDoubles(rowJ + t));
        const Doubles residuals = hn::NegMulAdd(hn::Set(f64, step), change, loadDoubles(a.residuals + t));
        hn::StoreU(residuals, f64, a.residuals + t);
        riser.offer(hn::Add(residuals, loadDoubles(a.riseBar + t)), rows);
        lowest = hn::Min(lowest, hn::Add(residuals, loadDoubles(a.fallBar + t)));
    }
    return {riser.row(), riser.value(), hn::GetLane(hn::MinOfLanes(f64, lowest))};
}

int choosePartner(const SolverArrays& a, int i, const float* rowI) {
    const Doubles highest = hn::Set(f64, a.residuals[i]);
    const Doubles diagonal = hn::Set(f64, a.diagonal[i]);
    Best partner{hn::Set(f64, std::numeric_limits<double>::min()), hn::Set(f64, -1)};
    Doubles rows = hn::Iota(f64, 0);
    for (int t = 0; t < a.size; t += doubleLanes, rows = hn::Add(rows, hn::Set(f64, doubleLanes))) {
        const Doubles residuals = hn::Add(loadDoubles(a.residuals + t), loadDoubles(a.fallBar + t));
        const Doubles slope = hn::Max(hn::Sub(highest, residuals), hn::Zero(f64));
        const Doubles curvature = hn::NegMulAdd(hn::Set(f64, 2), loadDoubles(rowI + t),
                                                hn::Add(diagonal, loadDoubles(a.diagonal + t)));
        partner.offer(hn::Div(hn::Mul(slope, slope), hn::Max(curvature, hn::Set(f64, leastCurvature))), rows);
    }
    return partner.row();
}

const CpuKernels* kernelTable() {
    static constexpr CpuKernels table{addPanel<float>, addPanel<double>, kernelRow,    kernelOfDots,
                                      addRows,         takeStep,         choosePartner};
    return &table;
}

} // namespace
} // namespace framerace::svm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::svm {

HWY_EXPORT(kernelTable);

const CpuKernels& cpuKernels() {
    return *HWY_DYNAMIC_DISPATCH(kernelTable)();
}

} // namespace framerace::svm
#endif
