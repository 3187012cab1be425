#include "engine/media/video_source.h"
#include "engine/run/export.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/portable.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

#include <sys/resource.h>

#include <csignal>

using namespace framerace;
using test::thrownBy;

namespace {

constexpr int clipFrames = 200;
constexpr auto openCvClips = "/usr/share/doc/opencv-doc/examples/data/";

std::size_t fingerprint(const Frame& frame) {
    return qHashBits(frame.picture().data(), frame.picture().bytes());
}

struct Clip {
    std::vector<Frame> frames;
    std::string notes;
};

Clip readClip(const std::string& path, const SourceOptions& options = {}) {
    Clip clip;
    const auto source = openInput(path, options);
    while (auto frame = source->read({}))
        clip.frames.push_back(std::move(*frame));
    clip.notes = withFlags(source->info().notes);
    return clip;
}

std::vector<std::size_t> fingerprints(const std::string& path) {
    std::vector<std::size_t> all;
    for (const Frame& frame : readClip(path).frames)
        all.push_back(fingerprint(frame));
    return all;
}

std::string stored(const QString& name) {
    return FRAMERACE_VIDEOS + name.toStdString();
}

Output outputOf(const char* algorithm, const Frame& frame) {
    Job job = test::jobOf(algorithm);
    job.backend = "cpu";
    return Runner().run(job, makeInput(frame, job)).output;
}

/// The one face in the frame, or an empty box.
Box faceIn(const Frame& frame) {
    const auto faces = std::get<Detections>(outputOf("cascade", frame)).items;
    return faces.size() == 1 ? faces.front().box : Box();
}

int largestDifference(const Image& picture, const std::string& expected) {
    int largest = picture.bytes() == expected.size() ? 0 : 256;
    for (std::size_t at = 0; largest < 256 && at < expected.size(); ++at)
        largest = std::max(largest, std::abs(picture.data()[at] - static_cast<std::uint8_t>(expected[at])));
    return largest;
}

/// Makes writes past a size fail, as a full disk does.
class FileSizeLimit {
public:
    explicit FileSizeLimit(std::size_t bytes) {
        std::signal(SIGXFSZ, SIG_IGN);
        ::getrlimit(RLIMIT_FSIZE, &m_before);
        const rlimit limit{bytes, m_before.rlim_max};
        ::setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FileSizeLimit() { ::setrlimit(RLIMIT_FSIZE, &m_before); }

private:
    rlimit m_before{};
};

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

    /// What ffprobe says of the first stream of a kind, "v" or "a", or of the whole file.
    static QString probe(const std::string& file, const QString& stream, const QString& entry) {
        QProcess process;
        process.start("ffprobe", {"-v", "error", "-select_streams", stream, "-show_entries", entry, "-of",
                                  "default=nw=1:nk=1", QString::fromStdString(file)});
        process.waitForFinished();
        return process.readAllStandardOutput().trimmed();
    }

    /// When the sound first gets loud, on the clock on which the first frame is at 0.
    double secondsOfBeep(const QString& file) const {
        constexpr int rate = 8000;
        ffmpeg("-copyts -i " + file + " -af aresample=8000:async=1:first_pts=0 -ac 1 -f s8 sound.raw");
        const std::string samples = readFile(path("sound.raw"));
        const auto loud =
            std::ranges::find_if(samples, [](signed char sample) { return std::abs(sample) > 30; });
        return static_cast<double>(loud - samples.begin()) / rate -
               probe(path(file), "v", "stream=start_time").toDouble();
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
        ffmpeg(pattern + "-c:v libx264 -g 20 -bf 3 -x264-params open-gop=1 open.ts");
        ffmpeg("-ss 0.5 -i steady.mp4 -c copy trimmed.mp4");
        const std::string once = readFile(path("open.ts"));
        writeFileAtomically(path("joined.ts"), once + once);
        ffmpeg("-f lavfi -i testsrc=size=96x64:rate=25:d=4 -f lavfi -i aevalsrc='gt(t,2)*sin(3000*t)':d=4 "
               "-pix_fmt yuv420p -c:v libx264 -g 20 -c:a aac beep.mp4");
    }

