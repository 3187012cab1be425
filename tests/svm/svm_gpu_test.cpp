#include "kernels/core/error.h"
#include "kernels/svm/grid.h"
#include "tests/svm/cases.h"

#include <QScopeGuard>

#if FRAMERACE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

using namespace framerace;
using namespace framerace::svm;
using namespace framerace::test;

namespace {

const Execution oneGpu{Target::Cuda};

/// With one card, naming it again still runs all of the splitting.
std::vector<Execution> gpuSets() {
    std::vector<Execution> sets{oneGpu, {Target::Cuda, 0, {0, 0, 0}}};
    if (cuda::platform().devices.size() > 1)
        sets.push_back({Target::Cuda, 0, {1, 0}});
    return sets;
}

int pretendedSlowdown = 1;

} // namespace

#if FRAMERACE_WITH_CUDA
// The linker sends the library's calls here, so that any card can pass for one with slow or fast double.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
    if (attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio)
        *value = pretendedSlowdown;
    return status;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

class SvmGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// Training computes in fixed point where double is slow, so every case runs as on both kinds of card.
    void initTestCase_data() { // NOLINT(readability-identifier-naming)
        QTest::addColumn<int>("slowdown");
        QTest::newRow("fast double") << 2;
        QTest::newRow("slow double") << 64;
    }

    void init() {
        REQUIRE_GPU();
        QFETCH_GLOBAL(const int, slowdown);
        pretendedSlowdown = slowdown;
    }

    /// Small enough for compute-sanitizer.
    void everyKernel() {
        for (const Kernel& kernel : everyKernelType(40)) {
            const Model model = randomModel(kernel, {70, 80, 9}, 40, 1);
            checkPrediction(model, closeQueries(model, clouds(50, 40, 5, 2).rows.view(), 1).view(),
                            {{Target::Cuda, 0, {0, 0}}});
        }
        // Large and small pairs whose classes lie far apart, so that they take few steps.
        DataSet data = clouds(2300, 3, 2, 3);
        for (int row = 0; row < data.rows.rows(); ++row) {
            data.labels[row] = row % 100 < 2 ? row % 100 : 2;
            data.rows.row(row)[0] += 3 * data.labels[row];
        }
        checkTraining(data, 2200, {{KernelType::Rbf, 0.1}, 10}, {oneGpu});
    }

    void predictsAllShapes() { checkPredictionOfAllShapes(gpuSets()); }
    void predictsCloseVotes() { checkPredictionOfCloseVotes(gpuSets()); }
    void predictsExtremeNumbers() { checkPredictionOfExtremeNumbers({oneGpu}); }

    /// Features of one sign make the tensor cores' truncation add up, and equal coefficients the roundings.
    void predictsCloseVotesOfLongSums() {
        for (const Kernel& kernel : everyKernelType(3000)) {
            Model model = randomModel(kernel, {130, 130}, 3000, 1, 0.3);
            for (int vector = 0; vector < 260; ++vector)
                *model.coefficients.row(vector) = vector < 130 ? 0.1 : -0.1;
            const DataSet seeds = clouds(60, 3000, 6, 2, 0.3);
            model.rho[0] += decisionValues(model, seeds.rows.view().slice(59, 1).values())[0];
            const Matrix<double> queries = closeQueries(model, seeds.rows.view(), 2);
            QVERIFY(queries.rows() > 0);
            checkPrediction(model, queries.view(), {oneGpu});
        }
    }

    void predictsAMillionQueriesInBoundedMemory() {
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const Model model = randomModel({KernelType::Rbf, 1}, {30, 40, 20}, 12, 1);
        const DataSet queries = clouds(1'000'001, 12, 5, 2);
        const std::vector<int> expected = predict(model, queries.rows.view());
        for (const Execution& execution : gpuSets())
            QVERIFY(predict(model, queries.rows.view(), execution) == expected);

        Predictor predictor(model, oneGpu);
        cuda::setMemoryLimit(1 << 20);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { predictor.prepare(queries.rows.view()); }),
                        "out of memory");
        cuda::setMemoryLimit(queries.rows.bytes() / 2);
        predictor.prepare(queries.rows.view());
        const std::size_t allocations = cuda::memoryUse().allocations;
        predictor.upload();
        predictor.compute();
        predictor.download();
        QVERIFY(std::equal(expected.begin(), expected.end(), predictor.result().begin()));
        predictor.prepare(queries.rows.view().slice(5, 1000));
        predictor.process();
        QVERIFY(std::equal(predictor.result().begin(), predictor.result().end(), expected.begin() + 5));
        QCOMPARE(cuda::memoryUse().allocations, allocations);
    }

    void trainsAllKernels() { checkTrainingOfAllKernels(gpuSets()); }
    void trainsAwkwardData() { checkTrainingOfAwkwardData({oneGpu}); }
    void takesSparseRows() { checkSparseRows({oneGpu}); }

    void trainsWideRows() {
        for (const Kernel& kernel : everyKernelType(70))
            checkTraining(clouds(2200, 70, 3, 1), 200, {kernel, 2, 1e-4}, {oneGpu});
    }

    void trainsRowsThatFixedPointCannotHold() {
        DataSet data = clouds(2200, 4, 3, 1);
        data.rows.row(7)[2] = 1e5;
        checkTraining(data, 200, {{KernelType::Rbf, 1}, 4}, {oneGpu});
    }

    void trainsWithWeights() {
        checkTrainingWithWeights(gpuSets());
        // A pair that is larger than a working set.
        checkTraining(clouds(7000, 5, 2, 1), 3000,
                      {.kernel = {KernelType::Rbf, 3}, .weights = {{7, 0.5}, {-1, 4}}}, {oneGpu});
    }

    void trainsPairsLargerThanAWorkingSet() {
        checkTraining(clouds(9000, 5, 2, 1), 5000, {{KernelType::Rbf, 3}, 4}, {oneGpu});
        checkTraining(clouds(7500, 5, 3, 2), 3500, {{KernelType::Linear}, 1}, gpuSets());
    }

    void trainsWithinAMemoryLimit() {
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const DataSet data = clouds(6000, 5, 4, 1);
        cuda::setMemoryLimit(1 << 10);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { train(data.rows.view(), data.labels, {}, oneGpu); }),
                        "out of memory");
        cuda::setMemoryLimit(30 << 20); // Less than the kernel matrix.
        checkTraining(data, 3000, {{KernelType::Rbf, 1}}, {oneGpu}, {0});
    }

    void theGpuSetDoesNotChangeTheModel() {
        const DataSet data = clouds(600, 7, 6, 1);
        const auto modelOn = [&](const Execution& execution) {
            return formatModel(train(data.rows.view(), data.labels, {}, execution).model);
        };
        for (const Execution& execution : gpuSets())
            QVERIFY(modelOn(execution) == modelOn(oneGpu));
    }

    void reportsProgressAndCancels() {
        for (const Execution& execution : gpuSets())
            checkProgressAndCancelling(execution);
    }

    /// Small enough for compute-sanitizer.
    void gridOfAllKernels() { checkGridOfAllKernels(gpuSets()); }

    void gridOfPairsLargerThanAWorkingSet() {
        std::vector<Params> settings;
        for (const double gamma : {0.5, 3.0})
            for (const double cost : {0.25, 4.0})
                settings.push_back({{KernelType::Rbf, gamma}, cost, 1e-4});
        settings.push_back({{KernelType::Linear}, 1, 1e-4});
        checkGrid(clouds(6100, 5, 3, 2), 3500, settings, gpuSets());
    }

    void gridTakesTurnsWhereTheMatrixDoesNotFit() {
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        cuda::setMemoryLimit(30 << 20);
        checkGrid(clouds(4000, 5, 4, 1), 3000,
                  {{{KernelType::Rbf, 1}, 1, 1e-4}, {{KernelType::Rbf, 2}, 8, 1e-4}}, {oneGpu});
    }

    /// There are more lanes than one round takes, and under the limit more than one batch does.
    void aSettingDoesNotDependOnItsGrid() {
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const DataSet data = clouds(900, 4, 30, 1);
        const SparseView rows = SparseView::of(data.rows.view());
        std::vector<Params> settings(24);
        for (int index = 0; index < 24; ++index)
            settings[index] = {{KernelType::Rbf, 1.0 + index % 4}, 1.0 + index};
        const auto run = [&](const Execution& execution, std::span<const Params> some,
                             const std::stop_token& stop = {}, const Progress& progress = {}) {
            return Grid(execution).run(rows.slice(0, 700), {data.labels.data(), 700}, rows.slice(700, 200),
                                       some, stop, progress);
        };
        const std::vector<GridAnswer> together = run(oneGpu, settings);
        QVERIFY(run(oneGpu, std::span(settings).subspan(17, 1))[0].labels == together[17].labels);
        QVERIFY(together[0].labels != together[23].labels);
        std::stop_source stop;
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, run(gpuSets()[1], settings, stop.get_token(), [&](double) { stop.request_stop(); }));
        for (const Execution& execution : {gpuSets()[1], oneGpu}) {
            cuda::setMemoryLimit(execution == oneGpu ? 8 << 20 : 0);
            const std::vector<GridAnswer> divided = run(execution, settings);
            QVERIFY(std::ranges::equal(divided, together, {}, &GridAnswer::labels, &GridAnswer::labels));
            QVERIFY(
                std::ranges::equal(divided, together, {}, &GridAnswer::iterations, &GridAnswer::iterations));
        }
    }

    void letterAgreesWithTheCpu() {
        const DataSet data = letters();
        if (data.labels.empty())
            QSKIP("needs letter-recognition.data, which opencv-doc has");
        const auto trainOn = [&](const Execution& execution) {
            return train(data.rows.view().slice(0, 16000), {data.labels.data(), 16000},
                         {{KernelType::Rbf, 8}, 16}, execution);
        };
        const Training gpu = trainOn(oneGpu);
        const Training cpu = trainOn({});
        for (std::size_t pair = 0; pair < cpu.objectives.size(); ++pair)
            QVERIFY(std::abs(gpu.objectives[pair] / cpu.objectives[pair] - 1) < 1e-3);
        checkPrediction(gpu.model, data.rows.view().slice(16000, 1000), gpuSets());
    }
};

QTEST_GUILESS_MAIN(SvmGpuTest)
#include "svm_gpu_test.moc"
