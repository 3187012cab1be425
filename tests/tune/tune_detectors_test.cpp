#include "engine/model/preset.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/tune/summary.h"
#include "tests/tune/searches.h"

using namespace framerace;
using namespace framerace::test;

namespace {

using Strings = std::vector<std::string>;

/// Counts the scans of another back end.
class Counting final : public Delegating<Backend> {
public:
    Counting(std::unique_ptr<Backend> inner, int& scans) : m_inner(std::move(inner)), m_scans(scans) {}
    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        m_inner->prepare(operand, params, control);
        delegateTo(m_inner.get());
        ++m_scans;
    }
    Output output() const override { return m_inner->output(); }

private:
    std::unique_ptr<Backend> m_inner;
    int& m_scans;
};

} // namespace

class TuneDetectorsTest : public QObject {
    Q_OBJECT
    std::optional<QTemporaryDir> m_folder;
    std::string m_truth;

    std::string pathOf(const char* name) const { return m_folder->filePath(name).toStdString(); }

    Job facesJob() const {
        Job job = jobOf("cascade");
        job.input = pathOf("faces");
        job.params.set("scale-factor", 1.2);
        return job;
    }

private Q_SLOTS:
    void roundsAsExploreDoes() { QCOMPARE(tune::percent({}, 13.0 / 16), "81.3 %"); }

    void theCommandGivesALimitAsTheUserWould() {
        const auto commandFor = [](double milliseconds) {
            return tune::toCommandLine(jobOf("cascade"), {.goal = {.timeLimitMs = milliseconds}});
        };
        QVERIFY(commandFor(1000.0 / 30).ends_with(" --min-fps 30"));
        QVERIFY(commandFor(40).ends_with(" --time-limit 40"));
        QVERIFY(commandFor(7.5).ends_with(" --time-limit 7.5"));
    }

    void warnsOnlyOfWhatIsTrue() {
        tune::Results results = test::planned(test::jobOf("cascade"), {"min-neighbors=1,2"},
                                              {.holdOut = 0.5, .truth = "faces.txt"});
        results.steps = results.stepsDone = 2;
        results.items = 1; // The held-out picture could not be read.
        results.search.goal.timeLimitMs = 10;
        results.points = {{.setting = {"1"}, .score = {{.hits = 1}}, .totalMs = 20, .runs = 1},
                          {.setting = {"2"}, .score = {{.misses = 1}}, .totalMs = 5, .runs = 1}};
        VERIFY_CONTAINS(QString::fromStdString(warningsOf(results).at(0)), "optimistic");
        results.points[0].score = results.points[1].score;
        VERIFY_CONTAINS(QString::fromStdString(warningsOf(results).at(0)), "No setting found any true box");
    }

    void init() { m_truth = writeFaces(m_folder.emplace().filePath("faces")); }

    /// The smile cascade and a low threshold give many objects that lie within others.
    void aSharedScanGivesTheBoxesOfSeparateOnes_data() {
        QTest::addColumn<QString>("algorithm");
        QTest::addColumn<QString>("backend");
        for (const char* backend : {"cpu", "opencv", "cuda"})
            QTest::newRow(backend) << "cascade" << backend;
        QTest::newRow("window") << "window"
                                << "cpu";
    }
    void aSharedScanGivesTheBoxesOfSeparateOnes() {
        QFETCH(QString, algorithm);
        QFETCH(QString, backend);
        if (backend == "cuda")
            REQUIRE_GPU();
        Job job = jobOf(algorithm.toStdString());
        job.backend = backend.toStdString();
        job.framing.size = Size{256, 256};
        if (algorithm == "cascade")
            job.params.set("cascade", Strings{"haarcascade_smile", "haarcascade_eye"});
        else
            job.params.set("threshold", 2.5);
        const Input input = makeInput(readFirstFrame(job), job);
        std::vector<Params> settings;
        for (const int minimum : {3, 1, 2, 4, 9}) {
            job.params.set("min-neighbors", minimum);
            settings.push_back(job.params);
        }
        std::vector<Output> outputs(settings.size());
        job.algorithm->tuning->createBatch(chooseBackend(job), {})
            ->run(input.operand(), settings, {},
                  [&](std::size_t index, const Output& output, double) { outputs[index] = output; });
        for (std::size_t index = 0; index < settings.size(); ++index) {
            job.params = settings[index];
            QCOMPARE(job.algorithm->compare(outputs[index], Runner().run(job, input).output).detail, "");
        }
        QVERIFY(std::get<Detections>(outputs[1]).items.size() >
                std::get<Detections>(outputs[4]).items.size());
    }