    void readsEveryFrameThatThereIs_data() {
        QTest::addColumn<std::string>("file");
        QTest::addColumn<int>("frames");
        QTest::addColumn<QString>("note");
        QTest::newRow("damaged") << stored("damaged.mp4") << 49 << "damaged: 1 frame could not be decoded";
        QTest::newRow("cut") << stored("cut.mp4") << 25 << "cut off: only 25 of 50 frames";
        QTest::newRow("resized") << stored("resize.ts") << 20 << "";
        QTest::newRow("uneven") << stored("gaps.mp4") << 40 << "";
        ffmpeg(
            "-f lavfi -i testsrc=size=96x64:rate=25:d=10 -f lavfi -i sine=d=25 -vf "
            "setpts='PTS+gte(N,125)*15/TB' "
            "-vsync vfr -pix_fmt yuv420p -c:v libx264 -preset ultrafast -c:a aac -use_editlist 0 pause.mp4");
        QTest::newRow("paused") << path("pause.mp4") << 250 << "";
        QTest::newRow("trimmed") << path("trimmed.mp4") << clipFrames - 13 << "";
        for (const QString name : {"uneven.mkv", "bframes.avi", "stream.ts", "open.ts"})
            QTest::newRow(qPrintable(name)) << path(name) << clipFrames << "";
    }

    void readsEveryFrameThatThereIs() {
        QFETCH(std::string, file);
        QFETCH(int, frames);
        QFETCH(QString, note);
        const Clip colour = readClip(file, {.threads = 1});
        const Clip gray = readClip(file, {.readAhead = true, .grayIsEnough = true});
        for (const Clip* clip : {&colour, &gray}) {
            QCOMPARE(std::ssize(clip->frames), frames);
            VERIFY_CONTAINS(clip->notes.c_str(), note);
            QVERIFY2(note.isEmpty() == clip->notes.empty(), clip->notes.c_str());
        }
        for (int index = 0; index < frames && note.isEmpty(); ++index) {
            QCOMPARE(gray.frames[index].index, index);
            const Image& bgr = colour.frames[index].picture();
            std::string expected;
            for (const std::uint8_t* pixel = bgr.data(); pixel < bgr.data() + bgr.bytes(); pixel += 3)
                expected += static_cast<char>(grayOf(pixel[0], pixel[1], pixel[2]));
            QCOMPARE(largestDifference(gray.frames[index].picture(), expected), 0);
        }
    }

    void tellsOfACutInOtherContainers() {
        for (const QString name : {"uneven.mkv", "bframes.avi"}) {
            const std::string whole = readFile(path(name));
            writeFileAtomically(path("half-" + name), whole.substr(0, whole.size() / 2));
            const Clip clip = readClip(path("half-" + name));
            QVERIFY(clip.frames.size() > clipFrames / 4);
            VERIFY_CONTAINS(clip.notes.c_str(), QString("cut off: only %1 of").arg(clip.frames.size()));
        }
    }

    void tellsOfACutWhereNoLengthIsStated() {
        ffmpeg("-i steady.mp4 -frames:v 10 plain.y4m");
        for (const QString name : {"open.ts", "plain.y4m"}) {
            QCOMPARE(readClip(path(name)).notes, "");
            writeFileAtomically(path("part-" + name), readFile(path(name), 188 * 100 + 7));
            VERIFY_CONTAINS(readClip(path("part-" + name)).notes.c_str(), "cut off");
        }
    }

    void readsTheDefaultTrackAndSaysSo() {
        ffmpeg("-i steady.mp4 -i beep.mp4 -map 0:v -map 1:v -c copy -disposition:v:0 0 -disposition:v:1 "
               "default two.mkv");
        const Clip clip = readClip(path("two.mkv"));
        QCOMPARE(clip.frames.size(), 100U);
        QCOMPARE(clip.notes, "only one of the file's 2 video tracks was read");
    }

