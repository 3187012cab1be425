#include "kernels/svm/fixed_point.h"

#include "kernels/core/error.h"

#include <numbers>
#include <numeric>

namespace framerace::svm {

namespace {

/// Leaves room below 2^31 for the rounding of up to 2^40 features.
constexpr double longestIntegerRow = 0x1p31 - 0x1p20;

/// How far a kernel value can move if each row does by `moved`, relative to the value that the header names.
double errorOf(const Kernel& kernel, double moved, double norm) {
    // exp(-gamma d²) is nowhere steeper in d than sqrt(2 gamma / e). The second term is for rbf() itself.
    if (kernel.type == KernelType::Rbf)
        return std::sqrt(2 * kernel.gamma / std::numbers::e) * 2 * moved + 0x1p-28;
    const double ofDot = (2 * norm + moved) * moved;
    if (kernel.type == KernelType::Linear)
        return ofDot / (norm * norm);
    const double ofArgument = std::fabs(kernel.gamma) * ofDot;
    const double argument = std::fabs(kernel.gamma) * norm * norm + std::fabs(kernel.coef0);
    return kernel.type == KernelType::Sigmoid ? ofArgument / std::tanh(argument)
                                              : std::expm1(kernel.degree * ofArgument / argument);
}

} // namespace

RowNorms normsOf(const MatrixView<double>& rows, std::span<const double> centre,
                 const std::stop_token& stop) {
    if (rows.rows == 0)
        return {};
    std::vector<double> squares(rows.rows);
    for (int row = 0; row < rows.rows; ++row) {
        throwIfStopped(stop);
        squares[row] = std::transform_reduce(centre.begin(), centre.end(), rows.row(row), 0.0, std::plus(),
                                             [](double mean, double x) { return (x - mean) * (x - mean); });
    }
    const auto middle = squares.begin() + rows.rows / 2;
    std::ranges::nth_element(squares, middle);
    return {std::sqrt(*std::max_element(middle, squares.end())), std::sqrt(*middle)};
}

std::optional<FixedPointKernel> fixedPointKernel(const Kernel& kernel, int columns, const RowNorms& norms) {
    if (!(norms.longest > 0x1p-20 && norms.longest < 0x1p40)) // Beyond these, `unit` or a value may not fit.
        return std::nullopt;
    const double largestScale = longestIntegerRow / norms.longest;
    FixedPointKernel fixed{kernel, std::ldexp(1.0, std::ilogb(largestScale))};
    if (kernel.type == KernelType::Rbf) {
        // This scale turns the multiplication by gamma into a shift.
        const double halvings = kernel.gamma * std::numbers::log2e;
        const double perHalving = largestScale * largestScale / halvings;
        if (!(perHalving >= 0x1p32 && perHalving < 0x1p96))
            return std::nullopt;
        fixed.shift = std::ilogb(perHalving) - 32;
        fixed.scale = std::sqrt(std::ldexp(halvings, 32 + fixed.shift));
    }
    fixed.unit = static_cast<float>(1 / (fixed.scale * fixed.scale));

    // Each feature moves by half an integer, and by the roundings of double, which are far below 1 / 1000.
    const double moved = 0.501 * std::sqrt(columns) / fixed.scale;
    if (!(errorOf(kernel, moved, norms.median) <= floatRounding))
        return std::nullopt;
    return fixed;
}

} // namespace framerace::svm
