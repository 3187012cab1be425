#include "kernels/core/error.h"
#include "kernels/svm/pair_math.h"
#include "kernels/svm/prediction.h"
#include "tests/svm/cases.h"

#include <QScopeGuard>
#include <hwy/targets.h>

using namespace framerace;
using namespace framerace::svm;
using namespace framerace::test;

namespace {

const std::vector<Execution> hostTargets{{Target::Serial}, {Target::Cpu, 1}, {Target::Cpu}};

} // namespace

class SvmTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void gridAgreesWithLibsvm() { checkGridOfAllKernels({{Target::Serial}, {Target::Cpu}}); }

    void sharedKernelsGiveTheKernelValues() {
        const std::array x{0.25, -1.0, 0.5};
        const std::array v{0.75, -0.5, 0.5};
        for (const Kernel& kernel : everyKernelType(3)) {
            const float shared = kernel.type == KernelType::Rbf ? 0.5F : 0.9375F; // |x - v|² and x·v
            QVERIFY(std::abs(SharedKernel::of(kernel)(shared) -
                             kernelValue(kernel, SparseRow::of(x), SparseRow::of(v))) < 1e-6);
        }
    }

    void theEarliestClassWinsATiedVote() {
        const std::array votes{1, 9, 3, 9, 3, 9, 2, 9};
        QCOMPARE(winnerOf(votes.data(), 4, 2), 1);
    }

    void decidesLikeLibsvmWithItsModels() {
        const DataSet data = clouds(400, 9, 6, 1);
        const MatrixView<double> queries = data.rows.view().slice(150, 250);
        for (const Kernel& kernel : everyKernelType(9)) {
            for (const bool nu : {false, true}) {
                const std::string text =
                    libsvmTrain(data.rows.view().slice(0, 150), data.labels, {kernel}, nu, nu);
                const Model model = parseModel(text, "m.model");
                QCOMPARE(model.nu, nu);
                const LibsvmAnswers expected = libsvmPredict(text, queries);
                for (int query = 0; query < queries.rows; ++query)
                    QVERIFY(decisionValues(model, queries.slice(query, 1).values()) ==
                            expected.decisions[query]);
                for (const Execution& execution : hostTargets)
                    QCOMPARE(predict(model, queries, execution), expected.labels);
                QVERIFY(libsvmPredict(formatModel(model), queries).decisions == expected.decisions);
            }
        }
    }

    void predictsAllShapes() { checkPredictionOfAllShapes(hostTargets); }
    void predictsExtremeNumbers() { checkPredictionOfExtremeNumbers(hostTargets); }
    void trainsAllKernels() { checkTrainingOfAllKernels(hostTargets); }
    void trainsAwkwardData() { checkTrainingOfAwkwardData(hostTargets); }
    void trainsWithWeights() { checkTrainingWithWeights(hostTargets); }
    void takesSparseRows() { checkSparseRows(hostTargets); }

    void predictsWithVeryManyClasses() {
        const Model model = randomModel({KernelType::Rbf, 1}, std::vector(100, 2), 5, 1);
        const DataSet seeds = clouds(30, 5, 6, 2);
        checkPrediction(model, seeds.rows.view(), {{Target::Cpu}});
        checkPrediction(model, closeQueries(model, seeds.rows.view(), 1).view(), {{Target::Cpu}});
    }

    void refusesSparseRowsThatAreOutOfOrder() {
        const SparseMatrix rows({{0, 2, 2}, {1, 0}, {1, 1}}, 2);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { train(rows.view(), std::array{1, 2}, {}); }), "must rise");
    }

    void everyInstructionSetAgrees() {
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        for (const auto target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            checkPredictionOfCloseVotes({{Target::Cpu}});
            checkTraining(clouds(2200, 5, 3, 1), 200, {{KernelType::Rbf, 2}}, {{Target::Cpu}}, {0});
        }
    }

    /// These take enough steps for the solver to shrink, and the wide rows are computed in parts.
    void trainsLargePairs() {
        checkTraining(clouds(3500, 3, 2, 1), 1500, {{KernelType::Rbf, 5}, 100}, {{Target::Cpu}},
                      {0, 100'000});
        checkTraining(clouds(1400, 400, 2, 2), 400, {{KernelType::Rbf, 0.01}}, {{Target::Cpu}}, {0});
    }

    void reportsProgressAndCancels() {
        for (const Execution& execution : hostTargets)
            checkProgressAndCancelling(execution);
    }

    void refusesWhatCannotBeTrained() {
        DataSet data = clouds(1100, 2, 2, 1);
        const auto refusal = [&](const Params& params) {
            return thrownBy<InputError>([&] { train(data.rows.view(), data.labels, params); });
        };
        VERIFY_CONTAINS(refusal({{}, 0}), "cost");
        VERIFY_CONTAINS(refusal({{KernelType::Rbf, -1}}), "gamma");
        VERIFY_CONTAINS(refusal({{KernelType::Polynomial, 1e6, 20}}), "overflow");
        std::fill(data.labels.begin(), data.labels.end(), 4);
        VERIFY_CONTAINS(refusal({}), "the training rows have 1");
        std::iota(data.labels.begin(), data.labels.end(), 0);
        VERIFY_CONTAINS(refusal({}), "the training rows have 1100");
        *data.rows.row(7) = NAN;
        VERIFY_CONTAINS(refusal({}), "not finite");
        data.labels.pop_back();
        VERIFY_CONTAINS(refusal({}), "one label");

        Model model = randomModel({}, {1, 1}, 3, 1);
        model.counts[0] = 5;
        QVERIFY_THROWS_EXCEPTION(InputError, Predictor{model});
    }

    /// The length of a panel of such rows would wrap around to 32.
    void refusesTooManyFeatures() {
        Model model = randomModel({}, {0, 0}, 3, 1);
        model.vectors = {0, (1 << 27) + 1};
        VERIFY_CONTAINS(thrownBy<InputError>([&] { Predictor{model}; }), "50,000,000 features");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { train(model.vectors.view(), {}, {}); }),
                        "50,000,000 features");
    }

    void letterAgreesWithLibsvm() {
        const DataSet data = letters();
        if (data.labels.empty())
            QSKIP("needs letter-recognition.data, which opencv-doc has");
        const Params params{{KernelType::Rbf, 8}, 16};
        checkTraining(data, 2000, params, {{Target::Cpu}}, {0});
        const Model model = train(data.rows.view().slice(0, 2000), {data.labels.data(), 2000}, params).model;
        checkPrediction(model, data.rows.view().slice(16000, 4000), {{Target::Cpu}});
    }
};

QTEST_GUILESS_MAIN(SvmTest)
#include "svm_test.moc"