    void aHeaderOutlinesItsVideo() {
        QCOMPARE(outlineOfVideo(path("steady.mp4")).frames, clipFrames);
        QCOMPARE(outlineOfVideo(path("steady.mp4")).size, (Size{96, 64}));
        QCOMPARE(outlineOfVideo(path("missing.mp4")).frames, 0);
    }

    void aSeekDoesNotCountAPacketOfZeros() {
        ffmpeg("-i steady.mp4 -c:v mjpeg stills.mov");
        std::string file = readFile(path("stills.mov"));
        std::size_t start = 0;
        for (int frame = 0; frame <= 20; ++frame)
            start = file.find("\xFF\xD8\xFF", start + 1);
        const std::size_t length = file.find("\xFF\xD8\xFF", start + 1) - start;
        writeFileAtomically(path("stills.mov"), file.replace(start, length, length, '\0'));
        const Clip clip = readClip(path("stills.mov"));
        VERIFY_CONTAINS(clip.notes.c_str(), "at least 1 frame could not be decoded");
        const auto source = openInput(path("stills.mov"));
        source->seek(100, {});
        QCOMPARE(fingerprint(*source->read({})), fingerprint(clip.frames.at(100)));
    }

    void keepsEachFramesTime() {
        const Clip uneven = readClip(stored("gaps.mp4"));
        QCOMPARE(uneven.frames[38].seconds, 2.6);
        QCOMPARE(uneven.frames[39].seconds, 2.8);
        QCOMPARE(readClip(path("joined.ts")).frames.back().seconds, (2 * clipFrames - 1) / 25.0);
    }

    void showsFramesInTheirTrueShape() {
        const Clip resized = readClip(stored("resize.ts"));
        QCOMPARE(resized.frames[9].picture().size(), (Size{256, 256}));
        QCOMPARE(resized.frames[10].picture().size(), (Size{128, 128}));
        QCOMPARE(faceIn(resized.frames[10]), (Box{38, 30, 52, 52}));

        const Frame stretched = readFirstFrame(stored("sar.mp4"));
        QCOMPARE(stretched.picture().size(), (Size{256, 256}));
        for (const auto& [found, expected] :
             {std::pair{faceIn(stretched), Box{78, 64, 100, 100}},
              {faceIn(readFirstFrame(stored("mirrored.mp4"))), {45, 65, 100, 100}}})
            QVERIFY(std::max({std::abs(found.x - expected.x), std::abs(found.y - expected.y),
                              std::abs(found.width - expected.width)}) <= 3);
    }

    void followsColourTags_data() {
        QTest::addColumn<int>("edges");
        QTest::addColumn<int>("tolerance");
        QTest::addColumn<QString>("note");
        QTest::newRow("bt709.mp4") << 5633 << 0 << "";
        QTest::newRow("full.webm") << 2195 << 0 << "";
        QTest::newRow("hdr.mov") << 5667 << 150 << "HDR video (HLG) was tone-mapped";
        QTest::newRow("deep.mkv") << 2195 << 0 << "16-bit values from";
    }

    void followsColourTags() {
        QFETCH(int, edges);
        QFETCH(int, tolerance);
        QFETCH(QString, note);
        const Clip clip = readClip(stored(QTest::currentDataTag()));
        const std::int64_t found = std::get<Mask>(outputOf("canny", clip.frames.front())).count();
        QVERIFY2(std::abs(found - edges) <= tolerance, qPrintable(QString::number(found)));
        VERIFY_CONTAINS(clip.notes.c_str(), note);
    }

