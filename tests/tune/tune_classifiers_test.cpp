#include "engine/data/data_file.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/tune/figures.h"
#include "engine/tune/folds.h"
#include "engine/tune/summary.h"
#include "tests/svm/cases.h"
#include "tests/tune/searches.h"

using namespace framerace;
using namespace framerace::test;
using namespace std::string_literals;

namespace {

using Strings = std::vector<std::string>;

/// LIBSVM's correct labels for each class over the folds, with each fold scaled to 0..1 by its training rows.
std::map<int, int> libsvmCorrect(const DataSet& data, const std::vector<int>& foldOf, int folds,
                                 const svm::Params& params) {
    const int columns = data.rows.columns();
    std::map<int, int> correct;
    for (int fold = 0; fold < folds; ++fold) {
        std::vector<double> low(columns, HUGE_VAL);
        std::vector<double> high(columns, -HUGE_VAL);
        for (int row = 0; row < data.rows.rows(); ++row) {
            for (int k = 0; k < columns && foldOf[row] != fold; ++k) {
                low[k] = std::min(low[k], data.rows.row(row)[k]);
                high[k] = std::max(high[k], data.rows.row(row)[k]);
            }
        }
        std::array<std::vector<double>, 2> values; // Of the training rows and of the queries.
        std::array<std::vector<int>, 2> labels;
        for (int row = 0; row < data.rows.rows(); ++row) {
            const int side = foldOf[row] == fold ? 1 : 0;
            labels[side].push_back(data.labels[row]);
            for (int k = 0; k < columns; ++k)
                values[side].push_back((data.rows.row(row)[k] - low[k]) / (high[k] - low[k]));
        }
        const auto view = [&](int side) {
            return MatrixView<double>{values[side].data(), static_cast<int>(labels[side].size()), columns};
        };
        const std::vector<int> given = libsvmPredict(libsvmTrain(view(0), labels[0], params), view(1)).labels;
        for (std::size_t row = 0; row < given.size(); ++row)
            correct[labels[1][row]] += given[row] == labels[1][row] ? 1 : 0;
    }
    return correct;
}

} // namespace

class TuneClassifiersTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string pathOf(const char* name) const { return m_folder.filePath(name).toStdString(); }

    Job jobOn(const char* algorithm, const std::string& text) const {
        Job job = jobOf(algorithm);
        job.input = pathOf("rows.csv");
        writeFileAtomically(job.input, text);
        return job;
    }

    Job jobOn(const char* algorithm, const DataSet& data) const {
        std::string text;
        for (int row = 0; row < data.rows.rows(); ++row)
            text += fmt::format("{},{}\n", fmt::join(data.rows.view().slice(row, 1).values(), ","),
                                data.labels[row]);
        return jobOn(algorithm, text);
    }

    static void addBackends(const QStringList& ids) {
        QTest::addColumn<QString>("backend");
        for (const QString& id : ids)
            QTest::newRow(qPrintable(id)) << id;
    }

