#include "engine/core/files.h"
#include "engine/media/image_file.h"
#include "engine/media/source.h"
#include "tests/support/support.h"

#include <QDir>
#include <QImage>
#include <QTemporaryDir>

#include <algorithm>

using namespace framerace;
using test::thrownBy;

namespace {

double meanDifference(const Image& a, const Image& b) {
    if (a.size() != b.size() || a.channels() != b.channels())
        return 255;
    double total = 0;
    for (std::size_t i = 0; i < a.bytes(); ++i)
        total += std::abs(a.data()[i] - b.data()[i]);
    return total / static_cast<double>(a.bytes());
}

} // namespace

class ImageFileTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    std::mt19937 m_random{1};

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

private Q_SLOTS:
    void losslessFormatsKeepEveryValue() {
        for (const auto& [name, channels] : {std::pair{"Größe 写真.PNG", 3},
                                             {"a.png", 1},
                                             {"a.pgm", 1},
                                             {"a.ppm", 3},
                                             {"a.bmp", 1},
                                             {"a.tiff", 3}}) {
            const Image picture = test::randomPicture({37, 21}, channels, m_random);
            writeImage(picture.view(), path(name));
            QCOMPARE(meanDifference(readImage(path(name)).picture, picture), 0.0);
        }
    }

    void theContentCountsNotTheExtension() {
        const std::string png = readFile(test::installedFile("samples/camera.png"));
        for (const char* name : {"wrong.jpg", "none", "odd.dat"}) {
            writeFileAtomically(path(name), png);
            QCOMPARE(meanDifference(readFirstFrame(path(name)).picture, readImage("sample:camera").picture),
                     0.0);
        }
    }

    void badFilesAreRefusedByName() {
        const auto refusal = [&](const char* name) {
            return thrownBy<InputError>([&] { readFirstFrame(path(name)); });
        };
        VERIFY_CONTAINS(refusal("absent.png"), "absent.png: cannot be read: No such file");
        writeFileAtomically(path("empty.png"), "");
        VERIFY_CONTAINS(refusal("empty.png"), "empty.png: the file is empty");
        writeFileAtomically(path("page.png"), "<html>Not found</html>");
        VERIFY_CONTAINS(refusal("page.png"), "page.png: not an image");
        writeFileAtomically(
            path("huge.bmp"),
            QByteArray::fromHex("424d360000000000000036000000280000007c7d00007c7d00000100180000000000")
                    .toStdString() +
                std::string(64, '\0'));
        VERIFY_CONTAINS(refusal("huge.bmp"), "huge.bmp: ");
        for (const char* name : {"cut.png", "cut.jpg", "cut.ppm", "cut.bmp"}) {
            writeImage(readImage("sample:astronaut").picture.view(), path(name));
            writeFileAtomically(path(name), readFile(path(name), 20000));
            VERIFY_CONTAINS(refusal(name), "corrupt or cut off");
        }
        VERIFY_CONTAINS(thrownBy<InputError>([] { readImage("sample:moon"); }), "there are sample:astronaut");
    }

    void hiddenColoursAreGone() {
        QImage picture(2, 1, QImage::Format_ARGB32);
        picture.setPixel(0, 0, 0x00FF0000);
        picture.setPixel(1, 0, 0xFF102030);
        QVERIFY(picture.save(m_folder.filePath("alpha.png")));
        const Image read = readImage(path("alpha.png")).picture;
        QCOMPARE(std::vector(read.data(), read.data() + 6),
                 (std::vector<std::uint8_t>{255, 255, 255, 0x30, 0x20, 0x10}));
    }

    void everyExifOrientationOpensUpright() {
        REQUIRE_DATA("formats/exif");
        const auto landscape = [](int n) {
            return readImage(test::dataFile("formats/exif/Landscape_" + std::to_string(n) + ".jpg")).picture;
        };
        for (int orientation = 2; orientation <= 8; ++orientation)
            QVERIFY(meanDifference(landscape(1), landscape(orientation)) < 20);
    }

    void narrowDeepValuesAreScaledAndSaidSo() {
        REQUIRE_DATA("formats/tiff/16bit.cropped.tif");
        const Frame frame = readImage(test::dataFile("formats/tiff/16bit.cropped.tif"));
        QCOMPARE(frame.note, "16-bit values from 291 to 694 were scaled to 0 to 255");
        QCOMPARE(*std::max_element(frame.picture.data(), frame.picture.data() + frame.picture.bytes()), 255);
    }

    void aFolderIsReadInNaturalOrderPastABadFile() {
        QVERIFY(QDir(m_folder.path()).mkdir("set"));
        for (const int width : {10, 2})
            writeImage(test::randomPicture({width, 4}, 1, m_random).view(),
                       path(QString("set/f%1.png").arg(width)));
        writeFileAtomically(path("set/f5.png"), "bad");
        writeFileAtomically(path("set/notes.txt"), "ignored");
        const auto source = openSource(path("set"));
        QCOMPARE(source->info().frames, 3);
        QCOMPARE(source->read({})->picture.width(), 2);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { source->read({}); }), "f5.png");
        QCOMPARE(source->read({})->picture.width(), 10);
        QVERIFY(!source->read({}));
    }
};

QTEST_GUILESS_MAIN(ImageFileTest)
#include "image_file_test.moc"
