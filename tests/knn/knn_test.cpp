#include "engine/data/problem.h"
#include "kernels/core/error.h"
#include "kernels/knn/gpu_plan.h"
#include "kernels/knn/index.h"
#include "tests/knn/cases.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QScopeGuard>
#include <hwy/targets.h>
#include <opencv2/ml.hpp>

#include <numeric>

using namespace framerace;
using namespace framerace::knn;
using cases::Kind;
using test::thrownBy;

namespace {

const Execution serial{Target::Serial};

cv::Mat toMat(const Matrix<float>& matrix) {
    return {matrix.rows(), matrix.columns(), CV_32F, const_cast<float*>(matrix.data())};
}

/// OpenCV tells only the neighbours' labels, so their rows take a second search with row numbers for labels.
QString differenceFromOpenCv(const cases::Case& problem, const Neighbours& found) {
    const auto search = [&](const std::vector<int>& labels, cv::Mat& votes, cv::Mat& neighbours,
                            cv::Mat& distances) {
        const auto model = cv::ml::KNearest::create();
        model->train(toMat(problem.references), cv::ml::ROW_SAMPLE, labels);
        model->findNearest(toMat(problem.queries), problem.k, votes, neighbours, distances);
    };
    std::vector<int> numbers(problem.references.rows());
    std::iota(numbers.begin(), numbers.end(), 0);
    cv::Mat votes, rows, distances, unused, alsoUnused;
    search(problem.labels, votes, unused, distances);
    search(numbers, unused, rows, alsoUnused);
    const cv::Mat_<int> wholeRows = rows;
    const std::vector<int> labels = cv::Mat_<int>(votes);
    return cases::difference(found, {{wholeRows[0], rows.rows, rows.cols},
                                     {distances.ptr<float>(), distances.rows, distances.cols},
                                     labels});
}

Problem toProblem(const cases::Case& source) {
    Problem problem;
    problem.training = {.floats = source.references, .labels = source.labels};
    problem.queries = {.floats = source.queries};
    return problem;
}

Labels run(Backend& backend, const cases::Case& source) {
    const Operand operand{.data = toProblem(source)};
    backend.prepare(operand, test::algorithmOf("knn").defaults(), {});
    backend.process({});
    return std::get<Labels>(backend.output());
}

} // namespace

class KnnTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { m_random.seed(6); }

    void breaksTiesByRowAndVotesByLabel() {
        const float references[] = {3, 1, -1, 1, 9};
        const int labels[] = {-2, 7, 4, 5, -2};
        const float query = 0;
        for (const Target target : {Target::Serial, Target::Cpu}) {
            Searcher searcher({target});
            searcher.setReferences({references, 5, 1}, labels);
            Neighbours found = searcher.run({&query, 1, 1}, {2});
            QVERIFY(std::ranges::equal(found.rows.values(), std::array{1, 2}));
            QCOMPARE(found.labels[0], 4);
            found = searcher.run({&query, 1, 1}, {maxK});
            QVERIFY(std::ranges::equal(found.distances.values(), std::array{1, 1, 1, 9, 81}));
            QCOMPARE(found.labels[0], -2);
            searcher.setReferences({references, 5, 1});
            QVERIFY(searcher.run({&query, 1, 1}, {2}).labels.empty());
        }
    }

    void serialEqualsOpenCv() {
        Searcher searcher(serial);
        int compared = 0;
        for (int i = 0; i < 120; ++i) {
            auto problem = cases::randomCase(3e5, m_random);
            problem.k = std::min(problem.k, i % 10 == 0 ? maxK : 40);
            searcher.setReferences(problem.references.view(), problem.labels);
            const Neighbours found = searcher.run(problem.queries.view(), {problem.k});
            if (std::isinf(std::ranges::max(found.distances.values())))
                continue; // OpenCV leaves such neighbours out.
            const QString difference = differenceFromOpenCv(problem, found);
            QVERIFY2(difference.isEmpty(), qPrintable(problem.name + ": " + difference));
            ++compared;
        }
        QVERIFY(compared > 100);
    }

    void cpuEqualsSerialOnEveryInstructionSet() {
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        Searcher reference(serial);
        int threads = 0;
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            qInfo("%s", hwy::TargetName(target));
            hwy::SetSupportedTargetsForTest(target);
            Searcher cpu({Target::Cpu, threads++ % 2});
            for (int kind = 0; kind < cases::kindCount; ++kind)
                for (const cases::Shape shape : {cases::Shape{3001, 21, 14, 4}, {2500, 2, 9, 3}})
                    QCOMPARE(cases::disagreement(cases::make(static_cast<Kind>(kind), shape, m_random), cpu,
                                                 reference),
                             "");
            for (const cases::Shape shape :
                 {cases::Shape{1, 1, 1, 1}, {256, 2051, 1, 16}, {3000, 4, 2, maxK}, {90, 5, 1500, 1}})
                QCOMPARE(cases::disagreement(cases::make(Kind::Uniform, shape, m_random), cpu, reference),
                         "");
            for (int i = 0; i < 25; ++i)
                QCOMPARE(cases::disagreement(cases::randomCase(5e5, m_random), cpu, reference), "");
        }
    }

    void visitsRowsAtRandomButNotSurplusCopies() {
        const auto sorted = cases::make(Kind::Sorted, {10000, 2, 1, 1}, m_random);
        std::vector<int> order = visitingOrder(sorted.references.view(), {});
        QVERIFY(std::abs(std::accumulate(order.begin(), order.begin() + 400, 0) / 400 - 5000) < 600);
        std::ranges::sort(order);
        QVERIFY(order.size() == 10000 && order.back() == 9999 &&
                std::ranges::adjacent_find(order) == order.end());

        order = visitingOrder(cases::make(Kind::AllEqual, {10000, 2, 1, 1}, m_random).references.view(), {});
        QCOMPARE(std::ssize(order), maxK);
        QCOMPARE(std::ranges::max(order), maxK - 1);
    }

    void gpuPlansFitTheirDevice() {
        const auto upTo = [&](int bits) {
            return test::between(1, 1 << test::between(0, bits, m_random), m_random);
        };
        for (int i = 0; i < 3000; ++i) {
            const int dimensions = upTo(14);
            const int rows = upTo(24);
            const std::size_t budget =
                (std::size_t{1} << test::between(0, 16, m_random)) * (dimensions + 100) * 3000;
            const int tileRows = gpu::chooseTileRows(rows, dimensions, budget);
            const std::size_t forBytes = gpu::roomForBytes(rows, dimensions, budget);
            QVERIFY(forBytes == 0 || tileRows == rows);
            const std::size_t tileBytes = gpu::tileBytes(tileRows, dimensions) + forBytes;
            const knn::Params params{std::min(upTo(10), rows), i % 2 == 0 ? Path::Batch : Path::Single};
            const gpu::Plan plan(
                {tileRows, dimensions, upTo(22), params, upTo(8), i % 3 == 0, false, forBytes > 0},
                budget - tileBytes);
            QVERIFY(tileBytes + plan.layout().bytes <= budget);
            QVERIFY(plan.chunk >= 1 && plan.chunk <= plan.span && plan.span <= plan.queries);

            const gpu::BlockShape& block = plan.block;
            QVERIFY(block.sharedBytes() < 47 << 10);
            QVERIFY(block.rows >= 1 && block.rows <= block.threads && 1 << block.groupShift <= block.threads);
            QVERIFY(block.rows << block.groupShift <= block.threads * gpu::loadsPerThread);
            QVERIFY(block.sortAbove >= params.k && block.sortAbove + block.threads <= block.keys);
            if (params.path == Path::Single)
                continue;
            for (gpu::Stage stage = plan.firstStage(tileRows); stage.end < tileRows;) {
                stage = plan.stageAfter(stage, tileRows);
                QVERIFY(stage.begin % gpu::panelRows == 0 && stage.end > stage.begin &&
                        stage.capacity <= plan.listLength());
                QVERIFY(!stage.triesBytes || plan.triesBytes());
                const int runs = plan.runsOf(stage, plan.chunk, 2);
                QVERIFY(runs >= 1 && (runs - 1) * gpu::panelRows < stage.end - stage.begin);
            }
        }
    }

    void gpuMemoryIsFarBelowAllPairs() {
        const gpu::Plan plan({1'000'000, 128, 10'000, {16, Path::Batch}, 132}, std::size_t{1} << 40);
        QVERIFY(plan.layout().bytes < 200 << 20); // All pairs are 40 GB.
    }

    void choosesThePath() {
        QCOMPARE(choosePath({16}, 1'000'000, 128, 10'000), Path::Batch);
        QCOMPARE(choosePath({1}, 1'000'000, 128, 10'000), Path::Nearest);
        QCOMPARE(choosePath({16}, 1'000'000, 128, 1), Path::Single);
        QCOMPARE(choosePath({16}, 256, 8192, 2), Path::Single);
        QCOMPARE(choosePath({1, Path::Batch}, 256, 8192, 1), Path::Batch);
    }

    void backendFollowsItsTrainingRows() {
        const std::string id = "knn";
        const Algorithm& algorithm = test::algorithmOf(id);
        const auto cpu = algorithm.backend("cpu").create({});
        const auto peer = algorithm.backend("opencv").create({});
        const auto agree = [&](const cases::Case& problem) {
            const Labels expected = run(*peer, problem);
            return expected.nearest() != nullptr &&
                   algorithm.compare(run(*cpu, problem), expected).identical();
        };
        auto problem = cases::make(Kind::Grid, {300, 5, 20}, m_random);
        QVERIFY(agree(problem));
        problem.queries = cases::make(Kind::Grid, {1, 5, 30}, m_random).queries;
        QVERIFY(agree(problem));
        std::ranges::reverse(problem.labels);
        QVERIFY(agree(problem));
        problem.references = cases::make(Kind::Uniform, {300, 5, 1}, m_random).references;
        QVERIFY(agree(problem));
    }

    void peerRefusesWhatOpenCvGetsWrong() {
        const auto peer = test::algorithmOf("knn").backend("opencv").create({});
        auto problem = cases::make(Kind::Overflowing, {50, 4, 3}, m_random);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { run(*peer, problem); }), "overflows");
        problem.labels[7] = (1 << 24) + 1;
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { run(*peer, problem); }), "rounds labels");
    }

    void refusesBadInput() {
        std::vector<float> values(600);
        const MatrixView<float> rows{values.data(), 200, 3};
        const int labels[] = {1, 2};
        Searcher searcher;
        const auto searching = [&](MatrixView<float> queries, knn::Params params) {
            return thrownBy<InputError>([&] { searcher.run(queries, params); });
        };
        VERIFY_CONTAINS(searching(rows, {}), "no references");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { searcher.setReferences({}); }), "at least one reference");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { searcher.setReferences(rows, labels); }),
                        "2 labels for 200");
        searcher.setReferences(rows.slice(0, 10));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { searcher.compute(); }), "call prepare() first");
        VERIFY_CONTAINS(searching(rows, {0}), "k must be from 1 to 1024, not 0");
        VERIFY_CONTAINS(searching(rows, {maxK + 1}), "not 1025");
        VERIFY_CONTAINS(searching(rows, {2, Path::Nearest}), "needs k = 1");
        VERIFY_CONTAINS(searching(rows.slice(0, 0), {}), "queries, not 0");
        VERIFY_CONTAINS(searching({values.data(), 2, 4}, {}), "4 features and the references 3");
        values[599] = NAN;
        VERIFY_CONTAINS(searching(rows, {}), "feature 3 of query 200 is nan");
        values[301] = -INFINITY;
        VERIFY_CONTAINS(thrownBy<InputError>([&] { searcher.setReferences(rows); }),
                        "feature 2 of reference 101 is -inf");
    }

    void isUsableAfterCancelling() {
        const auto problem = cases::make(Kind::Uniform, {500, 8, 20, 3}, m_random);
        std::stop_source stop;
        stop.request_stop();
        Searcher cpu;
        Searcher reference(serial);
        QCOMPARE(
            thrownBy<Cancelled>([&] { cpu.setReferences(problem.references.view(), {}, stop.get_token()); }),
            "cancelled");
        QCOMPARE(cases::disagreement(problem, cpu, reference), "");
        for (Searcher* searcher : {&cpu, &reference})
            QCOMPARE(thrownBy<Cancelled>([&] { searcher->process(stop.get_token()); }), "cancelled");
        QCOMPARE(thrownBy<Cancelled>([&] { cpu.prepare(problem.references.view(), {}, stop.get_token()); }),
                 "cancelled");
        QCOMPARE(cases::disagreement(problem, cpu, reference), "");

        const auto many = problem.references.view();
        QCOMPARE(thrownBy<Cancelled>([&] { cpu.run(many, {3}, stop.get_token()); }), "cancelled");
        cpu.process();
        QCOMPARE(cases::difference(cpu.result(), reference.run(many, {3})), "");
    }

private:
    std::mt19937 m_random;
};

QTEST_GUILESS_MAIN(KnnTest)
#include "knn_test.moc"
