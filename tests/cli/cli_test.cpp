// The command line's contract, on the real program and without a display.

#include "tests/engine/emulated_cameras.h"
#include "tests/support/program.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

#include <csignal>
#include <numeric>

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
    const int status = test::statusOf(process);
    return {status, process.readAllStandardOutput(), process.readAllStandardError()};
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

    void copyCamera(const QStringList& names) const {
        for (const QString& name : names) {
            QVERIFY(QDir(m_folder.path()).mkpath(QFileInfo(name).path()));
            QVERIFY(QImage(m_folder.filePath("a.png")).save(m_folder.filePath(name)));
        }
    }

    QByteArray contentsOf(const QString& name) const { return test::bytesOfFile(m_folder.filePath(name)); }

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
        const bool hasCard = cuda::available() || !cuda::platform().unusable.empty();
        VERIFY_CONTAINS(framerace("devices").out, hasCard ? "GPU 0" : "CUDA is off: ");
    }

    void openClSaysWhyItIsOff() {
        const QJsonObject state = framerace("devices --json").lines().value(0)["opencl"].toObject();
        QCOMPARE(state["devices"].toArray().size(), std::ssize(opencl::platform().devices));
        const Outcome absent = framerace("run window a.png --opencl-device 99");
        QCOMPARE(absent.status, 3);
        VERIFY_CONTAINS(absent.err, opencl::available() ? "there is no OpenCL device 99" : "OpenCL is off: ");

        const auto with = [&](const QString& variable, const QString& arguments) {
            return framerace(QString("%1 \"%2\" %3").arg(variable, FRAMERACE_PROGRAM, arguments), "env");
        };
        QVERIFY(QDir(m_folder.path()).mkdir("broken"));
        QVERIFY(QFile::copy(m_folder.filePath("bad.png"), m_folder.filePath("broken/libOpenCL.so.1")));
        const QString noLoader = "LD_LIBRARY_PATH=broken:" + qEnvironmentVariable("LD_LIBRARY_PATH");
        VERIFY_CONTAINS(with(noLoader, "devices").out, "OpenCL is off: ");
        const QString noDriver = "OCL_ICD_VENDORS=set";
        VERIFY_CONTAINS(with(noDriver, "devices").out, "OpenCL is off: ");
        QCOMPARE(with(noDriver, "run window a.png --backend opencl").status, 3);
        VERIFY_CONTAINS(with(noDriver, "verify window a.png --features 9").out, "opencl  skipped");
    }

    void listShowsTheCatalog() {
        const QJsonObject all = framerace("list --json").lines().value(0);
        QCOMPARE(all["algorithms"][0]["id"].toString(), "canny");
        QCOMPARE(all["algorithms"][0]["backends"].toArray().size(), 4);
        QVERIFY(!all["presets"].toArray().isEmpty());
        VERIFY_CONTAINS(framerace("list").out, "--filter-size (odd, 1 to 255");
    }

    void completesWhatIsTyped_data() {
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("offered");
        QTest::newRow("subcommand") << "ver"
                                    << "files verify";
        QTest::newRow("algorithm") << "run casc"
                                   << "files cascade";
        QTest::newRow("preset") << "bench canny-fil"
                                << "files canny-filter-sizes";
        QTest::newRow("sample") << "run canny --mirror --low 3 sample:c"
                                << "files sample:camera";
        QTest::newRow("own flag") << "run canny --sm"
                                  << "words --smoothing";
        QTest::newRow("another's flag") << "run faces-sizes --sm"
                                        << "words";
        QTest::newRow("choice") << "run canny --norm l"
                                << "words l1 l2";
        QTest::newRow("joined choice") << "run canny --smoothing=b"
                                       << "words box";
        QTest::newRow("back end") << "run canny --backend c"
                                  << "words cpu cuda";
        QTest::newRow("stock file") << "run cascade --cascade lbpcascade_p"
                                    << "files lbpcascade_profileface";
        QTest::newRow("axis") << "bench canny --sweep fil"
                              << "words filter-size=";
        QTest::newRow("unknown flag") << "run nothing --nonsense - --backend se"
                                      << "words serial";
    }

    void completesWhatIsTyped() {
        QFETCH(QString, typed);
        QTEST(framerace("--complete " + typed).out.simplified(), "offered");
    }

    void manPageHasEveryFlag() {
        const QString page = framerace("--man-page").out.replace("\\-", "-");
        for (const QString command : {"run", "bench", "chart", "compare"}) {
            VERIFY_CONTAINS(page, qPrintable(".SS framerace " + command));
            for (const QString& word : framerace(command + " --help").out.simplified().split(' '))
                if (word.startsWith("--"))
                    VERIFY_CONTAINS(page, qPrintable(word));
        }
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

        const QJsonObject steady =
            framerace("run cascade sample:astronaut --max-side 256 --merge --track --json "
                      "--cascade haarcascade_frontalface_alt2 --cascade lbpcascade_frontalface")
                .lines()
                .value(0);
        QVERIFY(steady["width"] == 256 && steady["boxes"].toArray().size() == 1 &&
                steady["boxes"][0]["id"] == 1);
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

    void severalOutputsAreWrittenInOnePassAndNamed() {
        copyCamera({"many/f1.png", "many/f2.png", "many/f3.png", "many/f4.png"});
        const Outcome outcome =
            framerace("run canny -o masks/ many -o many.csv -o many.jsonl --frames 1..2 --json");
        QCOMPARE(outcome.status, 0);
        QCOMPARE(outcome.lines().size(), 2);
        QCOMPARE(outcome.lines()[1]["frame"].toInt(), 2);
        QCOMPARE(outcome.lines()[1]["outputs"].toArray(),
                 QJsonArray({"masks/f3.png", "many.csv", "many.jsonl"}));
        QCOMPARE(QDir(m_folder.filePath("masks")).entryList(QDir::Files), (QStringList{"f2.png", "f3.png"}));
        QCOMPARE(contentsOf("many.csv").count('\n'), 3);
        QCOMPARE(QString(contentsOf("many.jsonl")), outcome.out);

        QCOMPARE(framerace("run canny many --frames 3.. --json").lines().size(), 1);
        QCOMPARE(framerace("run canny many --frames 3 -o three/").status, 0);
        QCOMPARE(QDir(m_folder.filePath("three")).entryList(QDir::Files).size(), 3);
        // Each named file is an input of its own.
        const auto named =
            framerace("run canny many/f4.png many/f1.png many/f2.png --frames 1 --json").lines();
        QCOMPARE(named.size(), 3);
        QCOMPARE(named[1]["input"].toString(), "many/f1.png");
        QCOMPARE(named[1]["frame"].toInt(-1), 0);
    }

    void anOutputFolderMirrorsTheTreeAndNumbersPages() {
        copyCamera({"tree/a.bmp", "tree/day 1/a.bmp", "tree/day 1/late/b.bmp"});
        QVERIFY(QFile::copy(ANIMATION, m_folder.filePath("tree/day 1/m.gif")));
        VERIFY_CONTAINS(framerace("run canny tree -o flat/").err, "--recursive");
        const Outcome outcome = framerace("run canny tree/ --recursive -o mirror/ --json");
        QCOMPARE(outcome.status, 0);
        QStringList outputs;
        for (const QJsonObject& line : outcome.lines()) {
            outputs += line["outputs"][0].toString();
            QVERIFY(!QImage(m_folder.filePath(outputs.back())).isNull());
        }
        outputs.sort();
        QCOMPARE(outputs.join(','),
                 "mirror/a.png,mirror/day 1/a.png,mirror/day 1/late/b.png,mirror/day 1/m-000000.png,"
                 "mirror/day 1/m-000001.png,mirror/day 1/m-000002.png");
    }

    void aPngHoldsTheSamePixelsAsABitmap() {
        for (const QString algorithm : {"canny", "equalize", "cascade"}) { // A mask, gray and colour.
            QCOMPARE(framerace("run " + algorithm + " sample:astronaut --size 131x67 -o same.png -o same.bmp")
                         .status,
                     0);
            const QImage png(m_folder.filePath("same.png"));
            QCOMPARE(png.size(), QSize(131, 67));
            QCOMPARE(png.convertToFormat(QImage::Format_RGB32),
                     QImage(m_folder.filePath("same.bmp")).convertToFormat(QImage::Format_RGB32));
        }
    }

    void aDerivedNameReplacesNothingBesideAnInput() {
        copyCamera({"own/a.bmp", "own/a.png", "own/x-000000.png", "elsewhere/a.png"});
        const QByteArray original = contentsOf("own/a.png");
        for (const char* arguments :
             {"own/a.bmp -o own/", "a.png own/a.bmp -o ./own", "a.png own/a.bmp -o own/x.png"}) {
            const Outcome refused = framerace(QString("run canny ") + arguments);
            QCOMPARE(refused.status, 2);
            VERIFY_CONTAINS(refused.err, "would be overwritten; --overwrite");
        }
        for (const char* inputs : {"own/a.png", "own", "own/a.bmp own/a.png"})
            VERIFY_CONTAINS(framerace(QString("run canny -o own/ --overwrite ") + inputs).err,
                            "is also an input");
        QVERIFY(QDir(m_folder.path()).mkdir("chosen"));
        QVERIFY(QFile::link("../own/a.bmp", m_folder.filePath("chosen/a.bmp")));
        for (const char* inputs : {"chosen", "chosen/a.bmp"})
            VERIFY_CONTAINS(framerace(QString("run canny -o own/ ") + inputs).err, "is in an input's folder");
        QVERIFY(QFile::link("../own/a.png", m_folder.filePath("chosen/z.png")));
        VERIFY_CONTAINS(framerace("run canny chosen -o own/ --overwrite").err, "is also an input");
        QCOMPARE(contentsOf("own/a.png"), original);
        QCOMPARE(contentsOf("own/x-000000.png"), original);

        QCOMPARE(framerace("run canny own/a.bmp -o elsewhere/").status, 0);
        QCOMPARE(framerace("run canny own/a.bmp -o own/ --overwrite").status, 0);
        QVERIFY(contentsOf("own/a.png") != original);
        QCOMPARE(contentsOf("own/a.png"), contentsOf("elsewhere/a.png"));
    }

    void autoLeavesTheGpuAloneForASmallJob() {
        for (const char* input : {"a.png", "a.png set/a.png"}) {
            const Outcome outcome = framerace(
                QString("LD_DEBUG=libs \"%1\" run canny %2 --size 64x64").arg(FRAMERACE_PROGRAM, input),
                "env");
            VERIFY_CONTAINS(outcome.out, " ms on cpu");
            QVERIFY(outcome.err.contains("libc.so") && !outcome.err.contains("libcuda.so"));
        }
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
        QTest::newRow("run canny a.png -o x.csv -o ./x.csv") << 2 << "named as an output twice";
        QTest::newRow("run canny a.png --frames 0") << 2 << "frames must be at least 1";
        QTest::newRow("run canny a.png --frames 5..2") << 2 << "a rising range";
        QTest::newRow("run canny " ANIMATION " a.png --frames 7..") << 2 << "moving.gif: there is no frame 7";
        QTest::newRow("run canny set --frames 7..") << 2 << "set: there is no frame 7";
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

    void primitivesGiveTheirValue() {
        const auto valueOf = [&](const QString& arguments) {
            return framerace("run --json " + arguments).lines().value(0)["value"].toDouble(-1);
        };
        QVERIFY(std::abs(valueOf("reduce --count 100000") - 50'000) < 500);
        QCOMPARE(valueOf("scan --count 1"), valueOf("reduce --op min --count 1"));
        const Image camera = test::loadPicture(test::installedFile("samples/camera.png"), 1);
        const double total = std::accumulate(camera.data(), camera.data() + camera.bytes(), 0.0);
        QCOMPARE(valueOf("integral a.png"), total);
        QVERIFY(std::abs(valueOf("reduce a.png") - total) < 1e-5 * total);
        QCOMPARE(framerace("run equalize a.png -o even.pgm").status, 0);
        const Image even = test::loadPicture(m_folder.filePath("even.pgm").toStdString(), 1);
        QCOMPARE(std::accumulate(even.data(), even.data() + even.bytes(), 0.0) / 512 / 512,
                 valueOf("equalize a.png"));
    }

    void anInterruptedSaveLeavesTheEarlierFile_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("file");
        QTest::newRow("picture") << "run canny a.png -o"
                                 << "kept.png";
        QTest::newRow("table") << "run cascade sample:astronaut --min-neighbors 0 -o"
                               << "kept.csv";
        QTest::newRow("results") << "bench cube --count 64 --quick --backends cpu -o"
                                 << "kept.json";
        QTest::newRow("chart") << "bench cube --count 64 --quick --backends cpu --chart"
                               << "kept.pdf";
    }

    /// A limit on the size of files kills the process in mid-write; with its signal ignored, it is a full
    /// disk.
    void anInterruptedSaveLeavesTheEarlierFile() {
        QFETCH(QString, command);
        QFETCH(QString, file);
        QFile kept(m_folder.filePath(file));
        QVERIFY(kept.open(QIODevice::WriteOnly) && kept.write("earlier") > 0);
        kept.close();
        const QString line =
            QString("ulimit -c 0; ulimit -f 1; exec '" FRAMERACE_PROGRAM "' %1 %2").arg(command, file);
        const Outcome full = framerace("-c \"" + line + '"', "sh");
        QCOMPARE(full.status, 2);
        VERIFY_CONTAINS(full.err, file + ": cannot be written: File too large");
        QCOMPARE(QDir(m_folder.path()).entryList({".framerace-*"}, QDir::Files | QDir::Hidden),
                 QStringList());

        QVERIFY(kept.open(QIODevice::ReadOnly));
        QCOMPARE(kept.readAll(), "earlier");

        QCOMPARE(framerace(command + ' ' + file).status, 0);
        QVERIFY(QFileInfo(kept.fileName()).size() > 512);
        QCOMPARE(QDir(m_folder.path()).entryList({".framerace-*"}, QDir::Files | QDir::Hidden),
                 QStringList());
        // Read-only even for root.
        VERIFY_CONTAINS(framerace(command + " /sys/" + file).err, "/sys/" + file + ": cannot be written");
    }

    void aClosedPipeEndsTheRunQuietlyAndLeavesNothing() {
        const Outcome outcome =
            framerace("-c \"mkfifo gone; true <gone & exec 3>gone; wait; '" FRAMERACE_PROGRAM
                      "' run canny a.png -o unheard.csv >&3; echo $?\"",
                      "sh");
        QCOMPARE(outcome.out.trimmed(), "141");
        QCOMPARE(outcome.err, "");
        QCOMPARE(QDir(m_folder.path()).entryList({".framerace-*"}, QDir::Files | QDir::Hidden),
                 QStringList());
    }

    void aLackOfMemoryNamesThePictureAndTheBatchGoesOn() {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("AddressSanitizer cannot start under a cap on address space");
#endif
        QFile vast(m_folder.filePath("vast.ppm"));
        QVERIFY(vast.open(QIODevice::WriteOnly) && vast.write("P6 20000 20000 65535 x") > 0 && vast.flush());
        const Outcome capped = framerace("-c \"ulimit -v 2000000; exec '" FRAMERACE_PROGRAM
                                         "' run canny vast.ppm a.png --backend serial\"",
                                         "sh");
        QCOMPARE(capped.status, 2);
        VERIFY_CONTAINS(capped.err, "vast.ppm: there is not enough memory");
        VERIFY_CONTAINS(capped.out, "a.png: 512x512");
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
        // AddressSanitizer would insist on being loaded first.
        environment.insert("ASAN_OPTIONS", environment.value("ASAN_OPTIONS") + ":verify_asan_link_order=0");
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

    void unscaledFeaturesGetAHint() {
        const Outcome unscaled = framerace("run svm sample:digits");
        VERIFY_CONTAINS(unscaled.out, "45.66 % correct"); // LIBSVM's defaults stay.
        VERIFY_CONTAINS(unscaled.err, "default gamma; --scale standard");
        VERIFY_CONTAINS(framerace("train svm sample:digits -o digits.model").err, "--scale standard");
        for (const char* fine : {"svm sample:digits --scale 0..1", "svm sample:digits --gamma 0.001",
                                 "svm sample:digits --model digits.model", "knn sample:digits", "knn random"})
            QVERIFY2(!framerace(QString("run ") + fine).err.contains("hint"), fine);

        QFile table(m_folder.filePath("birds.csv"));
        QVERIFY(table.open(QIODevice::WriteOnly));
        table.write("bill,grams,kind\n39,3700,a\n40,3200,a\n46,5000,b\n48,4400,b\n");
        table.close();
        VERIFY_CONTAINS(framerace("run knn birds.csv --k 1").err, "hint: grams outweighs");
    }

    void aFullStandardOutputIsAnError() {
        for (const char* arguments : {"devices", "devices --json", "run cube --count 8"}) {
            QProcess process;
            process.setStandardOutputFile("/dev/full");
            start(process, arguments);
            const Outcome outcome = finish(process);
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, "standard output cannot be written");
        }
    }

    void labelsEveryRowOfADataSetInItsOwnWords() {
        for (const auto& [name, contents] : {std::pair("words.csv", "kind;x;y\nnear;0,5;1\nfar;9;9,5\n"),
                                             {"numbers.csv", "0,0,-1\n9,9,2.5\n"},
                                             {"queries.csv", "8,8\n1,1\n"}}) {
            QFile file(m_folder.filePath(name));
            QVERIFY(file.open(QIODevice::WriteOnly) && file.write(contents) > 0);
        }
        const auto labels = [](const Outcome& outcome) {
            return outcome.lines().value(0)["labels"].toArray();
        };
        QCOMPARE(labels(framerace("run knn queries.csv --train words.csv --k 1 --label-column kind --json")),
                 QJsonArray({"far", "near"}));
        QProcess piped;
        start(piped,
              QString("-c \"cat queries.csv | '%1' run knn /dev/stdin --train numbers.csv --k 1 --json\"")
                  .arg(FRAMERACE_PROGRAM),
              "sh");
        QCOMPARE(labels(finish(piped)), QJsonArray({2.5, -1}));

        const QJsonObject split = framerace("run knn sample:digits --json").lines().value(0);
        QVERIFY(split["split"].toBool() && split["accuracy"].toDouble() > 0.95);
        QCOMPARE(split["lines"].toArray().size(), split["labels"].toArray().size());
        const Outcome refused = framerace("run knn queries.csv --train numbers.csv -o numbers.csv");
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "would be overwritten");
    }
};

QTEST_GUILESS_MAIN(CliTest)
#include "cli_test.moc"
