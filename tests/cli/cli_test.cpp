// The command line's contract, on the real program and without a display.

#include "tests/engine/emulated_cameras.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

#include <csignal>

using namespace framerace;

namespace {

struct Outcome {
    int status = -1;
    QString out;
    QString err;

    QList<QJsonObject> lines() const {
        QList<QJsonObject> objects;
        for (const QString& line : out.split('\n', Qt::SkipEmptyParts))
            objects.append(QJsonDocument::fromJson(line.toUtf8()).object());
        return objects;
    }
};

Outcome finish(QProcess& process) {
    const bool exited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

} // namespace

class CliTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    void start(QProcess& process, const QString& arguments,
               const QString& program = FRAMERACE_PROGRAM) const {
        process.setWorkingDirectory(m_folder.path());
        process.start(program, QProcess::splitCommand(arguments));
    }

    Outcome framerace(const QString& arguments, const QString& program = FRAMERACE_PROGRAM) const {
        QProcess process;
        start(process, arguments, program);
        return finish(process);
    }

private Q_SLOTS:
    void initTestCase() {
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            qunsetenv(name);
        QVERIFY(QDir(m_folder.path()).mkdir("set"));
        const QString camera = QString::fromStdString(test::installedFile("samples/camera.png"));
        for (const char* name : {"a.png", "set/a.png", "set/c.png"})
            QVERIFY(QFile::copy(camera, m_folder.filePath(name)));
        for (const char* name : {"bad.png", "set/b.png", "clip.mp4"}) {
            QFile bad(m_folder.filePath(name));
            QVERIFY(bad.open(QIODevice::WriteOnly) && bad.write("nonsense") > 0);
        }
    }

    void devicesSaysWhyCudaIsOff() {
        const QJsonObject cudaState = framerace("devices --json").lines().value(0)["cuda"].toObject();
        QCOMPARE(cudaState["available"].toBool(), cuda::available());
        QCOMPARE(cudaState["reason"].toString().toStdString(), cuda::platform().whyOff);
        VERIFY_CONTAINS(framerace("devices").out, cuda::available() ? "GPU 0" : "CUDA is off: ");
    }

    void listShowsTheCatalog() {
        const QJsonObject all = framerace("list --json").lines().value(0);
        QCOMPARE(all["algorithms"][0]["id"].toString(), "canny");
        QCOMPARE(all["algorithms"][0]["backends"].toArray().size(), 4);
        QVERIFY(!all["presets"].toArray().isEmpty());
        VERIFY_CONTAINS(framerace("list").out, "--filter-size (odd, 1 to 255");
    }

    void runWritesTheMaskThatItReports() {
        const Outcome outcome = framerace(
            "run canny --mirror a.png --filter-size 7 --size 300x200 --backend cpu --json -o x.pgm");
        QCOMPARE(outcome.status, 0);
        const QJsonObject line = outcome.lines().value(0);
        QCOMPARE(line["input"].toString(), "a.png");
        QCOMPARE(line["frame"].toInt(-1), 0);
        QCOMPARE(line["backend"].toString(), "cpu");
        const QImage mask(m_folder.filePath("x.pgm"));
        QCOMPARE(mask.size(), QSize(line["width"].toInt(), line["height"].toInt()));
        QCOMPARE(mask.size(), QSize(300, 200));
        const qsizetype set = std::count(mask.bits(), mask.bits() + mask.sizeInBytes(), 255);
        QVERIFY(set > 500);
        QCOMPARE(line["edge_pixels"].toInteger(), set);
    }

    void boxesAreInTheFramesCoordinates() {
        const Outcome outcome =
            framerace("run cascade sample:astronaut --region 100,20,300,250 --json -o face.png "
                      "--cascade haarcascade_frontalface_alt2 --cascade lbpcascade_frontalface");
        const QJsonArray boxes = outcome.lines().value(0)["boxes"].toArray();
        QCOMPARE(boxes.size(), 2);
        const QImage annotated(m_folder.filePath("face.png"));
        for (const QJsonValue box : boxes) {
            const QRect face(box["x"].toInt(), box["y"].toInt(), box["width"].toInt(), box["height"].toInt());
            QVERIFY(face.contains(225, 115) && box["neighbors"].toInt() > 3);
        }
        QVERIFY(boxes[0][u"label"] != boxes[1][u"label"]);
        QCOMPARE(annotated.size(), QSize(512, 512));
    }

