#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/model/preset.h"
#include "gui/bench/bench_tab.h"
#include "gui/charts/live_charts.h"
#include "gui/explore/race/race_panel.h"
#include "gui/explore/viewer/viewer_marks.h"
#include "gui/open_menus.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/support/catalog.h"
#include "tests/support/gpu_faults.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDoubleSpinBox>
#include <QMenu>
#include <QSignalSpy>
#include <QSlider>
#include <QSplitter>
#include <QToolButton>

namespace framerace::test {

using namespace ui;

namespace {

template <typename T>
T& first(const QWidget& window) {
    for (QWidget* child : window.findChildren<QWidget*>()) {
        if (auto* found = dynamic_cast<T*>(child))
            return *found;
    }
    qFatal("The window lacks a part");
}

/// Opens the menu of a file picker's button, and returns the entry for `file`.
QAction* menuEntry(const QToolButton& button, const QString& file) {
    Q_EMIT button.menu()->aboutToShow();
    for (QAction* action : button.menu()->findChildren<QAction*>()) {
        if (action->data() == file || action->text() == file)
            return action;
    }
    return nullptr;
}

} // namespace

class ExploreSuite : public GuiSuite {
    Q_OBJECT

private Q_SLOTS:
    void opensOnTheSampleWithAResultAndARace() {
        Driver app;
        QVERIFY(showsExpected(app));
        VERIFY_CONTAINS(app.text("summary"), "edge pixels");
        QVERIFY(countPixels(app.viewer().grab().toImage(), OverlayStyle().colour) > 1000);
        EVENTUALLY_CONTAINS(app.text("agreement"), "Identical to");
        EVENTUALLY_CONTAINS(app.text("speedup"), "×");
        QVERIFY(first<RollingChart>(app.window).pointCount() >= 2);
        if (!cuda::available())
            VERIFY_CONTAINS(app.text("gpuNote"), QString::fromStdString(cuda::platform().whyOff));
    }

    void runsOnTheGpu() {
        REQUIRE_GPU();
        Driver app;
        for (const AlgorithmPtr& entry : catalog().all()) {
            const Algorithm& algorithm = *entry;
            app.choose("algorithm", QString::fromStdString(algorithm.id));
            QVERIFY(showsExpected(app));
            QCOMPARE(app.scene().result.backend, "cuda");
            EVENTUALLY(first<RacePanel>(app.window).race().speedup().value_or(Speedup()).current);
            EVENTUALLY_CONTAINS(app.text("agreement"), " cpu");
            const PhaseTimes times = *first<RacePanel>(app.window).race().entries().at(0).times;
            QVERIFY(times.upload > 0 && times.compute > 0 && times.download > 0);
        }
        auto& gpu = app.find<QCheckBox>("gpu0");
        gpu.click();
        QVERIFY2(gpu.isChecked(), "the GPU set cannot be emptied");
        app.window.model().setResources({.gpus = {0, 0}});
        QVERIFY(showsExpected(app));
        VERIFY_CONTAINS(app.text("gpuNote"), "0,0");
    }

    void staysUsableOnTheCpuAfterTheGpuIsLost() {
        REQUIRE_GPU();
        Driver app;
        QVERIFY(showsExpected(app));
        const GpuFault loss(GpuFault::Kind::Loss, 0);
        app.window.model().setParam("low", 11.0);
        EVENTUALLY_CONTAINS(app.stateNotice(), "GPU 0 failed");
        app.choose("backend", "cpu");
        QVERIFY(showsExpected(app));
        QVERIFY(app.open("sample:camera") && showsExpected(app));
        QCOMPARE(app.scene().result.backend, "cpu");
    }

    void primitivesShowTheirResults() {
        Driver app;
        app.choose("algorithm", "reduce");
        QVERIFY(showsExpected(app));
        QVERIFY(std::abs(app.text("numbersValue").toDouble() / (1 << 19) - 1) < 0.01);
        app.choose("algorithm", "integral");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.viewer().rendering().legend.size(), 1);
        const auto& table = std::get<Numbers>(app.scene().result.output);
        VERIFY_CONTAINS(describePixel(*app.viewer().shown(), {511, 511}),
                        QString("result %1").arg(static_cast<qint64>(table.last())));
        app.choose("algorithm", "equalize");
        QVERIFY(showsExpected(app));
        const QImage shown = app.viewer().rendering().own;
        QVERIFY(shown.copy(10, 10, 100, 100).allGray());
    }

