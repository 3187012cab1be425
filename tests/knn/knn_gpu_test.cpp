#include "kernels/core/error.h"
#include "kernels/core/portable.h"
#include "tests/knn/cases.h"
#include "tests/support/support.h"

#include <QScopeGuard>

#include <thread>

using namespace framerace;
using namespace framerace::knn;
using cases::Kind;

namespace {

/// The machine's cards in turn, from GPU 1 on, so that the lead is not the default device if there is a
/// choice.
Execution onGpus(int count) {
    Execution execution{Target::Cuda, 0, {}};
    for (int entry = 1; entry <= count; ++entry)
        execution.gpus.push_back(entry % static_cast<int>(cuda::platform().devices.size()));
    return execution;
}

/// Every path that the case's k allows, against the `cpu` target, which knn_test holds to the reference.
QString disagreementOnAnyPath(const cases::Case& problem, Searcher& gpu) {
    Searcher cpu;
    cpu.setReferences(problem.references.view(), problem.labels);
    const Neighbours expected = cpu.run(problem.queries.view(), {problem.k});
    gpu.setReferences(problem.references.view(), problem.labels);
    std::vector paths{Path::Batch, Path::Single};
    if (problem.queries.rows() == 1) // The second time, it sifts with halves if bytes were too coarse.
        paths.push_back(Path::Single);
    if (problem.k == 1)
        paths.push_back(Path::Nearest);
    for (const Path path : paths) {
        const QString found = cases::difference(gpu.run(problem.queries.view(), {problem.k, path}), expected);
        if (!found.isEmpty())
            return QString("%1, path %2: %3").arg(problem.name).arg(static_cast<int>(path)).arg(found);
    }
    return {};
}

/// Enough references for the single path to filter them.
cases::Shape siftedShape(int dimensions, int k) {
    return {cuda::device(onGpus(1).gpus[0]).multiprocessors * 400'000 / dimensions + 1, dimensions, 1, k};
}

/// Enough references for the batch path to try bytes in its last stages.
cases::Shape byteShape(int dimensions, int queries, int k) {
    const int multiprocessors = cuda::device(onGpus(1).gpus[0]).multiprocessors;
    return {40'000 + multiprocessors * (20'000'000 / roundUp(queries, 128) / dimensions), dimensions, queries,
            k};
}

auto limitMemory(std::size_t bytes) {
    cuda::setMemoryLimit(cuda::memoryUse().bytes + bytes);
    return qScopeGuard([] { cuda::setMemoryLimit(0); });
}

} // namespace

class KnnGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        REQUIRE_GPU();
        m_random.seed(6);
    }

    /// Small enough for compute-sanitizer.
    void everyKernel() {
        for (const int gpus : {1, 2}) {
            Searcher gpu(onGpus(gpus));
            QCOMPARE(disagreementOnAnyPath(cases::make(Kind::Clusters, {4000, 7, 3, 5}, m_random), gpu), "");
            QCOMPARE(disagreementOnAnyPath(cases::make(Kind::Uniform, {700, 164, 2, 1}, m_random), gpu), "");
        }
    }

    void everyKindOfData() {
        Searcher gpu(onGpus(1));
        for (int kind = 0; kind < cases::kindCount; ++kind)
            for (const cases::Shape shape : {cases::Shape{30000, 24, 140, 16}, {9000, 131, 20, 1}})
                QCOMPARE(disagreementOnAnyPath(cases::make(static_cast<Kind>(kind), shape, m_random), gpu),
                         "");
    }

    /// With everyKernel, for compute-sanitizer.
    void siftingKernels() {
        Searcher gpu(onGpus(1));
        QCOMPARE(disagreementOnAnyPath(cases::make(Kind::Uniform, siftedShape(1030, 3), m_random), gpu), "");
    }

    /// With everyKernel, for compute-sanitizer. Bytes suffice for the first kind, and not for the second.
    void byteKernels() {
        Searcher gpu(onGpus(1));
        for (const Kind kind : {Kind::Uniform, Kind::WildFeature})
            QCOMPARE(disagreementOnAnyPath(cases::make(kind, byteShape(320, 2, 2), m_random), gpu), "");
    }

    void triesBytesOnEveryKindOfData() {
        Searcher gpu(onGpus(1));
        for (int kind = 0; kind < cases::kindCount; ++kind)
            QCOMPARE(
                disagreementOnAnyPath(
                    cases::make(static_cast<Kind>(kind), byteShape(67, 600, 1 + kind % 3), m_random), gpu),
                "");
    }

    /// Each share has a scale and a worst error of its own.
    void triesBytesOnGpuSets() {
        Searcher gpu(onGpus(2));
        for (cases::Shape shape : {byteShape(128, 700, 4), siftedShape(128, 4)}) {
            shape.references *= 2;
            QCOMPARE(disagreementOnAnyPath(cases::make(Kind::Uniform, shape, m_random), gpu), "");
        }
    }

    void siftsForSingleQueries() {
        Searcher gpu(onGpus(1));
        for (const auto& [kind, k] : {std::pair{Kind::Grid, 16},
                                      {Kind::Offset, 1},
                                      {Kind::Duplicates, 12},
                                      {Kind::Clusters, 5},
                                      {Kind::Overflowing, 100}})
            QCOMPARE(disagreementOnAnyPath(cases::make(kind, siftedShape(96, k), m_random), gpu), "");
    }

    void extremeShapes() {
        Searcher gpu(onGpus(1));
        for (const cases::Shape shape : {cases::Shape{1, 1, 1, 1},
                                         {3, 2, 5, maxK},
                                         {256, 8192, 1, 16},
                                         {700, 8195, 3, 1},
                                         {20000, 40, 9, maxK},
                                         {400, 2, 70000, 3},
                                         {300000, 3, 1, 700}})
            QCOMPARE(disagreementOnAnyPath(cases::make(Kind::Uniform, shape, m_random), gpu), "");
    }

    void randomCasesOnGpuSets() {
        for (const int gpus : {1, 2, 3}) {
            Searcher gpu(onGpus(gpus));
            for (int i = 0; i < 50; ++i)
                QCOMPARE(disagreementOnAnyPath(cases::randomCase(2e7, m_random), gpu), "");
        }
    }

    void streamsWhatDoesNotFit() {
        const auto limit = limitMemory(1 << 20);
        for (const int gpus : {1, 2})
            for (const Kind kind : {Kind::Grid, Kind::Sorted, Kind::Clusters})
                for (const cases::Shape shape : {cases::Shape{9000, 33, 400, 90}, {40000, 5, 3, 1}}) {
                    Searcher gpu(onGpus(gpus));
                    const auto problem = cases::make(kind, shape, m_random);
                    QCOMPARE(disagreementOnAnyPath(problem, gpu), "");
                    QVERIFY(gpu.traffic().uploaded > problem.references.bytes());
                }
    }

    void adaptsToALimitSetLater() {
        const auto problem = cases::make(Kind::Uniform, {20000, 32, 300, 8}, m_random);
        Searcher gpu(onGpus(1));
        Searcher cpu;
        gpu.setReferences(problem.references.view());
        cpu.setReferences(problem.references.view());
        const auto limit = limitMemory(0);
        QCOMPARE(cases::difference(gpu.run(problem.queries.view(), {8, Path::Batch}),
                                   cpu.run(problem.queries.view(), {8})),
                 "");
    }

    void saysWhenNothingFitsAndRecovers() {
        const auto problem = cases::make(Kind::Uniform, {500, 64, 4, 3}, m_random);
        Searcher gpu(onGpus(1));
        {
            const auto limit = limitMemory(1000);
            VERIFY_CONTAINS(
                test::thrownBy<UnavailableError>([&] { gpu.setReferences(problem.references.view()); }),
                "out of memory");
        }
        QCOMPARE(disagreementOnAnyPath(problem, gpu), "");
    }

    void referencesStayAndNothingIsAllocated() {
        const auto problem = cases::make(Kind::Uniform, {5000, 20, 600, 4}, m_random);
        const auto firstHalf = problem.queries.view().slice(0, 300);
        const auto secondHalf = problem.queries.view().slice(300, 300);
        Searcher cpu;
        cpu.setReferences(problem.references.view(), problem.labels);
        for (const int gpus : {1, 2}) {
            Searcher gpu(onGpus(gpus));
            gpu.setReferences(problem.references.view(), problem.labels);
            gpu.run(firstHalf, {4, Path::Batch});
            const std::size_t allocations = cuda::memoryUse().allocations;
            gpu.prepare(secondHalf, {4, Path::Batch});
            gpu.upload();
            gpu.compute();
            gpu.compute();
            gpu.download();
            QCOMPARE(cases::difference(gpu.result(), cpu.run(secondHalf, {4})), "");
            QCOMPARE(cuda::memoryUse().allocations, allocations);
            QCOMPARE(gpu.traffic().uploaded, gpus * secondHalf.size() * sizeof(float));
        }
    }

    void isUsableAfterCancelling() {
        const auto problem = cases::make(Kind::Clusters, {60000, 16, 2000, 5}, m_random);
        Searcher gpu(onGpus(2));
        Searcher cpu;
        gpu.setReferences(problem.references.view(), problem.labels);
        cpu.setReferences(problem.references.view(), problem.labels);
        std::stop_source source;
        const std::jthread canceller([&] {
            QTest::qSleep(20);
            source.request_stop();
        });
        const auto searchForEver = [&] {
            while (true)
                gpu.run(problem.queries.view(), {5}, source.get_token());
        };
        QCOMPARE(test::thrownBy<Cancelled>(searchForEver), "cancelled");
        gpu.process();
        QCOMPARE(cases::difference(gpu.result(), cpu.run(problem.queries.view(), {5})), "");
    }

    void uploadsManyQueriesInPieces() {
        const auto problem = cases::make(Kind::Uniform, {40, 512, 33000, 3}, m_random);
        Searcher gpu(onGpus(1));
        Searcher cpu;
        QCOMPARE(cases::disagreement(problem, gpu, cpu), "");
    }

private:
    std::mt19937 m_random;
};

QTEST_GUILESS_MAIN(KnnGpuTest)
#include "knn_gpu_test.moc"
