// The sliding window on CUDA and OpenCL devices. Without a GPU, OpenCL runs on PoCL.

#include "kernels/core/error.h"
#include "tests/window/cases.h"

using namespace framerace;
using namespace framerace::test;

namespace {

void checkAgreement(WindowDetector detector, int cases) {
    QCOMPARE(firstDifference(detector, randomWindowCases(cases)).c_str(), "");
    QCOMPARE(firstDifference(detector, extremeWindowCases()).c_str(), "");
}

/// Phases, a moving threshold, the widest sums and cancelling.
void checkUse(WindowDetector detector) {
    const Image picture = portrait();
    WindowDetector reference;
    for (const double threshold : {4.75, 1.0, 9.0}) {
        detector.prepare(picture.view(), stockFaces(), {.threshold = threshold});
        detector.upload();
        detector.compute();
        detector.compute();
        COMPARE_FOUND("phases", detector.detections(),
                      reference.detect(picture.view(), stockFaces(), {.threshold = threshold}));
    }
    QCOMPARE(detector.traffic().uploaded, picture.bytes());
    QVERIFY(isCancelledMidway(detector));
    const WindowCase wrapping = wrappingWindowCase();
    COMPARE_FOUND(wrapping.name, wrapping.run(detector), wrapping.run(reference));
}

} // namespace

class SlidingWindowGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// Small enough for compute-sanitizer.
    void everyKernel() {
        REQUIRE_GPU();
        WindowDetector detector({Target::Cuda});
        QCOMPARE(firstDifference(detector, randomWindowCases(6)).c_str(), "");
        QCOMPARE(firstDifference(detector, {extremeWindowCases().front()}).c_str(), "");
    }

    void cudaAgrees() {
        REQUIRE_GPU();
        checkAgreement(WindowDetector({Target::Cuda}), 60);
        const int last = cuda::platform().devices.back().index;
        checkAgreement(WindowDetector({.target = Target::Cuda, .gpus = {last, 0, last}}), 12);
    }

    void cudaInUse() {
        REQUIRE_GPU();
        checkUse(WindowDetector({Target::Cuda}));
    }

    void cudaStreamAllocatesNothing() {
        REQUIRE_GPU();
        WindowDetector detector({Target::Cuda});
        std::mt19937 random(1);
        std::size_t allocations = 0;
        for (int frame = 0; frame < 20; ++frame) {
            detector.detect(randomPicture({640, 480}, 3, random).view(), stockFaces());
            allocations = frame == 0 ? cuda::memoryUse().allocations : allocations;
        }
        QCOMPARE(cuda::memoryUse().allocations, allocations);
    }

    void cudaRecoversFromOutOfMemory() {
        REQUIRE_GPU();
        WindowDetector detector({Target::Cuda});
        cuda::setMemoryLimit(1 << 20);
        const QString message =
            thrownBy<UnavailableError>([&] { detector.detect(portrait().view(), stockFaces()); });
        cuda::setMemoryLimit(0);
        VERIFY_CONTAINS(message, "out of memory");
        QCOMPARE(firstDifference(detector, randomWindowCases(2)).c_str(), "");
    }

    void openClAgrees() {
        REQUIRE_OPENCL();
        for (const opencl::DeviceInfo& device : opencl::platform().devices)
            checkAgreement(WindowDetector(device), 24);
    }

    /// A CPU device also runs the form for GPUs, with the least local memory that OpenCL 1.2 promises.
    void openClAgreesAsAnIntegratedGpu() {
        REQUIRE_OPENCL();
        opencl::DeviceInfo modest = opencl::device(0);
        modest.type = opencl::DeviceType::Gpu;
        modest.localBytes = 32 << 10;
        checkAgreement(WindowDetector(modest), 24);
    }

    void openClInUse() {
        REQUIRE_OPENCL();
        checkUse(WindowDetector(opencl::device(0)));
    }
};

QTEST_GUILESS_MAIN(SlidingWindowGpuTest)
#include "sliding_window_gpu_test.moc"
