// Lets each allocation and each launch of every algorithm fail in turn.

#include "engine/media/frame_pool.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "tests/support/catalog.h"
#include "tests/support/gpu_faults.h"
#include "tests/support/support.h"

using namespace framerace;
using test::GpuFault;

Q_DECLARE_METATYPE(GpuFault::Kind)

class GpuFaultTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { REQUIRE_GPU(); }

    void eachFailureIsReportedAndLeavesNothingBehind_data() {
        QTest::addColumn<Job>("job");
        QTest::addColumn<GpuFault::Kind>("kind");
        for (const AlgorithmPtr& entry : test::catalog().all()) {
            const Algorithm& algorithm = *entry;
            for (const std::vector<int>& gpus : {std::vector{0}, {0, 0}}) {
                Job job = defaultJob(entry);
                job.backend = "cuda";
                job.resources.gpus = gpus;
                const char* id = algorithm.id.c_str();
                QTest::addRow("%s x%zu allocation", id, gpus.size()) << job << GpuFault::Kind::Allocation;
                QTest::addRow("%s x%zu launch", id, gpus.size()) << job << GpuFault::Kind::Loss;
            }
        }
    }

    void eachFailureIsReportedAndLeavesNothingBehind() {
        QFETCH(Job, job);
        QFETCH(GpuFault::Kind, kind);
        const Input input = makeInput(readFirstFrame(job.input), job);
        const Output expected = Runner().run(job, input).output;
        const auto isRight = [&](const Result& result) {
            return job.algorithm->compare(expected, result.output).identical();
        };
        const std::size_t heldBefore = cuda::memoryUse().bytes;
        int faults = 0;
        for (;; ++faults) {
            QCOMPARE(cuda::memoryUse().bytes, heldBefore);
            const Timing timing = faults % 2 == 0 ? Timing::EndToEnd : Timing::Phases;
            Runner runner;
            try {
                const GpuFault fault(kind, faults);
                // Work may get by with less memory, but must never give a wrong answer.
                QVERIFY2(isRight(runner.run(job, input, timing)), qPrintable(QString::number(faults)));
                if (!GpuFault::struck())
                    break;
            } catch (const UnavailableError& error) {
                // After a loss, another worker's allocation may be the first to report it.
                VERIFY_CONTAINS(error.what(), kind == GpuFault::Kind::Loss ? "GPU 0 " : "out of memory");
            }
            QVERIFY2(isRight(runner.run(job, input, timing)), qPrintable(QString::number(faults)));
        }
        QVERIFY(faults > 0);
        qInfo("%d faults", faults);
    }

    void videoIsDecodedWithoutPinnedMemory() {
        const GpuFault fault(GpuFault::Kind::Allocation, 0);
        QCOMPARE(FramePool(HostMemory::Pinned).take({64, 48}).bytes(), 64 * 48 * 3);
        QVERIFY(GpuFault::struck());
    }
};

QTEST_GUILESS_MAIN(GpuFaultTest)
#include "gpu_fault_test.moc"