    // cv::VideoCapture converts as ffmpeg does. Both round differently on other processors than x86.
    void givesThePixelsOfFfmpeg() {
        const int tolerance = QSysInfo::currentCpuArchitecture() == "x86_64" ? 0 : 3;
        for (const QString format :
             {"yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "gray", "bgr0",
              "yuv420p -s 95x63 -aspect 95:63", "yuv420p -s 102x62 -aspect 102:62",
              "yuv420p -colorspace bt709", "yuv420p -colorspace bt2020nc -color_range pc"}) {
            ffmpeg("-f lavfi -i testsrc2=size=96x64,noise=alls=100 -frames:v 1 -c:v ffv1 -pix_fmt " + format +
                   " one.mkv");
            ffmpeg("-i one.mkv -pix_fmt bgr24 -f rawvideo one.bgr");
            QVERIFY2(largestDifference(readFirstFrame(path("one.mkv")).picture(),
                                       readFile(path("one.bgr"))) <= tolerance,
                     qPrintable(format));
        }
    }

    void scalesADeepClipAsAWhole() {
        // The left half is 1000 throughout. The right one rises by 10 with each frame, to 1510.
        ffmpeg("-f lavfi -i nullsrc=s=32x32,format=gray16le,geq=lum='1000+gte(X,16)*10*N' -frames:v 52 -c:v "
               "ffv1 "
               "-g 1 rising.mkv");
        const auto brightness = [](const Frame& frame) { return frame.picture().row(5)[3 * 20]; };
        const Clip clip = readClip(path("rising.mkv"));
        for (const Frame& frame : clip.frames)
            QCOMPARE(brightness(frame), 5 * frame.index);
        const Clip given = readClip(path("rising.mkv"), {.reading = {.range = SampleRange{1000, 1255}}});
        QCOMPARE(brightness(given.frames[7]), 70);
        QCOMPARE(given.notes, "");
    }

    void seeksToTheExactFrame_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("frames");
        for (const char* name :
             {"steady.mp4", "uneven.mp4", "uneven.mkv", "bframes.avi", "stream.ts", "open.ts"})
            QTest::newRow(name) << m_folder.filePath(name) << clipFrames;
        QTest::newRow("trimmed.mp4") << m_folder.filePath("trimmed.mp4") << clipFrames - 13;
        QTest::newRow("joined.ts") << m_folder.filePath("joined.ts") << 2 * clipFrames;
        QTest::newRow("damaged.mp4") << FRAMERACE_VIDEOS "damaged.mp4" << 49;
        QTest::newRow("open_groups.mkv") << FRAMERACE_VIDEOS "open_groups.mkv" << 150;
        QTest::newRow("vtest.avi") << QString(openCvClips) + "vtest.avi" << 795;
        QTest::newRow("Megamind.avi") << QString(openCvClips) + "Megamind.avi" << 270;
    }

