#include "engine/algorithms/canny/canny_algorithm.h"
#include "engine/support/opencv.h"
#include "kernels/canny/gpu_tile_peaks.h"
#include "kernels/core/error.h"
#include "tests/canny/cases.h"
#include "tests/canny/heap_meter.h"
#include "tests/canny/kernel_model.h"

#include <QScopeGuard>
#include <hwy/targets.h>
#include <opencv2/imgproc.hpp>

#include <thread>

using namespace framerace;
using namespace framerace::canny;
using namespace framerace::test;

namespace {

const Execution serial{Target::Serial};

Image toImage(const cv::Mat& mat) {
    return Image::copyOf(toView(mat));
}

Image openCvEdges(const CannyCase& c) {
    const canny::Params& params = c.params;
    const cv::Size window(params.filterSize, params.filterSize);
    cv::Mat pixels = toMat(c.image).clone();
    if (pixels.channels() == 3 && params.color == Color::Gray)
        cv::cvtColor(pixels, pixels, cv::COLOR_BGR2GRAY);
    if (params.smoothing == Smoothing::Box)
        cv::blur(pixels, pixels, window);
    else
        cv::GaussianBlur(pixels, pixels, window, params.sigma);
    cv::Mat edges;
    cv::Canny(pixels, edges, params.low, params.high, params.aperture, params.norm == Norm::L2);
    return toImage(edges);
}

bool openCvOffers(const canny::Params& params) {
    return params.gradient == Gradient::Sobel &&
           (params.smoothing == Smoothing::Gaussian || params.filterSize <= 127);
}

} // namespace

class CannyTest : public QObject {
    Q_OBJECT

    std::vector<CannyCase> m_cases;
    std::vector<Image> m_expected; ///< By `serial`.

private Q_SLOTS:
    void initTestCase() {
        configureOpenCv(0);
        m_cases = cornerCases();
        std::ranges::move(randomCases(120, 7), std::back_inserter(m_cases));
        for (const CannyCase& c : m_cases)
            m_expected.push_back(detect(c.image, c.params, serial));
        const auto withEdges =
            std::ranges::count_if(m_expected, [](const Image& mask) { return edgeCount(mask) > 0; });
        QCOMPARE_GT(withEdges, std::ssize(m_cases) * 2 / 3);
    }

    void serialEqualsOpenCv() {
        for (std::size_t i = 0; i < m_cases.size(); ++i)
            if (openCvOffers(m_cases[i].params))
                COMPARE_MASKS(m_cases[i], m_expected[i], openCvEdges(m_cases[i]));
    }

    void wideGradientIsLastColumnMinusFirst() {
        // Column x holds x * x, so a window of 5 at x sees 5 * ((x + 2)^2 - (x - 2)^2) = 40 x, up to x = 13.
        Image ramp({16, 9}, 1);
        for (int i = 0; i < 16 * 9; ++i)
            ramp.data()[i] = i % 16 * (i % 16);
        canny::Params params{
            .filterSize = 1, .gradient = Gradient::Wide, .aperture = 5, .low = 0, .high = 519};
        const Image edges = detect(ramp.view(), params, serial);
        QCOMPARE(edgeCount(edges), 9);
        QCOMPARE(edges.row(4)[13], 255);
        params.high = 520;
        QCOMPARE(edgeCount(detect(ramp.view(), params, serial)), 0);
    }

