#include "engine/media/image_file.h"
#include "engine/media/picture_source.h"
#include "engine/media/pictures/decode_queue.h"
#include "engine/media/pictures/gpu_upright.h"
#include "engine/support/files.h"
#include "tests/engine/picture_files.h"
#include "tests/support/free_memory.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

using namespace framerace;
using test::thrownBy;
namespace fs = std::filesystem;

namespace {

/// The mean over all values, or 255 for pictures of different shapes.
double distance(const Image& a, const Image& b) {
    if (a.size() != b.size() || a.channels() != b.channels())
        return 255;
    return cv::norm(toMat(a.onHost().view()), toMat(b.onHost().view()), cv::NORM_L1) /
           static_cast<double>(a.bytes());
}

} // namespace

class PictureSourceTest : public QObject {
    Q_OBJECT
    std::optional<QTemporaryDir> m_folder;
    std::mt19937 m_random{1};

    std::string path(const std::string& name = "") const {
        return m_folder->path().toStdString() + "/" + name;
    }

    void add(const std::string& name, Size size, int channels = 1) {
        fs::create_directories(fs::path(path(name)).parent_path());
        writeImage(test::randomPicture(size, channels, m_random).view(), path(name));
    }

    void addTurnedJpegs(Size size) {
        for (int orientation = 1; orientation <= 8; ++orientation) {
            for (const int channels : {1, 3}) {
                const std::string name = fmt::format("{}-{}-{}.jpg", size.width, channels, orientation);
                add(name, size, channels);
                writeFileAtomically(path(name), test::withOrientation(readFile(path(name)), orientation));
            }
        }
    }

private Q_SLOTS:
    void init() { m_folder.emplace(); }

    void aFolderIsReadInNaturalOrderPastABadFile() {
        for (int width = 1; width <= 40; ++width)
            add(fmt::format("f{}.{}", width, width % 2 == 0 ? "png" : "jpg"), {width, 4});
        writeFileAtomically(path("f5.jpg"), "bad");
        for (const bool ahead : {false, true}) {
            const auto source = openFolder(path(), {.readAhead = ahead});
            QCOMPARE(source->info().frames, 40);
            for (int width = 1; width <= 40; ++width) {
                if (width == 5) {
                    VERIFY_CONTAINS(thrownBy<InputError>([&] { source->read({}); }), "f5.jpg");
                    continue;
                }
                const Frame frame = *source->read({});
                QVERIFY(frame.index == width - 1 && frame.picture().width() == width);
                QVERIFY(frame.times.read > 0 && frame.times.decode > 0);
            }
            QVERIFY(!source->read({}));
            source->seek(20, {});
            std::stop_source stop;
            stop.request_stop();
            QCOMPARE(thrownBy<Cancelled>([&] { source->read(stop.get_token()); }), "cancelled");
            QCOMPARE(source->read({})->picture().width(), 21);
        }
    }

    void framesUnderWayStayWithinTheBudget() {
        constexpr int frames = 200;
        for (const std::size_t budget : {0, 3500}) {
            std::atomic<int> begun = 0;
            const auto decode = [&](std::int64_t index, const DecodeQueue::Reserve& reserve,
                                    const std::stop_token&) {
                reserve(1000);
                ++begun;
                return Frame{Image({100, 10}, 1), index};
            };
            DecodeQueue queue({0, frames, decode, [](std::int64_t) { return false; }}, 8, budget);
            for (int index = 0; index < frames; ++index) {
                std::this_thread::yield();
                QVERIFY(begun <= index + 1 + static_cast<int>(budget / 1000));
                QCOMPARE(queue.take({}).index, index);
            }
        }
    }

    void aPictureThatDoesNotFitSaysHowMuchItTakes() {
        add("a.png", {2000, 1500}, 3);
        add("b.png", {8, 8});
        const test::FreeMemory little(8'000'000);
        const auto source = openFolder(path(), {.readAhead = true});
        VERIFY_CONTAINS(
            thrownBy<InputError>([&] { source->read({}); }),
            "a.png: there is not enough memory to open this picture: decoding 2000x1500 pixels takes 1");
        QCOMPARE(source->read({})->picture().width(), 8);
    }

