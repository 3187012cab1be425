// Figures and tables for a paper: what the user can change, and how it is laid out.

#include "engine/bench/documents.h"
#include "engine/bench/recorded.h"
#include "engine/model/preset.h"
#include "engine/support/text.h"
#include "gui/charts/sheet.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QTemporaryDir>

#include <set>

using namespace framerace;
using namespace framerace::bench;
using test::FakeRig;
using test::q;
using test::threeSizes;
using test::thrownBy;

namespace {

const Series& named(const Figure& figure, const std::string& id) {
    return figure.series.at(std::ranges::find(figure.series, id, &Series::id) - figure.series.begin());
}

Results withoutGpu(const std::vector<std::string>& sweeps) {
    FakeRig rig;
    rig.hasGpu = false;
    rig.cpu = "Laptop";
    Results run = rig.measure(sweeps);
    run.name = "laptop";
    return run;
}

FigureSpec madeFor(std::size_t preset) {
    FigureSpec spec;
    figurePresets.at(preset).applyTo(spec);
    return spec;
}

/// The first and last row that hold the grid's colour within these columns.
std::pair<int, int> plotRows(const QImage& picture, int left, int right) {
    const QRgb grid = charts::ChartLook().tone(0.1).rgb();
    std::pair rows(picture.height(), 0);
    for (int y = 0; y + 8 < picture.height(); ++y)
        for (int x = left; x < right; ++x)
            if (picture.pixel(x, y) == grid && picture.pixel(x, y + 4) == grid &&
                picture.pixel(x, y + 8) == grid)
                rows = {std::min(rows.first, y), std::max(rows.second, y)};
    return rows;
}

} // namespace

class BenchFiguresTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    const Results m_sizes = FakeRig().measure({threeSizes});

