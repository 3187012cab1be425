// Decoding in segments and on the GPU. Splitting, ordering and the conversion of pixels are also tested
// without one.

#include "engine/media/source.h"
#include "engine/media/video_loader.h"
#include "engine/media/video_segments/segment_decoding.h"
#include "engine/support/files.h"
#include "tests/support/support.h"

#include <QTemporaryDir>

#include <filesystem>

using namespace framerace;
using namespace framerace::video;

namespace {

constexpr int clipFrames = 150;

std::string clip(const std::string& name) {
    return FRAMERACE_VIDEOS + name;
}

std::size_t fingerprint(const Image& picture) {
    const Image onHost = picture.onHost();
    return qHashBits(onHost.data(), onHost.bytes(), picture.width());
}

/// The number, time and pixels of each frame that is left.
std::vector<std::tuple<std::int64_t, std::int64_t, std::size_t>> rest(auto& source) {
    std::vector<std::tuple<std::int64_t, std::int64_t, std::size_t>> frames;
    while (const auto frame = source.read({}))
        frames.emplace_back(frame->index, std::llround(frame->seconds * 1e6), fingerprint(frame->picture()));
    return frames;
}

/// Three decoders on the CPU, and a count of the frames that they hold.
struct CountedDecoding {
    static constexpr int window = 40;

    CountedDecoding(const std::string& path, std::int64_t first) {
        const auto reader = videoModule().openFile(path, {});
        reader->seek(first, {});
        auto splitter = reader->split({});
        const auto maker = splitter->cpuDecoders(1, 3, [this](Size size, int channels) {
            ++made;
            return Image(size, channels);
        });
        decoding.emplace(std::move(splitter), first, maker, 3, window);
    }

    std::optional<Frame> read(const std::stop_token& stop) {
        mostHeld = std::max(mostHeld, made - taken++);
        return decoding->read(stop);
    }

    std::atomic<int> made = 0;
    int taken = 0;
    int mostHeld = 0;
    std::optional<SegmentDecoding> decoding;
};

/// groups.mp4 with some bytes of the key frame 60 overwritten.
std::string withFlaw(const QTemporaryDir& folder, char byte) {
    const auto splitter = videoModule().openFile(clip("groups.mp4"), {})->split({});
    splitter->next({});
    splitter->next({});
    const auto key = splitter->next({})->packets.front().bytes;
    std::string file = readFile(clip("groups.mp4"));
    file.replace(file.find(std::string(key.end() - 900, key.end() - 880)), 800, 800, byte);
    std::string path = folder.filePath("flawed.mp4").toStdString();
    writeFileAtomically(path, file);
    return path;
}

SourceOptions onGpu(bool gray) {
    return {.reading = {.decoder = Decoder::Gpu},
            .readAhead = true,
            .grayIsEnough = gray,
            .gpus = {0},
            .mayStayOnGpu = gray};
}

} // namespace

class VideoGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        if (!std::filesystem::exists(clip("")))
            QSKIP("needs the clips in the checkout");
    }

    void segmentsGiveTheFramesOfTheWhole() {
        for (const char* name : {"groups.mp4", "open_groups.mkv"}) {
            for (const int first : {0, 29, 77, clipFrames - 1}) {
                const auto whole = openMedia(clip(name));
                whole->seek(first, {});
                CountedDecoding split(clip(name), first);
                QCOMPARE(rest(split), rest(*whole));
                QCOMPARE(split.decoding->failure(), "");
                QVERIFY(split.mostHeld <= CountedDecoding::window);
            }
        }
    }

    void oneDecoderGoesOnWhereSegmentsFail() {
        const QTemporaryDir folder;
        const std::string cut = folder.filePath("cut.mkv").toStdString();
        writeFileAtomically(cut, readFile(clip("open_groups.mkv"), 30000));
        for (const std::string& path : {clip("groups.mp4"), cut, withFlaw(folder, 0)}) {
            const auto split = openMedia(path, {.readAhead = true, .threads = 6});
            const auto single = openMedia(path, {.threads = 1});
            QCOMPARE(split->info().decoders, 3);
            auto frames = rest(*split);
            auto expected = rest(*single);
            QCOMPARE(frames.size(), expected.size());
            QCOMPARE(split->info().notes.empty(), path == clip("groups.mp4"));
            // What a decoder guesses in the flawed group depends on its number of threads.
            frames.erase(frames.begin() + 60, frames.begin() + 90);
            expected.erase(expected.begin() + 60, expected.begin() + 90);
            QCOMPARE(frames, expected);
        }
    }

    void aGpuThreadConvertsAsTheCpuDoes() {
        constexpr Size size{38, 6};
        constexpr int lumaBytes = size.width * size.height;
        std::mt19937 random(1);
        std::vector<std::uint8_t> nv12(lumaBytes * 3 / 2);
        std::ranges::generate(nv12, std::ref(random));
        std::string file =
            "YUV4MPEG2 W38 H6 F25:1 C420jpeg\nFRAME\n" + std::string(nv12.begin(), nv12.begin() + lumaBytes);
        for (const int plane : {0, 1})
            for (std::size_t at = lumaBytes + plane; at < nv12.size(); at += 2)
                file += static_cast<char>(nv12[at]);
        const QTemporaryDir folder;
        writeFileAtomically(folder.filePath("noise.y4m").toStdString(), file);
        const Image stored = openMedia(folder.filePath("noise.y4m").toStdString())->read({})->picture();
        const QImage expected(stored.data(), size.width, size.height, size.width * 3, QImage::Format_BGR888);

        const YuvMatrix untagged =
            videoModule().openFile(clip("mirrored.mp4"), {})->split({})->format().matrix;
        const YuvPlanes planes{
            size, nv12.data(), &nv12[lumaBytes], &nv12[lumaBytes + 1], size.width, size.width, 2, 1};
        for (const auto& [orientation, turned] :
             {std::pair{Orientation{}, expected},
              {{false, true, false}, expected.transformed(QTransform::fromScale(-1, 1))},
              {{true, true, false}, expected.transformed(QTransform().rotate(90))},
              {{true, false, true}, expected.transformed(QTransform().rotate(270))}}) {
            Image picture(orientation.apply(size), 3);
            for (int y = 0; y < picture.height(); ++y)
                for (int x = 0; x < picture.width(); ++x)
                    convertPixel<3>(planes, untagged, orientation, x, y, picture.data());
            QCOMPARE(QImage(picture.data(), picture.width(), picture.height(), picture.width() * 3,
                            QImage::Format_BGR888),
                     turned.convertToFormat(QImage::Format_BGR888));
        }
    }

    void givesTheFramesOfTheCpu_data() {
        QTest::addColumn<QString>("note");
        for (const char* name : {"groups.mp4", "open_groups.mkv", "bt709.mp4", "mirrored.mp4", "gaps.mp4"})
            QTest::newRow(name) << "";
        QTest::newRow("damaged.mp4") << "since it is damaged";
        QTest::newRow("cut.mp4") << "cut off: only 25 of 50";
        QTest::newRow("resize.ts") << "the CPU decoded the video";
        QTest::newRow("full.webm") << "since its codec is vp9";
        QTest::newRow("sar.mp4") << "since its pixels are not square";
    }

    void givesTheFramesOfTheCpu() {
        REQUIRE_GPU();
        QFETCH(QString, note);
        for (const auto& [gray, first] : {std::pair{true, 0}, {false, 0}, {true, 2}, {true, 77}}) {
            const auto cpu = openMedia(clip(QTest::currentDataTag()), {.grayIsEnough = gray});
            const auto gpu = openMedia(clip(QTest::currentDataTag()), onGpu(gray));
            if (first > 0 && !note.isEmpty())
                continue;
            cpu->seek(first, {});
            gpu->seek(first, {});
            const auto frames = rest(*gpu);
            const std::string notes = withFlags(gpu->info().notes);
            VERIFY_CONTAINS(notes.c_str(), note);
            QVERIFY2(!note.isEmpty() || notes.empty(), notes.c_str());
            QVERIFY(first > 0 || gpu->info().decodesOnGpu == note.isEmpty());
            QCOMPARE(frames, rest(*cpu));
        }
    }

    void leavesDamageWithinAFrameToTheCpu_data() {
        QTest::addColumn<int>("byte");
        for (const int byte : {0, 0x55, 0xFF})
            QTest::addRow("%d", byte) << byte;
    }

    void leavesDamageWithinAFrameToTheCpu() {
        REQUIRE_GPU();
        QFETCH(int, byte);
        const QTemporaryDir folder;
        const std::string path = withFlaw(folder, static_cast<char>(byte));
        SourceOptions options = onGpu(true);
        options.threads = 1;
        const auto gpu = openMedia(path, options);
        const auto cpu = openMedia(path, {.threads = 1, .grayIsEnough = true});
        const bool same = rest(*gpu) == rest(*cpu);
        qInfo() << same << withFlags(gpu->info().notes).c_str() << withFlags(cpu->info().notes).c_str();
        QVERIFY(same);
    }

    void holdsFewFramesWhereMemoryIsShort() {
        REQUIRE_GPU();
        const cuda::MemoryUse before = cuda::memoryUse();
        cuda::setMemoryLimit(before.bytes + (1 << 20));
        const auto lift = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const auto source = openMedia(clip("groups.mp4"), onGpu(true));
        QCOMPARE(source->read({})->picture().gpu(), 0);
        QCOMPARE(rest(*source).size(), clipFrames - 1);
        QVERIFY(source->info().decodesOnGpu);
        QVERIFY(cuda::memoryUse().allocations - before.allocations < 16);
    }
};

QTEST_GUILESS_MAIN(VideoGpuTest)
#include "video_gpu_test.moc"
