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
        cascade::Detector cpu;
        for (const std::vector<int>& set : sets) {
            cascade::Detector gpu(onGpus(set));
            for (const CascadeCase& test : cases)
                COMPARE_FOUND(test.name + " on " + std::to_string(set.size()) + " GPUs", test.run(gpu),
                              test.run(cpu));
        }
    }

    void checkFiles(const std::vector<std::string>& paths) const {
        cascade::Detector one(onGpus({0}));
        cascade::Detector two(onGpus({0, 0}));
        for (const std::string& path : paths) {
            const Cascade cascade = Cascade::load(path);
            const cascade::Params raw{.scaleFactor = 1.2, .minNeighbors = 0};
            COMPARE_FOUND(path, one.run(m_portrait.view(), {cascade}, raw),
                          detectWithOpenCv(path, m_portrait.view(), raw));
            COMPARE_FOUND(path, two.run(m_portrait.view(), {cascade}), cascade.detect(m_portrait.view()));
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
    void params() { check(optionCases(160), {{0}, {0, 0}, {0, 0, 0}}); }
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
        cascade::Detector cpu;
        cascade::Detector gpu(onGpus({0}));
        std::vector<std::size_t> counts;
        for (int side = 64; side <= 448; side += 64) {
            const ImageView view = m_portrait.view().crop({0, 0, side, side});
            counts.push_back(cpu.run(view, cascades, {.minNeighbors = 0}).size());
            COMPARE_FOUND(std::to_string(side), gpu.run(view, cascades), cpu.run(view, cascades));
        }
        QVERIFY(counts.front() > 0 && counts.front() < cascade::maxClusteredHits);
        QVERIFY(counts.back() > cascade::maxClusteredHits);
    }

    void phasesEqualOneCall() {
        cascade::Detector detector(onGpus({0}));
        const cascade::Params params{.minNeighbors = 0, .equalize = true};
        detector.prepare(m_portrait.view(), {m_faces}, params);
        detector.upload();
        for (int round = 0; round < 2; ++round) {
            detector.compute();
            detector.download();
            COMPARE_FOUND("phases", detector.result(), m_faces.detect(m_portrait.view(), params));
        }
        QCOMPARE(detector.traffic().uploaded, m_portrait.bytes());
        QVERIFY(detector.traffic().downloaded > 0);
    }

    void aStreamAllocatesNothing() {
        for (const cascade::Params& params :
             {cascade::Params{},
              {.equalize = true, .cannyPruning = true, .scaling = cascade::Scaling::Features}}) {
            cascade::Detector detector(onGpus({0, 0}));
            std::size_t allocations = 0;
            for (int index = 0; index < 8; ++index) {
                const Image frame = Image::copyOf(m_portrait.view().crop({index * 9, index * 3, 400, 300}),
                                                  index % 2 == 0 ? HostMemory::Pinned : HostMemory::Pageable);
                COMPARE_FOUND("frame", detector.run(frame.view(), {m_faces}, params),
                              m_faces.detect(frame.view(), params));
                if (index == 0)
                    allocations = cuda::memoryUse().allocations;
            }
            QCOMPARE(cuda::memoryUse().allocations, allocations);
        }
    }

    void memoryPerPixel() {
        std::mt19937 random(2);
        const Image picture = randomPicture({1920, 1080}, 3, random);
        for (const cascade::Params& params :
             {cascade::Params{},
              {.scaleFactor = 1.01},
              {.cannyPruning = true, .scaling = cascade::Scaling::Features}}) {
            const std::size_t before = cuda::memoryUse().bytes;
            cascade::Detector detector(onGpus({0}));
            detector.run(picture.view(), {m_faces, stockCascade("haarcascade_lefteye_2splits")}, params);
            const auto perPixel =
                static_cast<std::int64_t>(cuda::memoryUse().bytes - before) / picture.size().area();
            qInfo("%d bytes per pixel", static_cast<int>(perPixel));
            QVERIFY(perPixel < 50);
        }
    }

    void twoDetectorsShareAGpu() {
        const auto agrees = [&](const Cascade& cascade) {
            const Found expected = cascade.detect(m_portrait.view(), {.minNeighbors = 0});
            cascade::Detector detector(onGpus({0}));
            for (int round = 0; round < 50; ++round)
                if (detector.run(m_portrait.view(), {cascade}, {.minNeighbors = 0}) != expected)
                    return false;
            return true;
        };
        std::future<bool> other =
            std::async(std::launch::async, agrees, stockCascade("haarcascade_frontalface_alt"));
        QVERIFY(agrees(m_faces));
        QVERIFY(other.get());
    }

    void failuresLeaveTheDetectorUsable() {
        cascade::Detector detector(onGpus({0, 0}));
        cuda::setMemoryLimit(cuda::memoryUse().bytes + (1 << 20));
        const QString refusal =
            thrownBy<UnavailableError>([&] { detector.run(m_portrait.view(), {m_faces}); });
        cuda::setMemoryLimit(0);
        VERIFY_CONTAINS(refusal, "out of memory");
        COMPARE_FOUND("after running out", detector.run(m_portrait.view(), {m_faces}),
                      m_faces.detect(m_portrait.view()));
        QVERIFY(isCancelledMidway(detector));
        COMPARE_FOUND("after cancelling", detector.run(m_portrait.view(), {m_faces}),
                      m_faces.detect(m_portrait.view()));
    }
};

QTEST_GUILESS_MAIN(CascadeGpuTest)
#include "cascade_gpu_test.moc"