    void seeksToTheExactFrame() {
        QFETCH(QString, file);
        QFETCH(int, frames);
        if (!QFile::exists(file))
            QSKIP("needs the package opencv-doc");
        const auto expected = readClip(file.toStdString()).frames;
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
                QCOMPARE(frame->seconds, expected[index].seconds);
                QCOMPARE(fingerprint(*frame), fingerprint(expected[index]));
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

    void anExportKeepsTheTimesOfItsInput() {
        const Clip input = readClip(stored("gaps.mp4"));
        for (const QString name : {"timed.mp4", "timed.mkv", "timed.avi"}) {
            exportAll(cannyOn(stored("gaps.mp4")), path(name), {}, {}, {});
            const Clip output = readClip(path(name));
            QCOMPARE(output.frames.size(), input.frames.size());
            QCOMPARE(output.notes, "");
            for (const Frame& frame : output.frames)
                QVERIFY(std::abs(frame.seconds - input.frames[frame.index].seconds) < 1e-3);
            QVERIFY(std::abs(probe(path(name), "v", "format=duration").toDouble() - 2.834) < 2e-3);
        }
    }

    void anExportKeepsTheSoundInStep_data() {
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("codec");
        ffmpeg("-i beep.mp4 -c copy beep.ts");
        ffmpeg("-i beep.mp4 -c:v copy -c:a pcm_s16le -ar 22050 beep.mov");
        QTest::newRow("copied") << "beep.mp4"
                                << "sound.mp4"
                                << "aac";
        QTest::newRow("from a late start") << "beep.ts"
                                           << "sound.mkv"
                                           << "aac";
        QTest::newRow("encoded") << "beep.mov"
                                 << "sound.mp4"
                                 << "aac";
        QTest::newRow("decoded") << "beep.mp4"
                                 << "sound.avi"
                                 << "pcm_s16le";
    }

    void anExportKeepsTheSoundInStep() {
        QFETCH(QString, input);
        QFETCH(QString, output);
        QFETCH(QString, codec);
        for (const FrameRange frames : {FrameRange{0, 99}, FrameRange{30, 79}}) {
            exportAll(cannyOn(path(input)), path(output), {}, {}, {}, {.frames = frames});
            QCOMPARE(probe(path(output), "a", "stream=codec_name"), codec);
            const double beep = secondsOfBeep(output) + static_cast<double>(frames.first) / 25;
            QVERIFY2(std::abs(beep - 2) < 0.03, qPrintable(QString::number(beep)));
            const double seconds = probe(path(output), "v", "format=duration").toDouble();
            QVERIFY2(std::abs(seconds - static_cast<double>(frames.last + 1 - frames.first) / 25) < 0.06,
                     qPrintable(QString::number(seconds)));
        }
    }

    void anExportKeepsTheSoundBeforeItsFirstFrame() {
        ffmpeg("-itsoffset 3 -i beep.mp4 -i beep.mp4 -map 0:v -map 1:a -c copy late.mkv");
        for (const QString name : {"led.mp4", "led.mkv"}) {
            exportAll(cannyOn(path("late.mkv")), path(name), {}, {}, {});
            QVERIFY2(std::abs(secondsOfBeep(name) - secondsOfBeep("late.mkv")) < 0.03, qPrintable(name));
            QCOMPARE(readClip(path(name)).frames.size(), 100U);
        }
    }

    void aRangeOfJoinedRecordingsGetsItsOwnSound() {
        ffmpeg("-i beep.mp4 -c copy once.ts");
        writeFileAtomically(path("twice.ts"), readFile(path("once.ts")) + readFile(path("once.ts")));
        exportAll(cannyOn(path("twice.ts")), path("part.mp4"), {}, {}, {}, {.frames = {130, 169}});
        QVERIFY(std::abs(probe(path("part.mp4"), "a", "stream=duration").toDouble() - 1.6) < 0.1);
        QVERIFY(std::abs(secondsOfBeep("part.mp4") - 0.8) < 0.1);
    }

    void aFullDiskKeepsTheEarlierFile() {
        for (const QString name : {"full.avi", "full.mp4", "full.mkv"}) {
            const auto write = [&] {
                exportAll(cannyOn(path("beep.mp4")), path(name), {}, {}, {}, {.frames = {0, 9}});
            };
            write();
            const std::size_t bytes = readFile(path(name)).size();
            writeFileAtomically(path(name), "earlier");
            // The disk fills at the last byte, within the last frames, and in the header.
            for (const std::size_t room : {bytes - 1, bytes * 9 / 10, std::size_t{10}}) {
                const QString message = thrownBy<InputError>([&] {
                    const FileSizeLimit limit(room);
                    write();
                });
                const QString sizes = QString(" with room for %1 of %2 bytes; %3 has %4")
                                          .arg(room)
                                          .arg(bytes)
                                          .arg(name)
                                          .arg(readFile(path(name)).size());
                VERIFY_CONTAINS(message + sizes, name + ": cannot be written: File too large");
                QCOMPARE(readFile(path(name)), "earlier");
            }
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

    void opensNothingThatAFileNames() {
        for (const char* list :
             {"ffconcat version 1.0\nfile steady.mp4\n",
              "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\nstream.ts\n#EXT-X-ENDLIST\n"}) {
            writeFileAtomically(path("list.mp4"), list);
            VERIFY_CONTAINS(thrownBy<InputError>([&] { openInput(path("list.mp4")); }), "list.mp4: ");
        }
    }
};

QTEST_GUILESS_MAIN(VideoTest)
#include "video_test.moc"
