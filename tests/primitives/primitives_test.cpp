#include "engine/support/opencv.h"
#include "kernels/core/error.h"
#include "kernels/primitives/integral.h"
#include "kernels/primitives/primitives.h"
#include "tests/support/support.h"

#include <hwy/targets.h>
#include <opencv2/imgproc.hpp>

using namespace framerace;
using namespace framerace::primitives;

Q_DECLARE_METATYPE(Execution)

namespace {

constexpr std::array kinds{IntegralKind::Upright, IntegralKind::Squared, IntegralKind::Tilted};

std::vector<float> randomFloats(std::size_t count, std::mt19937& random) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() % 1000 + 1) / 997; });
    return values;
}

/// Returns what is wrong, if anything.
QString checkArrays(const Execution& execution, const std::vector<float>& input) {
    const auto near = [](float actual, double exact) {
        return std::abs(actual - exact) <= sumTolerance * exact;
    };
    Cube cube(execution);
    if (!std::ranges::equal(cube.run(input), input, {}, {}, [](float x) { return x * x * x; }))
        return "cube";
    Scan scan(execution);
    const Floats sums = scan.run(input);
    double total = 0;
    for (std::size_t at = 0; at < input.size(); ++at) {
        total += input[at];
        if (!near(sums[at], total))
            return QString("scan at %1").arg(at);
    }
    Reduce reduce(execution);
    for (const ReduceMethod method : {ReduceMethod::Cub, ReduceMethod::Tree}) {
        if (!near(reduce.run(input, {Reduction::Sum, method})[0], total))
            return "sum";
        if (reduce.run(input, {Reduction::Min, method})[0] != std::ranges::min(input))
            return "min";
    }
    return {};
}

/// Holds each kind of table, in one width of entry, to cv::integral.
template <typename Entry>
class TableChecker {
public:
    explicit TableChecker(const Execution& execution) {
        for (std::size_t kind = 0; kind < kinds.size(); ++kind)
            m_integrals.emplace_back(execution);
    }

    bool agrees(const Image& gray) {
        std::array<cv::Mat1d, kinds.size()> expected;
        cv::integral(toMat(gray.view()), expected[0], expected[1], expected[2], CV_64F, CV_64F);
        const auto same = [](double theirs, Entry own) {
            return static_cast<Entry>(static_cast<std::uint64_t>(theirs)) == own;
        };
        for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
            const IntegralTable<Entry> table = m_integrals[kind].run(gray.view(), {.kind = kinds[kind]});
            for (int y = 0; y <= gray.height(); ++y)
                if (!std::equal(expected[kind][y], expected[kind][y] + gray.width() + 1, table.row(y), same))
                    return false;
        }
        return true;
    }

private:
    std::vector<Integral<Entry>> m_integrals; ///< One for each kind, so that each reuses its buffers.
};

Image filled(Size size, std::uint8_t value) {
    Image image(size, 1);
    std::fill_n(image.data(), image.bytes(), value);
    return image;
}

bool equalizes(const Execution& execution, const Image& picture) {
    cv::Mat expected = toMat(picture.view()).clone();
    if (picture.channels() == 3)
        cv::cvtColor(expected, expected, cv::COLOR_BGR2GRAY);
    cv::equalizeHist(expected, expected);
    return cv::norm(expected, toMat(Equalize(execution).run(picture.view())), cv::NORM_INF) == 0;
}

} // namespace

#define FETCH_EXECUTION()                                                                                    \
    QFETCH_GLOBAL(Execution, execution);                                                                     \
    if (execution.target == Target::Cuda)                                                                    \
    REQUIRE_GPU()

class PrimitivesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase_data() {
        QTest::addColumn<Execution>("execution");
        QTest::newRow("serial") << Execution{Target::Serial};
        QTest::newRow("cpu") << Execution{Target::Cpu};
        QTest::newRow("cuda") << Execution{Target::Cuda};
    }

    void arraysOfAwkwardLengths() {
        FETCH_EXECUTION();
        std::mt19937 random(1);
        const int last = cuda::available() ? cuda::platform().devices.back().index : 0;
        for (const std::size_t count : {1, 2, 7, 64, 255, 257, 4099, 65'536, 65'537, 2'100'003}) {
            const std::vector<float> input = randomFloats(count, random);
            for (const std::vector<int>& gpus : {std::vector{0}, {last, 0, 0}}) {
                execution.gpus = gpus;
                const QString wrong = checkArrays(execution, input);
                QVERIFY2(wrong.isEmpty(), qPrintable(QString("%1 of %2").arg(wrong).arg(count)));
            }
        }
    }

    void sumsGoOnWhereAFloatWouldStall() {
        FETCH_EXECUTION();
        std::vector<float> input(1 << 21, 0.1F);
        input[0] = 1 << 22;
        QCOMPARE(checkArrays(execution, input), "");
    }

    void theLeastOfInfinitiesIsInfinite() {
        FETCH_EXECUTION();
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        const std::vector<float> input(256, INFINITY);
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            QCOMPARE(Reduce(execution).run(input, {Reduction::Min})[0], INFINITY);
        }
    }

    void integralsOfEveryWidthTo300() {
        FETCH_EXECUTION();
        std::mt19937 random(2);
        TableChecker<std::uint32_t> narrow(execution);
        TableChecker<std::uint64_t> wide(execution);
        std::vector<Size> sizes{{4500, 70}, {3, 5000}, {1001, 697}};
        for (int width = 1; width <= 300; ++width)
            sizes.push_back({width, test::between(1, 70, random)});
        for (const Size size : sizes) {
            const Image gray = test::randomPicture(size, 1, random);
            QVERIFY2(narrow.agrees(gray) && wide.agrees(gray), qPrintable(QString::number(size.width)));
        }
    }

    void aWhite8KImageNeedsMoreThan32Bits() {
        FETCH_EXECUTION();
        const Image white = filled({7680, 4320}, 255);
        QVERIFY(!fitsIn32Bits(white.size(), IntegralKind::Upright));
        QVERIFY(fitsIn32Bits({3840, 2160}, IntegralKind::Upright));
        for (const IntegralKind kind : {IntegralKind::Upright, IntegralKind::Squared}) {
            Integral<std::uint64_t> integral(execution);
            const IntegralTable<std::uint64_t> table = integral.run(white.view(), {.kind = kind});
            const std::uint64_t term = kind == IntegralKind::Squared ? 255 * 255 : 255;
            std::int64_t wrong = 0;
            for (int y = 0; y <= white.height(); ++y)
                for (int x = 0; x <= white.width(); ++x)
                    wrong += table.row(y)[x] != term * x * y ? 1 : 0;
            QCOMPARE(wrong, 0);
        }
        Integral<std::uint64_t> tilted(execution);
        // The triangle's rows hold 1, 3, 5, ... pixels, until they fill the picture's width.
        const std::uint64_t triangle = 3840 * 3840 + (4320 - 3840) * 7680;
        QCOMPARE(tilted.run(white.view(), {.kind = IntegralKind::Tilted}).row(4320)[3840], 255 * triangle);
    }

    void equalizingEqualsOpenCv() {
        FETCH_EXECUTION();
        std::mt19937 random(3);
        QVERIFY(equalizes(execution, filled({40, 30}, 77)));
        QVERIFY(equalizes(execution, filled({1, 1}, 0)));
        QVERIFY(equalizes(execution, test::randomPicture({1001, 333}, 1, random)));
        QVERIFY(equalizes(execution, test::randomPicture({97, 50}, 3, random)));
    }

    void emptyInputIsRefused() {
        FETCH_EXECUTION();
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { Scan(execution).run({}); }), "not 0");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { Equalize(execution).run({}); }), "empty");
    }

    /// Small enough for compute-sanitizer.
    void everyKernel() {
        FETCH_EXECUTION();
        std::mt19937 random(4);
        execution.gpus = {0, 0};
        QCOMPARE(checkArrays(execution, randomFloats(20'011, random)), "");
        for (const int width : {140, 141}) {
            const Image gray = test::randomPicture({width, 45}, 1, random);
            QVERIFY(TableChecker<std::uint32_t>(execution).agrees(gray));
            QVERIFY(TableChecker<std::uint64_t>(execution).agrees(gray));
        }
        QVERIFY(equalizes(execution, test::randomPicture({300, 20}, 3, random)));
    }

    void theGpusWalkAlongDiagonalsGivesTheTiltedTable() {
        std::mt19937 random(5);
        ThreadPool pool;
        for (const Size size : {Size{1, 1}, {31, 5}, {3, 200}, {500, 50}}) {
            std::vector<std::uint32_t> sums(integralEntries(size));
            std::vector<std::uint32_t> expected(sums.size());
            std::vector<std::uint32_t> walked(sums.size());
            integral(test::randomPicture(size, 1, random).view(), sums.data(), pool);
            tiltedIntegral(sums.data(), size, expected.data());
            const std::size_t pitch = integralPitch(size.width);
            for (int diagonal = 0; diagonal <= size.width; ++diagonal)
                sumRightSides(sums.data(), walked.data(), pitch, size, diagonal, std::identity());
            for (int diagonal = 0; diagonal <= size.width; ++diagonal)
                subtractLeftSides(sums.data(), walked.data(), pitch, size, diagonal, std::identity());
            QCOMPARE(walked, expected);
        }
    }
};

QTEST_GUILESS_MAIN(PrimitivesTest)
#include "primitives_test.moc"
