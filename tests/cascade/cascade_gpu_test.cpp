// The GPU detector against the CPU's, which cascade_test holds to the reference and to OpenCV.

#include "kernels/cascade/gpu_schedule.h"
#include "kernels/core/error.h"
#include "tests/cascade/cases.h"
#include "tests/cascade/models.h"

#include <future>

using namespace framerace;
using namespace framerace::test;

namespace {

Execution onGpus(const std::vector<int>& gpus) {
    return {Target::Cuda, 0, gpus};
}

} // namespace

class CascadeGpuTest : public QObject {
    Q_OBJECT

    static void check(const std::vector<CascadeCase>& cases,
                      const std::vector<std::vector<int>>& sets = {{0}, {0, 0}}) {
        CascadeDetector cpu;
        for (const std::vector<int>& set : sets) {
            CascadeDetector gpu(onGpus(set));
            for (const CascadeCase& test : cases)
                COMPARE_FOUND(test.name + " on " + std::to_string(set.size()) + " GPUs", test.run(gpu),
                              test.run(cpu));
        }
    }

    void checkFiles(const std::vector<std::string>& paths) const {
        CascadeDetector one(onGpus({0}));
        CascadeDetector two(onGpus({0, 0}));
        for (const std::string& path : paths) {
            const Cascade cascade = Cascade::load(path);
            const CascadeOptions raw{.scaleFactor = 1.2, .minNeighbors = 0};
            COMPARE_FOUND(path, one.detect(m_portrait.view(), {cascade}, raw),
                          detectWithOpenCv(path, m_portrait.view(), raw));
            COMPARE_FOUND(path, two.detect(m_portrait.view(), {cascade}), cascade.detect(m_portrait.view()));
        }
    }

    Image m_portrait = portrait();
    Cascade m_faces = stockCascade("haarcascade_frontalface_default");

private Q_SLOTS:
    void init() { REQUIRE_GPU(); }

    /// Reaches every kernel with little work, for compute-sanitizer.
    void everyKernel() { check(smallCases(), {{0}}); }

    void stockCascadesEqualOpenCv() { checkFiles(stockFiles()); }

    void sharedCascadesEqualOpenCv() {
        REQUIRE_DATA("cascades/stop_sign.xml");
        checkFiles(sharedFiles());
    }

    void permissiveCascades() { check(permissiveCases(200)); }
    void thresholdsOnTheValue() { check(borderlineCases()); }
    void options() { check(optionCases(160), {{0}, {0, 0}, {0, 0, 0}}); }
    void extremes() { check(extremeCases()); }

    void everyGpuOfTheMachine() {
        std::vector<int> all;
        for (const cuda::DeviceInfo& device : cuda::platform().devices)
            all.insert(all.begin(), device.index);
        check(optionCases(10), {all});
    }

