// The real camera code against v4l2_emulator.cpp, and against servers on this machine's loopback.

#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/model/preset.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "tests/engine/camera_server.h"
#include "tests/engine/emulated_cameras.h"
#include "tests/engine/watcher.h"
#include "tests/support/catalog.h"

#include <QProcess>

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
        m_cameras.set(3, "controller");
        qputenv("no_proxy", "127.0.0.1");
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
        for (std::int64_t next = 0; next < 8;) {
            const auto frame = source->read({});
            QVERIFY(frame->index >= next);
            next = frame->index + 1;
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

    void keepsRedAndBlueApart() {
        for (const char* input : {"camera:0:320x240@30:NV12", "camera:0:320x240@30:NV21"}) {
            const Frame frame = readFirstFrame(input);
            const std::uint8_t* last = frame.picture().row(239) + 319 * 3;
            QVERIFY(last[0] < 5 && last[1] < 5 && last[2] > 250);
        }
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
        m_cameras.set(0, "no bandwidth");
        VERIFY_CONTAINS(refusal("camera:0"), "refused to start, since its USB bus lacks the bandwidth");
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
        VERIFY_CONTAINS(withFlags(watcher.last.source.message).c_str(), message);

        m_cameras.set(0, "camera");
        watcher.shown.clear();
        QVERIFY(watcher.until([&] { return watcher.shown.size() >= 3 && watcher.last.source.playing; }));
        QVERIFY(watcher.last.source.state == SourceState::Ready && watcher.last.source.message.empty());
    }

    void hidesThePasswordInAnAddress() {
        for (const auto& [given, shown] :
             {std::pair{"rtsp://ann:secret@door.invalid:554/main", "rtsp://ann@door.invalid:554/main"},
              {"RTSP://ann:p@ss/w#rd?@door.invalid/main", "rtsp://ann@door.invalid/main"},
              {"http://door.invalid/live?user=ann&pwd=secret&n=1",
               "http://door.invalid/live?user=ann&pwd=***&n=1"},
              {"http://[::1]:81/a@b", "http://[::1]:81/a@b"},
              {"rtmp://ann:secret@door.invalid", "rtmp://ann@door.invalid"},
              {"ann:secret@door.mp4", "ann:secret@door.mp4"}})
            QCOMPARE(admitAddress(given), shown);
    }

    void readsANetworkCamera_data() {
        QTest::addColumn<QString>("detail");
        QTest::newRow("http") << "256×256, mjpeg";
        QTest::newRow("rtsp") << "256×256, 25 fps, h264";
    }

    void readsANetworkCamera() {
        QFETCH(QString, detail);
        test::CameraServer server(QTest::currentDataTag());
        const auto source = openInput(admitAddress(server.address("ann:p@ss/word@")));
        QVERIFY(source->info().kind == SourceKind::Camera);
        QCOMPARE(source->info().detail.c_str(), detail);
        const auto first = source->read({});
        QCOMPARE(first->name, server.address("ann@"));
        QVERIFY(first->picture().row(9)[9 * 3 + 2] > 200 && first->picture().row(9)[9 * 3] < 50);

        // Frames that nobody took are dropped. Were they queued, each read would give the next one.
        bool dropped = false;
        for (std::int64_t tries = 0, last = first->index; !dropped && tries < 100; ++tries) {
            server.awaitFrames(5);
            const std::int64_t index = source->read({})->index;
            dropped = index > std::exchange(last, index) + 1;
        }
        QVERIFY(dropped);

        const auto refusal = [](const std::string& address) {
            return thrownBy<UnavailableError>([&] { openInput(admitAddress(address)); });
        };
        QCOMPARE(refusal(server.address("bob:wrong@")).toStdString(),
                 "the camera at " + server.address("bob@") +
                     " needs a user name and password, or refused those in the address");
        server.setState(test::CameraServer::State::Silent);
        VERIFY_CONTAINS(thrownBy<SourceLost>([&] {
                            while (source->read({})) {
                            }
                        }),
                        "has stopped sending frames");
    }

    void reconnectsToANetworkCamera() {
        test::CameraServer server("rtsp");
        LiveSession session({});
        test::Watcher watcher{session};
        LiveSetup setup{test::jobOf("canny")};
        setup.job.input = admitAddress(server.address("ann:p@ss/word@"));
        setup.job.backend = "opencv";
        session.configure(setup);
        QVERIFY(watcher.until([&] { return watcher.shown.size() >= 3; }));

        server.setState(test::CameraServer::State::Off);
        QVERIFY(watcher.until([&] { return watcher.last.source.state == SourceState::Reconnecting; }));
        QCOMPARE(withFlags(watcher.last.source.message),
                 "the camera at " + server.address("ann@") + " was disconnected");
        server.setState(test::CameraServer::State::Sending);
        watcher.shown.clear();
        QVERIFY(watcher.until([&] { return watcher.shown.size() >= 3 && watcher.last.source.playing; }));
    }

    void waitingForANetworkCameraCanBeCancelled() {
        test::CameraServer server("http");
        server.setState(test::CameraServer::State::Silent);
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, openInput(admitAddress(server.address("ann:p@ss/word@")), {.stop = stop.get_token()}));
    }

    void opensOnlyAnAddressThatTheUserGives() {
        test::CameraServer server("http");
        const QTemporaryDir folder;
        const auto inFolder = [&](const char* name) { return folder.filePath(name).toStdString(); };
        const auto framerace = [&](const std::vector<std::string>& words) {
            QProcess process;
            process.setProcessChannelMode(QProcess::MergedChannels);
            QStringList arguments;
            for (const std::string& word : words)
                arguments += QString::fromStdString(word);
            process.start(QString::fromStdString(installedPath("bin/framerace")), arguments);
            process.waitForFinished();
            return QString(process.readAll());
        };

        Preset preset{.job = test::jobOf("canny")};
        preset.job.input = server.address("ann@");
        savePreset(preset, inFolder("preset.json"));
        VERIFY_CONTAINS(framerace({"run", inFolder("preset.json")}),
                        "an address that stands in a file is not opened");
        writeFileAtomically(inFolder("list.mp4"), "ffconcat version 1.0\nfile " + server.address("") + "\n");
        VERIFY_CONTAINS(framerace({"run", "canny", inFolder("list.mp4")}), "is a playlist");
        QCOMPARE(server.connections(), 0);

        const std::string address = server.address("ann:p@ss/word@");
        QString all =
            framerace({"run", "canny", address, "--frames", "2", "--json", "-o", inFolder("rows.csv")});
        VERIFY_CONTAINS(all, "edge_pixels");
        all += framerace({"bench", "canny", address, "--sweep", "low=10", "--backends", "cpu", "-o",
                          inFolder("results.json")});
        all += framerace({"devices", address});
        all += QString::fromStdString(readFile(inFolder("rows.csv")) + readFile(inFolder("results.json")));
        QVERIFY2(!all.contains("ss/word") && !all.contains("ss%2Fword"), qPrintable(all));
    }
};

QTEST_GUILESS_MAIN(CameraTest)
#include "camera_test.moc"
