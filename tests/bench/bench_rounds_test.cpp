// What makes figures repeat: rounds, their intervals, pooling and comparing, and the files that a run is tied
// to.

#include "engine/bench/compare.h"
#include "engine/bench/documents.h"
#include "engine/bench/pool.h"
#include "engine/bench/verdict.h"
#include "engine/media/image_file.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QDir>
#include <QTemporaryDir>

#include <thread>

using namespace framerace;
using namespace framerace::bench;
using test::FakeRig;
using test::q;
using test::threeSizes;
using test::thrownBy;

namespace {

/// A run on a machine whose speed changes by some 4 % every 200 ms, and by 0.5 % from call to call.
Results onDriftingMachine(unsigned seed, double cpuFactor = 1) {
    FakeRig rig;
    std::mt19937 random(seed);
    std::map<int, double> speeds;
    rig.computeMs = [&](const FakeRig::Call& call, double usual) {
        const auto speed =
            speeds.emplace(static_cast<int>(rig.clock / 200), std::lognormal_distribution(0.0, 0.04)(random))
                .first;
        return usual * speed->second * std::lognormal_distribution(0.0, 0.005)(random) *
               (call.backend == "cpu" ? cpuFactor : 1);
    };
    Results results = FakeRig::planned({"low=1..4"});
    results.job.framing.size = Size{100, 100};
    rig.run(results);
    return results;
}

} // namespace

class BenchRoundsTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    /// Ten pictures, of which number n has 0.01 n megapixels.
    Results plannedOnFolder(const Plan& plan) const {
        QDir(m_folder.path()).mkdir("frames");
        std::mt19937 random(1);
        for (int index = 0; index < 10; ++index)
            writeImage(test::randomPicture({std::max(1, 100 * index), 100}, 1, random).view(),
                       path(QString("frames/%1.png").arg(index)));
        Job job = test::jobOf("canny");
        job.input = path("frames");
        return planResults(job, plan);
    }