    void aFullBufferGrows() {
        const Cascade everything =
            Cascade::parse(toXml(acceptingModel(cascade::FeatureType::Lbp, {24, 24})), "all");
        for (const int neighbours : {0, 3}) {
            const Found expected = everything.detect(m_portrait.view(), {.minNeighbors = neighbours});
            QVERIFY(neighbours > 0 || expected.size() > 400'000);
            COMPARE_FOUND("all",
                          everything.detect(m_portrait.view(), {.minNeighbors = neighbours}, onGpus({0})),
                          expected);
        }
    }

    /// Around the most hits that a GPU clusters itself, and with two cascades whose boxes coincide.
    void crowdsAreGrouped() {
        std::mt19937 random(3);
        const Cascade lenient = Cascade::parse(
            toXml(randomModel({.type = cascade::FeatureType::Lbp, .stages = 4}, random)), "lenient");
        const std::vector<Cascade> cascades{lenient, lenient};
        CascadeDetector cpu;
        CascadeDetector gpu(onGpus({0}));
        std::vector<std::size_t> counts;
        for (int side = 64; side <= 448; side += 64) {
            const ImageView view = m_portrait.view().crop({0, 0, side, side});
            counts.push_back(cpu.detect(view, cascades, {.minNeighbors = 0}).size());
            COMPARE_FOUND(std::to_string(side), gpu.detect(view, cascades), cpu.detect(view, cascades));
        }
        QVERIFY(counts.front() > 0 && counts.front() < cascade::maxClusteredHits);
        QVERIFY(counts.back() > cascade::maxClusteredHits);
    }

    void phasesEqualOneCall() {
        CascadeDetector detector(onGpus({0}));
        const CascadeOptions options{.minNeighbors = 0, .equalize = true};
        detector.prepare(m_portrait.view(), {m_faces}, options);
        detector.upload();
        for (int round = 0; round < 2; ++round) {
            detector.compute();
            detector.download();
            COMPARE_FOUND("phases", detector.detections(), m_faces.detect(m_portrait.view(), options));
        }
        QCOMPARE(detector.traffic().uploaded, m_portrait.bytes());
        QVERIFY(detector.traffic().downloaded > 0);
    }

    void aStreamAllocatesNothing() {
        for (const CascadeOptions& options :
             {CascadeOptions{}, {.equalize = true, .cannyPruning = true, .scaling = Scaling::Features}}) {
            CascadeDetector detector(onGpus({0, 0}));
            std::size_t allocations = 0;
            for (int index = 0; index < 8; ++index) {
                const Image frame = Image::copyOf(m_portrait.view().crop({index * 9, index * 3, 400, 300}),
                                                  index % 2 == 0 ? HostMemory::Pinned : HostMemory::Pageable);
                COMPARE_FOUND("frame", detector.detect(frame.view(), {m_faces}, options),
                              m_faces.detect(frame.view(), options));
                if (index == 0)
                    allocations = cuda::memoryUse().allocations;
            }
            QCOMPARE(cuda::memoryUse().allocations, allocations);
        }
    }

    void memoryPerPixel() {
        std::mt19937 random(2);
        const Image picture = randomPicture({1920, 1080}, 3, random);
        for (const CascadeOptions& options : {CascadeOptions{},
                                              {.scaleFactor = 1.01},
                                              {.cannyPruning = true, .scaling = Scaling::Features}}) {
            const std::size_t before = cuda::memoryUse().bytes;
            CascadeDetector detector(onGpus({0}));
            detector.detect(picture.view(), {m_faces, stockCascade("haarcascade_lefteye_2splits")}, options);
            const auto perPixel =
                static_cast<std::int64_t>(cuda::memoryUse().bytes - before) / picture.size().area();
            qInfo("%d bytes per pixel", static_cast<int>(perPixel));
            QVERIFY(perPixel < 50);
        }
    }

    void twoDetectorsShareAGpu() {
        const auto agrees = [&](const Cascade& cascade) {
            const Found expected = cascade.detect(m_portrait.view(), {.minNeighbors = 0});
            CascadeDetector detector(onGpus({0}));
            for (int round = 0; round < 50; ++round)
                if (detector.detect(m_portrait.view(), {cascade}, {.minNeighbors = 0}) != expected)
                    return false;
            return true;
        };
        std::future<bool> other =
            std::async(std::launch::async, agrees, stockCascade("haarcascade_frontalface_alt"));
        QVERIFY(agrees(m_faces));
        QVERIFY(other.get());
    }

    void failuresLeaveTheDetectorUsable() {
        CascadeDetector detector(onGpus({0, 0}));
        cuda::setMemoryLimit(cuda::memoryUse().bytes + (1 << 20));
        const QString refusal =
            thrownBy<UnavailableError>([&] { detector.detect(m_portrait.view(), {m_faces}); });
        cuda::setMemoryLimit(0);
        VERIFY_CONTAINS(refusal, "out of memory");
        COMPARE_FOUND("after running out", detector.detect(m_portrait.view(), {m_faces}),
                      m_faces.detect(m_portrait.view()));
        QVERIFY(isCancelledMidway(detector));
        COMPARE_FOUND("after cancelling", detector.detect(m_portrait.view(), {m_faces}),
                      m_faces.detect(m_portrait.view()));
    }
};

QTEST_GUILESS_MAIN(CascadeGpuTest)
#include "cascade_gpu_test.moc"
