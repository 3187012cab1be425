// The charts and the Benchmark tab, driven through their widgets.

#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "gui/bench/bench_tab.h"
#include "gui/charts/axis_scale.h"
#include "gui/charts/chart_view.h"
#include "gui/charts/export.h"
#include "gui/notice.h"
#include "gui/settings.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSignalSpy>
#include <QSpinBox>
#include <QSvgRenderer>
#include <QTableView>
#include <QTemporaryDir>

using namespace framerace;
using test::FakeRig;
using test::q;

namespace {

constexpr int patience = 60'000;

int pixelsOf(const QImage& picture, QRgb colour) {
    int count = 0;
    for (int y = 0; y < picture.height(); ++y)
        for (int x = 0; x < picture.width(); ++x)
            count += (picture.pixel(x, y) & RGB_MASK) == colour;
    return count;
}

} // namespace

class BenchTabTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    std::optional<ui::Settings> m_settings;
    std::unique_ptr<BenchTab> m_tab;

    template <typename T>
    T& the(const char* name) const {
        T* found = m_tab->findChild<T*>(name);
        if (!found)
            qFatal("the tab has no %s", name);
        return *found;
    }

    // ChartView has no meta-object of its own to be found by.
    const bench::Figure& figure() const {
        return static_cast<charts::ChartView&>(the<QWidget>("chart")).figure();
    }
    QString notice() const { return the<ui::Notice>("benchNotice").text(); }
    int rows() const { return the<QTableView>("points").model()->rowCount(); }
    void click(const char* name) const { QTest::mouseClick(&the<QPushButton>(name), Qt::LeftButton); }
    void choose(const char* name, const QString& id) const {
        the<QComboBox>(name).setCurrentIndex(the<QComboBox>(name).findData(id));
    }

    void setUpSweep(const QString& axis, const QString& values) {
        Job job = test::jobOf("canny");
        job.framing.size = {64, 48};
        m_tab->setJob(job);
        choose("axis1", axis);
        the<QPlainTextEdit>("values1").setPlainText(values);
        the<QCheckBox>("quick").setChecked(true);
    }

    QString saved(const bench::Results& results, const QString& name) const {
        bench::saveResults(results, m_folder.filePath(name).toStdString());
        return m_folder.filePath(name);
    }

    /// Accepts the dialogs of an export as they come.
    void exportTo(const char* action, const QString& path) {
        the<QAction>(action).trigger();
        while (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) {
            if (auto* files = qobject_cast<QFileDialog*>(dialog)) {
                files->setOption(QFileDialog::DontConfirmOverwrite);
                files->findChild<QLineEdit*>("fileNameEdit")->setText(path);
            }
            dialog->accept();
        }
    }

