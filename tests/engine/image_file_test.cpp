#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "tests/support/support.h"

#include <QDir>
#include <QImage>
#include <QImageReader>
#include <QTemporaryDir>
#include <tiffio.h>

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

Q_DECLARE_METATYPE(Size)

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
            QCOMPARE(meanDifference(readImage(path(name)).picture(), picture), 0.0);
        }
    }

    void theContentCountsNotTheExtension() {
        const std::string png = readFile(test::installedFile("samples/camera.png"));
        for (const char* name : {"wrong.jpg", "none", "odd.dat"}) {
            writeFileAtomically(path(name), png);
            QCOMPARE(
                meanDifference(readFirstFrame(path(name)).picture(), readImage("sample:camera").picture()),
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
            writeImage(readImage("sample:astronaut").picture().view(), path(name));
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
        const Image read = readImage(path("alpha.png")).picture();
        QCOMPARE(std::vector(read.data(), read.data() + 6),
                 (std::vector<std::uint8_t>{255, 255, 255, 0x30, 0x20, 0x10}));
    }

    void everyExifOrientationOpensUpright() {
        REQUIRE_DATA("formats/exif");
        const auto landscape = [](int n) {
            return readImage(test::dataFile("formats/exif/Landscape_" + std::to_string(n) + ".jpg"))
                .picture();
        };
        for (int orientation = 2; orientation <= 8; ++orientation)
            QVERIFY(meanDifference(landscape(1), landscape(orientation)) < 20);
    }

    /// The expected means of blue, green and red are ImageMagick's, with transparency laid on white.
    void realFilesHaveTheRightColours_data() {
        QTest::addColumn<Size>("size");
        QTest::addColumn<QList<double>>("means");
        const auto add = [](const char* file, Size size, const QList<double>& means) {
            QTest::newRow(file) << size << means;
        };
        add("bmp/pal1.bmp", {127, 64}, {106.3, 106.3, 106.3});
        add("bmp/pal4rle.bmp", {127, 64}, {79.3, 136.5, 114.3});
        add("bmp/pal8os2.bmp", {127, 64}, {114.7, 144.6, 152.1});
        add("bmp/pal8topdown.bmp", {127, 64}, {114.7, 144.6, 152.1});
        // As in OpenCV, 5 and 6 bits are shifted, not scaled.
        add("bmp/rgb16-565.bmp", {127, 64}, {117.8 * 248 / 255, 145.6 * 252 / 255, 154.0 * 248 / 255});
        add("bmp/rgb24.bmp", {127, 64}, {117.8, 145.6, 153.5});
        add("bmp/rgb32bf.bmp", {127, 64}, {117.8, 145.6, 153.5});
        add("jpeg/pil_sample_cmyk.jpg", {100, 100}, {8.8, 6.6, 55.8});
        add("jpeg/progressive_face.jpg", {320, 400}, {127.7, 143.7, 164.0});
        add("png/basi0g01.png", {32, 32}, {201.2, 201.2, 201.2});
        add("png/basi2c08.png", {32, 32}, {195.2, 195.2, 255.0});
        add("png/basn0g01.png", {32, 32}, {201.2, 201.2, 201.2});
        add("png/basn0g16.png", {32, 32}, {81.5, 81.5, 81.5});
        add("png/basn2c16.png", {32, 32}, {0.0, 192.8, 192.8});
        add("png/basn3p04.png", {32, 32}, {4.2, 207.2, 177.4});
        add("png/basn4a08.png", {32, 32}, {239.6, 239.6, 239.6});
        add("png/basn6a08.png", {32, 32}, {194.8, 237.5, 241.5});
        add("png/basn6a16.png", {32, 32}, {174.9, 245.1, 245.1});
        add("png/s01n3p01.png", {1, 1}, {255.0, 0.0, 0.0});
        add("png/s09i3p02.png", {9, 9}, {81.6, 149.6, 122.4});
        add("png/tbbn3p08.png", {32, 32}, {154.6, 177.5, 171.0});
        add("tiff/tiff_16bit_RGB.tiff", {100, 40}, {10.6, 13.4, 16.0});
        add("webp/hopper.webp", {128, 128}, {80.4, 72.9, 94.2});
        add("webp/transparent.webp", {200, 150}, {208.4, 165.7, 181.1});
    }

    void realFilesHaveTheRightColours() {
        QFETCH(Size, size);
        QFETCH(QList<double>, means);
        const std::string file = std::string("formats/") + QTest::currentDataTag();
        REQUIRE_DATA(file);
        const Image picture = readFirstFrame(test::dataFile(file)).picture();
        QVERIFY(picture.size() == size);
        // Of the top left quarter, so that a flip shows too.
        const ImageView part = picture.view().crop({0, 0, (size.width + 1) / 2, (size.height + 1) / 2});
        for (int channel = 0; channel < 3; ++channel) {
            double total = 0;
            for (int y = 0; y < part.height; ++y)
                for (int x = 0; x < part.width; ++x)
                    total += part.row(y)[x * part.channels + channel % part.channels];
            const double mean = total / static_cast<double>(part.size().area());
            QVERIFY2(std::abs(mean - means[channel]) < 1.5, qPrintable(QString::number(mean)));
        }
    }

    void tilesMayBeLargerThanThePicture() {
        for (const int bits : {8, 16}) {
            TIFF* tiff = TIFFOpen(path("tiled.tif").c_str(), "w");
            for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 3},
                                             {TIFFTAG_IMAGELENGTH, 20},
                                             {TIFFTAG_TILEWIDTH, 16},
                                             {TIFFTAG_TILELENGTH, 16},
                                             {TIFFTAG_BITSPERSAMPLE, bits},
                                             {TIFFTAG_SAMPLESPERPIXEL, 1},
                                             {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}})
                TIFFSetField(tiff, tag, value);
            for (const int tile : {0, 1})
                TIFFWriteEncodedTile(tiff, tile, std::vector<std::uint8_t>(512, 20 + 200 * tile).data(),
                                     32 * bits);
            TIFFClose(tiff);
            const Image picture = readImage(path("tiled.tif")).picture();
            QVERIFY(picture.size() == (Size{3, 20}));
            QCOMPARE(picture.row(15)[2], 20);
            QCOMPARE(picture.row(16)[0], 220);
        }
    }

    void aPictureBeyondQtsOwnLimitOpens() {
        constexpr int side = 12'000;
        writeFileAtomically(path("large.pgm"),
                            "P5 12000 12000 255 " + std::string(std::size_t{side} * side, 'x'));
        QCOMPARE(readImage(path("large.pgm")).picture().row(side - 1)[side - 1], 'x');
        QVERIFY(QImageReader::allocationLimit() >= 8 * side * side >> 20);
        writeFileAtomically(path("large.pgm"), "P5 30000 30000 255 x");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { readImage(path("large.pgm")); }),
                        "30000x30000 is more than");
    }

    void narrowDeepValuesAreScaledAndSaidSo() {
        REQUIRE_DATA("formats/tiff/16bit.cropped.tif");
        const Frame frame = readImage(test::dataFile("formats/tiff/16bit.cropped.tif"));
        QCOMPARE(withFlags(frame.notes), "16-bit values from 291 to 694 were scaled to 0 to 255");
        QCOMPARE(*std::max_element(frame.picture().data(), frame.picture().data() + frame.picture().bytes()),
                 255);
    }

    void aFolderIsReadInNaturalOrderPastABadFile() {
        QVERIFY(QDir(m_folder.path()).mkdir("set"));
        for (const int width : {10, 2})
            writeImage(test::randomPicture({width, 4}, 1, m_random).view(),
                       path(QString("set/f%1.png").arg(width)));
        writeFileAtomically(path("set/f5.png"), "bad");
        writeFileAtomically(path("set/notes.txt"), "ignored");
        const auto source = openInput(path("set"));
        QCOMPARE(source->info().frames, 3);
        QCOMPARE(source->read({})->picture().width(), 2);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { source->read({}); }), "f5.png");
        QCOMPARE(source->read({})->picture().width(), 10);
        QVERIFY(!source->read({}));
    }
};

QTEST_GUILESS_MAIN(ImageFileTest)
#include "image_file_test.moc"