    void everyParameterHasAnEditorWithItsHelpAndTheWindowFitsASmallScreen() {
        Driver app;
        for (const AlgorithmPtr& entry : catalog().all()) {
            const Algorithm& algorithm = *entry;
            app.choose("algorithm", QString::fromStdString(algorithm.id));
            QVERIFY(showsExpected(app));
            for (const ParamSpec& spec : algorithm.params) {
                const auto& editor = app.editor(QString::fromStdString(spec.id));
                VERIFY_CONTAINS(editor.toolTip(), QString::fromStdString(spec.help).toHtmlEscaped());
                QCOMPARE(editor.isVisible(), !spec.advanced && spec.group.empty());
            }
            for (const ViewSpec& view : algorithm.views) {
                app.choose("view", QString::fromStdString(view.id));
                QVERIFY2(app.settle() && app.scene().inspection, qPrintable(app.stateNotice()));
            }
            QVERIFY(app.window.minimumSizeHint().width() <= 1280 &&
                    app.window.minimumSizeHint().height() <= 680);
        }
    }

    void theOverlayFollowsASliderAndOneDragIsOneUndo() {
        Driver app;
        QVERIFY(app.settle());
        const Params before = app.job().params;
        auto& slider = app.control<QSlider>("filter-size");
        const QSignalSpy sent(&app.window.live(), &LiveController::setupSent);
        const QPoint middle = slider.rect().center();
        QTest::mousePress(&slider, Qt::LeftButton, {}, middle / 2);
        QVERIFY2(showsExpected(app), "while the button is still down");
        for (int x = middle.x() / 2; x < middle.x(); ++x)
            QTest::mouseMove(&slider, {x, middle.y()});
        QTest::mouseRelease(&slider, Qt::LeftButton, {}, middle);
        QVERIFY(showsExpected(app));
        QVERIFY(sent.count() <= 3);
        const int size = app.job().params.integer("filter-size");
        QVERIFY(size > 25 && size % 2 == 1);

        app.control<QDoubleSpinBox>("low").setFocus();
        app.press(QKeySequence("Ctrl+Z"));
        QVERIFY(app.job().params == before);
        app.press(QKeySequence("Ctrl+Shift+Z"));
        QCOMPARE(app.control<QDoubleSpinBox>("filter-size").value(), size);
        app.control<QAction>("filter-size", "reset").trigger();
        QVERIFY(app.job().params == before);
    }