    void scansOnceForAllMinimaOfNeighbours() {
        int scans = 0;
        Algorithm counted = algorithmOf("cascade");
        counted.backends = {{"cpu", BackendKind::Cpu, [&](const Resources& resources) {
                                 return std::make_unique<Counting>(
                                     algorithmOf("cascade").backend("cpu").create(resources), scans);
                             }}};
        Job job = facesJob();
        job.algorithm = std::make_shared<const Algorithm>(counted);
        const auto scansOf = [&](const Strings& sweeps) {
            scans = -1; // One is for warming up.
            finished(planned(job, sweeps, {.truth = m_truth}));
            return scans;
        };
        QCOMPARE(scansOf({"min-neighbors=1..9", "scale-factor=1.2,1.3"}), 4 * 2);
        QCOMPARE(scansOf({"min-neighbors=0..9"}), 4 * 2);
        QCOMPARE(scansOf({"min-neighbors=1..3", "biggest-object=true"}), 4 * 3);
    }

    void countsWhatEachSettingFinds_data() {
        QTest::addColumn<QString>("backend");
        QTest::newRow("cpu") << "cpu";
        QTest::newRow("cuda") << "cuda";
    }
    void countsWhatEachSettingFinds() {
        QFETCH(QString, backend);
        if (backend == "cuda")
            REQUIRE_GPU();
        Job job = facesJob();
        job.backend = backend.toStdString();
        job.resources.gpus = {0, 0};
        job.framing.mirror = true;
        const tune::Results results =
            finished(planned(job,
                             {"min-neighbors=0,2,500", "cascade=haarcascade_eye,haarcascade_frontalface_alt2",
                              "size=200x200,300x300"},
                             {.truth = m_truth}));
        QCOMPARE(results.points.size(), 12U);
        for (const tune::Point& point : results.points) {
            const Tally& boxes = point.score.boxes;
            const bool finds = point.setting[0] != "500" && point.setting[1] != "haarcascade_eye";
            QCOMPARE(boxes.hits, finds ? 4 : 0);
            QCOMPARE(boxes.misses, finds ? 0 : 4);
            QVERIFY(!finds || (boxes.falseAlarms > 4) == (point.setting[0] == "0"));
        }
        QCOMPARE(results.scoreOf(*results.best()), 1.0);
        VERIFY_CONTAINS(QString::fromStdString(warningsOf(results).at(0)), "optimistic");

        saveBest(results, *results.best(), catalog(), pathOf("best.json"));
        QVERIFY(loadPreset(pathOf("best.json"), catalog()).job == results.jobOf(*results.best()));
    }

    void sweepsTheWorkingSize() {
        const tune::Results results = interrupted(
            planned(facesJob(), {"max-side=0,50..200:x4"}, {.truth = m_truth}), 4, pathOf("search.json"));
        QCOMPARE(results.points.size(), 3U);
        QCOMPARE(results.jobOf(results.points[2]).framing.maxSide, 200);
        for (const tune::Point& point : results.points)
            QCOMPARE(point.score.boxes.hits, point.setting[0] == "50" ? 0 : 4);
    }

    void theBestFollowsTheMeasureAndTheTimeLimit() {
        tune::Results results = planned(facesJob(), {"min-neighbors=1..5"}, {.truth = m_truth});
        results.points = {{{"1"}, {{10, 0, 6}}, {}, 50, 1},
                          {{"2"}, {{9, 1, 1}}, {}, 40, 1},
                          {{"3"}, {{6, 4, 0}}, {}, 10, 1},
                          {{"4"}, {{5, 5, 3}}, {}, 20, 1},
                          {{"5"}, {{9, 1, 1}}, {}, 39, 1}};
        const auto best = [&](tune::Measure measure, double limit) {
            results.search.goal = {measure, limit};
            return results.best() != nullptr ? results.best()->setting[0] : "none";
        };
        QCOMPARE(best(tune::Measure::Recall, 0), "1");
        QCOMPARE(best(tune::Measure::Precision, 0), "3");
        QCOMPARE(best(tune::Measure::F1, 0), "5");
        QCOMPARE(best(tune::Measure::F1, 33), "3");
        QCOMPARE(best(tune::Measure::F1, 5), "none");
        VERIFY_CONTAINS(QString::fromStdString(verdictOf(results)),
                        "The fastest is min-neighbors 3, at 10 ms a picture");
        QCOMPARE(results.tradeOffs(),
                 (std::vector<const tune::Point*>{&results.points[2], &results.points[4]}));
        QCOMPARE(results.points[0].score.of(tune::Measure::F2), 50 / 56.0);
        QCOMPARE(results.points[2].score.of(tune::Measure::FHalf), 7.5 / 8.5);
    }

