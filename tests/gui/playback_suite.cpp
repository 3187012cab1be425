#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "gui/batch_export.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/support/catalog.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QListView>
#include <QProgressBar>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>

namespace framerace::test {

using namespace ui;

namespace {

std::int64_t frameShown(const Driver& app) {
    return app.viewer().shown()->frame.index;
}

int lineCount(const QString& path) {
    return static_cast<int>(std::ranges::count(readFile(path.toStdString()), '\n'));
}

/// One thing that a restless user might do.
void actAtRandom(Driver& app, const QStringList& inputs, std::mt19937& random) {
    const auto anyOf = [&random](const auto& items) {
        return items[between(0, std::ssize(items) - 1, random)];
    };
    static const QStringList actions{"play",   "nextFrame",     "previousFrame", "loop",    "undo",    "redo",
                                     "mirror", "nextAlgorithm", "nextView",      "zoomIn",  "fit",     "pin",
                                     "wipe",   "difference",    "region",        "zoomOut", "runAgain"};
    SetupModel& model = app.window.model();
    switch (between(0, 8, random)) {
    case 0:
        return app.window.open(anyOf(inputs));
    case 1:
        return model.setAlgorithm(anyOf(catalog().ids()));
    case 2:
    case 3: {
        if (model.algorithm().params.empty())
            return;
        const Params params = model.algorithm().randomCase(model.algorithm().defaults(), random).params;
        const std::string id = anyOf(model.algorithm().params).id;
        return model.setParam(id, params.at(id));
    }
    case 4:
        return model.setBackend(between(0, 1, random) == 0 ? "auto" : anyOf(model.algorithm().backends).id);
    case 5:
        return model.setRegion(Box{between(0, 170, random), between(0, 130, random), between(1, 200, random),
                                   between(1, 200, random)});
    case 6:
        app.find<QSlider>("position").setValue(between(0, 20, random));
        return app.drag(app.viewer(), {between(0, 600, random), 200}, {300, between(0, 400, random)});
    default:
        return app.trigger(anyOf(actions));
    }
}

} // namespace

class PlaybackSuite : public GuiSuite {
    Q_OBJECT

private Q_SLOTS:
    void theDecoderIsChosenWithoutABarUnderThePicture() {
        Driver app;
        auto& decoder = app.find<QComboBox>("decode");
        QVERIFY(app.settle() && !decoder.isVisible());
        QVERIFY(app.open(m_box->album("album", 2)));
        app.window.model().setReading({.decoder = Decoder::Cpu});
        EVENTUALLY(decoder.isVisible() && decoder.currentText() == "cpu");
        QVERIFY(app.settle() && app.find<QWidget>("readingBar").isHidden());
        app.choose("decode", "auto");
        QVERIFY(app.job().reading.decoder == Decoder::Auto);
    }

    void stepsThroughAFolderAndNamesABadFile() {
        Driver app;
        const QString folder = m_box->album("album", 4);
        m_box->write("album/002.bmp", "BM, but no more");
        app.trigger("openFolder");
        QVERIFY(app.pick(folder));
        EVENTUALLY_CONTAINS(app.text("source"), "000.bmp");
        app.press(Qt::Key_Period);
        EVENTUALLY_CONTAINS(app.text("source"), "001.bmp");
        app.press(Qt::Key_Period);
        EVENTUALLY_CONTAINS(app.text("source"), "003.bmp");
        VERIFY_CONTAINS(app.stateNotice(), "002.bmp");

        app.trigger("exportTable");
        QVERIFY(app.pick(m_box->path("table")));
        EVENTUALLY_CONTAINS(app.notice(), "without 1 unreadable");
        QCOMPARE(lineCount(m_box->path("table.csv")), 1 + 3);
    }

