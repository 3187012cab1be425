// The logic of the GPU's kernels, on the host and against `serial`.

#include "kernels/svm/gpu_batch.h"
#include "kernels/svm/gpu_working_set.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/training.h"
#include "tests/svm/cases.h"
#include "tests/svm/kernel_model.h"

using namespace framerace;
using namespace framerace::svm;
using namespace framerace::test;

namespace {

const Execution serial{Target::Serial};
constexpr std::array cards{Card::FastDouble, Card::SlowDouble};

/// Each decision value is within its bound, and each vote that claims to be settled is right.
void checkPasses(const Model& model, const MatrixView<double>& queries, Predictor::Rechecks& rechecks) {
    const std::array<PredictionPass, 2> passes = predictOnHost(model, queries);
    const std::vector<int> labels = predict(model, queries, serial);
    rechecks = {};
    for (int query = 0; query < queries.rows; ++query) {
        const std::vector<double> expected = decisionValues(model, queries.slice(query, 1).values());
        for (const PredictionPass& pass : passes) {
            for (std::size_t pair = 0; pair < expected.size(); ++pair) {
                const double error = std::abs(pass.decisions.row(query)[pair] - expected[pair]);
                const double bound = pass.bounds.row(query)[pair];
                // Subtracting rho rounds too, but cannot change a sign.
                QVERIFY(!std::isfinite(bound) ||
                        error <= bound + 2 * doubleRounding * std::abs(expected[pair]));
            }
            if ((pass.results[query] & stillInDoubt) == 0)
                QCOMPARE(model.labels.at(pass.results[query] % votedInDouble), labels[query]);
        }
        const bool inDouble = (passes[1].results[query] & votedInDouble) != 0;
        QCOMPARE(inDouble, (passes[0].results[query] & stillInDoubt) != 0);
        rechecks.inDouble += inDouble ? 1 : 0;
        rechecks.exactly += (passes[1].results[query] & stillInDoubt) != 0 ? 1 : 0;
    }
}

Matrix<double> scaled(const Matrix<double>& matrix, double factor) {
    Matrix<double> copy = Matrix<double>::copyOf(matrix.view());
    std::for_each_n(copy.data(), copy.size(), [&](double& value) { value *= factor; });
    return copy;
}

/// The same optimum and the same classifiers, in at most `effort` times as many steps.
void checkSolution(const Training& found, const Training& expected, const DataSet& data, const Params& params,
                   double effort) {
    QCOMPARE(found.unconverged, 0);
    QCOMPARE_LE(static_cast<double>(found.iterations), effort * static_cast<double>(expected.iterations));
    for (std::size_t pair = 0; pair < expected.objectives.size(); ++pair)
        QCOMPARE_LT(std::abs(found.objectives[pair] / expected.objectives[pair] - 1), params.tolerance);
    for (int row = 0; row < std::min(data.rows.rows(), 20); ++row) {
        const auto query = data.rows.view().slice(row, 1).values();
        const std::vector<double> ours = decisionValues(found.model, query);
        const std::vector<double> theirs = decisionValues(expected.model, query);
        for (std::size_t pair = 0; pair < theirs.size(); ++pair)
            QCOMPARE_LT(std::abs(ours[pair] - theirs[pair]), 30 * params.tolerance);
    }
}

void checkSmallPairs(const DataSet& data, Params params) {
    params.tolerance = 1e-5;
    const Training expected = train(data.rows.view(), data.labels, params, serial);
    for (const Card card : cards)
        for (const bool sharedMatrix : {true, false})
            checkSolution(trainOnHost(data.rows.view(), data.labels, params, card, sharedMatrix), expected,
                          data, params, 1.3);
}

/// Two classes that overlap a little, with more rows than a working set holds.
DataSet largePair(int rows) {
    DataSet data = clouds(rows, 2, 2, 1);
    for (int row = 0; row < rows; ++row)
        data.rows.row(row)[0] += data.labels[row] > 0 ? 0 : 0.5;
    return data;
}

/// A label may differ only where one of the reference's decisions is within the tolerance's reach of 0.
void checkGridOnHost(const DataSet& data, int rows, const std::vector<Params>& settings, Card card) {
    const MatrixView<double> training = data.rows.view().slice(0, rows);
    const MatrixView<double> queries = data.rows.view().slice(rows, data.rows.rows() - rows);
    const std::span labels(data.labels.data(), rows);
    const std::vector<std::vector<int>> answers = runGridOnHost(training, labels, queries, settings, card);
    for (std::size_t setting = 0; setting < settings.size(); ++setting) {
        const Model model = train(training, labels, settings[setting], serial).model;
        const std::vector<int> expected = predict(model, queries, serial);
        const auto isClose = [&](double decision) {
            return std::abs(decision) < 30 * settings[setting].tolerance;
        };
        for (int query = 0; query < queries.rows; ++query)
            QVERIFY(answers[setting][query] == expected[query] ||
                    std::ranges::any_of(decisionValues(model, queries.slice(query, 1).values()), isClose));
    }
}

} // namespace

class SvmKernelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void predictsAllShapes() {
        struct Shape {
            std::vector<int> counts;
            int columns;
            int queries;
            int queryColumns;
        };
        const std::vector<Shape> shapes{{{1, 1}, 1, 1, 1},
                                        {{40, 0, 99, 7, 30}, 17, 33, 21},
                                        {{30, 20, 10}, 40, 9, 35},
                                        {std::vector(37, 3), 5, 130, 5}};
        for (const Shape& shape : shapes)
            for (const Kernel& kernel : everyKernelType(shape.columns)) {
                checkPasses(randomModel(kernel, shape.counts, shape.columns, 1),
                            clouds(shape.queries, shape.queryColumns, 4, 99).rows.view(), m_rechecks);
                QVERIFY(m_rechecks.inDouble <= shape.queries / 10);
                QCOMPARE(m_rechecks.exactly, 0);
            }
    }

    /// Every pass is needed, and each settles some of what it is given.
    void closeVotesGoToTheNextPass() {
        for (const auto& [columns, offset] : {std::pair{5, 0.0}, {40, 0.0}, {12, 10000.0}})
            for (const Kernel& kernel : everyKernelType(columns)) {
                if (offset != 0 && kernel.type == KernelType::Sigmoid)
                    continue; // It would be 1 everywhere.
                const Model model = randomModel(kernel, {70, 25, 20, 10}, columns, columns, offset);
                const Matrix<double> queries =
                    closeQueries(model, clouds(200, columns, 6, 5, offset).rows.view(), 2);
                checkPasses(model, queries.view(), m_rechecks);
                QVERIFY(m_rechecks.exactly > 0);
                QVERIFY(m_rechecks.inDouble > m_rechecks.exactly);
                QVERIFY(offset != 0 || m_rechecks.inDouble < queries.rows());
            }
    }

    /// One feature is so much larger than the others that the tensor core drops their products. The query
    /// equals all vectors, and the coefficients have one sign, so those errors add up.
    void boundHoldsWhereErrorsAddUp() {
        std::vector<double> query(16, 0.99 * std::sqrt(0x1p-23));
        query[0] = 1;
        for (const Kernel& kernel : everyKernelType(16)) {
            Model model = randomModel(kernel, {100, 0}, 16, 1);
            for (int vector = 0; vector < 100; ++vector) {
                std::ranges::copy(query, model.vectors.row(vector));
                *model.coefficients.row(vector) = 0.1;
            }
            checkPasses(model, {query.data(), 1, 16}, m_rechecks);
        }
    }

    void predictsExtremeNumbers() {
        const Matrix<double> queries = clouds(12, 6, 4, 2).rows;
        for (const Kernel& kernel : everyKernelType(6))
            for (const double size : {1e-160, 1e-25, 1e8, 1e160}) {
                Model model = randomModel(kernel, {20, 9, 14}, 6, 1);
                checkPasses(model, scaled(queries, size).view(), m_rechecks);
                model.vectors = scaled(model.vectors, size);
                model.kernel.gamma = std::clamp(kernel.gamma / size / size, 1e-300, 1e300);
                checkPasses(model, scaled(queries, size).view(), m_rechecks);
            }
        // Decisions of exactly 0; a negative gamma; the degrees 0 and 40.
        for (const Kernel& kernel : {Kernel{KernelType::Rbf, 1e6},
                                     {KernelType::Rbf, -0.5},
                                     {KernelType::Polynomial, 1, 0, 0},
                                     {KernelType::Polynomial, 3, 40, 1}})
            checkPasses(randomModel(kernel, {20, 9, 14}, 6, 1), queries.view(), m_rechecks);
    }

    /// svm_arithmetic_test holds fixed point to its bound.
    void kernelValuesInDoubleAreRoundedOnce() {
        const Matrix<double> rows = clouds(70, 35, 3, 1).rows;
        const SparseView view = SparseView::of(rows.view());
        for (const Kernel& kernel : everyKernelType(35)) {
            const Matrix<float> values = kernelMatrixOnHost(rows.view(), kernel, Card::FastDouble);
            for (int i = 0; i < rows.rows(); ++i)
                for (int j = 0; j < rows.rows(); ++j) {
                    const double expected = kernelValue(kernel, view.row(i), view.row(j));
                    QVERIFY(std::abs(values.row(i)[j] - expected) <=
                            floatRounding * std::abs(expected) + 1e-13);
                }
        }
    }

    void trainsAllKernels() {
        for (const Kernel& kernel : everyKernelType(7))
            checkSmallPairs(clouds(90, 7, 3, 3),
                            {.kernel = kernel, .cost = 2, .weights = {{7, 0.25}, {-1, 3}}});
    }

    void trainsAwkwardData() {
        const Kernel rbf{KernelType::Rbf, 1};
        checkSmallPairs(clouds(2, 3, 2, 1), {rbf});        // One row of each class.
        checkSmallPairs(clouds(60, 4, 3, 2), {rbf, 1e-3}); // No free vector.
        checkSmallPairs(clouds(300, 4, 2, 3), {rbf, 5});   // More rows than threads.
        checkSmallPairs(clouds(60, 4, 3, 5, 1000), {rbf}); // Far from the origin.
        DataSet twins = clouds(60, 2, 2, 6);               // Equal rows, some with opposite labels.
        std::copy_n(twins.rows.row(30), 30 * 2, twins.rows.row(0));
        checkSmallPairs(twins, {rbf});
    }

    void workingSetsHoldTheExtremesAndNoRowTwice() {
        const Lane lane{.positives = 2000, .size = 5003, .firstCost = 2, .secondCost = 1};
        std::vector<double> beta(lane.size), residuals(lane.size);
        std::vector<int> members(workingSetSize);
        const Workspace work{.beta = beta.data(), .residuals = residuals.data(), .members = members.data()};
        for (int thread = 0; thread < solverThreads; ++thread)
            startLane(work, lane, thread);
        std::mt19937 random(1);
        for (int round = 0; round < 6; ++round) {
            Threshold ofAll, ofMembers;
            const auto add = [&](Threshold& to, int row) {
                const Pair pair{0, 1, lane.positives, lane.size, lane.firstCost, lane.secondCost};
                const bool canRise = beta[row] < pair.ceiling(row);
                to.add(residuals[row], canRise, beta[row] > pair.floor(row));
            };
            for (int row = 0; row < lane.size; ++row) {
                beta[row] = between(0, 2, random) * (row < lane.positives ? 1 : -0.5);
                residuals[row] = between(-1'000'000, 1'000'000, random);
                add(ofAll, row);
            }
            for (int thread = 0; thread < solverThreads; ++thread)
                renewMembers(work, lane, thread);
            std::vector<int> times(lane.size);
            for (const int row : members)
                if (row >= 0) {
                    QCOMPARE(++times.at(row), 1);
                    add(ofMembers, row);
                }
            QCOMPARE(ofMembers.gap(), ofAll.gap());
        }
    }

    void trainsPairsLargerThanAWorkingSet() {
        const DataSet data = largePair(2600);
        const Params params{.kernel = {KernelType::Linear}, .weights = {{7, 2}}};
        const Training expected = train(data.rows.view(), data.labels, params, serial);
        checkSolution(trainOnHost(data.rows.view(), data.labels, params, Card::FastDouble, true), expected,
                      data, params, 2);
        checkSolution(trainOnHost(data.rows.view(), data.labels, params, Card::SlowDouble, false), expected,
                      data, params, 2);
    }

    void gridsVoteAsTheirModels() {
        for (Kernel kernel : everyKernelType(7)) {
            std::vector<Params> settings{
                {.kernel = kernel, .tolerance = 1e-5, .weights = {{7, 0.25}, {-1, 4}}}};
            kernel.gamma /= 2;
            kernel.degree = 2;
            settings.push_back({kernel, 3, 1e-5});
            for (const Card card : cards)
                checkGridOnHost(clouds(400, 7, 4, 1), 80, settings, card);
        }
    }

    void gridsTakePairsLargerThanAWorkingSet() {
        checkGridOnHost(largePair(2400), 2100, {{{KernelType::Rbf, 2}}}, Card::SlowDouble);
    }

private:
    Predictor::Rechecks m_rechecks;
};

QTEST_GUILESS_MAIN(SvmKernelsTest)
#include "svm_kernels_test.moc"