    void cpuEqualsSerialOnEveryInstructionSet() {
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        int threads = 0;
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            qInfo("%s", hwy::TargetName(target));
            hwy::SetSupportedTargetsForTest(target);
            Detector detector({Target::Cpu, threads++ % 2});
            for (std::size_t i = 0; i < m_cases.size(); ++i) {
                detector.prepare(m_cases[i].image, m_cases[i].params);
                detector.process();
                COMPARE_MASKS(m_cases[i], detector.result().toImage(), m_expected[i]);
            }
        }
    }

    void kernelLogicEqualsSerial() {
        for (int i = 0; i < std::ssize(m_cases); ++i) {
            const CannyCase& c = m_cases[i];
            COMPARE_MASKS(c, runKernelsOnHost(c.image, c.params, 1 + i % 3, 1 + i % 4), m_expected[i]);
        }
    }

    void tensorCoreLogicEqualsSerial() {
        for (int size = 7; size <= 39; size += 2) {
            for (const Size shape : {Size{96, 75}, Size{61 + size, 40}, Size{1 + size / 3, 1 + size % 7}}) {
                const CannyCase c(noisePicture(shape, size % 3 == 0 ? 3 : 1, size),
                                  {.filterSize = size,
                                   .smoothing = size % 8 == 1 ? Smoothing::Box : Smoothing::Gaussian,
                                   .low = 0,
                                   .high = 4,
                                   .color = Color::Channels});
                COMPARE_MASKS(c, runKernelsOnHost(c.image, c.params, 1 + size % 3 % 2, 1 + size % 5, true),
                              detect(c.image, c.params, serial));
            }
        }
    }

    void tileSearchComparesTheSameNeighbours() {
        // Each direction has a bar of its own.
        constexpr int magnitudes[3][3] = {{10, 0, 30}, {0, 0, 40}, {0, 20, 0}};
        const auto column = [&](int i) {
            return gpu::Magnitudes{magnitudes[0][i], magnitudes[1][i], magnitudes[2][i]};
        };
        constexpr int steepest = 4 * 255;
        constexpr double unit = gpu::Halves::unit;
        for (int x = -steepest; x <= steepest; ++x)
            for (int y = -steepest; y <= steepest; ++y)
                if (gpu::TileSearch::barOf(x * unit, y * unit, column(0), column(1), column(2)) !=
                    peakBar(x, y, magnitudes[0] + 1, magnitudes[1] + 1, magnitudes[2] + 1))
                    QFAIL(qPrintable(QString("gradient %1, %2").arg(x).arg(y)));
    }

    void everyFilterSizeBlursAsOpenCv() {
        const Image picture = noisePicture({150, 20}, 1, 1);
        cv::Mat expected;
        for (int size = 1; size <= maxFilterSize; size += 2) {
            for (const double sigma : {0.0, 0.07 * size}) {
                const CannyCase c(picture, {.filterSize = size, .sigma = sigma});
                cv::GaussianBlur(toMat(c.image), expected, {size, size}, sigma);
                COMPARE_MASKS(c, drawStep(c.image, c.params, Step::Blurred), toImage(expected));
            }
            const CannyCase c(picture, {.filterSize = size, .smoothing = Smoothing::Box});
            cv::blur(toMat(c.image), expected, {size, size});
            if (openCvOffers(c.params))
                COMPARE_MASKS(c, drawStep(c.image, c.params, Step::Blurred), toImage(expected));
        }
    }

    void everyColourTurnsGrayAsInOpenCv() {
        Image colours({4096, 4096}, 3);
        for (int i = 0; i < 1 << 24; ++i)
            std::memcpy(colours.data() + 3 * std::size_t(i), &i, 3);
        const CannyCase c(colours, {.filterSize = 1});
        cv::Mat gray;
        cv::cvtColor(toMat(c.image), gray, cv::COLOR_BGR2GRAY);
        COMPARE_MASKS(c, drawStep(c.image, c.params, Step::Blurred), toImage(gray));
    }

    void largeColourPhoto() {
        cv::Mat large;
        cv::resize(toMat(loadPicture(installedFile("samples/astronaut.png"), 3).view()), large, {3456, 5184});
        const Image picture = toImage(large);
        for (const int size : {9, 35}) {
            const CannyCase c(picture, {.filterSize = size, .low = 10, .high = 30, .color = Color::Channels});
            const Image expected = openCvEdges(c);
            QCOMPARE_GT(edgeCount(expected), 50'000);
            COMPARE_MASKS(c, detect(c.image, c.params), expected);
        }
    }

    void thinPictures() {
        for (const CannyCase& c : thinCases()) {
            const Image expected = openCvEdges(c);
            COMPARE_MASKS(c, detect(c.image, c.params, serial), expected);
            COMPARE_MASKS(c, detect(c.image, c.params), expected);
            COMPARE_MASKS(c, runKernelsOnHost(c.image, c.params, 2, 2), expected);
        }
    }

    void spiralHangsOnOnePixel() {
        for (const bool seeded : {false, true}) {
            const CannyCase c(weakSpiral({1500, 1100}, seeded), spiralParams);
            const Image expected = openCvEdges(c);
            QVERIFY(seeded ? edgeCount(expected) > c.image.size().area() / 5 : edgeCount(expected) == 0);
            COMPARE_MASKS(c, detect(c.image, c.params, serial), expected);
            COMPARE_MASKS(c, detect(c.image, c.params), expected);
            COMPARE_MASKS(c, runKernelsOnHost(c.image, c.params, 2, 3), expected);
        }
    }

    void stepsShowWhatTheDetectorSees() {
        const Image picture = loadPicture(installedFile("samples/camera.png"), 1);
        const CannyCase c(picture, {});
        const Image peaks = drawStep(c.image, c.params, Step::Suppressed);
        const auto above = [&](double threshold) {
            return detect(c.image, {.low = threshold, .high = threshold});
        };
        COMPARE_MASKS(c, toImage(toMat(peaks.view()) >= weakPeak), above(c.params.low));
        COMPARE_MASKS(c, toImage(toMat(peaks.view()) == strongPeak), above(c.params.high));

        // Brightness rises downwards by 10 a row: a gradient of 80, a quarter turn from the right.
        Image ramp({20, 20}, 1);
        for (int y = 0; y < 20; ++y)
            std::fill_n(ramp.row(y), 20, 10 * y);
        QCOMPARE(drawStep(ramp.view(), {}, Step::Magnitude).row(10)[10], 255 * 80 / 180);
        QCOMPARE(drawStep(ramp.view(), {}, Step::Direction).row(10)[10], 1 + 255 / 4);
    }

    void descriptorMatchesTheLibrary() {
        const Algorithm algorithm = cannyAlgorithm();
        framerace::Params values = algorithm.defaults();
        QVERIFY(toCannyParams(values) == canny::Params{});
        const Image picture = noisePicture({40, 30}, 3, 1);
        for (const ViewSpec& view : algorithm.views)
            QVERIFY(algorithm.inspect({picture.view()}, values, view.id, {}).map->values.size() ==
                    picture.size());

        values.set("aperture", 9);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { algorithm.check(values); }), "3, 5 or 7");
        values.set("gradient", std::string("wide"));
        algorithm.check(values);
        QCOMPARE(algorithm.backend("opencv").whyUnsupported(values), "OpenCV has no wide gradient");
    }

    void badInputIsExplained() {
        const Image picture = noisePicture({8, 8}, 1, 1);
        const auto message = [](const ImageView& image, const canny::Params& params) {
            return thrownBy<InputError>([&] { detect(image, params); });
        };
        VERIFY_CONTAINS(message(picture.view(), {.filterSize = 4}), "filter size must be an odd number");
        VERIFY_CONTAINS(message(picture.view(), {.filterSize = 257}), "from 1 to 255, not 257");
        VERIFY_CONTAINS(message(picture.view(), {.sigma = -1}), "sigma");
        VERIFY_CONTAINS(message(picture.view(), {.gradient = Gradient::Wide, .aperture = 6}), "aperture");
        VERIFY_CONTAINS(message(picture.view(), {.low = std::nan("")}), "thresholds");
        VERIFY_CONTAINS(message({}, {}), "empty");
        VERIFY_CONTAINS(message({picture.data(), 2, 2, 4, 8}, {}), "4 channels");
        VERIFY_CONTAINS(message({picture.data(), 50'000, 50'000, 1, 50'000}, {}), "too large");
        VERIFY_CONTAINS(thrownBy<InputError>([] { Detector().process(); }), "prepare()");
        VERIFY_CONTAINS(thrownBy<InputError>([] { Detector({Target::Cuda, 0, {}}); }), "GPU set is empty");
        QVERIFY_THROWS_EXCEPTION(UnavailableError, Detector({Target::Cuda, 0, {99}}));
    }

    void cancelsMidwayAndRecovers() {
        const Image large = noisePicture({4000, 3000}, 3, 1);
        const canny::Params slow{
            .filterSize = 255, .gradient = Gradient::Wide, .aperture = 255, .color = Color::Channels};
        for (const Target target : {Target::Serial, Target::Cpu}) {
            Detector detector({target, 2});
            detector.prepare(large.view(), slow);
            std::stop_source stop;
            const std::jthread canceller([&] {
                std::this_thread::sleep_for(std::chrono::milliseconds(10));
                stop.request_stop();
            });
            const auto runUntilStopped = [&] {
                while (true)
                    detector.process(stop.get_token());
            };
            QVERIFY_THROWS_EXCEPTION(Cancelled, runUntilStopped());
            detector.prepare(m_cases.back().image, m_cases.back().params);
            detector.process();
            COMPARE_MASKS(m_cases.back(), detector.result().toImage(), m_expected.back());
        }
    }

    void memoryIsLinearAndSteady() {
        if (heapBytesRequested() == 0)
            QSKIP("a sanitizer owns the heap");
        std::vector<CannyCase> cases = thinCases();
        cases.push_back({noisePicture({1000, 700}, 3, 1), {.color = Color::Channels}});
        for (const Target target : {Target::Serial, Target::Cpu}) {
            for (const CannyCase& c : cases) {
                const Image nextFrame = Image::copyOf(c.image);
                const std::size_t atStart = heapBytesRequested();
                Detector detector({target, 2});
                detector.prepare(c.image, c.params);
                detector.process();
                const std::size_t afterFirst = heapBytesRequested();
                detector.prepare(nextFrame.view(), c.params);
                detector.process();
                QCOMPARE(heapBytesRequested(), afterFirst);
                QCOMPARE_LE(afterFirst - atStart, std::size_t(24 * c.image.size().area()));
            }
        }
    }
};

QTEST_GUILESS_MAIN(CannyTest)
#include "canny_test.moc"
