// The real camera code, OpenCV's V4L2 back end included, against v4l2_emulator.cpp.

#include "engine/media/cameras.h"
#include "engine/run/open_input.h"
#include "tests/engine/emulated_cameras.h"
#include "tests/engine/watcher.h"
#include "tests/support/catalog.h"

using namespace framerace;
using test::thrownBy;

class CameraTest : public QObject {
    Q_OBJECT
    test::EmulatedCameras m_cameras;

private Q_SLOTS:
    void init() {
        m_cameras.set(0, "camera");
        m_cameras.set(1, "metadata");
        m_cameras.set(2, "denied");
    }

    void listsCamerasWithTheirModes() {
        const auto cameras = listCameras();
        QCOMPARE(cameras.size(), 2);
        QCOMPARE(cameras[0].name, "Emulated Webcam");
        const std::vector<CameraMode> expected{
            {{1920, 1080}, 30, "MJPG"}, {{640, 480}, 30, "YUYV"}, {{1920, 1080}, 6, "YUYV"}};
        QCOMPARE(cameras[0].modes, expected);
        QCOMPARE(cameras[1].index, 2);
        VERIFY_CONTAINS(cameras[1].problem.c_str(), "no permission");
    }

    void prefersFullHdToLargerModes() {
        std::vector<CameraMode> modes{
            {{3840, 2160}, 30, "MJPG"}, {{1280, 720}, 60, "MJPG"}, {{1920, 1080}, 30, "MJPG"}};
        sortByPreference(modes);
        QCOMPARE(modes.front().size, (Size{1920, 1080}));
    }

    void opensInTheModeThatGivesTheFrameRate() {
        const auto source = openInput("camera:0");
        QCOMPARE(source->info().detail, "1920×1080, 30 fps, MJPG");
        for (int index = 0; index < 8; ++index) {
            const auto frame = source->read({});
            QCOMPARE(frame->index, index);
            QCOMPARE(frame->picture().size(), (Size{1920, 1080}));
            QVERIFY(frame->picture().row(100)[100 * 3] > 20);
            QVERIFY(frame->picture().row(100)[1500 * 3] < 5);
        }
    }

    void opensInTheModeAskedFor() {
        QCOMPARE(openInput("camera:0:1920x1080")->info().detail, "1920×1080, 30 fps, MJPG");
        QCOMPARE(openInput("camera:0:1920x1080@6:YUYV")->info().detail, "1920×1080, 6 fps, YUYV");
        const Frame frame = readFirstFrame(cameraInput(0, CameraMode{{640, 480}, 30, "YUYV"}));
        QCOMPARE(frame.picture().size(), (Size{640, 480}));
        QCOMPARE(frame.picture().row(7)[7], 130);
        VERIFY_CONTAINS(thrownBy<InputError>([] { openInput("camera:front"); }), "named like camera:0");
    }

    void tellsTheRefusalsApart() {
        const auto refusal = [](const char* input) {
            return thrownBy<UnavailableError>([=] { openInput(input); });
        };
        VERIFY_CONTAINS(refusal("camera:7"), "no camera 7; connected: camera:0 (Emulated Webcam)");
        VERIFY_CONTAINS(refusal("camera:1"), "no camera 1");
        VERIFY_CONTAINS(refusal("camera:2"), "no permission");
        m_cameras.set(0, "busy");
        VERIFY_CONTAINS(refusal("/dev/video0"), "in use by another program");
    }

    void noticesAndSurvivesALoss_data() {
        QTest::addColumn<QByteArray>("state");
        QTest::addColumn<QString>("message");
        QTest::newRow("unplugged") << QByteArray() << "was disconnected";
        QTest::newRow("stalled") << QByteArray("stalled") << "has stopped sending frames";
    }

    void noticesAndSurvivesALoss() {
        QFETCH(QByteArray, state);
        QFETCH(QString, message);
        LiveSession session({});
        test::Watcher watcher{session};
        LiveSetup setup{test::jobOf("canny")};
        setup.job.input = "camera:0:640x480";
        setup.job.backend = "opencv";
        session.configure(setup);
        QVERIFY(watcher.until([&] { return watcher.shown.size() >= 3; }));
        QVERIFY(watcher.last.source.measuredFps > 0);

        m_cameras.set(0, state);
        QVERIFY(watcher.until([&] { return watcher.last.source.state == SourceState::Reconnecting; }));
        VERIFY_CONTAINS(watcher.last.source.message.c_str(), message);

        m_cameras.set(0, "camera");
        watcher.shown.clear();
        QVERIFY(watcher.until([&] { return watcher.shown.size() >= 3 && watcher.last.source.playing; }));
        QVERIFY(watcher.last.source.state == SourceState::Ready && watcher.last.source.message.empty());
    }
};

QTEST_GUILESS_MAIN(CameraTest)
#include "camera_test.moc"
