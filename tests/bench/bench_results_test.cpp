// What is made of samples: verdicts, figures, files, documents and comparisons.

#include "engine/bench/compare.h"
#include "engine/bench/documents.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "engine/model/algorithm_json.h"
#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QTemporaryDir>

using namespace framerace;
using namespace framerace::bench;
using test::FakeRig;
using test::q;
using test::threeSizes;
using test::thrownBy;

namespace {

/// A rig in which one back end computes for `factor` times as long.
FakeRig labWith(const std::string& backend, double factor) {
    FakeRig rig;
    rig.computeMs = [=](const FakeRig::Call& call, double usual) {
        return call.backend == backend ? factor * usual : usual;
    };
    return rig;
}

/// Every back end scales perfectly, up to 8 workers on the CPU and 128 on a GPU. At its best, cpu takes 100
/// ms, cuda 10 ms, and opencl 20 ms on a GPU and 200 ms on the CPU. Static balancing takes a quarter longer.
Results measurePreset(FakeRig& rig, const std::string& name, const std::string& openClKind) {
    rig.openCl = {.name = "Fake device", .kind = openClKind};
    rig.computeMs = [=](const FakeRig::Call& call, double) {
        const bool gpu = call.backend == "cuda" || (call.backend == "opencl" && openClKind != "CPU");
        return (gpu ? 1280.0 : 800.0) / std::min(call.params.integer("workers"), gpu ? 128 : 8) *
               (call.backend == "opencl" ? 2 : 1) * (call.params.choice("balancing") == "static" ? 1.25 : 1);
    };
    Preset preset = loadPreset(name, test::catalog());
    preset.job.framing.size = Size{50, 50};
    Results results = planResults(preset.job, planOf(preset));
    rig.run(results);
    return results;
}

QStringList namesOf(const Figure& figure) {
    QStringList names;
    for (const Series& series : figure.series)
        names += q(series.name);
    return names;
}

} // namespace

class BenchResultsTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    const Results m_sizes = FakeRig().measure({threeSizes});

    std::string path(const char* name) const { return m_folder.filePath(name).toStdString(); }

