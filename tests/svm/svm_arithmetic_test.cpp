// What stands in for double in the GPU's training, against long double.

#include "kernels/svm/fixed_point.h"
#include "kernels/svm/float_pair.h"
#include "kernels/svm/tuned_model.h"
#include "tests/svm/cases.h"
#include "tests/svm/kernel_model.h"

#include <random>

using namespace framerace;
using namespace framerace::svm;
using namespace framerace::test;

namespace {

using Row = std::span<const double>;

long double trueValue(const Kernel& kernel, Row x, Row v) {
    long double dot = 0;
    long double distance = 0;
    for (std::size_t k = 0; k < x.size(); ++k) {
        const long double feature = x[k];
        dot += feature * v[k];
        distance += (feature - v[k]) * (feature - v[k]);
    }
    if (kernel.type == KernelType::Rbf)
        return std::exp(-kernel.gamma * distance);
    const long double argument = kernel.gamma * dot + kernel.coef0;
    if (kernel.type == KernelType::Sigmoid)
        return std::tanh(argument);
    return kernel.type == KernelType::Linear ? dot : std::pow(argument, kernel.degree);
}

std::optional<FixedPointKernel> fixedFor(const Kernel& kernel, const MatrixView<double>& rows) {
    return fixedPointKernel(kernel, rows.columns, normsOf(rows, centreOf(rows, kernel), {}));
}

/// Each value is the rounding to float of a number within the bound.
void checkValues(const Kernel& kernel, const MatrixView<double>& rows) {
    QVERIFY(fixedFor(kernel, rows).has_value());
    const Matrix<float> values = kernelMatrixOnHost(rows, kernel, Card::SlowDouble);
    const auto row = [&](int index) { return rows.slice(index, 1).values(); };
    long double largest = 0;
    for (int i = 0; i < rows.rows; ++i)
        largest = std::max(largest, std::abs(trueValue(kernel, row(i), row(i))));
    for (int i = 0; i < rows.rows; ++i) {
        for (int j = 0; j <= i; ++j) {
            const long double expected = trueValue(kernel, row(i), row(j));
            const float value = values.row(i)[j];
            QVERIFY(value == values.row(j)[i]);
            QVERIFY(value >= static_cast<float>(expected - floatRounding * largest));
            QVERIFY(value <= static_cast<float>(expected + floatRounding * largest));
            QVERIFY(kernel.type != KernelType::Rbf || i != j || value == 1);
        }
    }
}

} // namespace

class SvmArithmeticTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void powersOfTwoAreWithinTheirBound() {
        for (std::uint64_t fraction = 0; fraction <= UINT32_MAX; fraction += 3 * 5 * 257)
            QVERIFY(std::abs(halvedBy(fraction) - std::exp2(32 - static_cast<double>(fraction) * 0x1p-32)) <=
                    15);
    }

    void everyKernelIsAsGoodAsItsFloat() {
        for (const int columns : {1, 3, 19})
            for (const Kernel& kernel : everyKernelType(columns))
                checkValues(kernel, clouds(80, columns, 3, 1).rows.view());
        checkValues({KernelType::Rbf, 1.0 / 784}, clouds(40, 784, 3, 2).rows.view());
        checkValues({KernelType::Rbf, 1}, clouds(80, 4, 3, 3, 1000).rows.view());
        for (const double gamma : {0x1p-15, 0.3, 8.0, 100.0}) // The last cuts values off at 2^-90.
            checkValues({KernelType::Rbf, gamma}, clouds(80, 5, 3, 4).rows.view());
    }

    /// They take the whole of 64 bits.
    void theLongestRowsCanBeOpposite() {
        for (const double length : {0.999, 1.0, 1.4, 1.99}) {
            const std::vector<double> values{length, 0, -length, 0};
            checkValues({KernelType::Rbf, 0.25}, {values.data(), 2, 2});
            checkValues({KernelType::Linear}, {values.data(), 2, 2});
        }
    }

    void rowsThatNeedMoreBitsAreLeftToDouble() {
        DataSet data = clouds(50, 4, 2, 1);
        QVERIFY(!fixedFor({KernelType::Rbf, 1e6}, data.rows.view()));
        QVERIFY(!fixedFor({KernelType::Rbf, 1e-30}, data.rows.view()));
        QVERIFY(!fixedFor({KernelType::Rbf, -1}, data.rows.view()));
        data.rows.row(7)[2] = 1e5; // One outlier takes the bits of all other rows.
        for (const Kernel& kernel : everyKernelType(4))
            QVERIFY(!fixedFor(kernel, data.rows.view()));
        for (const double longest : {0.0, 1e-30, 1e30, HUGE_VAL})
            QVERIFY(!fixedPointKernel({KernelType::Linear}, 4, {longest, longest}));
    }

    void aStepInTwoFloatsKeeps44Bits() {
        std::mt19937 random(1);
        const auto number = [&] {
            const int exponent = static_cast<int>(random() % 30) - 15;
            return std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), exponent);
        };
        for (int step = 0; step < 300'000; ++step) {
            const double length = std::abs(number());
            const auto ofFaller = static_cast<float>(number());
            const auto ofRiser = static_cast<float>(number());
            const long double change = length * (static_cast<long double>(ofFaller) - ofRiser);
            // Every other step nearly cancels the residual, as those near the solution do.
            const double residual =
                step % 2 == 0 ? number() : static_cast<double>(-change) * (1 + number() / 1e5);
            const FloatPair after = afterStep(FloatPair(residual), FloatPair(length), ofFaller, ofRiser);
            const long double size = std::max<long double>(std::abs(residual), std::abs(change));
            QVERIFY(std::abs(static_cast<double>(after) - (residual + change)) <= 0x1p-44 * size);
            QVERIFY(after.high + after.low == after.high);
        }
        QCOMPARE(differenceOf(FloatPair(1 + 0x1p-40), FloatPair(1.0)) * 0x1p40F, 1.0F);
    }
};

QTEST_GUILESS_MAIN(SvmArithmeticTest)
#include "svm_arithmetic_test.moc"