private Q_SLOTS:
    void eachRoundVisitsEverySettingWithNewBackEnds() {
        FakeRig rig;
        QString visits;
        std::vector<double> secondsLeft;
        Results results = FakeRig::planned({"low=1,2"}, {.backends = {"cpu", "opencv"}, .quick = true});
        rig.run(results, {.progressed = [&](const SweepProgress& at) {
                    visits += q(at.setting[0]);
                    secondsLeft.push_back(at.secondsLeft.value_or(-1));
                }});
        QCOMPARE(visits, "121212121212");
        QCOMPARE(std::ranges::count(rig.log, "create cpu"), 12);
        QCOMPARE(results.find({"2"}, "cpu")->endToEnd.roundSizes(), std::vector(6, 5));
        QCOMPARE(secondsLeft[0], -1);
        COMPARE_NEAR(secondsLeft[2], 0.4, 0.1);
        QVERIFY(secondsLeft.back() < secondsLeft[2] / 2);
    }

    void intervalsGoByTheRounds() {
        Timings timings;
        for (const double level : {10.0, 12.0})
            timings.addRound(std::vector(50, level));
        QVERIFY(timings.median().known() && !timings.median().hasInterval());
        for (const double level : {11.0, 9.0, 14.0, 10.5})
            timings.addRound({level, level, 1000});
        QCOMPARE(timings.median().value, 10.75);
        QCOMPARE(timings.median().low, 9);
        QCOMPARE(timings.median().high, 14);
        QCOMPARE(Timings(std::vector(12, 100.0)).median().high, 102);
        QVERIFY(!thrownBy<InputError>([] { Timings({1, 2, 3}, {2, 2}); }).isEmpty());
    }

    void aChangeHasStudentsInterval() {
        // Each has a squared error of 1/3 and 2 degrees of freedom; the table gives 2.776 and 4.604 for 4.
        const auto times = [](double shift) {
            return std::vector{std::exp(shift - 1), std::exp(shift), std::exp(shift + 1)};
        };
        COMPARE_NEAR(std::log(changeBetween(times(0), times(1), 0.05).high), 1 + 2.776 * std::sqrt(2.0 / 3),
                     0.001);
        COMPARE_NEAR(std::log(changeBetween(times(0), times(1), 0.01).low), 1 - 4.604 * std::sqrt(2.0 / 3),
                     0.001);
    }

    void runsRepeatOnADriftingMachine() {
        int points = 0;
        int overlaps = 0;
        int alarms = 0;
        int found = 0;
        for (unsigned pair = 0; pair < 20; ++pair) {
            const Results before = onDriftingMachine(3 * pair);
            const Comparison same = compareRuns(before, onDriftingMachine(3 * pair + 1));
            for (const Comparison::Entry& entry : same.entries) {
                ++points;
                overlaps += entry.before.low <= entry.after.high && entry.after.low <= entry.before.high;
            }
            alarms += same.regressed();
            found += compareRuns(before, onDriftingMachine(3 * pair + 2, 1.25)).regressed();
        }
        QVERIFY2(overlaps >= 0.95 * points, qPrintable(QString::number(overlaps)));
        QCOMPARE(alarms, 0);
        QCOMPARE(found, 20);
    }

    void aWideIntervalIsNeverTheSameAndBusyRunsAreUnclear() {
        const Results before = FakeRig().measure({}, {.backends = {"cpu"}});
        Results after = before;
        after.points[0].endToEnd = Timings({1.2, 1.6, 2, 2.5, 3.3});
        QCOMPARE(compareRuns(before, after).summary(), "No clear regression: 1 unclear.");

        FakeRig busy;
        busy.othersShare = 0.5;
        busy.computeMs = [](const FakeRig::Call&, double usual) { return 2 * usual; };
        saveResults(busy.measure({}, {.backends = {"cpu"}}), path("busy.json"));
        const Comparison comparison = compareRuns(before, loadResults(path("busy.json"), test::catalog()));
        QCOMPARE(comparison.summary(), "No clear regression: 1 unclear.");
        VERIFY_CONTAINS(q(comparison.cautions.at(0)), "kept the CPU busy");
    }

    void whatTheTableWithholdsIsNotDrawn() {
        const Results run = FakeRig().measure({threeSizes}, {.samples = 1});
        QVERIFY(!q(toText(tableOf(run, Detail::Full))).contains("interval"));
        for (const ChartKindInfo& info : chartKinds)
            for (const Series& series : figureOf({run}, {info.kind}).series)
                QVERIFY(std::ranges::none_of(series.data,
                                             [](const Datum& datum) { return datum.y.hasInterval(); }));
        VERIFY_CONTAINS(q(toCsv(figureOf({run}, {ChartKind::Time}))), "\r\ncpu,1000×1000,1,2,,,ms\r\n");
        VERIFY_CONTAINS(q(verdictOf(run)), "the GPU beats");
        saveResults(run, path("one.json"));
        QVERIFY(readJsonFile(path("one.json"))["points"][0]["end_to_end_ms"]["low"].is_null());
    }

    void runsOfOneJobArePooled() {
        const Results fast = onDriftingMachine(1);
        const Results slow = onDriftingMachine(2, 1.5);
        saveResults(poolRuns({fast, slow}), path("pooled.json"));
        const Results pooled = loadResults(path("pooled.json"), test::catalog());
        const Timings& times = pooled.find({"1"}, "cpu")->endToEnd;
        QCOMPARE(times.runSizes(), (std::vector{12, 12}));
        QVERIFY(times.median().low <= fast.find({"1"}, "cpu")->endToEnd.median().value);
        QVERIFY(times.median().high >= slow.find({"1"}, "cpu")->endToEnd.median().value);
        VERIFY_CONTAINS(q(captionOf(pooled)), "24 rounds from 2 pooled runs");

        const auto refusal = [&](const Results& other) {
            return thrownBy<InputError>([&] { poolRuns({pooled, other}); });
        };
        VERIFY_CONTAINS(refusal(slow), "in the pool already");
        VERIFY_CONTAINS(refusal(FakeRig().measure({})), "another benchmark");
        Results elsewhere = onDriftingMachine(3);
        elsewhere.machine.cpu = "Another CPU";
        VERIFY_CONTAINS(refusal(elsewhere), "Another CPU");
    }

    void aFolderIsTimedOnASpreadOfFrames() {
        Results results = plannedOnFolder({.quick = true});
        FakeRig().run(results);
        const Point& point = *results.find({}, "cpu");
        QCOMPARE(point.endToEnd.median().value, 2 * 0.05);
        QCOMPARE(throughputOf(results, point).value, 500);
        VERIFY_CONTAINS(q(captionOf(results)),
                        "frames (the mean of frames 1, 3, 5, 7, 9, spread over its 10), of different sizes");

        FakeRig rig;
        rig.answersWrongly = [](const FakeRig::Call& call) {
            return call.backend == "cpu" && call.megapixels == 0.07;
        };
        results = plannedOnFolder({.quick = true});
        rig.run(results);
        VERIFY_CONTAINS(q(results.find({}, "cpu")->difference), "in frame 7");
    }

    void oneFrameCanBeChosen() {
        Results results = plannedOnFolder({.quick = true, .frame = 8});
        FakeRig().run(results);
        QCOMPARE(results.find({}, "cpu")->endToEnd.median().value, 2 * 0.08);
        VERIFY_CONTAINS(q(captionOf(results)), "frames (frame 8), 800×100");
        VERIFY_CONTAINS(q(toCommandLine(results.job, results.plan)), " --frame 8");
        results = plannedOnFolder({.frame = 10});
        VERIFY_CONTAINS(thrownBy<InputError>([&] { FakeRig().run(results); }), "has no frame 10");
    }

    void aSweepIsTiedToEveryFileOfItsJob() {
        const std::string stock = readFile(test::installedFile("cascades/lbpcascade_frontalface.xml"));
        writeFileAtomically(path("mine.xml"), stock);
        Job job = test::jobOf("cascade");
        job.params.set("cascade", std::vector{path("mine.xml")});
        Results results = planResults(job, {.quick = true});
        std::stop_source stop;
        thrownBy<Cancelled>([&] {
            FakeRig().run(results, {.grown = [&](const Results&) { stop.request_stop(); }}, stop.get_token());
        });
        saveResults(results, path("begun.json"));
        results = loadResults(path("begun.json"), test::catalog());
        QVERIFY(!results.complete());

        writeFileAtomically(path("mine.xml"), stock + "\n");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { FakeRig().run(results); }),
                        "mine.xml has changed since the sweep began");
        writeFileAtomically(path("mine.xml"), stock);
        const auto replace = [&](const Results&) { writeFileAtomically(path("mine.xml"), stock + "\n"); };
        VERIFY_CONTAINS(thrownBy<InputError>([&] { FakeRig().run(results, {.grown = replace}); }),
                        "mine.xml was changed during the sweep");
        writeFileAtomically(path("mine.xml"), stock);
        FakeRig().run(results);
        QCOMPARE(results.find({}, "cpu")->endToEnd.rounds(), 6);
    }

    void withoutARefereeInTimeAnAnswerIsMarkedAsUnchecked() {
        FakeRig rig;
        rig.computeMs = [](const FakeRig::Call& call, double usual) {
            for (; call.backend != "cuda"; std::this_thread::yield())
                throwIfStopped(call.stop);
            return usual;
        };
        saveResults(rig.measure({}, {.backends = {"cuda"}, .timeCap = 0.05}), path("unchecked.json"));
        QVERIFY(readJsonFile(path("unchecked.json"))["points"][0]["agrees"].is_null());
        const Results results = loadResults(path("unchecked.json"), test::catalog());
        QCOMPARE(timeOf(results, results.points[0]).value, 0.29);
        VERIFY_CONTAINS(q(verdictOf(results)),
                        "1 answer was not checked, as no CPU back end answered within the time cap");
    }

    void aFileOfFormat1OpensWhole() {
        const std::string file = FORMAT_1_FILE;
        const Json points = readJsonFile(file)["points"];
        const Results results = loadResults(file, test::catalog());
        QVERIFY(results.complete());
        QCOMPARE(results.points.size(), points.size());
        for (std::size_t index = 0; index < points.size(); ++index)
            COMPARE_NEAR(timeOf(results, results.points[index]).value,
                         points[index]["end_to_end_ms"]["median"].get<double>(), 1e-5);
        VERIFY_CONTAINS(q(captionOf(results)), "in one stretch");
        VERIFY_CONTAINS(q(compareRuns(results, results).cautions.at(0)), "not taken in rounds");
    }
};

QTEST_GUILESS_MAIN(BenchRoundsTest)
#include "bench_rounds_test.moc"