private Q_SLOTS:
    void initTestCase() {
        qputenv("XDG_DATA_HOME", m_folder.filePath("data").toUtf8());
        qputenv("XDG_CONFIG_HOME", m_folder.filePath("config").toUtf8());
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    }

    void init() {
        m_tab.reset();
        m_tab = std::make_unique<BenchTab>(test::catalog(), m_settings.emplace());
        m_tab->resize(1366, 690);
        m_tab->show();
        new QAbstractItemModelTester(the<QTableView>("points").model(), m_tab.get());
    }

    void cleanup() { m_tab.reset(); }

    void ticksAreRoundAndScalesHaveAWidth() {
        QStringList labels;
        for (const bench::Tick& tick : charts::AxisScale{0.4, 30, true}.roundTicks(8, "×"))
            labels += q(tick.label);
        QCOMPARE(labels.join(' '), "0.5× 1× 2× 5× 10× 20×");
        for (const auto& values : {std::vector<double>{}, {0}, {7}, {7, 7}}) {
            const auto scale = charts::AxisScale::around(values, false, values.size() == 1);
            QVERIFY(scale.low < scale.high && scale.roundTicks(6).size() > 1);
        }
    }

    void everyKindDrawsOddData() {
        FakeRig instant;
        instant.computeMs = [](const FakeRig::Call&, double) { return 0; };
        const std::vector<bench::Results> cases{FakeRig().measure({}), FakeRig().measure({"size=9x9"}),
                                                FakeRig().measure({"threads=1,2,9", "low=0,5"}),
                                                instant.measure({"sigma=0,1"}, {.quick = true}),
                                                FakeRig::planned({test::threeSizes})};
        for (const bench::Results& results : cases) {
            for (const bench::ChartKindInfo& info : bench::chartKinds) {
                const bench::Figure shown = bench::figureOf({results}, {info.kind, "", true, true});
                charts::ChartView view;
                view.resize(480, 320);
                view.setFigure(shown);
                const QImage picture = view.grab().toImage();
                QVERIFY(shown.series.empty() != shown.whyEmpty.empty());
                if (!shown.series.empty() && shown.hasCurves())
                    QVERIFY2(pixelsOf(picture, shown.series[0].colour) > 0, info.id);
            }
        }
    }

    void svgIsWellFormedWhateverTheTitle() {
        bench::Results results = FakeRig().measure({test::threeSizes}, {.title = "<b>&\x01\"</text>"});
        const std::string path = m_folder.filePath("odd.svg").toStdString();
        charts::Export file({results}, path, {});
        QVERIFY(!file.drawNext());
        file.write();
        QVERIFY(QSvgRenderer(q(path)).isValid());
        VERIFY_CONTAINS(q(readFile(path)), "&lt;b&gt;&amp;");
        VERIFY_CONTAINS(q(readFile(path)), "break-even: 0.1 MP");
    }

    void chartsFollowThePaletteAndShowValues() {
        charts::ChartView view;
        view.resize(600, 400);
        view.setFigure(bench::figureOf({FakeRig().measure({test::threeSizes})}, {}));
        view.show();
        QPalette dark;
        dark.setColor(QPalette::Base, 0x101214);
        dark.setColor(QPalette::Text, Qt::white);
        view.setPalette(dark);
        QTRY_VERIFY(pixelsOf(view.grab().toImage(), 0x101214) > 600 * 400 / 2);
        QSet<QString> texts;
        for (int y = 0; y < view.height(); y += 4)
            for (int x = 0; x < view.width(); x += 4)
                texts += view.textAt(QPointF(x, y));
        QVERIFY(texts.contains(""));
        VERIFY_CONTAINS(texts.values().join(";"), "cuda with copies\n1000×1000\n6.90×");
    }

    void aSweepGrowsAndExports() {
        QVERIFY(!the<QAction>("chartPNG").isEnabled());
        setUpSweep("filter-size", "3..7");
        QSignalSpy running(m_tab.get(), &BenchTab::runningChanged);
        click("startSweep");
        QVERIFY(the<QPushButton>("cancelSweep").isVisible());
        QTRY_COMPARE_WITH_TIMEOUT(running, (QList<QVariantList>{{true}, {false}}), patience);
        QTRY_COMPARE(rows(), 12);
        QCOMPARE(figure().series.at(0).data.size(), 3U);
        VERIFY_CONTAINS(the<QLabel>("verdict").text(), "GPU");
        QVERIFY(m_tab->minimumSizeHint().width() <= 1366 && m_tab->minimumSizeHint().height() <= 690);

        choose("chartKind", "time");
        QTRY_COMPARE(figure().kind, bench::ChartKind::Time);
        const QList<std::pair<const char*, QString>> exports{
            {"chartPNG", "x.png"}, {"chartSVG", "x.svg"},         {"chartPDF", "x.pdf"},
            {"chartCSV", "x.csv"}, {"tableMarkdown", "x.md"},     {"tableLatex", "x.tex"},
            {"report", "x.html"},  {"googleBenchmark", "g.json"}, {"saveResults", "x.json"}};
        for (const auto& each : exports) {
            exportTo(each.first, m_folder.filePath(each.second));
            QTRY_COMPARE_WITH_TIMEOUT(notice(), "Saved " + m_folder.filePath(each.second), patience);
        }
        QCOMPARE(QImage(m_folder.filePath("x.png")).size(), QSize(1800, 1200));
        VERIFY_CONTAINS(q(readFile(m_folder.filePath("x.csv").toStdString())), ",ms\r\n");
        QVERIFY(bench::looksLikeResults(m_folder.filePath("x.json").toStdString()));
        QVERIFY(!bench::looksLikeResults(m_folder.filePath("g.json").toStdString()));
    }

    void exportsSpareEveryFileOfTheJob() {
        const std::vector<std::string> cascades{m_folder.filePath("mine.json").toStdString(),
                                                m_folder.filePath("mine.csv").toStdString()};
        for (const std::string& file : cascades)
            writeFileAtomically(file, "precious");
        bench::Results results = FakeRig().measure({test::threeSizes});
        results.job = test::jobOf("cascade");
        results.job.params.set("cascade", cascades);
        m_tab->openResults({saved(results, "faces.json")});
        QTRY_VERIFY(rows() > 0);
        for (const std::string& file : cascades) {
            exportTo(file.ends_with("json") ? "saveResults" : "chartCSV", q(file));
            QTRY_VERIFY2(notice().contains(q(file) + ": is also an input"), qPrintable(notice()));
            QCOMPARE(readFile(file), "precious");
        }
    }

    void cancellingIsImmediateAndResumable() {
        setUpSweep("low", "1..12");
        the<QSpinBox>("samples").setValue(30);
        QSignalSpy running(m_tab.get(), &BenchTab::runningChanged);
        const QAbstractItemModel* model = the<QTableView>("points").model();
        const auto link = connect(model, &QAbstractItemModel::modelReset, this, [&] {
            if (rows() > 0 && running.size() == 1)
                click("cancelSweep");
        });
        click("startSweep");
        QTRY_COMPARE_WITH_TIMEOUT(running.size(), 2, patience);
        disconnect(link);
        QVERIFY(rows() < 48 && the<QPushButton>("resumeSweep").isVisible());

        click("resumeSweep");
        QTRY_COMPARE_WITH_TIMEOUT(rows(), 48, patience);
        QTRY_COMPARE(running.size(), 4);
        QVERIFY(!the<QPushButton>("resumeSweep").isVisible());
        QVERIFY(
            bench::loadResults(ui::SweepRunner::autosavePath().toStdString(), test::catalog()).complete());
    }

    void mistakesAreShownAndLoseNothing() {
        m_tab->openResults({saved(FakeRig().measure({test::threeSizes}), "kept.json")});
        QTRY_COMPARE(rows(), 12);
        setUpSweep("filter-size", "3, 4");
        VERIFY_CONTAINS(the<QLabel>("sweepProblem").text(), "4");
        QVERIFY(!the<QPushButton>("startSweep").isEnabled());

        setUpSweep("filter-size", "3");
        Job job = test::jobOf("canny");
        job.input = "missing.png";
        m_tab->setJob(job);
        click("startSweep");
        QTRY_VERIFY(notice().contains("missing.png"));
        m_tab->openResults({m_folder.filePath("absent.json")});
        QTRY_VERIFY(notice().contains("absent.json"));
        QCOMPARE(rows(), 12);
        QVERIFY(the<QPushButton>("startSweep").isVisible());
    }

    void anOpenCameraIsMeasuredOnItsLatestFrame() {
        setUpSweep("", "");
        Job job = test::jobOf("canny");
        job.input = "camera:63";
        m_tab->setJob(job);
        std::mt19937 random(1);
        m_tab->setCameraFrame(job.input, {test::randomPicture({40, 30}, 3, random)}, 0.01);
        click("startSweep");
        QTRY_COMPARE_WITH_TIMEOUT(rows(), 4, patience);
        VERIFY_CONTAINS(q(figure().caption), "camera:63, 40×30");
        VERIFY_CONTAINS(the<QLabel>("advice").text(), "At the camera's 0.01");

        the<QComboBox>("scope").setCurrentIndex(1);
        click("startSweep");
        QTRY_VERIFY_WITH_TIMEOUT(q(figure().caption).contains("(30 frames, replayed from memory)"), patience);
    }

    void aFolderIsRacedAsAWholeJob() {
        QVERIFY(!the<QComboBox>("scope").isVisible());
        QVERIFY(QDir(m_folder.path()).mkdir("photos"));
        for (const char* name : {"photos/1.png", "photos/2.png", "photos/3.png"})
            QVERIFY(QImage(test::installedFile("samples/camera.png").c_str())
                        .scaled(64, 48)
                        .save(m_folder.filePath(name)));
        Job job = test::jobOf("canny");
        job.input = m_folder.filePath("photos").toStdString();
        m_tab->setJob(job);
        the<QComboBox>("scope").setCurrentIndex(1);
        QCOMPARE(the<QComboBox>("axis1").currentText(), "No sweep");
        QVERIFY(the<QSpinBox>("frames").isVisible() && !the<QComboBox>("cache").isVisible());
        the<QSpinBox>("samples").setValue(1);
        click("startSweep");
        QTRY_COMPARE_WITH_TIMEOUT(rows(), 4, patience);
        QCOMPARE(figure().kind, bench::ChartKind::Phases);
        VERIFY_CONTAINS(q(figure().caption), "photos (3 frames)");
        VERIFY_CONTAINS(the<QLabel>("verdict").text() + the<QLabel>("advice").text(), " takes ");

        the<QComboBox>("scope").setCurrentIndex(0);
        QCOMPARE(the<QComboBox>("axis1").currentText(), "Image size");
    }

    void filesOverlayWithoutAGpu() {
        m_tab->openResults({saved(FakeRig().measure({test::threeSizes}), "one.json"),
                            saved(FakeRig().measure({"size=50x50"}), "two.json")});
        QTRY_COMPARE(figure().series.size(), 2U);
        VERIFY_CONTAINS(the<QLabel>("runTitle").text(), "recorded earlier on Fake GPU");
        the<QComboBox>("run").setCurrentIndex(1);
        QTRY_COMPARE(rows(), 4);
        choose("baseline", "serial");
        QTRY_COMPARE(figure().yLabel, "Speedup over serial");
    }

    void theFigureIsEditedPreviewedAndKeptForANewerRun() {
        m_tab->openResults({saved(FakeRig().measure({test::threeSizes}), "older.json")});
        QTRY_COMPARE(figure().series.size(), 2U);
        the<QCheckBox>("overReference").click();
        QTRY_COMPARE(figure().series.size(), 3U);

        the<QAction>("editFigure").trigger();
        the<QComboBox>("figurePreset").setCurrentIndex(2);
        the<QAction>("addPanel").trigger();
        QTRY_COMPARE(figure().kind, bench::ChartKind::Time);
        the<QListWidget>("series").item(1)->setText("Ours");
        QTest::keyClicks(&the<QLineEdit>("yLabel"), "Latency");
        QTRY_COMPARE(figure().yLabel, "Latency");
        VERIFY_CONTAINS(the<QWidget>("preview").accessibleDescription(), "17.8 × ");
        QTest::keyClicks(&the<QLineEdit>("yLow"), "9");
        QTest::keyClick(&the<QLineEdit>("yLow"), Qt::Key_Return);
        QTRY_VERIFY(figure().yAxis.low == 9);

        exportTo("saveResults", m_folder.filePath("with-figure.json"));
        QTRY_VERIFY(notice().startsWith("Saved"));
        m_tab->openResults({saved(FakeRig().measure({"size=64x64,128x128"}), "newer.json")});
        QTRY_COMPARE(rows(), 8);
        QCOMPARE(figure().kind, bench::ChartKind::Speedup);
        exportTo("copyFigure", m_folder.filePath("with-figure.json"));
        QTRY_COMPARE(the<QComboBox>("panel").count(), 2);
        the<QComboBox>("panel").setCurrentIndex(1);
        QTRY_COMPARE(figure().yLabel, "Latency");
        QCOMPARE(figure().series.at(1).name, "Ours");
        init();
        m_tab->openResults({m_folder.filePath("with-figure.json")});
        QTRY_VERIFY(the<QWidget>("preview").isVisible());
        exportTo("chartPNG", m_folder.filePath("page.png"));
        QTRY_VERIFY(notice().startsWith("Saved"));
        QCOMPARE(QImage(m_folder.filePath("page.png")).width(), 2102);
    }

    void editsStayWithTheirRun() {
        m_tab->openResults({saved(FakeRig().measure({test::threeSizes}), "one.json"),
                            saved(FakeRig().measure({"size=50x50"}), "two.json")});
        the<QAction>("editFigure").trigger();
        QTRY_COMPARE(figure().series.size(), 2U);
        the<QListWidget>("series").item(0)->setText("Mine");
        the<QComboBox>("run").setCurrentIndex(1);
        QTRY_COMPARE(rows(), 4);
        QVERIFY(figure().series[0].name == "Mine" && figure().series[0].data.size() == 3);
        click("resetFigure");
        QTRY_COMPARE(figure().series[0].name, "two: cuda with copies");
    }

    void aRunOfAnotherSweepGetsAPanelOfItsOwn() {
        m_tab->openResults({saved(FakeRig().measure({test::threeSizes}), "sizes.json"),
                            saved(FakeRig().measure({"low=1,2"}), "lows.json")});
        QTRY_VERIFY(the<QWidget>("preview").isVisible());
        VERIFY_CONTAINS(the<QWidget>("preview").accessibleDescription(), " cm, with type of");
        the<QAction>("dropOverlays").trigger();
        QTRY_VERIFY(!the<QWidget>("preview").isVisible());
    }

    void theHistoryBringsBackARunWithItsSetUp() {
        setUpSweep("high", "70, 80");
        QSignalSpy running(m_tab.get(), &BenchTab::runningChanged);
        click("startSweep");
        QTRY_COMPARE_WITH_TIMEOUT(running.size(), 2, patience);
        init();
        auto& history = the<QMenu>("history");
        Q_EMIT history.aboutToShow();
        const QList<QAction*> entries = history.actions();
        const auto entry = std::ranges::find_if(
            entries, [](const QAction* action) { return action->text().endsWith("by high threshold"); });
        QVERIFY(entry != entries.end());
        (*entry)->trigger();
        QTRY_COMPARE(rows(), 8);
        QCOMPARE(the<QPlainTextEdit>("values1").toPlainText(), "70, 80");
    }

    void theCommandIsThatOfTheForm() {
        Job job = test::jobOf("canny");
        job.input = "-dash.mp4";
        m_tab->setJob(job);
        m_tab->setShownFrame(job.input, 41);
        the<QComboBox>("timedFrames").setCurrentIndex(1);
        the<QPlainTextEdit>("values1").setPlainText("8x8");
        the<QAction>("copyBenchCommand").trigger();
        QCOMPARE(QGuiApplication::clipboard()->text(),
                 "framerace bench canny ./-dash.mp4 --sweep size=8x8 --frame 41");
    }

    void withoutAGpuARecordedOneIsOverlaid() {
        if (cuda::available())
            QSKIP("needs a machine without a GPU");
        setUpSweep("size", "32x24, 64x48");
        click("startSweep");
        QTRY_VERIFY_WITH_TIMEOUT(q(figure().valueLabel).contains("recorded on NVIDIA"), patience);
        QCOMPARE(figure().kind, bench::ChartKind::Time);
    }

    void theRecordedRunShowsABreakEvenPoint() {
        click("showRecorded");
        QTRY_VERIFY(rows() > 0 || !notice().isEmpty());
        QCOMPARE(notice(), "");
        VERIFY_CONTAINS(the<QLabel>("runTitle").text(), "recorded earlier on NVIDIA");
        QCOMPARE(figure().breakEvens.size(), 1U);
    }

    void aPresetFillsTheFormAndStarts() {
        m_tab->setJob(test::jobOf("canny"));
        for (const Preset& preset : stockPresets(test::catalog())) {
            if (preset.bench.is_null())
                continue;
            m_tab->openPreset(preset);
            QVERIFY(the<QPushButton>("cancelSweep").isVisible());
            click("cancelSweep");
            m_tab->setJob(test::jobOf("canny"));
            QVERIFY(m_tab->job() == preset.job);
            QVERIFY(m_tab->sweepToJson() == bench::toJson(bench::planOf(preset)));
        }
        click("useExploreJob");
        QCOMPARE(m_tab->job().algorithm->id, "canny");
    }

    void suggestedValuesAreValid() {
        for (const char* algorithm : {"canny", "cascade"}) {
            m_tab->setJob(test::jobOf(algorithm));
            auto& axis = the<QComboBox>("axis1");
            for (int index = 0; index < axis.count(); ++index) {
                axis.setCurrentIndex(index);
                QCOMPARE(the<QLabel>("sweepProblem").text(), "");
            }
        }
    }
};

QTEST_MAIN(BenchTabTest)
#include "bench_tab_test.moc"