    void aBatchGoesOnPastABadFile() {
        const Outcome outcome = framerace("run canny bad.png set a.png --json -o out/");
        QCOMPARE(outcome.status, 2);
        QCOMPARE(outcome.lines().size(), 3);
        VERIFY_CONTAINS(outcome.err, "bad.png: not an image");
        VERIFY_CONTAINS(outcome.err, "set/b.png: not an image");
        QCOMPARE(QDir(m_folder.filePath("out")).entryList(QDir::Files),
                 (QStringList{"a-2.png", "a.png", "c.png"}));
    }

    void verifyNamesEachBackEnd() {
        const Outcome outcome = framerace("verify canny a.png --smoothing box --gradient wide --aperture 9");
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.out, "cpu     identical");
        VERIFY_CONTAINS(outcome.out, "opencv  skipped: ");
        VERIFY_CONTAINS(outcome.out,
                        cuda::available() ? "cuda    identical" : "cuda    skipped: CUDA is off");
    }

    void mistakesGetTheirStatusAndCause_data() {
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("cause");
        QTest::newRow("run canny absent.png") << 2 << "absent.png: cannot be read";
        QTest::newRow("run canny a.png --filter-size 4") << 2 << "filter-size must be an odd";
        QTest::newRow("run canny a.png --scale-factor 2") << 2 << "canny has no parameter 'scale-factor'";
        QTest::newRow("run canny a.png --backend gpu") << 2 << "no back end 'gpu'";
        QTest::newRow("run canny a.png --nonsense") << 2 << "--nonsense";
        QTest::newRow("run canny a.png --size 0x5") << 2 << "size must be";
        QTest::newRow("run canny a.png -o a.png") << 2 << "would be overwritten";
        QTest::newRow("run canny set -o set") << 2 << "would be overwritten";
        QTest::newRow("run canny a.png -o absent/x.png") << 2 << "absent/x.png: cannot be written";
        QTest::newRow("run canny a.png -o x.doc") << 2 << "no known output";
        QTest::newRow("run cascade a.png --cascade absent.xml") << 2 << "absent.xml";
        QTest::newRow("run sobel a.png") << 2 << "no algorithm 'sobel'";
        QTest::newRow("run canny") << 2 << "name an input";
        QTest::newRow("rnu") << 2 << "not a subcommand";
        QTest::newRow("run canny a.png --gpus 99") << 3 << "cuda back end cannot run";
        QTest::newRow("verify canny a.png --gpus 99") << 3 << "cuda back end cannot run";
        QTest::newRow("run canny camera:63") << 3 << "no camera 63";
        QTest::newRow("a.png") << 3 << "no display";
    }

    void mistakesGetTheirStatusAndCause() {
        QFETCH(int, status);
        QFETCH(QString, cause);
        const Outcome outcome = framerace(QTest::currentDataTag());
        VERIFY_CONTAINS(outcome.err, cause);
        QCOMPARE(outcome.status, status);
        QCOMPARE(outcome.out, "");
    }

    void worksWithoutTheVideoModule() {
        const QString program = m_folder.filePath("bare/bin/framerace");
        QVERIFY(QDir(m_folder.path()).mkpath("bare/bin") && QFile::copy(FRAMERACE_PROGRAM, program));
        QCOMPARE(framerace("run canny a.png", program).status, 0);
        const Outcome outcome = framerace("run canny clip.mp4", program);
        QCOMPARE(outcome.status, 3);
        VERIFY_CONTAINS(outcome.err, "libframerace_video.so is missing");
    }

    void aCameraStreamsUntilItIsInterrupted() {
        if (FRAMERACE_WITH_VIDEO == 0)
            QSKIP("needs the video module");
        const test::EmulatedCameras cameras;
        cameras.set(0, "camera");
        QProcess process;
        auto environment = QProcessEnvironment::systemEnvironment();
        environment.insert("LD_PRELOAD", V4L2_EMULATOR);
        process.setProcessEnvironment(environment);
        start(process, "run cascade camera:0 --min-size 150x150 --json -o faces.csv");
        QTRY_VERIFY_WITH_TIMEOUT(process.peek(1 << 20).count('\n') >= 3, 120'000);
        ::kill(static_cast<pid_t>(process.processId()), SIGINT);

        const Outcome outcome = finish(process);
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.err, "1920×1080, 30 fps, MJPG");
        for (const QJsonObject& line : outcome.lines())
            QVERIFY(!line["boxes"].toArray().isEmpty());
        QFile table(m_folder.filePath("faces.csv"));
        QVERIFY(table.open(QIODevice::ReadOnly) && table.readAll().count('\n') > 3);
    }
};

QTEST_GUILESS_MAIN(CliTest)
#include "cli_test.moc"