    void thumbnailsShowAFolderAndChooseItsPicture() {
        Driver app;
        auto& strip = app.find<QListView>("thumbnails");
        QVERIFY(app.settle() && strip.isHidden() && app.find<QWidget>("readingBar").isHidden());
        const QString folder = m_box->album("album", 4);
        m_box->write("album/001.bmp", "BM, but no more");
        QVERIFY(app.open(folder));
        EVENTUALLY(strip.isVisible() && strip.model()->rowCount() == 4);
        const auto thumbnail = [&](int row) { return strip.model()->index(row, 0).data(Qt::DecorationRole); };
        EVENTUALLY(thumbnail(3).isValid() && thumbnail(1).isValid());
        QCOMPARE(thumbnail(3).value<QImage>(), QImage(m_box->path("album/003.bmp")));
        QVERIFY(thumbnail(1).value<QImage>().isNull());

        QTest::mouseClick(strip.viewport(), Qt::LeftButton, {},
                          strip.visualRect(strip.model()->index(2, 0)).center());
        EVENTUALLY_CONTAINS(app.text("source"), "002.bmp");
        app.press(Qt::Key_Period);
        EVENTUALLY(strip.currentIndex().row() == 3);
        QVERIFY(app.open("sample:camera"));
        EVENTUALLY(strip.isHidden());
    }

    void subFoldersAreCountedEnteredAndMirrored() {
        Driver app;
        m_box->album("album/trip", 3);
        QVERIFY(app.open(m_box->album("album", 2)));
        EVENTUALLY_CONTAINS(app.text("readingNotes"), "3 pictures");
        QVERIFY(!app.text("readingNotes").contains("--"));
        app.find<QCheckBox>("recursive").click();
        EVENTUALLY(app.find<QListView>("thumbnails").model()->rowCount() == 5);
        QVERIFY(app.settle() && QDir().mkpath(m_box->path("masks")));
        app.trigger("exportMasks");
        QVERIFY(app.pick(m_box->path("masks")));
        EVENTUALLY_CONTAINS(app.notice(), "Saved");
        QCOMPARE(QDir(m_box->path("masks/trip")).entryList(QDir::Files),
                 QStringList({"000.png", "001.png", "002.png"}));
        Job one = app.job();
        one.input = m_box->path("album/trip/002.bmp").toStdString();
        const Image saved = loadPicture(m_box->path("masks/trip/002.png").toStdString(), 1);
        QVERIFY(
            std::ranges::equal(std::span(saved.data(), saved.bytes()),
                               std::span(std::get<Mask>(expectedOutput(one)).pixels.data(), saved.bytes())));

        m_box->album("nested/only", 2);
        QVERIFY(app.open(m_box->path("nested")));
        QVERIFY(app.job().reading.recursive);
    }

    void anExportAsksBeforeItReplacesAFileBesideItsInput() {
        const QString clip = m_box->clip("clip.avi", 2);
        if (clip.isEmpty())
            QSKIP("needs the video module");
        Driver app;
        const QString other = m_box->write("clip-000001.png", "someone's work");
        QVERIFY(app.open(clip));
        app.trigger("exportMasks");
        QVERIFY(app.pick(m_box->path(".")));
        EVENTUALLY_CONTAINS(app.notice(), "clip-000001.png");
        QCOMPARE(readFile(other.toStdString()), "someone's work");
        app.find<QPushButton>("overwrite").click();
        EVENTUALLY_CONTAINS(app.notice(), "Saved");
        QCOMPARE(QImage(other).size(), QSize(160, 120));
    }

    void exportsTheChosenRangeOfFrames() {
        Driver app;
        QVERIFY(app.open(m_box->album("album", 6)));
        for (const auto& [frame, key] : {std::pair(1, Qt::Key_I), std::pair(3, Qt::Key_O)}) {
            app.find<QSlider>("position").setValue(frame);
            EVENTUALLY(frameShown(app) == frame);
            app.press(key);
        }
        QCOMPARE(app.notice(), "Pictures to export: 2 to 4");
        QVERIFY(QDir().mkpath(m_box->path("out")));
        app.trigger("exportPictures");
        QVERIFY(app.pick(m_box->path("out")));
        EVENTUALLY_CONTAINS(app.notice(), "Saved");
        QCOMPARE(QDir(m_box->path("out")).entryList(QDir::Files),
                 QStringList({"001.png", "002.png", "003.png"}));
        QCOMPARE(timeLeftText(0.2), "about 1 s left");
        QCOMPARE(timeLeftText(170), "about 3 min left");
    }

