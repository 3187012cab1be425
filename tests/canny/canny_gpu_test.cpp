#include "kernels/core/error.h"
#include "tests/canny/cases.h"

#include <QScopeGuard>

#include <cstring>

using namespace framerace;
using namespace framerace::canny;
using namespace framerace::test;

namespace {

/// With one card, naming it again still runs all of the splitting.
std::vector<Execution> gpuSets() {
    std::vector<Execution> sets{
        {Target::Cuda, 0, {0}}, {Target::Cuda, 0, {0, 0}}, {Target::Cuda, 0, {0, 0, 0}}};
    if (cuda::platform().devices.size() > 1)
        sets.push_back({Target::Cuda, 0, {1, 0}});
    return sets;
}

/// Leaves the result as garbage, so that a pixel which the next run does not write shows.
Image takeResult(const Detector& detector) {
    const MaskView result = detector.result();
    Image mask = result.toImage();
    std::memset(const_cast<std::uint8_t*>(result.data), 0x5A, result.stride * result.size.height);
    return mask;
}

/// Every case on every GPU set, by both routes, against the CPU target, which canny_test holds to OpenCV.
void checkOnEverySet(const std::vector<CannyCase>& cases) {
    std::vector<Detector> detectors;
    for (const Execution& execution : gpuSets())
        detectors.emplace_back(execution);
    for (const CannyCase& c : cases) {
        const Image expected = detect(c.image, c.params);
        for (Detector& detector : detectors) {
            detector.prepare(c.image, c.params);
            detector.process();
            COMPARE_MASKS(c, takeResult(detector), expected);
            detector.upload();
            detector.compute();
            detector.compute();
            detector.download();
            COMPARE_MASKS(c, takeResult(detector), expected);
        }
    }
}

/// The bundled photo, repeated to fill `size`.
Image tiledPhoto(Size size, int channels, HostMemory memory) {
    const Image photo = loadPicture(installedFile("samples/astronaut.png"), channels);
    Image picture(size, channels, memory);
    for (int y = 0; y < size.height; ++y)
        for (std::size_t x = 0; x < picture.stride(); x += photo.stride())
            std::memcpy(picture.row(y) + x, photo.row(y % photo.height()),
                        std::min(photo.stride(), picture.stride() - x));
    return picture;
}

} // namespace

class CannyGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { REQUIRE_GPU(); }

    /// Every kernel on little data: the case to run under compute-sanitizer.
    void everyKernel() {
        const Image gray = noisePicture({200, 130}, 1, 1);
        const Image colour = noisePicture({67, 70}, 3, 2);
        std::vector<CannyCase> cases{
            {noisePicture({1, 1}, 1, 3), {}},
            {noisePicture({3, 100}, 1, 4),
             {.filterSize = 255, .smoothing = Smoothing::Box, .low = 0, .high = 2}},
            {weakSpiral({132, 100}, true), spiralParams},
            {gray, {.filterSize = 3, .low = 60, .high = 330}},
            {gray, {.high = 150}},
            {gray, {.filterSize = 7, .high = 120, .norm = Norm::L1}},
            {colour, {.filterSize = 3, .smoothing = Smoothing::Box, .high = 200}},
            {gray, {.filterSize = 35, .low = 1, .high = 9, .mask = MaskFormat::Bits}},
            {noisePicture({36, 40}, 3, 5), {.filterSize = 9, .aperture = 5, .low = 100, .high = 500}},
            {colour, {.color = Color::Channels}},
            {colour, {.filterSize = 7, .aperture = 7, .low = 5000, .high = 14000, .norm = Norm::L1}},
            {colour, {.gradient = Gradient::Wide, .aperture = 9, .high = 300, .color = Color::Channels}},
        };
        // Just enough bytes for process() to cut into chunks, and flat but for a strip to keep the tools
        // quick.
        Image chunked({1000, 550}, 3);
        std::memset(chunked.data(), 100, chunked.bytes());
        const Image strip = noisePicture({40, 550}, 3, 6);
        for (int y = 0; y < strip.height(); ++y)
            std::memcpy(chunked.row(y), strip.row(y), strip.stride());
        cases.push_back({chunked, {.filterSize = 1, .low = 0, .high = 560}});
        checkOnEverySet(cases);
    }

    void corners() { checkOnEverySet(cornerCases()); }
    void random() { checkOnEverySet(randomCases(200, 11)); }
    void thinPictures() { checkOnEverySet(thinCases()); }

    void largePictures() {
        const Image colour = tiledPhoto({3456, 5184}, 3, HostMemory::Pinned);
        std::vector<CannyCase> cases{
            {colour, {.filterSize = 9, .low = 10, .high = 30, .color = Color::Channels}},
            {colour,
             {.filterSize = 35, .low = 10, .high = 30, .color = Color::Channels, .mask = MaskFormat::Bits}},
            {noisePicture({4001, 3001}, 1, 1), {.filterSize = 1, .low = 0, .high = 1050}},
            {tiledPhoto({40'000, 300}, 1, HostMemory::Pageable),
             {.filterSize = 255, .gradient = Gradient::Wide, .aperture = 101, .low = 500, .high = 4000}},
            {colour, {}},
        };
        cases.back().image = colour.view().crop({5, 3, 3001, 2999});
        checkOnEverySet(cases);
    }

    void spiralHangsOnOnePixel() {
        const CannyCase seeded(weakSpiral({5184, 3456}, true), spiralParams);
        QCOMPARE_GT(edgeCount(detect(seeded.image, seeded.params, {Target::Cuda})), 4'000'000);
        checkOnEverySet({seeded, {weakSpiral({5184, 3456}, false), spiralParams}});
    }

    void streamAllocatesNothing() {
        for (const Size size : {Size{640, 480}, Size{1920, 1080}}) {
            Detector detector({Target::Cuda});
            std::size_t allocations = 0;
            for (int frame = 0; frame < 12; ++frame) {
                const Image noise = noisePicture(size, 3, frame + 1);
                const CannyCase c(frame % 2 == 0 ? noise : Image::copyOf(noise.view(), HostMemory::Pinned),
                                  {.filterSize = 3 + 2 * (frame / 4), .low = 20.0 + (frame >> 2)});
                detector.prepare(c.image, c.params);
                detector.process();
                COMPARE_MASKS(c, takeResult(detector), detect(c.image, c.params));
                if (frame == 0)
                    allocations = cuda::memoryUse().allocations;
            }
            QCOMPARE(cuda::memoryUse().allocations, allocations);
        }
    }

    void memoryIsLinear() {
        std::vector<CannyCase> cases = thinCases();
        cases.push_back({noisePicture({1001, 700}, 3, 1), {.filterSize = 35, .color = Color::Channels}});
        for (const Execution& execution : gpuSets()) {
            for (const CannyCase& c : cases) {
                Detector detector(execution);
                detector.prepare(c.image, c.params);
                QCOMPARE_LE(cuda::memoryUse().bytes, std::size_t(24 * c.image.size().area()));
                QCOMPARE_GE(detector.traffic().uploaded, c.storage.bytes());
            }
        }
        QCOMPARE(cuda::memoryUse().bytes, 0U);
    }

    void recoversFromOutOfMemoryAndCancelling() {
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const CannyCase small(noisePicture({100, 100}, 1, 1), {});
        const CannyCase large(noisePicture({2000, 2000}, 1, 2), {});
        std::stop_source stopped;
        stopped.request_stop();
        for (const Execution& execution : gpuSets()) {
            Detector detector(execution);
            const auto run = [&](const CannyCase& c, const std::stop_token& stop = {}) {
                detector.prepare(c.image, c.params);
                detector.process(stop);
                return takeResult(detector);
            };
            // Each limit fails at another allocation.
            for (const std::size_t megabytes : {1, 6, 10}) {
                cuda::setMemoryLimit(megabytes << 20);
                VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { run(large); }), "out of memory");
                COMPARE_MASKS(small, run(small), detect(small.image));
            }
            cuda::setMemoryLimit(0);
            QVERIFY_THROWS_EXCEPTION(Cancelled, run(large, stopped.get_token()));
            COMPARE_MASKS(large, run(large), detect(large.image));
        }
    }
};

QTEST_GUILESS_MAIN(CannyGpuTest)
#include "canny_gpu_test.moc"
