#include "engine/run/export.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

using namespace framerace;
using test::thrownBy;

namespace {

constexpr int clipFrames = 200;
constexpr auto openCvClips = "/usr/share/doc/opencv-doc/examples/data/";

std::size_t fingerprint(const Frame& frame) {
    return qHashBits(frame.picture().data(), frame.picture().bytes());
}

std::vector<std::size_t> fingerprints(const std::string& path) {
    std::vector<std::size_t> all;
    for (const auto source = openInput(path); const auto frame = source->read({});)
        all.push_back(fingerprint(*frame));
    return all;
}

Job cannyOn(const std::string& input) {
    Job job = test::jobOf("canny");
    job.input = input;
    return job;
}

} // namespace

class VideoTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    void ffmpeg(const QString& arguments) const {
        QProcess process;
        process.setWorkingDirectory(m_folder.path());
        process.start("ffmpeg", QProcess::splitCommand("-v error -y " + arguments));
        QVERIFY2(process.waitForFinished() && process.exitCode() == 0, process.readAllStandardError());
    }

private Q_SLOTS:
    void initTestCase() {
        const QString pattern =
            QString("-f lavfi -i testsrc=size=96x64:rate=25 -frames:v %1 -pix_fmt yuv420p ").arg(clipFrames);
        const QString uneven = "-vf select='not(between(n,50,79))*mod(n,7)' -vsync vfr ";
        ffmpeg(pattern + "-c:v libx264 -g 20 -bf 3 steady.mp4");
        ffmpeg(pattern + uneven + "-c:v libx264 -g 20 -bf 3 uneven.mp4");
        ffmpeg(pattern + uneven + "-c:v libx264 -g 20 uneven.mkv");
        ffmpeg(pattern + "-c:v mpeg4 -g 20 -bf 2 bframes.avi");
        ffmpeg(pattern + "-c:v mpeg2video -g 20 -bf 2 stream.ts");
    }

    void seeksToTheExactFrame_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("frames");
        for (const char* name : {"steady.mp4", "uneven.mp4", "uneven.mkv", "bframes.avi", "stream.ts"})
            QTest::newRow(name) << m_folder.filePath(name) << clipFrames;
        QTest::newRow("vtest.avi") << QString(openCvClips) + "vtest.avi" << 795;
        QTest::newRow("Megamind.avi") << QString(openCvClips) + "Megamind.avi" << 270;
    }

    void seeksToTheExactFrame() {
        QFETCH(QString, file);
        QFETCH(int, frames);
        if (!QFile::exists(file))
            QSKIP("needs the package opencv-doc");
        const auto expected = fingerprints(file.toStdString());
        QCOMPARE(std::ssize(expected), frames);

        std::mt19937 random(1);
        std::vector<int> targets{frames / 2, frames + 500, frames - 2, 0, 1, 0, frames - 1};
        for (int more = 0; more < 12; ++more)
            targets.push_back(test::between(0, frames - 1, random));
        const auto source = openInput(file.toStdString());
        for (const int target : targets) {
            source->seek(target, {});
            for (int index = std::min(target, frames - 1); index < std::min(target + 2, frames); ++index) {
                const auto frame = source->read({});
                QVERIFY(frame);
                QCOMPARE(frame->index, index);
                QCOMPARE(fingerprint(*frame), expected[index]);
            }
        }
        QCOMPARE(source->info().frames, frames);
    }

    void honoursRotation() {
        for (const int degrees : {90, 180, 270}) {
            // Both spellings, since ffmpeg 6 changed it; then ffmpeg's own upright copy is the reference.
            QProcess version;
            version.start("ffmpeg", {"-h", "full"});
            version.waitForFinished();
            ffmpeg(QString(version.readAll().contains("-display_rotation")
                               ? "-display_rotation %1 -i steady.mp4 -c copy turned.mp4"
                               : "-i steady.mp4 -c copy -metadata:s:v rotate=%1 turned.mp4")
                       .arg(degrees));
            ffmpeg("-i turned.mp4 -frames:v 1 upright.png");
            const Image expected = readFirstFrame(path("upright.png")).picture();
            const Image actual = readFirstFrame(path("turned.mp4")).picture();
            QCOMPARE(actual.size(), (degrees == 180 ? Size{96, 64} : Size{64, 96}));
            std::size_t difference = 0;
            for (std::size_t i = 0; i < actual.bytes(); ++i)
                difference += std::abs(actual.data()[i] - expected.data()[i]);
            QVERIFY(difference < actual.bytes() * 6);
        }
    }

    void exportsEveryFrameInOrder() {
        Job job = cannyOn(path("steady.mp4"));
        job.framing.size = Size{95, 63};
        for (const char* name : {"out.mp4", "out.avi", "out.mkv"}) {
            std::int64_t reported = 0;
            exportAll(job, path(name), {}, [&](std::int64_t done, std::int64_t) { reported = done; }, {});
            QCOMPARE(reported, clipFrames);
            QCOMPARE(fingerprints(path(name)).size(), clipFrames);
            QCOMPARE(openInput(path(name))->info().fps, 25.0);
        }
        exportAll(job, path("out.csv"), {}, {}, {});
        const auto rows = split(readFile(path("out.csv")), '\n');
        QCOMPARE(rows.size(), clipFrames + 2);
        QCOMPARE(rows[0], "input,frame,seconds,edge_pixels");
        for (int frame = 0; frame < clipFrames; ++frame) {
            QCOMPARE(toNumber<int>(split(rows[frame + 1], ',')[1]), frame);
            QCOMPARE(*toNumber<double>(split(rows[frame + 1], ',')[2]), frame / 25.0);
        }
    }

    void aCancelledExportKeepsTheEarlierFile() {
        writeFileAtomically(path("kept.mp4"), "earlier");
        std::stop_source stop;
        const auto cancel = [&](std::int64_t, std::int64_t) { stop.request_stop(); };
        QVERIFY_THROWS_EXCEPTION(Cancelled, exportAll(cannyOn(path("steady.mp4")), path("kept.mp4"), {},
                                                      cancel, stop.get_token()));
        QCOMPARE(readFile(path("kept.mp4")), "earlier");
        QCOMPARE(QDir(m_folder.path()).entryList({".framerace-*"}, QDir::Files | QDir::Hidden),
                 QStringList());
        VERIFY_CONTAINS(thrownBy<InputError>(
                            [&] { exportAll(cannyOn(path("steady.mp4")), path("steady.mp4"), {}, {}, {}); }),
                        "is also an input");
    }

    void aRecordingKeepsRealTime() {
        const Job job = cannyOn(path("steady.mp4"));
        Result result = Runner().run(job, makeInput(readFirstFrame(job.input), job));
        const auto writer = makeWriter(path("live.avi"), {.fps = 20, .realTime = true});
        for (int frame = 0; frame < 11; ++frame) {
            writer->write(result);
            result.input.frame.captured += std::chrono::milliseconds(201);
        }
        writer->finish();
        QCOMPARE(fingerprints(path("live.avi")).size(), 41);
    }

    void refusesWhatIsNoVideo() {
        writeFileAtomically(path("cut.mp4"), readFile(path("steady.mp4"), 2000));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { openInput(path("cut.mp4")); }),
                        "cut.mp4: the video is corrupt");
        writeFileAtomically(path("blank.bin"), std::string(5000, '\0'));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { openInput(path("blank.bin")); }), "not an image or video");
    }
};

QTEST_GUILESS_MAIN(VideoTest)
#include "video_test.moc"