private Q_SLOTS:
    void seriesAreShownHiddenAndRenamed() {
        const Figure usual = figureOf({m_sizes}, {});
        QVERIFY(usual.choices.at(2).id == "cuda over serial" && !usual.choices[2].shown);
        const Figure edited = figureOf({m_sizes}, {.y = {"Gain", 0.5, 200},
                                                   .series = {{"cuda over serial", {true}},
                                                              {"cuda kernel only", {false}},
                                                              {"cuda with copies", {.name = "Ours"}}}});
        QCOMPARE(edited.series.size(), 2U);
        QCOMPARE(edited.series[0].name, "Ours");
        QCOMPARE(edited.series[1].name, "cuda with copies over serial (one thread)");
        QVERIFY(edited.yLabel == "Gain" && edited.yAxis.high == 200);
        QVERIFY(figureOf({m_sizes}, {.series = {{"cuda with copies", {false}}}}).breakEvens.empty());
        const PanelSet cut = panelsOf({m_sizes}, {.panels = {{.x = {.low = 0.2}}}});
        QVERIFY(cut.panels[0].breakEvens.empty());
        QCOMPARE(cut.notes.at(0), "2 points lie outside the ranges of the axes.");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { figureOf({m_sizes}, {.logY = true, .y = {.low = 0}}); }),
                        "above 0");
    }

    void aSeriesKeepsItsMarkerAndASecondAxisGetsColours() {
        const Results run = FakeRig().measure({threeSizes, "low=1,2,3"});
        const Figure times = figureOf({run}, {ChartKind::Time});
        std::set<Colour> colours;
        for (const Series& series : figureOf({run}, {}).series) {
            colours.insert(series.colour);
            QVERIFY(named(times, series.id).marker == series.marker &&
                    named(times, series.id).colour == series.colour);
        }
        QCOMPARE(colours.size(), 3U);
        QCOMPARE(named(figureOf({m_sizes}, {.baseline = "serial"}), "cpu").marker,
                 named(figureOf({m_sizes}, {ChartKind::Time}), "cpu").marker);
    }

    void unlikeRunsAreLabelled() {
        Results server = m_sizes;
        server.name = "server";
        const Figure mixed = figureOf({withoutGpu({threeSizes}), server}, {});
        QCOMPARE(mixed.series.at(0).name, "laptop (no GPU): cpu over opencv");
        QCOMPARE(mixed.series.at(1).name, "server: cuda with copies over the fastest CPU");
        VERIFY_CONTAINS(q(mixed.valueLabel), "a higher curve need not be a faster one");

        Results faces = m_sizes;
        faces.job = test::jobOf("cascade");
        VERIFY_CONTAINS(q(figureOf({server, faces}, {ChartKind::Time}).series.back().name),
                        "(Cascade detector)");
    }

    void aShareAbove100IsExplained() {
        Results run = m_sizes;
        QVERIFY(!q(toText(tableOf(run, Detail::Full))).contains("above 100"));
        run.machine.memoryBandwidth = 0.1;
        VERIFY_CONTAINS(q(toText(tableOf(run, Detail::Full))), "memory above 100 %");
    }

    void thePhasesStandBesideTheCpusBar() {
        const Figure phases = figureOf({m_sizes}, {ChartKind::Phases});
        QCOMPARE(phases.ticks.at(4).label, "1000×1000: cpu");
        QCOMPARE(phases.ticks.at(5).label, "cuda");
        QCOMPARE(named(phases, "compute on the CPU").data.at(4).y.value, 100);
        COMPARE_NEAR(named(phases, "compute").data.at(5).y.value, 100 * 0.22 / 2, 1e-9);
    }

    void aTableHasARowForEachSettingAndOneBaseline() {
        const QString latex = q(toLatex({m_sizes}, Detail::Brief, ""));
        VERIFY_CONTAINS(
            latex,
            R"(Image size & serial (ms) & cpu (ms) & opencv (ms) & cuda (ms) & Speedup & 95 \% interval \\)");
        VERIFY_CONTAINS(
            latex,
            R"(1000$\times$1000 & 40.0\phantom{00} & 2.00\phantom{00} & 8.00\phantom{00} & 0.290 & 6.90\phantom{0} &)");
        VERIFY_CONTAINS(latex, "The speedup is that of cuda over cpu.");
        VERIFY_CONTAINS(latex, "\\label{tab:canny-size}");
        VERIFY_CONTAINS(q(toMarkdown({m_sizes}, Detail::Brief, "serial")),
                        "| 0.290 | 138\u2008\u2007\u2007 |");
    }

    void aSheetHasItsSizeAndItsTypeNeverShrinksSilently() {
        FigureSpec spec = madeFor(0);
        const charts::Sheet column(panelsOf({m_sizes}, spec), spec);
        QCOMPARE(column.centimetres().width(), 8.5);
        QCOMPARE(column.picture().width(), 1004);
        QVERIFY(column.points() == 8 && column.notes().empty());

        spec.points = 30;
        VERIFY_CONTAINS(thrownBy<InputError>([&] { charts::Sheet(panelsOf({m_sizes}, spec), spec); }),
                        "leaves no room");
        spec = {.font = "No Such Font"};
        VERIFY_CONTAINS(thrownBy<InputError>([&] { charts::Sheet(panelsOf({m_sizes}, spec), spec); }),
                        "not installed");
        spec = {.dpi = 300, .pixels = Size{500, 400}};
        const QString notes = q(join(charts::Sheet(panelsOf({m_sizes}, spec), spec).notes(), " "));
        VERIFY_CONTAINS(notes, "The caption does not fit");
        VERIFY_CONTAINS(notes, "The type was reduced to");
    }

    void panelsShareTheirAxes() {
        FigureSpec spec = madeFor(1);
        spec.panels = {{.title = "A heading that is long enough to need a second line above its panel"},
                       {ChartKind::Time}};
        const PanelSet set = panelsOf({m_sizes}, spec);
        QCOMPARE(set.panels[1].title, "(b) Time per frame");
        QCOMPARE(q(set.caption).count("Fake GPU"), 1);
        const QImage picture = charts::Sheet(set, spec).picture();
        const auto left = plotRows(picture, 0, picture.width() / 2);
        QVERIFY(left.first < left.second);
        QCOMPARE(plotRows(picture, picture.width() / 2, picture.width()), left);

        spec.panels = {{.kind = ChartKind::Time, .runs = {0}}, {.kind = ChartKind::Time, .runs = {1}}};
        const PanelSet two = panelsOf({FakeRig().measure({"size=10x10,20x20"}), m_sizes}, spec);
        QVERIFY(std::ranges::count(two.panels[0].yAxis.covers, 40.0) > 0);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { panelsOf({m_sizes}, spec); }), "run 2");
    }

    void aFigureIsSavedWithItsRuns() {
        Results run = m_sizes;
        run.name = "first";
        run.figure = madeFor(2);
        run.figure->font = "Serif";
        run.figure->panels.push_back(
            {ChartKind::Time, "serial", true, false, "é", {"x", 1, 2}, {}, {{"cpu", {false, "n"}}}, {1}});
        const std::string file = m_folder.filePath("figure.json").toStdString();
        saveResults(run, file, std::vector{withoutGpu({"low=1,2"})});
        const std::vector<Results> runs = loadRuns(file, test::catalog());
        QVERIFY(runs.at(0).figure == run.figure && runs[0].name == "first");
        QVERIFY(runs.at(1).name == "laptop" && runs[1].complete());

        run.figure->panels[0].y = {.low = 5, .high = 1};
        VERIFY_CONTAINS(thrownBy<InputError>([&] { saveResults(run, file); }), "must rise");
        QCOMPARE(loadRuns(file, test::catalog()).size(), 2U);
    }

    void everyAlgorithmAndLessonHasARecordedRun() {
        for (const AlgorithmPtr& algorithm : test::catalog().all()) {
            const auto run = recordedRunFor({.job = defaultJob(algorithm)}, false, test::catalog());
            QVERIFY2(run && run->gpuRaced() && run->complete(), algorithm->id.c_str());
            for (const ChartKind kind : {ChartKind::Speedup, ChartKind::Phases}) {
                FigureSpec spec = madeFor(0);
                spec.panels[0].kind = kind;
                const PanelSet set = panelsOf({*run}, spec);
                QVERIFY(!set.panels[0].series.empty() && charts::Sheet(set, spec).notes().empty());
            }
        }
        for (const char* lesson :
             {"cube-first-lesson", "cube-first-call", "integral-sizes", "reduce-methods", "faces-sizes"}) {
            const Preset preset = loadPreset(lesson, test::catalog());
            const Results planned = planResults(preset.job, planOf(preset));
            const auto run = recordedRunFor(planned, true, test::catalog());
            QVERIFY2(run && run->job == planned.job && run->plan.axes == planned.plan.axes &&
                         run->plan.firstCall == planned.plan.firstCall,
                     lesson);
        }
    }

    void aRecordedRunAddsOnlyItsGpu() {
        const Results own = withoutGpu({threeSizes});
        const std::vector runs{own, recordedRunFor(own, true, test::catalog()).value()};
        const Figure figure = figureOf(runs, usualChartOf(runs));
        QStringList names;
        for (const Series& series : figure.series)
            names += q(series.name);
        QCOMPARE(
            names.join('|'),
            "yours: serial|yours: cpu|yours: opencv|recorded: cuda with copies|recorded: cuda kernel only");
        VERIFY_CONTAINS(q(figure.valueLabel), "recorded on NVIDIA");
        VERIFY_CONTAINS(q(figure.valueLabel), "another input");
    }

    void aPlannedChartThatIsEmptyGivesWayToTheTimes() {
        for (const ChartKindInfo& info : chartKinds) {
            FakeRig rig;
            const std::vector runs{rig.measure({threeSizes}, {.backends = {"cpu"}, .chart = info.kind})};
            QVERIFY2(!figureOf(runs, usualChartOf(runs)).series.empty(), info.id);
        }
    }
};

QTEST_MAIN(BenchFiguresTest)
#include "bench_figures_test.moc"