    void typedValuesAreMadeValidOrExplained() {
        Driver app;
        app.type(app.control<QDoubleSpinBox>("filter-size"), "100");
        QCOMPARE(app.job().params.integer("filter-size"), 101);
        app.type(app.control<QDoubleSpinBox>("sigma"), "2.25");
        QCOMPARE(app.job().params.real("sigma"), 2.25);
        QTest::keyClick(&app.control<QComboBox>("smoothing"), Qt::Key_Down);
        QVERIFY(!app.control<QSlider>("sigma").isEnabled());

        app.type(app.control<QDoubleSpinBox>("aperture"), "9");
        EVENTUALLY_CONTAINS(app.stateNotice(), "aperture");
        EVENTUALLY(app.settle() && !app.viewer().shown()->scene);
        app.trigger("resetAll");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.stateNotice(), "");
    }

    void opensByDialogDropAndPaste() {
        Driver app;
        app.press(QKeySequence("Ctrl+O"));
        QVERIFY(app.pick(m_box->picture("a & b.png", {90, 60})));
        EVENTUALLY_CONTAINS(app.text("source"), "90×60");
        VERIFY_CONTAINS(app.window.windowTitle(), "a & b.png");
        app.drop(m_box->picture("dropped.jpg", {3, 700}));
        EVENTUALLY_CONTAINS(app.text("source"), "3×700");
        QGuiApplication::clipboard()->setImage(QImage(m_box->picture("copied.png", {70, 50})));
        app.press(QKeySequence("Ctrl+V"));
        EVENTUALLY_CONTAINS(app.text("source"), "70×50");
        QVERIFY(QString::fromStdString(app.job().input).startsWith(m_box->path("cache")));
        QVERIFY(showsExpected(app));

        Q_EMIT app.find<QMenu>("Open").aboutToShow();
        app.find<QMenu>("Recent").actions().at(2)->trigger();
        EVENTUALLY_CONTAINS(app.text("source"), "90×60");
        app.trigger("sample:camera");
        EVENTUALLY(app.job().input == "sample:camera");
    }

    void badInputIsNamedAndNothingIsLost() {
        Driver app;
        QVERIFY(app.open(m_box->picture("good.png", {200, 100})));
        app.window.model().setRegion(Box{10, 10, 50, 50});
        QVERIFY(app.settle());
        const Job before = app.job();
        for (const QString& path :
             {m_box->path("missing.png"), m_box->write("corrupt.png", "\x89PNG\r\n\x1a\nnot really"),
              m_box->write("empty.mp4", ""), m_box->write("cut.json", "{\"format\": 1, "),
              m_box->write("page.xml", "<html></html>"), m_box->album("empty folder", 0)}) {
            app.drop(path);
            EVENTUALLY_CONTAINS(app.notice(), QFileInfo(path).fileName());
            QVERIFY(app.job() == before);
            QVERIFY(showsExpected(app));
        }
        app.window.model().setResources({.gpus = {99}});
        app.window.model().setBackend("cuda");
        EVENTUALLY_CONTAINS(app.stateNotice(), cuda::available() ? "99" : cuda::platform().whyOff.c_str());
        app.choose("backend", "serial");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.scene().result.backend, "serial");
        QVERIFY(!QApplication::activeModalWidget());
    }

    void camerasAreListedWithTheirModes() {
        Driver app;
        const CameraMode mode{{1920, 1080}, 30, "MJPG"};
        first<OpenMenus>(app.window)
            .showCameras({{0, "Desk camera", {mode}}, {2, "Locked", {}, "no permission"}});
        QCOMPARE(app.find<QAction>("camera:0").text(), "Desk camera");
        QCOMPARE(app.find<QAction>(cameraInput(0, mode).c_str()).text(), describe(mode).c_str());
        VERIFY_CONTAINS(app.find<QAction>("camera:2").toolTip(), "no permission");
    }

    void zoomsPansAndReadsOutPixels() {
        Driver app;
        QVERIFY(app.settle());
        Viewer& viewer = app.viewer();
        const double fitted = viewer.zoom();
        const QPointF anchor = viewer.fromPicture(QPointF(300.5, 200.5));
        QWheelEvent wheel(anchor, viewer.mapToGlobal(anchor), {}, {0, 1200}, {}, {}, Qt::NoScrollPhase,
                          false);
        QCoreApplication::sendEvent(&viewer, &wheel);
        QVERIFY(viewer.zoom() > 8 * fitted);
        QVERIFY((viewer.fromPicture(QPointF(300.5, 200.5)) - anchor).manhattanLength() <= 1);

        const QPoint moved = anchor.toPoint() - QPoint(80, 40);
        app.drag(viewer, anchor.toPoint(), moved);
        const Image photo = readImage(app.job().input).picture();
        const std::uint8_t* pixel = photo.row(200) + 3 * 300;
        VERIFY_CONTAINS(app.text("readOut"),
                        QString("RGB %1 %2 %3  ·  x 300, y 200").arg(pixel[2]).arg(pixel[1]).arg(pixel[0]));
        app.find<QSlider>("opacity").triggerAction(QSlider::SliderToMinimum);
        app.find<QSlider>("dimming").triggerAction(QSlider::SliderToMinimum);
        QVERIFY(app.settle());
        QCOMPARE(viewer.grab().toImage().pixel(moved * viewer.devicePixelRatioF()),
                 qRgb(pixel[2], pixel[1], pixel[0]));
        app.press(Qt::Key_1);
        QCOMPARE(viewer.zoom(), 1.0);
        app.press(Qt::Key_F);
        QCOMPARE(viewer.zoom(), fitted);
    }

    void aRegionIsDrawnMirroredAndCleared() {
        Driver app;
        QVERIFY(app.open(m_box->picture("small.png", {200, 100})) && app.settle());
        app.press(Qt::Key_R);
        app.drag(app.viewer(), app.viewer().fromPicture(QPointF(120, 80)).toPoint(),
                 app.viewer().fromPicture(QPointF(20, 10)).toPoint());
        QVERIFY(app.job().framing.region == (Box{20, 10, 100, 70}));
        app.press(Qt::Key_M);
        QVERIFY(app.job().framing.region == (Box{80, 10, 100, 70}));
        QVERIFY(showsExpected(app));
        app.trigger("copyCommand");
        QCOMPARE(QGuiApplication::clipboard()->text().toStdString(), toCommandLine(app.job()));
        app.press(Qt::Key_R);
        QVERIFY(!app.job().framing.region);
    }

    void comparesBackEndsAndParameterSets() {
        Driver app;
        app.choose("compare", "opencv");
        QVERIFY(app.settle());
        QCOMPARE(app.text("comparison"), "A and B are identical");
        app.press(Qt::Key_P);
        app.type(app.control<QDoubleSpinBox>("high"), "100000");
        QVERIFY(app.settle());
        VERIFY_CONTAINS(app.text("comparison"), "differ");
        QCOMPARE(app.viewer().shown()->ownName, "high 100000");
        app.window.model().setRace(false);
        EVENTUALLY(app.settle() && app.find<QWidget>("agreement").isHidden());
        VERIFY_CONTAINS(app.text("sideA"), "0 edge pixels in ");
        VERIFY_CONTAINS(app.text("sideB"), summarise(app.scene().comparison->output).c_str());

        // A has no edges at all, so the overlay's colour shows only on B's side of the wipe.
        const auto edgePixels = [&] {
            return countPixels(app.viewer().grab().toImage(), OverlayStyle().colour);
        };
        QVERIFY(edgePixels() > 100);
        const QPoint middle = app.viewer().rect().center();
        app.drag(app.viewer(), middle, {app.viewer().width() - 1, middle.y()});
        QCOMPARE(edgePixels(), 0);
        app.trigger("difference");
        QVERIFY(app.settle());
        const Rendering& shown = app.viewer().rendering();
        QCOMPARE(countPixels(shown.own, shown.legend.at(1).colours.at(0)), 0);
        QVERIFY(countPixels(shown.own, shown.legend.at(2).colours.at(0)) > 1000);
    }

    void picksSeveralCascadesAndShowsTheirFunnels() {
        Driver app;
        app.choose("algorithm", "cascade");
        EVENTUALLY_CONTAINS(app.text("about0"), "24×24");
        auto& add = app.find<QToolButton>("addFile");
        EVENTUALLY(menuEntry(add, "lbpcascade_frontalface"));
        QAction* stock = menuEntry(add, "lbpcascade_frontalface");
        EVENTUALLY_CONTAINS(stock->text(), "Frontal face, LBP\tLBP");
        QCOMPARE(qobject_cast<QMenu*>(stock->parent())->title(), "Faces");
        stock->trigger();
        app.choose("view", "candidates");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.scene().inspection->funnels.size(), 2U);
        QVERIFY(app.find<QWidget>("funnel").isVisible());
        QVERIFY(countPixels(app.viewer().rendering().own, 0xFFFFFF) > 100);

        menuEntry(app.find<QToolButton>("file1"), "Browse…")->trigger();
        QVERIFY(app.pick(m_box->write("cut.xml", "<opencv_storage><cascade>")));
        EVENTUALLY_CONTAINS(app.text("about1"), "cut.xml");
        EVENTUALLY_CONTAINS(app.stateNotice(), "cut.xml");
        app.trigger("remove1");
        QVERIFY(showsExpected(app));

        const QString own = m_box->path("eyes.xml");
        QVERIFY(QFile::copy(installedFile("cascades/haarcascade_eye.xml").c_str(), own));
        app.drop(own);
        EVENTUALLY_CONTAINS(app.text("about0"), "20×20");
        EVENTUALLY(menuEntry(add, own));
        QVERIFY(!menuEntry(add, m_box->path("cut.xml")));
    }

    void theScoreMapFollowsTheThresholdOnOpenCl() {
        REQUIRE_OPENCL();
        Driver app;
        app.choose("algorithm", "window");
        EVENTUALLY(app.window.findChild<QWidget*>("opencl0"));
        EVENTUALLY(app.find<QWidget>("opencl0").isVisible());
        app.choose("backend", "opencl");
        app.choose("view", "scores");
        const auto hottest = [&] {
            const Image& heat = app.scene().inspection->map->values;
            return std::count(heat.data(), heat.data() + heat.bytes(), 255);
        };
        QVERIFY(showsExpected(app));
        QCOMPARE(app.scene().result.backend, "opencl");
        const auto before = hottest();
        app.window.model().setParam("threshold", 3.0);
        QVERIFY(showsExpected(app));
        QVERIFY(before > 0 && hottest() > 2 * before);
        app.drop(installedFile("cascades/haarcascade_eye.xml").c_str());
        EVENTUALLY_CONTAINS(app.text("about0"), "20×20, 1066 stumps");
        app.choose("algorithm", "canny");
        QVERIFY(!app.find<QWidget>("opencl0").isVisible());
    }

    void savesPicturesButNeverOverTheInput() {
        Driver app;
        const QString input = m_box->picture("input.png", {120, 90});
        const QImage original(input);
        QVERIFY(app.open(input) && app.settle());
        for (const QString name : {"saveMask", "saveSnapshot", "saveView"}) {
            app.trigger(name);
            QVERIFY(app.pick(m_box->path(name)));
            EVENTUALLY(app.notice() == "Saved " + m_box->path(name + ".png"));
        }
        const Mask saved{readImage(m_box->path("saveMask.png").toStdString()).picture()};
        QVERIFY(compareOutputs(saved, expectedOutput(app.job())).identical());
        QCOMPARE(countPixels(QImage(m_box->path("saveSnapshot.png")), OverlayStyle().colour), saved.count());
        QVERIFY(countPixels(QImage(m_box->path("saveView.png")), OverlayStyle().colour) > saved.count());
        app.trigger("saveMask");
        QVERIFY(app.pick(input));
        EVENTUALLY_CONTAINS(app.notice(), "input.png");
        QCOMPARE(QImage(input), original);
    }

    void aPresetBringsBackTheWholeSetUp() {
        Driver saving;
        SetupModel& model = saving.window.model();
        QVERIFY(saving.open(m_box->picture("input.png", {120, 90})));
        model.pinParams();
        model.setParam("low", 12.5);
        model.setRegion(Box{5, 6, 70, 60});
        model.setView(model.algorithm().views.at(0).id);
        model.setLook({{0x123456, 0.335}, 0.75, CompareMode::Difference});
        saving.choose("backend", "serial");
        saving.find<QCheckBox>("race").click();
        saving.press(QKeySequence("Ctrl+S"));
        QVERIFY(saving.pick(m_box->path("mine")));
        EVENTUALLY_CONTAINS(saving.notice(), "Saved");

        Driver opening;
        opening.window.open(m_box->path("mine.json"));
        Setup expected = model.setup(); // Each window has a catalog of its own.
        expected.job.algorithm = opening.window.model().catalog().get(model.algorithm().id);
        EVENTUALLY(opening.window.model().setup() == expected);
        QVERIFY(opening.window.model().look() == model.look());
        QVERIFY(showsExpected(opening));
    }

    void aBenchmarkPresetSuspendsTheLiveViewWhileItMeasures() {
        const auto presets = stockPresets(catalog());
        const auto preset =
            std::ranges::find_if(presets, [](const Preset& stock) { return !stock.bench.is_null(); });
        QVERIFY(preset != presets.end());
        Driver app;
        EVENTUALLY(app.window.findChild<QAction*>(preset->id.c_str()));
        app.trigger(preset->id.c_str());
        EVENTUALLY(app.window.live().suspended());
        QVERIFY(app.find<BenchTab>().isVisible() && app.find<QAction>("benchmark").isChecked());
        app.press(QKeySequence("Ctrl+1"));
        EVENTUALLY_CONTAINS(app.stateNotice(), "Paused while timings are taken");
    }

    void aStillIsNotWorkedOnBehindTheBenchmarkTab() {
        Driver app;
        QVERIFY(app.settle());
        app.trigger("benchmark");
        QVERIFY(app.window.live().suspended());
        app.window.model().setParam("low", 11.0);
        app.trigger("explore");
        QVERIFY(!app.window.live().suspended() && showsExpected(app));
    }

    void layoutAndThemeAreRestored() {
        QList<int> columns;
        {
            Driver app({790, 600}); // Within the offscreen platform's screen, or Qt would shrink it.
            app.press(QKeySequence("Ctrl+T"));
            app.trigger("Red");
            app.find<QSplitter>("columns").setSizes({300, 700, 0});
            columns = app.find<QSplitter>("columns").sizes();
            app.window.close();
        }
        applyTheme(Theme::Dark);
        Driver app(QSize{});
        QCOMPARE(currentTheme(), Theme::Light);
        QCOMPARE(app.window.height(), 600);
        QCOMPARE(app.find<QSplitter>("columns").sizes().last(), columns.last());
        QVERIFY(app.find<QAction>("Red").isChecked());
    }

    void shortcutsAreListedAndNoneIsTakenTwice() {
        Driver app;
        QSet<QKeySequence> taken;
        for (const QAction* action : app.window.findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                QVERIFY2(!taken.contains(keys), qPrintable(keys.toString()));
                taken += keys;
            }
        }
        app.press(Qt::Key_F1);
        QVERIFY(app.find<QDialog>("shortcutList").findChildren<QLabel*>().size() > 50);
    }

    void savesScreenshots() {
        const QString folder = qEnvironmentVariable("FRAMERACE_SCREENSHOT_DIR");
        if (folder.isEmpty())
            QSKIP("FRAMERACE_SCREENSHOT_DIR is not set");
        QVERIFY(QDir().mkpath(folder));
        Driver app;
        QTest::mouseMove(app.window.windowHandle(), QPoint(400, 20)); // Off the buttons.
        // Real photographs where the test data is at hand, else the sample.
        const auto shoot = [&](const QString& name, const std::string& photo, const QString& param,
                               const QList<ParamValue>& values) {
            QVERIFY(photo.empty() || dataFile(photo).empty() || app.open(dataFile(photo).c_str()));
            for (const ParamValue& value : values) {
                app.window.model().setParam(param.toStdString(), value);
                QVERIFY(app.settle()); // Until then the chart may hold the last algorithm's points.
                for (int run = 0; run < 3; ++run) {
                    const int points = first<RollingChart>(app.window).pointCount();
                    app.trigger("runAgain");
                    QVERIFY(app.settle());
                    EVENTUALLY(first<RollingChart>(app.window).pointCount() >
                               points + std::ssize(app.window.live().sent().rivals));
                }
            }
            QTest::qWait(400); // For the charts, which redraw a few times a second.
            QVERIFY(app.window.grab().save(folder + '/' + name + ".png"));
        };
        QVERIFY(app.settle());

        app.window.model().setParam("low", 6.0);
        app.window.model().setParam("high", 22.0);
        shoot("canny", "images/landscape_12mp.jpg", "filter-size", {5, 11, 17, 23, 29, 35});
        QVERIFY(app.open("sample:astronaut"));
        app.choose("algorithm", "cascade");
        app.choose("view", "funnel");
        shoot("cascade", "images/solvay_1927.jpg", "scale-factor", {1.3, 1.25, 1.2, 1.15, 1.1});
        QVERIFY(app.open("sample:astronaut"));
        app.choose("algorithm", "window");
        app.choose("view", "scores");
        shoot("window", "images/apollo11_crew.jpg", "threshold", {4.0, 4.75});
        QVERIFY(app.open("sample:digits"));
        shoot("knn", "", "k", {9});
        app.trigger("theme");
        app.choose("algorithm", "svm");
        shoot("svm", "datasets/iris.csv", "cost", {1.0});
    }
};

std::unique_ptr<QObject> makeExploreSuite() {
    return std::make_unique<ExploreSuite>();
}

} // namespace framerace::test

#include "explore_suite.moc"
