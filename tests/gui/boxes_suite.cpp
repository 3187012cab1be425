#include "engine/media/image_file.h"
#include "gui/charts/count_chart.h"
#include "gui/explore/viewer/canvas.h"
#include "tests/engine/emulated_cameras.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"

#include <QAbstractButton>
#include <QAction>
#include <QDoubleSpinBox>
#include <QInputDialog>
#include <QMenu>
#include <QMessageBox>
#include <QPointer>
#include <QSpinBox>

namespace framerace::test {

using namespace ui;

namespace {

/// Four pictures of 200×200. All but the third show the astronaut's face, at about (47, 46) and 95 wide.
QString faces(const Sandbox& box) {
    QDir().mkpath(box.path("faces"));
    const Image photo = readImage("sample:astronaut").picture();
    Image blank({200, 200}, 3);
    std::fill_n(blank.data(), blank.bytes(), 128);
    for (int index = 0; index < 4; ++index)
        writeImage(index == 2 ? blank.view() : photo.view().crop({130, 20, 200, 200}),
                   box.path(QString("faces/%1.png").arg(index)).toStdString());
    return box.path("faces");
}

/// A hit, a false alarm and a miss. The last picture has no entry.
QString truthOfFaces(const Sandbox& box) {
    return box.write("truth.csv",
                     "input,label,x,y,width,height\n0.png,face,45,45,100,100\n0.png,badge,5,160,30,30\n"
                     "1.png,,,,,\n2.png,face,20,20,60,60\nelsewhere.png,face,1,1,9,9\n");
}

[[nodiscard]] bool openFaces(Driver& app, const Sandbox& box) {
    app.choose("algorithm", "cascade");
    return app.open(faces(box)) && app.settle();
}

/// Hits, misses and false alarms of the whole input.
QString counts(Driver& app) {
    return app.window.truth().scoring()
               ? ""
               : app.text("hits") + ' ' + app.text("misses") + ' ' + app.text("falseAlarms");
}

std::vector<TrueBox> boxesOf(Driver& app, int frame) {
    const TruthEntry* entry = app.window.truth().truth()->entryOf(frame);
    return entry ? entry->boxes : std::vector<TrueBox>();
}

void dragOnPicture(Driver& app, const QPointF& from, const QPointF& to) {
    app.drag(app.viewer(), app.viewer().fromPicture(from).toPoint(), app.viewer().fromPicture(to).toPoint());
}

[[nodiscard]] bool answer(Driver& app, QMessageBox::StandardButton button) {
    if (!QTest::qWaitFor([&] { return app.window.findChild<QMessageBox*>() != nullptr; }, patienceMs))
        return false;
    const QPointer<QMessageBox> question = app.window.findChild<QMessageBox*>();
    question->button(button)->click();
    const bool gone = QTest::qWaitFor([&] { return question.isNull(); });
    QCoreApplication::processEvents();
    return gone;
}

} // namespace

class BoxesSuite : public GuiSuite {
    Q_OBJECT

private Q_SLOTS:
    void theFoldersCountsFollowTheSliders() {
        Driver app;
        QVERIFY(app.settle() && app.find<QWidget>("boxes").isHidden() &&
                app.find<QWidget>("truthPanel").isHidden());
        QVERIFY(openFaces(app, *m_box));
        app.trigger("loadTruth");
        QVERIFY(app.pick(m_box->write("bad.csv", "input,x,y,width,height\n0.png,1,2,three,4\n")));
        EVENTUALLY_CONTAINS(app.notice(), "bad.csv, line 2");
        app.drop(truthOfFaces(*m_box));
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 2 1", patienceMs);
        app.choose("truthLabel", "face");
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 1 1", patienceMs);
        QCOMPARE(app.text("f1"), "F1 50.0 %");
        QCOMPARE(app.text("truthScope"), "Over 3 of 4 pictures");
        VERIFY_CONTAINS(app.text("truthNotes"), "elsewhere.png");
        VERIFY_CONTAINS(app.text("truthNotes"), "not scored, such as 3.png");
        QVERIFY(app.window.minimumSizeHint().width() <= 1280);

        const auto shows = [&](BoxOutcome outcome) {
            return app.settle() && countPixels(app.viewer().rendering().own, outcomeColour(outcome)) > 100;
        };
        QVERIFY(shows(BoxOutcome::Hit) && !shows(BoxOutcome::Miss));
        app.press(Qt::Key_N);
        QCOMPARE(app.text("mistake"), "1 of 2: a false alarm");
        EVENTUALLY(app.viewer().shown()->frame.index == 1 && shows(BoxOutcome::FalseAlarm));
        QCOMPARE(app.find<QSpinBox>("frameNumber").text(), "2 of 4");
        app.press(Qt::Key_N);
        EVENTUALLY(app.viewer().shown()->frame.index == 2 && shows(BoxOutcome::Miss));
        app.trigger("previousMistake");
        app.trigger("previousMistake");
        QCOMPARE(app.text("mistake"), "2 of 2: a miss");

        app.type(app.control<QDoubleSpinBox>("min-neighbors"), "500");
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "0 2 0", patienceMs);
        app.trigger("undo");
        app.type(app.find<QDoubleSpinBox>("overlap"), "0.99");
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "0 2 2", patienceMs);
        app.choose("algorithm", "canny");
        EVENTUALLY_CONTAINS(app.text("truthScope"), "needs a detector");
        app.choose("algorithm", "cascade");
        QVERIFY(app.open(m_box->path("faces/0.png")));
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "0 1 1", patienceMs);
        QVERIFY(app.open("sample:camera"));
        EVENTUALLY(app.find<QWidget>("truthPanel").isHidden());
    }

    void boxesAreDrawnMovedResizedDeletedAndSaved() {
        Driver app;
        app.window.resize(1280, 1000); // The pointer moves by whole pixels, so the picture has to be large.
        QVERIFY(openFaces(app, *m_box));
        app.press(Qt::Key_E);
        EVENTUALLY(app.find<QAction>("editTruth").isChecked() && app.settle());
        QVERIFY(!app.window.truth().unsaved());
        const Area found = Area::of(std::get<Detections>(app.scene().result.output).items.at(0).box);
        dragOnPicture(app, {190, 190}, {160, 170});
        QCOMPARE(boxesOf(app, 0), (std::vector<TrueBox>{{found, "object"}, {{160, 170, 30, 20}, "object"}}));
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 1 0", patienceMs);

        // What is drawn on a mirrored, smaller picture is kept in the pixels of the file.
        app.window.model().setMirror(true, 200);
        app.window.model().setMaxSide(100, {200, 200});
        QVERIFY(app.settle());
        dragOnPicture(app, {12, 90}, {17, 85});
        QCOMPARE(boxesOf(app, 0).at(1).area, (Area{150, 160, 30, 20}));
        dragOnPicture(app, {25, 90}, {30, 95});
        QCOMPARE(boxesOf(app, 0).at(1).area, (Area{140, 160, 40, 30}));
        app.press(Qt::Key_X);
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 0 0", patienceMs);
        app.press(Qt::Key_Delete);
        QCOMPARE(boxesOf(app, 0).size(), 1U);
        app.press(QKeySequence("Ctrl+Z"));
        QCOMPARE(boxesOf(app, 0).at(1).mark, TruthMark::Ignore);

        app.type(app.find<QSpinBox>("frameNumber"), "3");
        EVENTUALLY(app.viewer().shown()->frame.index == 2);
        app.press(Qt::Key_K);
        app.trigger("saveTruth");
        QVERIFY(app.pick(m_box->path("mine")));
        EVENTUALLY(app.text("truthFile") == "mine.json");
        const Truth saved = readTruth(m_box->path("mine.json").toStdString());
        QCOMPARE(saved.entries.size(), 2U);
        QCOMPARE(saved.entries[0].boxes, boxesOf(app, 0));
        QVERIFY(saved.entries[1].picture == "2.png" && saved.entries[1].boxes.empty());
        app.trigger("undo");
        QVERIFY(app.window.truth().unsaved());
        app.trigger("redo");
        QVERIFY(!app.window.truth().unsaved());
    }

    void aBoxIsRelabelledAndUndoShowsItsPicture() {
        Driver app;
        QVERIFY(openFaces(app, *m_box));
        app.drop(truthOfFaces(*m_box));
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 2 1", patienceMs);
        app.press(Qt::Key_E);
        QVERIFY(app.settle());
        dragOnPicture(app, {20, 175}, {20, 175});
        app.press(Qt::Key_F2);
        auto& question = app.find<QInputDialog>();
        QCOMPARE(question.textValue(), "badge");
        question.setTextValue(" patch ");
        question.accept();
        QCOMPARE(boxesOf(app, 0).at(1), (TrueBox{{5, 160, 30, 30}, "patch"}));
        QVERIFY(app.window.minimumSizeHint().width() <= 1280);
        app.choose("truthLabel", "patch");
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "0 1 2", patienceMs);

        app.type(app.find<QSpinBox>("frameNumber"), "4");
        EVENTUALLY(app.viewer().shown()->frame.index == 3 && app.settle());
        app.trigger("keepDetections");
        QVERIFY(!app.text("truthNotes").contains("not scored"));
        app.trigger("undo");
        VERIFY_CONTAINS(app.text("truthNotes"), "not scored, such as 3.png");
        app.trigger("undo");
        QCOMPARE(boxesOf(app, 0).at(1).label, "badge");
        EVENTUALLY(app.viewer().shown()->frame.index == 0);
    }

    void savingKeepsTheEntriesOfOtherInputsWhole() {
        Driver app;
        QVERIFY(openFaces(app, *m_box) && app.open(m_box->path("faces/0.png")) && app.settle());
        app.drop(m_box->write("mixed.csv",
                              "input,frame,x,y,width,height,label\nfaces/0.png,0,1,2,3,4,hat\n"
                              "faces/1.png,1,1,2,3,4\nclip.mp4,0,1,2,3,4\nclip.mp4,1,5,6,7,8\n"));
        EVENTUALLY(app.window.truth().applies());
        QVERIFY(app.window.truth().labelForNew().empty()); // One box with a label does not name the others.
        app.window.truth().save(m_box->path("mixed.json"));
        EVENTUALLY_CONTAINS(app.notice(), "only a .csv file");
        app.window.truth().save(m_box->path("faces/moved.csv"));
        EVENTUALLY(app.text("truthFile") == "moved.csv");
        const Truth saved = readTruth(m_box->path("faces/moved.csv").toStdString());
        QCOMPARE(saved.entries.size(), 4U);
        QCOMPARE(saved.entries[1].picture, "1.png");
    }

    void anUnreadablePictureDoesNotPreventSaving() {
        Driver app;
        faces(*m_box);
        m_box->write("faces/4.png", "damaged");
        m_box->write("faces/0.txt", "0 0.475 0.475 0.5 0.5\n");
        m_box->write("faces/4.txt", "0 0.5 0.5 0.5 0.5\n");
        QVERIFY(openFaces(app, *m_box));
        app.window.truth().load(truthOfFaces(*m_box)); // The later loading wins.
        app.window.truth().load(m_box->path("faces"));
        QTRY_COMPARE_WITH_TIMEOUT(counts(app), "1 0 2", patienceMs);
        app.window.truth().save(m_box->path("all.json"));
        EVENTUALLY_CONTAINS(app.notice(), "without 1 YOLO file");
        QCOMPARE(readTruth(m_box->path("all.json").toStdString()).entries.size(), 4U);
    }

    void unsavedBoxesAreNeverLostSilently() {
        Driver app;
        TruthModel& truth = app.window.truth();
        QVERIFY(openFaces(app, *m_box));
        app.drop(truthOfFaces(*m_box));
        EVENTUALLY(truth.applies());
        truth.setBoxes(3, {{{1, 2, 30, 40}}});
        QVERIFY(app.open("sample:camera"));
        EVENTUALLY_CONTAINS(app.text("truthScope"), "belong to faces");
        app.trigger("closeTruth");
        QVERIFY(answer(app, QMessageBox::Cancel));
        QVERIFY(app.open(m_box->path("faces")));
        app.drop(m_box->write("other.csv", "input,x,y,width,height\nnone.png,,,,\n"));
        QVERIFY(answer(app, QMessageBox::Discard));
        EVENTUALLY_CONTAINS(app.notice(), "no entry matches");
        QVERIFY(truth.unsaved() && boxesOf(app, 3).size() == 1);

        QVERIFY(!app.window.close() && answer(app, QMessageBox::Save));
        QVERIFY(app.pick(m_box->path("wrong.txt")));
        EVENTUALLY_CONTAINS(app.notice(), "are saved as");
        QVERIFY(app.window.isVisible() && !app.window.close() && answer(app, QMessageBox::Save));
        QVERIFY(app.pick(m_box->path("kept.xml")));
        EVENTUALLY(!app.window.isVisible());
        const Truth kept = readTruth(m_box->path("kept.xml").toStdString());
        QCOMPARE(kept.entries.size(), 5U);
        QCOMPARE(kept.entries[0].boxes.at(1).label, "badge");
        QCOMPARE(kept.entries[4].picture, "elsewhere.png");
    }

    void theNextLaunchGoesOnWithTheWork() {
        Setup before;
        {
            Driver app;
            app.window.model().setParam("low", 7.0);
            QVERIFY(openFaces(app, *m_box));
            app.window.model().setParam("min-neighbors", 5);
            app.trigger("merge");
            app.drop(truthOfFaces(*m_box));
            EVENTUALLY(app.window.truth().applies());
            app.choose("truthLabel", "face");
            app.window.truth().setBoxes(1, {{{45, 45, 100, 100}, "face"}});
            before = app.window.model().setup();
            app.window.closeAtOnce(); // As on SIGTERM.
        }
        {
            Driver app;
            app.window.resume();
            before.job.algorithm =
                app.window.model().catalog().get(before.job.algorithm->id); // Each window has its own.
            QVERIFY(app.window.model().setup() == before && showsExpected(app));
            QTRY_COMPARE_WITH_TIMEOUT(counts(app), "2 1 0", patienceMs);
            QVERIFY(!app.find<QAction>("undo").isEnabled());
            app.choose("algorithm", "canny");
            QCOMPARE(app.job().params.real("low"), 7.0);
        }
        {
            Driver app;
            app.window.resume(false);
            QVERIFY(app.job().params == before.job.params && app.job().input == "sample:astronaut");
        }
        QVERIFY(QDir(m_box->path("faces")).removeRecursively());
        Driver app;
        app.window.resume();
        EVENTUALLY_CONTAINS(app.notice(), "faces");
        EVENTUALLY(app.job().input == "sample:astronaut");
        QVERIFY(showsExpected(app) && app.job().params == before.job.params);
    }

    void boxesAreFollowedAndMergedWhileTheRaceStaysFair() {
        Driver app;
        QVERIFY(openFaces(app, *m_box));
        const auto found = [&] { return std::get<Detections>(app.scene().result.output); };
        app.window.model().setParam("cascade", std::vector<std::string>{"haarcascade_frontalface_default",
                                                                        "haarcascade_frontalface_alt2"});
        QVERIFY(app.settle() && found().items.size() == 2 && !found().tracks &&
                app.find<QWidget>("counts").isHidden());
        app.trigger("merge");
        app.press(Qt::Key_T);
        QVERIFY(app.settle() && found().items.size() == 1 && app.find<QWidget>("counts").isVisible());
        for (const int frame : {1, 2, 3}) {
            app.trigger("nextFrame");
            EVENTUALLY(app.viewer().shown()->frame.index == frame);
            QVERIFY(found().tracks == (std::vector<Track>{{1, frame == 2}}));
        }
        EVENTUALLY_CONTAINS(app.text("agreement"), "Identical to");
        QCOMPARE(dynamic_cast<CountChart&>(app.find<QWidget>("counts")).pointCount(), 4);
        app.choose("algorithm", "canny");
        QVERIFY(app.job().steadying == Steadying());
    }

    void aSlowWebcamGetsAnOfferAndIsNotOpenedAgain() {
#ifndef EMULATES_CAMERAS
        QSKIP("needs the video module");
#endif
        const EmulatedCameras cameras;
        cameras.set(0, "camera");
        {
            Driver app;
            app.choose("algorithm", "cascade");
            app.choose("backend", "cpu");
            app.window.model().setResources({.threads = 1});
            app.window.model().setParam("scale-factor", 1.04);
            QVERIFY(app.open("camera:0"));
            EVENTUALLY(app.find<QWidget>("keepUp").isVisible());
            VERIFY_CONTAINS(app.text("keepUpText"), "of the camera's 30 frames/s");
            app.find<QAbstractButton>("keepUp:max-side").click();
            QVERIFY(app.settle() && app.viewer().shown()->frame.picture().width() <= 1280);
            app.window.close();
        }
        Driver app;
        app.window.resume();
        QVERIFY(app.job().input == "sample:astronaut" && app.job().params.real("scale-factor") == 1.04);
    }

    void aWebcamsJobMayFailAfterTheBenchmarkTabWasOpen() {
#ifndef EMULATES_CAMERAS
        QSKIP("needs the video module");
#endif
        const EmulatedCameras cameras;
        cameras.set(0, "camera");
        Driver app;
        QVERIFY(app.open("camera:0"));
        app.trigger("benchmark");
        app.trigger("explore");
        app.window.model().setResources({.gpus = {99}});
        app.window.model().setBackend("cuda");
        EVENTUALLY(app.viewer().shown() && !app.viewer().shown()->scene);
    }

    void theWorkingSizeTakesTheRegionAlong() {
        Driver app;
        QVERIFY(app.open(m_box->picture("large.png", {1280, 600})) && app.settle());
        app.window.model().setRegion(Box{100, 60, 400, 200});
        Q_EMIT app.find<QMenu>("workingSize").aboutToShow();
        QVERIFY(!app.window.findChild<QAction*>("maxSide:1280"));
        app.trigger("maxSide:640");
        QVERIFY(showsExpected(app) && app.job().framing.region == (Box{50, 30, 200, 100}));
        VERIFY_CONTAINS(app.text("source"), "brought to 640×300");
    }
};

std::unique_ptr<QObject> makeBoxesSuite() {
    return std::make_unique<BoxesSuite>();
}

} // namespace framerace::test

#include "boxes_suite.moc"