    void heldOutPicturesHaveNoSay() {
        const tune::Results results =
            finished(planned(facesJob(), {"min-neighbors=2,500"}, {.holdOut = 0.25, .truth = m_truth}));
        QCOMPARE(results.best()->score.boxes.hits, 3);
        QCOMPARE(results.best()->heldOut.boxes.hits, 1);
        QCOMPARE(warningsOf(results), Strings());
        VERIFY_CONTAINS(thrownBy<InputError>(
                            [&] { finished(planned(facesJob(), {}, {.holdOut = 0.05, .truth = m_truth})); }),
                        "holds out none of 4 labelled pictures");
    }

    void reportsPicturesThatAreLeftOut() {
        writeFileAtomically(pathOf("faces/face1.bmp"), "not a picture");
        QVERIFY(QFile::copy(m_folder->filePath("faces/face0.bmp"), m_folder->filePath("faces/face0b.bmp")));
        const tune::Results results = finished(planned(facesJob(), {}, {.truth = m_truth}));
        QCOMPARE(results.items, 3);
        QCOMPARE(results.points.at(0).score.boxes.hits, 3);
        VERIFY_CONTAINS(QString::fromStdString(results.failures.at(0)), "face1.bmp");
        VERIFY_CONTAINS(QString::fromStdString(fmt::format("{}", fmt::join(results.notes, "\n"))),
                        "face0b.bmp");
    }

    void resumesUnlessAFileHasChanged() {
        const std::string cascade = pathOf("own.xml");
        writeFileAtomically(cascade, readFile(installedFile("cascades/lbpcascade_frontalface.xml")));
        const tune::Results plan = planned(facesJob(), {"min-neighbors=0,2", "cascade=" + cascade},
                                           {.holdOut = 0.25, .truth = m_truth});
        const tune::Results part = interrupted(plan, 2, pathOf("search.json"));
        QCOMPARE(part.stepsDone, 2);
        QVERIFY(sameScores(finished(part), finished(plan)));
        for (const std::string& file : {cascade, pathOf("faces/face3.bmp"), m_truth}) {
            const std::string contents = readFile(file);
            writeFileAtomically(file, file == m_truth
                                          ? "face0.bmp 1 1 1 9 9" + contents.substr(contents.find('\n'))
                                          : contents + "\n");
            VERIFY_CONTAINS(thrownBy<InputError>([&] { finished(part); }), "has changed since it began");
            writeFileAtomically(file, contents);
        }
    }

    void refusesABadSettingBeforeAnyWork() {
        const auto error = [&](const Strings& sweeps) {
            return thrownBy<InputError>([&] { finished(planned(facesJob(), sweeps, {.truth = m_truth})); });
        };
        VERIFY_CONTAINS(error({"cascade=haarcascade_eye,misspelt"}), "misspelt");
        VERIFY_CONTAINS(error({"equalize=true", "equalize=false"}), "swept twice");
        VERIFY_CONTAINS(error({"min-neighbors=1..200", "scale-factor=1.1..2"}), "more than 10,000 settings");
    }

    void findsMoreFacesThanTheDefaults() {
        REQUIRE_DATA("images/voc/training.xml");
        Job job = jobOf("cascade");
        job.input = dataFile("images/voc");
        const tune::Search search{.truth = dataFile("images/voc/training.xml"), .overlap = 0.3};
        const tune::Results usual = finished(planned(job, {}, search));
        const tune::Results tuned =
            finished(planned(job,
                             {"cascade=haarcascade_frontalface_default,haarcascade_frontalface_alt2",
                              "scale-factor=1.05,1.1", "min-neighbors=1..6"},
                             search));
        QCOMPARE(usual.points[0].score.boxes.hits, 15);
        QVERIFY(tuned.best()->score.boxes.hits > 15);
    }
};

QTEST_GUILESS_MAIN(TuneDetectorsTest)
#include "tune_detectors_test.moc"
