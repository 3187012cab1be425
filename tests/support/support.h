#pragma once

#include "kernels/core/image.h"
#include "kernels/cuda/devices.h"
#include "kernels/opencl/devices.h"

#include <QTest>

#include <random>
#include <string>

namespace framerace::test {

/// True if FRAMERACE_REQUIRE_GPU is set, which turns every GPU skip into a failure.
bool gpuRequired();

/// A file in the folder of real test data, or "" if it is absent. The folder is FRAMERACE_TEST_DATA, or else
/// ../shared/data beside the checkout.
std::string dataFile(const std::string& relative);

/// A file below share/framerace, such as "samples/astronaut.png".
std::string installedFile(const std::string& relative);

/// Decodes a picture to gray (1 channel) or BGR (3).
Image loadPicture(const std::string& path, int channels);

/// Shapes, gradients and noise, so that there are edges of every direction and strength.
Image randomPicture(Size size, int channels, std::mt19937& random);

/// The same pixels in the memory of GPU 0.
Image copyToGpu(const Image& image);

inline int between(int low, int high, std::mt19937& random) {
    return std::uniform_int_distribution<int>(low, high)(random);
}

/// The message of the exception of type `Expected` that `action` throws, or "(nothing thrown)".
template <typename Expected>
QString thrownBy(const auto& action) {
    try {
        action();
    } catch (const Expected& error) {
        return error.what();
    }
    return "(nothing thrown)";
}

} // namespace framerace::test

#define REQUIRE_GPU()                                                                                        \
    do {                                                                                                     \
        if (!framerace::cuda::available()) {                                                                 \
            const std::string whyNoGpu = "needs a GPU: " + framerace::cuda::platform().whyOff;               \
            if (framerace::test::gpuRequired())                                                              \
                QFAIL(whyNoGpu.c_str());                                                                     \
            QSKIP(whyNoGpu.c_str());                                                                         \
        }                                                                                                    \
    } while (false)

/// CI has PoCL, and sets FRAMERACE_REQUIRE_OPENCL so that its absence is a failure.
#define REQUIRE_OPENCL()                                                                                     \
    do {                                                                                                     \
        if (!framerace::opencl::available()) {                                                               \
            const std::string whyNot = "needs OpenCL: " + framerace::opencl::platform().whyOff;              \
            if (qEnvironmentVariableIsSet("FRAMERACE_REQUIRE_OPENCL"))                                       \
                QFAIL(whyNot.c_str());                                                                       \
            QSKIP(whyNot.c_str());                                                                           \
        }                                                                                                    \
    } while (false)

/// Skips the test unless test::dataFile(relative) exists.
#define REQUIRE_DATA(relative)                                                                               \
    do {                                                                                                     \
        if (framerace::test::dataFile(relative).empty())                                                     \
            QSKIP((std::string("needs the test data file ") + (relative)).c_str());                          \
    } while (false)

/// Fails, showing the text, unless it contains `part`.
#define VERIFY_CONTAINS(text, part)                                                                          \
    do {                                                                                                     \
        const QString& wholeText = (text);                                                                   \
        QVERIFY2(wholeText.contains(part), qPrintable(wholeText));                                           \
    } while (false)