    void aDeepPictureOffersItsRangeOfValues() {
        Driver app;
        // Two 16-bit samples, 1,000 and 3,000.
        QVERIFY(app.open(m_box->write("deep.pgm", QByteArray("P5 2 1 65535\n\x03\xe8\x0b\xb8"))));
        auto& range = app.find<QLineEdit>("range");
        EVENTUALLY(range.isVisible());
        app.type(range, "1000..3000");
        EVENTUALLY(app.viewer().shown()->frame.picture().data()[0] == 0);
        QCOMPARE(
            app.viewer().shown()->frame.picture().row(0)[app.viewer().shown()->frame.picture().channels()],
            255);
        app.type(range, "9..1");
        VERIFY_CONTAINS(app.text("readingNotes"), "LOW below HIGH");
        QVERIFY(app.open("sample:camera"));
        QVERIFY(!app.job().reading.range);
    }

    void playsPausesSeeksAndRerunsAVideo() {
        const QString clip = m_box->clip("clip.avi", 12);
        if (clip.isEmpty())
            QSKIP("needs the video module");
        Driver app;
        QVERIFY(app.open(clip));
        EVENTUALLY(frameShown(app) >= 6);
        EVENTUALLY(frameShown(app) < 6); // It has looped.
        EVENTUALLY_CONTAINS(app.text("latency"), "p99");
        EVENTUALLY_CONTAINS(app.text("rate"), " of ");
        app.press(Qt::Key_Space);
        EVENTUALLY(!app.window.live().source().playing);

        app.type(app.find<QSpinBox>("frameNumber"), "11");
        EVENTUALLY(frameShown(app) == 11);
        app.find<QSlider>("position").setValue(7);
        EVENTUALLY(frameShown(app) == 7);
        app.press(Qt::Key_Comma);
        EVENTUALLY(frameShown(app) == 6);
        QCOMPARE(app.find<QSpinBox>("frameNumber").value(), 6);
        app.window.model().setParam("filter-size", 11);
        QVERIFY(app.settle());
        const auto source = openInput(clip.toStdString());
        source->seek(6, {});
        QVERIFY(compareOutputs(app.scene().result.output, expectedOutput(app.job(), source->read({})))
                    .identical());
    }

    void framesThatNeverReachTheScreenCountAsDropped() {
        Driver app;
        QVERIFY(app.open(m_box->album("album", 8, {32, 32})) && app.settle());
        int painted = 0;
        connect(&app.viewer(), &Viewer::painted, &app.viewer(), [&painted] { ++painted; });
        app.trigger("loop");
        app.viewer().setUpdatesEnabled(false);
        app.trigger("play");
        EVENTUALLY(frameShown(app) == 7);
        app.viewer().setUpdatesEnabled(true);
        EVENTUALLY(painted == 1);
        // The last frame may arrive together with the end of playing, and then counts as paused.
        EVENTUALLY(app.text("dropped").toInt() >= 5);
        QVERIFY(app.text("dropped").toInt() <= 6);
    }

    void exportsEveryFrameOfAVideo() {
        const QString clip = m_box->clip("clip.avi", 12);
        if (clip.isEmpty())
            QSKIP("needs the video module");
        Driver app;
        QVERIFY(app.open(clip));
        app.trigger("exportVideo");
        QVERIFY(app.pick(m_box->path("out.avi")));
        EVENTUALLY_CONTAINS(app.notice(), "Saved " + m_box->path("out.avi"));
        QCOMPARE(openInput(m_box->path("out.avi").toStdString())->info().frames, 12);
        app.trigger("exportTable");
        QVERIFY(app.pick(m_box->path("out.jsonl")));
        EVENTUALLY_CONTAINS(app.notice(), "Saved " + m_box->path("out.jsonl"));
        QCOMPARE(lineCount(m_box->path("out.jsonl")), 12);
    }