private Q_SLOTS:
    void readsGeometricRanges() {
        const auto values = [](const char* algorithm, const char* text) {
            return tune::parseSweep(text, algorithmOf(algorithm)).values;
        };
        QCOMPARE(values("svm", "cost=2^-3..2^3:x4, 100"), (Strings{"0.125", "0.5", "2", "8", "100"}));
        QCOMPARE(values("svm", "gamma=0.001..1:x10,2^4"), (Strings{"0.001", "0.01", "0.1", "1", "16"}));
        QCOMPARE(values("knn", "k=1..6:x1.3"), (Strings{"1", "2", "3", "4", "5"}));
        QCOMPARE(values("knn", "scale=none,0..1"), (Strings{"none", "0..1"}));
        for (const char* wrong :
             {"cost=0..8:x2", "cost=1..8:x1", "cost=8..1:x2", "cost=2^1..2^3", "cost=1:x2"})
            VERIFY_CONTAINS(thrownBy<InputError>([&] { values("svm", wrong); }), "is not a geometric range");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { values("svm", "cost=1..9:x1.0001"); }),
                        "more than 256 values");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { values("svm", "threads=1,2"); }), "cannot sweep");
        QCOMPARE(tune::Search{tune::usualAxes(jobOf("svm"))}.settingCount(), 110U);
    }

    void foldsAreStratifiedAndSeeded() {
        std::vector<int> labels(125, 3);
        std::fill_n(labels.begin() + 40, 25, -2);
        const std::vector<int> folds = tune::assignFolds(labels, 5, 0.2, 1);
        std::map<std::pair<int, int>, int> counts;
        for (std::size_t row = 0; row < labels.size(); ++row)
            ++counts[{labels[row], folds[row]}];
        for (int fold = tune::heldOutFold; fold < 5; ++fold) {
            QCOMPARE((counts[{3, fold}]), fold == tune::heldOutFold ? 20 : 16);
            QCOMPARE((counts[{-2, fold}]), fold == tune::heldOutFold ? 5 : 4);
        }
        QVERIFY(folds == tune::assignFolds(labels, 5, 0.2, 1));
        QVERIFY(folds != tune::assignFolds(labels, 5, 0.2, 2));
    }

    void aFoldLearnsNothingFromItsQueries() {
        Job job = jobOn("svm", "x,label\n2,a\n4,b\n,a\n102,b\n");
        job.params.set("scale", "0..1"s);
        job.params.set("missing", "mean"s);
        const auto data = job.algorithm->tuning->loadDivisible({.file = readDataFile(job.input)}, job.params);
        const Problem part = data->divide({0, 1}, {2, 3});
        QCOMPARE(part.training.at(1, 0), 1.0);
        QCOMPARE(part.queries.at(0, 0), 0.5);
        QCOMPARE(part.queries.at(1, 0), 50.0);

        job.params.set("missing", "drop"s);
        const Problem rest =
            job.algorithm->tuning->loadDivisible({.file = readDataFile(job.input)}, job.params)
                ->divide({0, 2}, {1});
        QCOMPARE(rest.queries.at(0, 0), 0.02);
        QCOMPARE(rest.encoding.classes.nameOf(rest.queries.labels[0]), "b");
    }

    void svmHasTheAccuraciesOfLibsvm_data() { addBackends({"serial", "cpu", "libsvm", "cuda"}); }
    void svmHasTheAccuraciesOfLibsvm() {
        QFETCH(QString, backend);
        if (backend == "cuda")
            REQUIRE_GPU();
        DataSet data = clouds(360, 4, 3, 5);
        data.rows.row(9)[0] =
            40; // Scaling from all rows would flatten this feature in the fold that tests it.
        Job job = jobOn("svm", data);
        job.backend = backend.toStdString();
        job.params.set("scale", "0..1"s);
        job.params.set("seed", 7);
        job.params.set("weight", "7=3"s);
        job.params.set("tolerance", 1e-5);
        const tune::Results results =
            finished(planned(job, {"cost=0.25..64:x16", "gamma=0.5,8"}, {.folds = 3}));
        QCOMPARE(results.points.size(), 6U);
        QCOMPARE(results.items, 360);
        for (const tune::Point& point : results.points) {
            const svm::Params params{{svm::KernelType::Rbf, std::stod(point.setting[1])},
                                     std::stod(point.setting[0]),
                                     1e-5,
                                     0,
                                     {{7, 3}}};
            std::map<int, int> expected =
                libsvmCorrect(data, tune::assignFolds(data.labels, 3, 0, 7), 3, params);
            for (std::size_t index = 0; index < results.classes.size(); ++index) {
                const int label = std::stoi(results.classes[index]);
                QCOMPARE(point.score.classes[index].rows, std::ranges::count(data.labels, label));
                QCOMPARE(point.score.classes[index].correct, expected[label]);
            }
            QVERIFY(point.ms() > 0);
        }
        QVERIFY(results.scoreOf(*results.best()) > results.scoreOf(*results.ranking().back()));
    }

    /// OpenCV searches anew for each k. The digits have many equal distances and tied votes.
    void oneSearchServesEveryK_data() { addBackends({"serial", "cpu", "cuda"}); }
    void oneSearchServesEveryK() {
        QFETCH(QString, backend);
        if (backend == "cuda")
            REQUIRE_GPU();
        Job job = jobOf("knn");
        job.params.set("references", 300);
        const auto on = [&](const std::string& id) {
            job.backend = id;
            return finished(planned(job, {"k=1..6,40,1000", "scale=none,standard"}, {.holdOut = 0.1}));
        };
        const tune::Results shared = on(backend.toStdString());
        QVERIFY(sameScores(shared, on("opencv")));
        QCOMPARE(shared.points[0].totalMs, shared.points[7].totalMs);
        QCOMPARE(shared.points[0].score.total().rows, 270);
        QCOMPARE(shared.points[0].heldOut.total().rows, 30);
        QVERIFY(shared.points[0].score != shared.points[8].score);
    }

    void labelledQueriesAreTheHeldOutRows() {
        Job job = jobOf("knn");
        job.params.set("test-share", 0.25);
        job.params.set("scale", "standard"s);
        const tune::Results results = finished(planned(job, {"k=3"}));
        job = results.jobOf(results.points[0]);
        const auto direct = std::get<Labels>(Runner().run(job, makeInput(readFirstFrame(job), job)).output);
        QCOMPARE(results.points[0].heldOut.total(), (tune::ClassTally{direct.known, direct.correct}));
        QCOMPARE(results.items + results.heldOutItems, 1797);
        VERIFY_CONTAINS(QString::fromStdString(verdictOf(results)), "On 449 held-out rows it has accuracy 9");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { finished(planned(job, {}, {.holdOut = 0.1})); }),
                        "held out already");
    }

    void resumesUnlessTheDataHasChanged() {
        const tune::Results plan =
            planned(jobOn("svm", clouds(90, 3, 3, 1)), {"cost=1,4", "gamma=1,2", "kernel=rbf,polynomial"},
                    {.holdOut = 0.2});
        const tune::Results part = interrupted(plan, 3, pathOf("search.json"));
        QCOMPARE(part.points.size(), 3U);
        const tune::Results whole = finished(part);
        QVERIFY(whole.complete() && sameScores(whole, finished(plan)));
        QVERIFY(whole.points[2] == part.points[2]);

        jobOn("svm", clouds(90, 3, 3, 2));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { finished(part); }), "has changed since it began");
    }

    void aResultFileOpensWithoutItsAlgorithmAndRefusesDamage() {
        Job job = jobOf("knn");
        job.input = generatedInput;
        job.params.set("references", 200);
        const tune::Results results = finished(planned(job, {"k=1,3"}));
        const std::string path = pathOf("search.json");
        saveResults(results, path);
        QVERIFY(tune::looksLikeResults(path));
        const tune::Results alone = tune::loadResults(path, Catalog());
        QVERIFY(alone.points == results.points);
        QCOMPARE(verdictOf(alone), verdictOf(results));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { finished(alone); }), "does not have the algorithm");

        const QString text = QString::fromStdString(readFile(path));
        for (const auto& [from, to] : {std::pair{R"("axes":{"k":3})", R"("axes":{"k":1})"},
                                       {R"("runs":5)", R"("runs":-5)"},
                                       {R"("steps_done": 2)", R"("steps_done": 1)"},
                                       {R"("classes": [)", R"("classes": [], "x": [)"}}) {
            writeFileAtomically(path, QString(text).replace(from, to).toStdString());
            VERIFY_CONTAINS(thrownBy<InputError>([&] { tune::loadResults(path, catalog()); }),
                            "search.json: ");
        }
    }

    void theSavedModelHasTheBestSettingAndAllRows() {
        Job job = jobOn("svm", clouds(120, 3, 3, 1));
        job.params.set("scale", "standard"s);
        const tune::Results results = finished(planned(job, {"gamma=0.5,5000"}, {.holdOut = 0.25}));
        QCOMPARE(results.best()->setting, Strings{"0.5"});
        saveBest(results, *results.best(), catalog(), pathOf("best.model"));
        QCOMPARE(svm::readModel(pathOf("best.model")).kernel.gamma, 0.5);
        saveBest(results, results.points[1], catalog(), pathOf("worst.model"));
        QCOMPARE(svm::readModel(pathOf("worst.model")).vectors.rows(), 120);
        QVERIFY_THROWS_EXCEPTION(InputError, saveBest(results, results.points[0], catalog(), job.input));
    }

    void aHeatMapHasTheBestOverTheOtherAxes() {
        tune::Results results =
            planned(jobOf("svm"), {"scale=none,0..1", "cost=1..4", "gamma=2^-9..2^-3:x4"});
        results.classes = {"a"};
        for (const tune::Setting& setting : results.search.plan().settings())
            results.points.push_back({setting, {{}, {{100, std::ssize(results.points)}}}});
        results.points.pop_back();
        QCOMPARE(chartsOf(results).front(), tune::Chart::HeatMap);
        const bench::Figure figure = figureOf(results, tune::Chart::HeatMap);
        QCOMPARE(figure.series.at(0).name, "2⁻⁹");
        QCOMPARE(figure.series[0].data.at(2).item, 5);
        QCOMPARE(figure.series[0].data[2].y.value, 5.0);
        QCOMPARE(figure.series.at(3).data.at(3).item, 30);
        QVERIFY(figure.marks.at(0).x == 3 && figure.marks[0].y == 3);
        VERIFY_CONTAINS(QString::fromStdString(figure.valueLabel), "best over the other axes");
    }

    void saysWhyRowsCannotBeFolded() {
        const auto error = [&](const char* text) {
            return thrownBy<InputError>([&] { finished(planned(jobOn("knn", text), {"k=1"})); });
        };
        VERIFY_CONTAINS(error("1,a\n2,a\n3,b\n4,b\n"), "4 rows cannot fill 5 folds");
        VERIFY_CONTAINS(error("1,a\n2,a\n3,a\n4,a\n5,a\n6,b\n"), "at least two classes");
        const tune::Results rare =
            finished(planned(jobOn("knn", "1,a\n2,a\n3,a\n4,a\n5,a\n16,b\n17,b\n"), {"k=1,7"}));
        QCOMPARE(rare.notes, Strings{"1 class has fewer rows than there are folds; 'b' has 2"});
        QCOMPARE(rare.points[1].score.of(tune::Measure::Accuracy), 5 / 7.0);
        QCOMPARE(rare.points[1].score.of(tune::Measure::BalancedAccuracy), 0.5);
    }
};

QTEST_GUILESS_MAIN(TuneClassifiersTest)
#include "tune_classifiers_test.moc"
