#pragma once

#include "kernels/canny/canny.h"
#include "tests/support/support.h"

#include <vector>

namespace framerace::test {

struct CannyCase {
    Image storage;
    ImageView image; ///< Some or all of `storage`.
    canny::Params params;

    CannyCase(const Image& picture, const canny::Params& values)
        : storage(picture), image(picture.view()), params(values) {}

    /// "" if the masks are the same, else where they differ and what the case is.
    QString differences(const Image& actual, const Image& expected) const;
};

/// The conformance suite's parameters on gray and BGR pictures, half of them with padded, unaligned rows.
std::vector<CannyCase> randomCases(int count, unsigned seed);

/// Sizes around every width at which the tuned targets change their ways, filters wider than the picture,
/// the largest gradients, ties, and thresholds at and past their limits.
std::vector<CannyCase> cornerCases();

/// 3 x 600,000 and 600,000 x 3.
std::vector<CannyCase> thinCases();

Image noisePicture(Size size, int channels, unsigned seed);

/// With these, the outline of weakSpiral() is weak everywhere except at its bright pixel.
constexpr canny::Params spiralParams{.filterSize = 1, .low = 20, .high = 300};

/// A faint band that winds from the top left corner to the centre and fills the picture. Its outline is one
/// edge, which is kept only if the picture is `seeded` with a bright pixel at the band's inner end.
Image weakSpiral(Size size, bool seeded);

std::int64_t edgeCount(const Image& mask);

} // namespace framerace::test

#define COMPARE_MASKS(testCase, actual, expected)                                                            \
    do {                                                                                                     \
        const QString differences = (testCase).differences(actual, expected);                                \
        QVERIFY2(differences.isEmpty(), qPrintable(differences));                                            \
    } while (false)