    void aCancelledExportLeavesNoFile() {
        Driver app;
        QVERIFY(app.open(m_box->album("album", 100, {16, 16})));
        // Far too slow to finish before it is cancelled.
        app.window.model().load({.job = {.algorithm = catalog().get("canny"),
                                         .params = app.job().params,
                                         .input = app.job().input,
                                         .framing = {.size = Size{1500, 1500}},
                                         .backend = "serial"},
                                 .race = false});
        QVERIFY(app.settle());
        QVERIFY(QDir().mkpath(m_box->path("out")));
        app.trigger("exportTable");
        QVERIFY(app.pick(m_box->path("out/table.csv")));
        const auto& progress = app.find<QProgressBar>("exportProgress");
        EVENTUALLY(progress.isVisible() && progress.value() > 0);
        QCOMPARE(progress.maximum(), 100);
        app.press(Qt::Key_Escape);
        EVENTUALLY_CONTAINS(app.notice(), "cancelled");
        QVERIFY(!progress.isVisible());
        QVERIFY(QDir(m_box->path("out")).isEmpty(QDir::Files | QDir::Hidden));
    }

    void recordsUntilStoppedOrClosed() {
        {
            Driver app;
            QVERIFY(app.open(m_box->album("album", 5)));
            app.trigger("record");
            QVERIFY(app.pick(m_box->path("wrong.xyz")));
            EVENTUALLY_CONTAINS(app.notice(), "wrong.xyz");
            app.trigger("record");
            QVERIFY(app.pick(m_box->path("stopped.jsonl")));
            EVENTUALLY(app.window.live().recording().frames >= 2);
            app.trigger("record");
            EVENTUALLY_CONTAINS(app.notice(), "Saved");
            QCOMPARE(lineCount(m_box->path("stopped.jsonl")), app.window.live().recording().frames);
            app.trigger("record");
            QVERIFY(app.pick(m_box->path("closed.jsonl")));
            EVENTUALLY(app.window.live().recording().frames >= 2);
        }
        QVERIFY(lineCount(m_box->path("closed.jsonl")) >= 2);
    }

    void survivesRandomSwitchingAndClosingMidRun() {
        constexpr int windows = 3;
        constexpr int actsPerWindow = 80;
        const QString album = m_box->album("album", 10);
        const QString clip = m_box->clip("clip.avi", 20);
        const QString stream = clip.isEmpty() ? album : clip;
        const QStringList inputs{stream,          stream,
                                 album,           m_box->picture("dot.png", {1, 1}),
                                 "sample:camera", m_box->write("corrupt.png", "junk")};
        for (int seed = 1; seed <= windows; ++seed) {
            std::mt19937 random(seed);
            Driver app;
            int strays = 0;
            int scenes = 0;
            connect(&app.window.live(), &LiveController::frameReady, &app.viewer(),
                    [&](const DisplayFramePtr& display) {
                        if (!display->scene)
                            return;
                        const Result& result = display->scene->result;
                        const Job& job = app.window.live().sent().job;
                        const bool isMask = std::holds_alternative<Mask>(result.output);
                        ++scenes;
                        strays +=
                            isMask != (job.algorithm->id == "canny") || result.backend != job.backend ? 1 : 0;
                    });
            QVERIFY(app.open(stream));
            for (int act = 0; act < actsPerWindow; ++act) {
                actAtRandom(app, inputs, random);
                QTest::qWait(between(0, 20, random));
            }
            // It must still work, and then close with a frame, a rival and an export under way.
            app.window.model().load({.job = jobOf("canny")});
            QVERIFY(app.open(m_box->picture("last.png", {64, 48})));
            QVERIFY(app.settle());
            QVERIFY(compareOutputs(app.scene().result.output, expectedOutput(app.job())).identical());
            QVERIFY(app.open(stream));
            app.trigger("exportTable");
            QVERIFY(app.pick(m_box->path("unfinished.csv")));
            app.window.live().session().setPlaying(true);
            app.window.model().setAlgorithm("cascade");
            QTest::qWait(between(0, 30, random));
            QVERIFY(scenes > 0);
            QCOMPARE(strays, 0);
            app.window.close();
        }
    }
};

std::unique_ptr<QObject> makePlaybackSuite() {
    return std::make_unique<PlaybackSuite>();
}

} // namespace framerace::test

#include "playback_suite.moc"