private Q_SLOTS:
    void numbersAreRoundedForReading() {
        QCOMPARE(formatNumber(9.996), "10.0");
        QCOMPARE(formatNumber(0.012345), "0.0123");
        QCOMPARE(formatNumber(12345.6), "12346");
        QCOMPARE(formatNumber(noValue), "");
        QCOMPARE(formatShort(0.2), "0.2");
        QCOMPARE(formatShort(100), "100");
        QCOMPARE(formatFactor(1.04), "1.04×");
        QCOMPARE(formatFactor(24.4), "24×");
    }

    void verdictsSayWhereTheGpuPays() {
        QCOMPARE(q(verdictOf(m_sizes)),
                 "With copies, the GPU beats the fastest CPU back end above 0.1 MP, by up "
                 "to 6.9× at 1 MP; 24 % of its time there is copying.");
        QCOMPARE(q(verdictOf(FakeRig().measure({}))),
                 "With copies, the GPU beats the fastest CPU back end by 6.9×; 24 % of its time is copying.");
        VERIFY_CONTAINS(q(verdictOf(FakeRig().measure({"norm=l1,l2"}))), "at both settings");
        VERIFY_CONTAINS(q(verdictOf(FakeRig().measure({threeSizes, "norm=l1,l2"}))), "at 4 of 6 settings");
        VERIFY_CONTAINS(q(verdictOf(labWith("cuda", 20).measure({threeSizes}))),
                        "The GPU does not pay here: with copies, it is at best 0.45× as fast as");
        VERIFY_CONTAINS(q(verdictOf(FakeRig().measure({}, {.backends = {"serial", "cuda"}}))),
                        "beats serial by 138×");
    }

    void verdictsWithoutAGpuSpeedup() {
        FakeRig rig;
        rig.answersWrongly = [](const FakeRig::Call& call) { return call.backend == "cuda"; };
        VERIFY_CONTAINS(q(verdictOf(rig.measure({threeSizes}))),
                        "3 points are left out for a different answer");
        rig.hasGpu = false;
        QCOMPARE(
            q(verdictOf(rig.measure({threeSizes}))),
            "No GPU raced (there is no such GPU); cpu is 4.0× as fast as opencv and 20× as fast as serial.");
        QCOMPARE(q(verdictOf(rig.measure({}, {.backends = {"cuda"}}))),
                 "Nothing could be measured: there is no such GPU.");
    }

    void theBaselineIsTheFastestCpuBackEnd() {
        const Results results = labWith("cpu", 10).measure({});
        const Point& gpu = *results.find({}, "cuda");
        QCOMPARE(speedupOf(results, gpu).over->backend, "opencv");
        QCOMPARE(speedupOf(results, gpu).factor.value, 8 / 0.29);
        QCOMPARE(speedupOf(results, gpu, "serial", Span::Compute).factor.value, 40 / 0.22);
        QCOMPARE(throughputOf(results, gpu).value, 1000 / 0.29);
        QCOMPARE(memoryShare(results, gpu), 0.002 / 0.22);
        QCOMPARE(busShare(results, gpu), 0.04 / 0.07);
    }

    void breakEvenIsTheLastCrossing() {
        QCOMPARE(findBreakEven({{1, 0.5}, {4, 2}})->position, 2.0);
        QCOMPARE(findBreakEven({{1, 0.5}, {2, 2}, {4, 0.5}, {16, 2}})->position, 8.0);
        QVERIFY(!findBreakEven({{1, 2}, {4, 0.5}})->winsAbove);
        QCOMPARE(findBreakEven({{0, 2}, {4, 0.5}})->position, 2.0);
        QVERIFY(!findBreakEven({{1, 2}, {2, 3}}) && !findBreakEven({{1, 2}}) && !findBreakEven({}));
    }

    void efficiencyIsNeverClaimedForOneCardNamedTwice() {
        FakeRig rig;
        rig.computeMs = [](const FakeRig::Call& call, double usual) {
            return call.backend == "cpu" ? usual / std::sqrt(std::max(1, call.resources.threads)) : usual;
        };
        const Results threads = rig.measure({"norm=l1", "threads=1,4"});
        QCOMPARE(efficiencyOf(threads, *threads.find({"l1", "4"}, "cpu")).value, 0.5);
        QCOMPARE(namesOf(figureOf({threads}, {ChartKind::Efficiency})),
                 (QStringList{"norm l1: cpu", "norm l1: opencv"}));

        const Results two = rig.measure({"gpus=1,2"});
        QCOMPARE(efficiencyOf(two, *two.find({"2"}, "cuda")).value, 0.5);
        Results twice = FakeRig::planned({"gpus=1,2"});
        twice.job.resources.gpus = {0, 0};
        rig.run(twice);
        QVERIFY(!efficiencyOf(twice, *twice.find({"2"}, "cuda")).known());
        QCOMPARE(figureOf({twice}, {}).ticks.at(1).label, "2 workers on one card");
        VERIFY_CONTAINS(q(captionOf(twice)), "not scaling");
    }

    void figuresHoldTheirCurves() {
        const Figure speedup = figureOf({m_sizes}, {});
        QCOMPARE(namesOf(speedup), (QStringList{"cuda with copies", "cuda kernel only"}));
        COMPARE_NEAR(speedup.breakEvens.at(0).position, 0.1, 0.005);
        QVERIFY(speedup.logX && speedup.logY && speedup.guide == 1);
        QCOMPARE(figureOf({m_sizes}, {.baseline = "opencv"}).series.at(1).data.at(0).y.value, 4.0);
        QCOMPARE(namesOf(figureOf({m_sizes}, {ChartKind::Phases})),
                 (QStringList{"upload", "compute", "compute on the CPU", "download"}));
        VERIFY_CONTAINS(q(figureOf({m_sizes}, {ChartKind::HeatMap}).whyEmpty), "two axes");
        VERIFY_CONTAINS(q(figureOf({m_sizes}, {ChartKind::Energy}).whyEmpty), "not available");

        const Figure heat = figureOf({FakeRig().measure({threeSizes, "aperture=3,9"})}, {ChartKind::HeatMap});
        QCOMPARE(heat.series.at(0).data.at(2).y.value, 2 / 0.29);
        QVERIFY(heat.series.at(1).empty());

        const Figure many = figureOf({FakeRig().measure({"low=1", "high=50..69"}, {.quick = true})}, {});
        QCOMPARE(many.series.size(), 6U);
        QCOMPARE(many.yLabel, "Speedup over the fastest CPU");
        VERIFY_CONTAINS(q(many.caption), "6 values of high");
    }

    void twoWaysToWorkKeepTheirKernelCurves() {
        const QStringList names = namesOf(figureOf({FakeRig().measure({threeSizes, "norm=l1,l2"})}, {}));
        QCOMPARE(names.filter("kernel only").size(), 2);
    }

    void aChartSaysWhyACurveBreaksOff() {
        const Results run = FakeRig().measure({"gpus=1,2,3,4"});
        VERIFY_CONTAINS(q(figureOf({run}, {}).caption), "cuda has no time at 3 GPUs and 1 more setting (");
        QVERIFY(!q(figureOf({m_sizes}, {}).caption).contains("has no time"));
    }

    void copiesThatAreNotTimedApartGiveNoKernelCurve() {
        Results run = m_sizes;
        for (Point& point : run.points)
            point.traffic = {};
        QVERIFY(namesOf(figureOf({run}, {})).filter("kernel only").isEmpty());
    }

    void aCpuHasNoSpeedupOverAnotherGpuPath() {
        Results run = FakeRig().measure({"norm=l1,l2"});
        run.job = test::jobOf("knn");
        run.plan.axes[0].name = "path";
        QVERIFY(speedupOf(run, *run.find({"l1"}, "cuda"), "itself:path=l2").factor.known());
        QVERIFY(!speedupOf(run, *run.find({"l1"}, "cpu"), "itself:path=l2").factor.known());
    }

    void countsReadAsCounts() {
        const Results run{.job = test::jobOf("knn")};
        QCOMPARE(describeChoice(run, "references", "1048576"), "1,048,576 training rows");
        QCOMPARE(describeChoice(run, "queries", "1"), "1 query");
        QCOMPARE(describeChoice(run, "classes", "1"), "1 class");
        QCOMPARE(describeChoice(run, "k", "16"), "k = 16");
        QCOMPARE(describePosition(run, "queries", 83941), "84,000 queries");
        QCOMPARE(describePosition(run, "queries", 2.54), "2.5 queries");
    }

    void runsOverlayOnTheSameAxisOnly() {
        std::vector<Results> runs;
        for (Results run : {m_sizes, FakeRig().measure({"size=64x64,500x500"})}) {
            run.name = "run";
            addRun(runs, run);
        }
        QCOMPARE(namesOf(figureOf(runs, {})),
                 (QStringList{"run: cuda with copies", "run (2): cuda with copies"}));
        runs.push_back(FakeRig().measure({"low=1,2"}));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { figureOf(runs, {}); }), "cannot share a chart");
    }

    void csvEqualsThePlottedPoints() {
        FakeRig rig;
        rig.answersWrongly = [](const FakeRig::Call& call) {
            return call.backend == "cuda" && call.megapixels == 0.25;
        };
        const Figure figure = figureOf({rig.measure({threeSizes})}, {.baseline = "cpu"});
        const QStringList lines = q(toCsv(figure)).split("\r\n", Qt::SkipEmptyParts);
        qsizetype line = 1;
        for (const Series& series : figure.series)
            for (const Datum& datum : series.data)
                if (datum.y.known())
                    QVERIFY(lines.value(line++).section(',', -4, -4).toDouble() == datum.y.value);
        QCOMPARE(line, 1 + 3 + 3 + 2 + 2);
        QCOMPARE(lines.size(), line);
    }

    void namesStayPlainText() {
        Results run = m_sizes;
        run.name = "=SUM(A1)";
        run.plan.title = "<b>x</b> | *y* $z_1$ \\input{a} 5%\n#";
        run.job.input = "/tmp/<script>.png";
        VERIFY_CONTAINS(q(toCsv(figureOf({run, m_sizes}, {}))), "\r\n'=SUM(A1): cuda");
        VERIFY_CONTAINS(q(toMarkdown({run}, Detail::Brief, "")),
                        R"(### &lt;b\>x&lt;/b\> \| \*y\* \$z\_1\$ \\input{a} 5% \#)");
        VERIFY_CONTAINS(q(toLatex({run}, Detail::Brief, "")),
                        R"(\$z\_1\$ \textbackslash{}input\{a\} 5\% \#)");
        const QString html = q(toHtml({run}, {}, ""));
        QVERIFY(!html.contains("<script") && !html.contains("<b>"));
        VERIFY_CONTAINS(html, "framerace bench canny '/tmp/&lt;script&gt;.png'");
        VERIFY_CONTAINS(html, "not available");
    }

    void googleBenchmarkRowsAreRepetitions() {
        const Json rows = Json::parse(
            toGoogleBenchmark({FakeRig().measure({"aperture=3,9"}, {.samples = 15})}))["benchmarks"];
        QCOMPARE(rows.size(), 4U * (15 + 2));
        QCOMPARE(rows[0]["name"].get<std::string>(), "canny/serial/1000x1000/aperture:3");
        QVERIFY(rows[0]["real_time"] == 40.0 && rows[0]["cpu_time"] == 40.0 && rows[0]["time_unit"] == "ms");
        QVERIFY(rows[16]["run_type"] == "aggregate" && rows[16]["aggregate_name"] == "median");
    }

    void filesReadBackToTheSameBytes() {
        FakeRig rig;
        rig.power = {80, 200};
        rig.answersWrongly = [](const FakeRig::Call& call) { return call.backend == "opencv"; };
        const Results results =
            rig.measure({"sigma=0,0.5", "gpus=1,3"}, {.title = "é", .flushCache = true, .timeCap = 1.5});
        saveResults(results, path("a.json"));
        const Results loaded = loadResults(path("a.json"), test::catalog());
        QVERIFY(loaded.plan == results.plan && loaded.job == results.job &&
                loaded.machine == results.machine);
        saveResults(loaded, path("b.json"));
        QCOMPARE(readFile(path("b.json")), readFile(path("a.json")));
        QVERIFY(looksLikeResults(path("a.json")) && !looksLikeResults(dataPath("presets/faces-gpus.json")));
    }

    void filesOpenWhereTheirAlgorithmIsUnknown() {
        FakeRig rig;
        for (const Results& run : {m_sizes, measurePreset(rig, "window-balancing", "GPU")}) {
            saveResults(run, path("a.json"));
            Results alone = loadResults(path("a.json"), Catalog());
            alone.name = run.name;
            QVERIFY(!alone.job.algorithm->runnable());
            QCOMPARE(toMarkdown({alone}, Detail::Full, ""), toMarkdown({run}, Detail::Full, ""));
            for (const ChartKindInfo& chart : chartKinds)
                QCOMPARE(toCsv(figureOf({alone}, {chart.kind})), toCsv(figureOf({run}, {chart.kind})));
            saveResults(alone, path("b.json"));
            QCOMPARE(readFile(path("b.json")), readFile(path("a.json")));
            alone.points.clear();
            VERIFY_CONTAINS(thrownBy<InputError>([&] { rig.run(alone); }), "does not have the algorithm");
        }
    }

    void everyAlgorithmSurvivesItsRecord() {
        for (const AlgorithmPtr& algorithm : test::catalog().all()) {
            const Algorithm recorded = algorithmFromRecord(algorithm->id, toRecord(*algorithm));
            QCOMPARE(dumpJson(toRecord(recorded)), dumpJson(toRecord(*algorithm)));
            QVERIFY(recorded.defaults() == algorithm->defaults());
        }
    }

    void damagedFilesAreRefusedByName() {
        saveResults(m_sizes, path("good.json"));
        const std::vector<std::tuple<const char*, Json, const char*>> damages{
            {"/format", 4, "newer"},
            {"/surprise", 1, "surprise"},
            {"/points", 3, "points"},
            {"/machine", nullptr, "machine"},
            {"/machine/versions", 1, "versions"},
            {"/bench/call", "sometimes", "steady or first"},
            {"/bench/sweep/0/values/0", Json::array(), "values"},
            {"/points/1/axes", 5, "point 2"},
            {"/points/1/axes/size", "7x7", "not in the sweep"},
            {"/points/1/backend", "serial", "repeats"},
            {"/points/1/backend", "abacus", "abacus"},
            {"/points/1/compute_ms/round_sizes/0", 1000, "do not add up"},
            {"/figure", {{"panels", {{{"kind", "pie"}}}}}, "pie"},
            {"/points/1/compute_ms/samples", Json::array(), "compute_ms"},
            {"/points/1/end_to_end_ms/samples/0", -1, "end_to_end_ms"}};
        for (const auto& [where, value, message] : damages) {
            Json json = readJsonFile(path("good.json"));
            json[Json::json_pointer(where)] = value;
            writeFileAtomically(path("bad.json"), json.dump());
            const QString refusal =
                thrownBy<InputError>([&] { loadResults(path("bad.json"), test::catalog()); });
            VERIFY_CONTAINS(refusal, "bad.json");
            VERIFY_CONTAINS(refusal, message);
        }
    }

    void comparisonsNeedAChangeBeyondThresholdAndNoise() {
        const Results before = FakeRig().measure({});
        const auto summary = [&](FakeRig rig, double threshold = defaultThreshold) {
            return q(compareRuns(before, rig.measure({}), threshold).summary());
        };
        QCOMPARE(summary(labWith("cpu", 1.04)), "No regression: 4 same.");
        QCOMPARE(summary(labWith("cpu", 1.04), 0.02), "Regression: 3 same, 1 SLOWER.");
        QCOMPARE(summary(labWith("cpu", 0.5)), "No regression: 3 same, 1 faster.");

        Results noisy = before;
        noisy.points[1].endToEnd = Timings({1.5, 1.8, 2.4, 2.9, 3.5});
        QCOMPARE(q(compareRuns(before, noisy).summary()), "No clear regression: 3 same, 1 unclear.");

        FakeRig changed;
        changed.hasGpu = false;
        QCOMPARE(summary(changed), "No regression: 3 same, 1 missing.");
        VERIFY_CONTAINS(q(compareRuns(before, changed.measure({})).cautions.at(0)), "hardware differs");
        changed.answersWrongly = [](const FakeRig::Call& call) { return call.backend == "cpu"; };
        QCOMPARE(summary(changed), "Regression: 2 same, 1 BROKEN, 1 missing.");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { compareRuns(before, m_sizes); }), "in common");
    }

    void workersAreHeldAgainstFourThreadsAndTheCpusBest() {
        FakeRig rig;
        rig.power = {.cpuWatts = 100, .gpuWatts = 400};
        const Results run = measurePreset(rig, "window-workers", "CPU");
        QCOMPARE(std::ranges::count(rig.log, "create serial"), 1);
        QCOMPARE(run.find({"16"}, "cpu")->skipped, "it has only 8 threads");
        VERIFY_CONTAINS(q(verdictOf(run)), "the fastest CPU back end above 13 workers, by up to 10");

        const Figure speedup = figureOf({run}, {.baseline = run.plan.baseline});
        QCOMPARE(speedup.yLabel, "Speedup over cpu on 4 threads");
        QCOMPARE(namesOf(speedup),
                 (QStringList{"cpu", "cuda with copies", "cuda kernel only", "opencl (CPU)"}));
        COMPARE_NEAR(speedup.series[0].data[2].y.value, 1, 1e-9);
        COMPARE_NEAR(speedup.series[1].data.back().y.value, 20, 0.01);
        const Figure efficiency = figureOf({run}, {ChartKind::Efficiency});
        COMPARE_NEAR(efficiency.series[1].data[7].y.value, 100, 0.01);
        COMPARE_NEAR(efficiency.series[1].data[8].y.value, 50, 0.01);
        COMPARE_NEAR(figureOf({run}, {ChartKind::Energy}).series[1].data.back().y.value, 0.2, 0.001);

        VERIFY_CONTAINS(q(figureOf({run}, {.baseline = "cpu:workers=32"}).caption),
                        "The baseline is cpu on 8 threads, as cpu on 32 threads was not measured.");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { figureOf({run}, {.baseline = "cpu:workers=5"}); }),
                        "needs workers=5 in the sweep");
    }

    void openClIsAGpuOnlyIfItsDeviceIs() {
        FakeRig rig;
        rig.hasGpu = false;
        rig.power = {.cpuWatts = 20};
        const Results onCpu = measurePreset(rig, "window-balancing", "CPU");
        QVERIFY(!onCpu.gpuRaced());
        VERIFY_CONTAINS(q(verdictOf(onCpu)), "No GPU raced");
        VERIFY_CONTAINS(q(verdictOf(onCpu)),
                        "dynamic balancing over static is 1.25× on cpu, 1.25× on opencl (CPU).");
        const Figure gain = figureOf({onCpu}, {.baseline = onCpu.plan.baseline});
        QCOMPARE(gain.yLabel, "Speedup over static balancing");
        QCOMPARE(namesOf(gain), (QStringList{"dynamic balancing: cpu", "dynamic balancing: opencl (CPU)"}));
        QCOMPARE(gain.ticks.back().label, "4");
        COMPARE_NEAR(gain.series[1].data.back().y.value, 1.25, 1e-6);

        QCOMPARE(speedupOf(onCpu, *onCpu.find({"1", "static"}, "opencl")).over->setting,
                 (Setting{"4", "dynamic"}));

        const Results integrated = measurePreset(rig, "window-energy", "integrated GPU");
        VERIFY_CONTAINS(q(verdictOf(integrated)), "the integrated GPU under OpenCL beats cpu at its best");
        VERIFY_CONTAINS(q(captionOf(integrated)), "on Fake device; Fake CPU");
        QCOMPARE(namesOf(figureOf({integrated}, {integrated.plan.chart})),
                 (QStringList{"cpu", "opencl (integrated GPU), with the CPU"}));
        saveResults(integrated, path("integrated.json"));
        const Results loaded = loadResults(path("integrated.json"), test::catalog());
        QVERIFY(loaded.plan == integrated.plan && loaded.machine == integrated.machine);
        QCOMPARE(verdictOf(loaded), verdictOf(integrated));
        QVERIFY(loaded.find({"1"}, "opencl")->upload.count() > 0);
    }

    void stockPresetsHoldValidPlans() {
        for (const Preset& preset : stockPresets(test::catalog())) {
            const Plan plan = planResults(preset.job, planOf(preset)).plan;
            QVERIFY(preset.bench.is_null() || !plan.axes.empty());
        }
        Results published = FakeRig::planned({}, planOf(loadPreset("canny-published", test::catalog())));
        FakeRig().run(published);
        const Series colour = figureOf({published}, {}).series.back();
        QCOMPARE(colour.name, "colour channels: published GT 530 over one thread");
        QCOMPARE(colour.data.at(0).y.value, 8752.0 / 858);
    }
};

QTEST_GUILESS_MAIN(BenchResultsTest)
#include "bench_results_test.moc"
