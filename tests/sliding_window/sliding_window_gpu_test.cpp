// The sliding window on CUDA and OpenCL devices. Without a GPU, OpenCL runs on PoCL.

#include "kernels/core/error.h"
#include "tests/sliding_window/cases.h"

using namespace framerace;
using namespace framerace::test;

namespace {

void checkAgreement(window::Detector detector, int cases) {
    QCOMPARE(firstDifference(detector, randomWindowCases(cases)).c_str(), "");
    QCOMPARE(firstDifference(detector, extremeWindowCases()).c_str(), "");
}

/// Phases, a moving threshold, the widest sums and cancelling.
void checkUse(window::Detector detector) {
    const Image picture = portrait();
    window::Detector reference;
    for (const double threshold : {4.75, 1.0, 9.0}) {
        detector.prepare(picture.view(), stockFaces(), {.threshold = threshold});
        detector.upload();
        detector.compute();
        detector.compute();
        COMPARE_FOUND("phases", detector.result(),
                      reference.run(picture.view(), stockFaces(), {.threshold = threshold}));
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
        window::Detector detector({Target::Cuda});
        QCOMPARE(firstDifference(detector, randomWindowCases(6)).c_str(), "");
        QCOMPARE(firstDifference(detector, {extremeWindowCases().front()}).c_str(), "");
    }

    void cudaAgrees() {
        REQUIRE_GPU();
        checkAgreement(window::Detector({Target::Cuda}), 60);
        const int last = cuda::platform().devices.back().index;
        checkAgreement(window::Detector({.target = Target::Cuda, .gpus = {last, 0, last}}), 12);
    }

    void cudaInUse() {
        REQUIRE_GPU();
        checkUse(window::Detector({Target::Cuda}));
    }

    void cudaStreamAllocatesNothing() {
        REQUIRE_GPU();
        window::Detector detector({Target::Cuda});
        std::mt19937 random(1);
        std::size_t allocations = 0;
        for (int frame = 0; frame < 20; ++frame) {
            detector.run(randomPicture({640, 480}, 3, random).view(), stockFaces());
            allocations = frame == 0 ? cuda::memoryUse().allocations : allocations;
        }
        QCOMPARE(cuda::memoryUse().allocations, allocations);
    }

    void cudaRecoversFromOutOfMemory() {
        REQUIRE_GPU();
        window::Detector detector({Target::Cuda});
        cuda::setMemoryLimit(1 << 20);
        const QString message =
            thrownBy<UnavailableError>([&] { detector.run(portrait().view(), stockFaces()); });
        cuda::setMemoryLimit(0);
        VERIFY_CONTAINS(message, "out of memory");
        QCOMPARE(firstDifference(detector, randomWindowCases(2)).c_str(), "");
    }

    void openClAgrees() {
        REQUIRE_OPENCL();
        for (const opencl::DeviceInfo& device : opencl::platform().devices)
            checkAgreement(window::Detector(device), 24);
    }

    /// A CPU device also runs the form for GPUs, with the least local memory that OpenCL 1.2 promises.
    void openClAgreesAsAnIntegratedGpu() {
        REQUIRE_OPENCL();
        opencl::DeviceInfo modest = opencl::device(0);
        modest.type = opencl::DeviceType::Gpu;
        modest.localBytes = 32 << 10;
        checkAgreement(window::Detector(modest), 24);
    }

    void openClInUse() {
        REQUIRE_OPENCL();
        checkUse(window::Detector(opencl::device(0)));
    }
};

QTEST_GUILESS_MAIN(SlidingWindowGpuTest)
#include "sliding_window_gpu_test.moc"
