// The GPU's normaliser in float against OpenCV's in double.

#include "kernels/cascade/normaliser.h"
#include "tests/support/support.h"

#include <random>

using namespace framerace;
using namespace framerace::cascade;

namespace {

/// A window's sums, chosen so that area * squares - sum² is within one area of `spread`.
struct Sums {
    int area;
    std::uint32_t sum;
    std::uint64_t squares;

    Sums(int pixels, std::uint32_t total, std::uint64_t spread)
        : area(pixels), sum(total), squares((spread + std::uint64_t{total} * total) / pixels) {}

    float inDouble() const { return normaliserOf({0, 0, area, 1}, sum, squares); }
    float quick() const { return quickNormaliserOf({0, 0, area, 1}, sum, squares); }
};

/// Whether float gives the bits of double or no answer, however a GPU's estimate of the root errs.
bool neverWrong(const Sums& sums) {
    return std::ranges::all_of(std::array{-0x1p-22, 0.0, 0x1p-22}, [&](double error) {
        const auto estimate = [&](float x) { return static_cast<float>((1 + error) / std::sqrt(double{x})); };
        const float found = normaliserInFloat(sums.area, sums.sum, sums.squares, estimate);
        return found == undecidedNormaliser || found == sums.inDouble();
    });
}

} // namespace

class NormaliserTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void randomWindowsAreRightAndNearlyAllDecided() {
        std::mt19937_64 random(1);
        constexpr int windows = 1'000'000;
        int undecided = 0;
        for (int window = 0; window < windows; ++window) {
            const std::uint64_t area = 1 + random() % (4U << random() % 16);
            const Sums sums(static_cast<int>(area), random() % (255 * area),
                            random() % (16256 * area * area));
            QVERIFY(neverWrong(sums) && sums.quick() == sums.inDouble());
            undecided += normaliserInFloat(sums.area, sums.sum, sums.squares) == undecidedNormaliser;
        }
        QVERIFY(undecided > 0 && undecided < windows / 10'000);
    }

    /// These spreads put the true value as near as it gets to the middle between two floats.
    void valuesBetweenTwoFloats() {
        std::mt19937 random(2);
        for (int trial = 0; trial < 200'000; ++trial) {
            const double middle = std::ldexp((1 << 23) + random() % (1 << 23) + 0.5, -47 + trial % 6);
            for (const int step : {-300, -1, 0, 1, 300}) {
                const Sums sums(1, 0, std::llround(1 / (middle * middle)) + step);
                QVERIFY(neverWrong(sums) && sums.quick() == sums.inDouble());
            }
        }
    }

    void windowsAtTheLimitOfFlatness() {
        for (const std::uint64_t area : {1, 18 * 18, 22 * 22, 62 * 14, 100'003, 1 << 17}) {
            int tested = 0;
            constexpr int each = 20'000;
            for (int sum = 0; sum < each; ++sum) {
                const Sums sums(static_cast<int>(area), sum, (100 * area + sum % 5) * area);
                QVERIFY(neverWrong(sums) && sums.quick() == sums.inDouble());
                tested += sums.quick() != 0;
            }
            QVERIFY(tested > 0 && tested < each);
        }
    }

    void evenAndHugeWindows() {
        QCOMPARE(normaliserInFloat(400, 400 * 7, 400 * 49), 0.0F);
        QCOMPARE(normaliserInFloat(90'000, 90'000 * 255, 5),
                 0.0F); // OpenCV's squares wrap around at 32 bits.
        const Sums huge(4'000'000, 500'000'000, 1ULL << 57);
        QCOMPARE(normaliserInFloat(huge.area, huge.sum, huge.squares), undecidedNormaliser);
        QVERIFY(huge.quick() > 0 && huge.quick() == huge.inDouble());
    }
};

QTEST_GUILESS_MAIN(NormaliserTest)
#include "normaliser_test.moc"