    void whateverIsLeftOutIsCounted() {
        for (const char* name : {"a.png", "sub10/b.png", "sub2/c.png", "sub2/deep.png/d.png", ".e.png"})
            add(name, {4, 4});
        for (const char* name : {"notes.txt", "more.TXT", "clip.mp4", "sub2/list.csv"})
            writeFileAtomically(path(name), "text");
        QCOMPARE(::mkfifo(path("pipe.png").c_str(), 0600), 0);
        QCOMPARE(withFlags(openFolder(path(), {})->info().notes),
                 "left out 5 other files (2 .txt, 1 .mp4, 1 .png, 1 hidden); left out 2 sub-folders with 3 "
                 "pictures; --recursive reads them too");

        fs::create_directory_symlink("..", path("sub2/loop"));
        fs::create_directory_symlink("sub2", path("alias"));
        VERIFY_CONTAINS(withFlags(openFolder(path(), {{.recursive = true}})->info().notes).c_str(),
                        "left out 2 links to a folder that is read anyway");
        std::string order;
        for (const FolderFile& file : listFolder(path(), {.recursive = true}))
            order += file.path.substr(path().size()) + " ";
        QCOMPARE(order, "a.png sub2/c.png sub2/deep.png/d.png sub10/b.png ");

        fs::remove(path("a.png"));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { openFolder(path(), {}); }),
                        "with 3 pictures; --recursive");
    }

    void theListOfFilesCountsPages() {
#ifdef __SANITIZE_THREAD__
        QSKIP("ThreadSanitizer does not see GLib's locks");
#endif
        add("a.jfif.jpg", {4, 4});
        fs::rename(path("a.jfif.jpg"), path("a.jfif"));
        test::writeTiff(path("b.tif"), {{cv::Mat::zeros(2, 5, CV_8U)}, {cv::Mat::zeros(2, 6, CV_32F)}});
        add("c.tif", {7, 4});
        const auto files = listFolder(path());
        QVERIFY(files.size() == 3 && files[1].firstFrame == 1 && files[1].pages == 2 &&
                files[2].firstFrame == 3);
        const auto source = openFolder(path(), {.readAhead = true});
        for (int width = 4; width <= 7; ++width)
            QCOMPARE(source->read({})->picture().width(), width);

        QCOMPARE(::mkfifo(path("pipe").c_str(), 0600), 0);
        const std::jthread writer([&] { std::ofstream(path("pipe")) << readFile(path("b.tif")); });
        const auto piped = openMedia(path("pipe"));
        piped->seek(1, {});
        QCOMPARE(piped->read({})->picture().width(), 6);
    }

    void aThumbnailIsUprightAndKeepsItsShape() {
        add("a.jpg", {1200, 800}, 3);
        writeFileAtomically(path("a.jpg"), test::withOrientation(readFile(path("a.jpg")), 6));
        Image expected({100, 150}, 3);
        cv::resize(toMat(readImage(path("a.jpg")).picture().view()), toMat(expected), {100, 150}, 0, 0,
                   cv::INTER_AREA);
        QVERIFY(distance(readThumbnail(path("a.jpg"), 150), expected) < 5);
        add("b.png", {900, 2});
        QVERIFY(readThumbnail(path("b.png"), 90).size() == (Size{90, 1}));
        QVERIFY(readThumbnail(path("b.png"), 1000).size() == (Size{900, 2}));
    }

    void theGpusTurningEqualsTheCpus() {
        add("a.png", {13, 7}, 3);
        const Image stored = readImage(path("a.png")).picture();
        for (int orientation = 1; orientation <= 8; ++orientation) {
            writeFileAtomically(path("b.png"), test::withOrientation(readFile(path("a.png")), orientation));
            for (const bool gray : {false, true}) {
                const Image expected = openMedia(path("b.png"), {.grayIsEnough = gray})->read({})->picture();
                Image turned(expected.size(), expected.channels());
                const UprightCopy copy{stored.view(), orientation, turned.data(), turned.channels()};
                for (int y = 0; y < copy.height(); ++y)
                    for (int x = 0; x < copy.width(); ++x)
                        copy(x, y);
                QCOMPARE(distance(turned, expected), 0.0);
            }
        }
    }

    void theGpuDecodesJpegAndLeavesTheRestToTheCpu() {
        REQUIRE_GPU();
        addTurnedJpegs({333, 201});
        addTurnedJpegs({17, 9});
        add("z.png", {20, 20});
        writeFileAtomically(path("zz.jpg"), readFile(path("333-3-1.jpg"), 2000));
        for (const bool stay : {false, true}) {
            SourceOptions options{.readAhead = true, .grayIsEnough = stay, .gpus = {0}, .mayStayOnGpu = stay};
            const auto exact = openFolder(path(), options);
            options.reading.decoder = Decoder::Gpu;
            const auto source = openFolder(path(), options);
            for (int frame = 0; frame <= 32; ++frame) {
                const Frame found = *source->read({});
                QCOMPARE(found.picture().gpu(), stay && frame < 32 ? 0 : noGpu);
                const double difference = distance(found.picture(), exact->read({})->picture());
                QVERIFY2(difference < 1.5, fmt::format("{}: {}", found.name, difference).c_str());
            }
            VERIFY_CONTAINS(thrownBy<InputError>([&] { source->read({}); }), "cut off");
            VERIFY_CONTAINS(withFlags(source->info().notes).c_str(), "the CPU decoded 1 picture,");
        }
    }

    void aLongFolderOnTheGpuKeepsItsOrder() {
        REQUIRE_GPU();
        for (int width = 300; width < 309; ++width)
            addTurnedJpegs({width, 201});
        add("tiny.jpg", {3, 2}, 3);
        SourceOptions options{.readAhead = true, .gpus = {0}, .mayStayOnGpu = true};
        const auto exact = openFolder(path(), options);
        options.reading.decoder = Decoder::Gpu;
        const auto source = openFolder(path(), options);

        while (const auto frame = source->read({})) {
            const double difference = distance(frame->picture(), exact->read({})->picture());
            QVERIFY2(difference < (frame->picture().width() > 3 ? 3 : 20),
                     fmt::format("{}: {}", frame->name, difference).c_str());
        }
        QVERIFY(!exact->read({}) && source->info().notes.empty());
    }

    void theGpuKeepsToItsMemory() {
        REQUIRE_GPU();
        constexpr std::size_t limit = 12 << 20;
        add("z.jpg", {1000, 1000}, 3);
        for (int turn = 0; turn < 4; ++turn)
            addTurnedJpegs({300 + 50 * turn, 400});
        cuda::setMemoryLimit(limit);
        const auto restore = qScopeGuard([] { cuda::setMemoryLimit(0); });
        const auto source = openFolder(
            path(),
            {.reading = {.decoder = Decoder::Gpu}, .readAhead = true, .gpus = {0}, .mayStayOnGpu = true});
        for (int frame = 0; frame < 64; ++frame)
            QCOMPARE(source->read({})->picture().gpu(), 0);
        QCOMPARE(source->read({})->picture().gpu(), noGpu);
    }

    void decodingOnAMissingGpuIsRefused() {
        add("a.jpg", {8, 8});
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] {
                            openFolder(path(), {.reading = {.decoder = Decoder::Gpu}, .gpus = {99}});
                        }),
                        cuda::available() ? "there is no GPU 99" : "CUDA is off");
    }
};

QTEST_GUILESS_MAIN(PictureSourceTest)
#include "picture_source_test.moc"
