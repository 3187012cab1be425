#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "kernels/canny/canny.h"
#include "tests/engine/picture_files.h"
#include "tests/support/support.h"

#include <QImage>
#include <QImageReader>
#include <QTemporaryDir>
#include <opencv2/imgproc.hpp>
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

std::vector<int> valuesOf(const Image& picture) {
    return {picture.data(), picture.data() + picture.bytes()};
}

Image grayOf(const Image& picture) {
    Image gray(picture.size(), 1);
    cv::cvtColor(toMat(picture.view()), toMat(gray), cv::COLOR_BGR2GRAY);
    return gray;
}

/// What the files in tests/engine/pictures show. Pillow, tifffile, libvips and libjxl wrote them.
Image fixturePicture() {
    return Image::copyOf(readImage("sample:astronaut").picture().view().crop({200, 100, 48, 32}));
}

} // namespace

Q_DECLARE_METATYPE(Size)

class ImageFileTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    std::mt19937 m_random{1};
    Image m_colour = test::randomPicture({64, 40}, 3, m_random);
    Image m_gray;

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

private Q_SLOTS:
    void init() {
        m_gray = grayOf(m_colour);
        m_gray.row(0)[0] = 0;
        m_gray.row(0)[1] = 255;
    }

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
        writeFileAtomically(path("large.pgm"), "P5 30000 30000 255 x");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { readImage(path("large.pgm")); }),
                        "30000x30000 is more than");
    }

    void narrowDeepValuesAreScaledAndSaidSo() {
        REQUIRE_DATA("formats/tiff/16bit.cropped.tif");
        const Frame frame = readImage(test::dataFile("formats/tiff/16bit.cropped.tif"));
        QCOMPARE(withFlags(frame.notes),
                 "16-bit values from 291 to 694 were scaled to 0 to 255; --range sets other limits");
        QCOMPARE(*std::max_element(frame.picture().data(), frame.picture().data() + frame.picture().bytes()),
                 255);
    }

    void deepSamplesOfEveryTypeKeepTheirPicture() {
        const cv::Mat gray = toMat(m_gray);
        const auto check = [&](int type, double factor, double offset, const char* note,
                               int photometric = 1) {
            cv::Mat samples;
            gray.convertTo(samples, type, factor, offset);
            test::writeTiff(path("deep.tif"), {{samples, {{TIFFTAG_PHOTOMETRIC, photometric}}}});
            const Frame frame = readImage(path("deep.tif"));
            QCOMPARE(meanDifference(frame.picture(), m_gray), 0.0);
            QCOMPARE(withFlags(frame.notes).substr(0, withFlags(frame.notes).find(" were scaled")), note);
        };
        check(CV_16U, 257, 0, "");
        check(CV_16U, 4, 100, "16-bit values from 100 to 1120");
        check(CV_16U, -4, 65535, "16-bit values from 0 to 1020", PHOTOMETRIC_MINISWHITE);
        check(CV_8S, 1, -128, "8-bit signed values from -128 to 127");
        check(CV_16S, 8, -1000, "16-bit signed values from -1000 to 1040");
        check(CV_32S, 1000, 0, "32-bit signed values from 0 to 255000");
        check(CV_32F, 1.0 / 255, 0, "32-bit float values from 0 to 1");
        check(CV_16F, 1, 0, "32-bit float values from 0 to 255");
        check(CV_32F, -1, 300, "32-bit float values from -300 to -45", PHOTOMETRIC_MINISWHITE);
        check(CV_64F, 0.5, -7, "64-bit float values from -7 to 120.5");
    }

    void hotAndMissingPixelsDoNotSetTheRange() {
        cv::Mat dim;
        toMat(m_gray).convertTo(dim, CV_16U, 4);
        dim.at<std::uint16_t>(5, 5) = 65535;
        QVERIFY(QImage(dim.data, dim.cols, dim.rows, QImage::Format_Grayscale16)
                    .save(m_folder.filePath("hot.png")));
        m_gray.row(5)[5] = 255;
        const Frame frame = readImage(path("hot.png"));
        QCOMPARE(meanDifference(frame.picture(), m_gray), 0.0);
        VERIFY_CONTAINS(withFlags(frame.notes).c_str(), "ignoring 1 far outside; --range sets other limits");

        cv::Mat map;
        toMat(m_gray).convertTo(map, CV_32F, 3, 500);
        map.row(7).setTo(NAN);
        map.row(8).setTo(-FLT_MAX);
        toMat(m_gray).rowRange(7, 9).setTo(0);
        test::writeTiff(path("map.tif"), {{map}});
        QCOMPARE(meanDifference(readImage(path("map.tif")).picture(), m_gray), 0.0);
        map.row(7).setTo(-9999);
        test::writeTiff(path("map.tif"), {{.samples = map, .missing = "-9999"}});
        QCOMPARE(meanDifference(readImage(path("map.tif")).picture(), m_gray), 0.0);
    }

    void aGivenRangeIsUsedWithoutANote() {
        test::writeTiff(path("ramp.tif"), {{cv::Mat_<float>({1, 4}, {-5, 10, 14, 99})}});
        const Frame frame = *openInput(path("ramp.tif"), {{.range = SampleRange{10, 20}}})->read({});
        QCOMPARE(valuesOf(frame.picture()), (std::vector{0, 0, 102, 255}));
        QVERIFY(frame.notes.empty());
    }

    void everyKindOfPnmIsRead() {
        using namespace std::string_literals;
        const auto values = [&](const std::string& bytes) {
            writeFileAtomically(path("any.pnm"), bytes);
            return valuesOf(readImage(path("any.pnm")).picture());
        };
        QCOMPARE(values("P6 # a comment\n1 1\n255\n\n\2\3"), (std::vector{3, 2, 10}));
        QCOMPARE(values("P2\r\n3 1\r\n15\r\n0 5 15\r\n"), (std::vector{0, 85, 255}));
        QCOMPARE(values("P5 3 1 1000\n\0\0\1\x90\3\xE8"s), (std::vector{0, 102, 255}));
        QCOMPARE(values("P5 3 1 65535\n\0\x10\0\x20\0\x60"s), (std::vector{0, 51, 255}));
        QCOMPARE(values("P4 3 2\n\xA0\x40"), (std::vector{0, 255, 0, 255, 0, 255}));
        QCOMPARE(values("P1 3 2\n101\n010\n"), (std::vector{0, 255, 0, 255, 0, 255}));
        QCOMPARE(values("P5 40000 3 255\n" + std::string(120'000, 'x')), std::vector<int>(120'000, 'x'));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { values("P2 3 2 255 1 2 3 4"); }), "cut off");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { values("P5 3 2 1000\nab"); }), "cut off");
    }

    void aTiffsBandsAreReadAsItDeclaresThem() {
        cv::Mat rgb;
        cv::cvtColor(toMat(m_colour), rgb, cv::COLOR_BGR2RGB);
        const auto read = [&](const test::TiffDirectory& directory) {
            test::writeTiff(path("bands.tif"), {directory});
            return readImage(path("bands.tif"));
        };
        cv::Mat deep;
        rgb.convertTo(deep, CV_16U, 257);
        QCOMPARE(
            meanDifference(read({deep, {{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}}}).picture(), m_colour),
            0.0);
        rgb.convertTo(deep, CV_32F);
        QCOMPARE(meanDifference(read({deep}).picture(), m_colour), 0.0);

        const cv::Mat two(cv::Mat_<cv::Vec2b>({1, 3}, {{1, 7}, {2, 8}, {3, 9}}));
        QCOMPARE(
            valuesOf(read({two, {{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}}, {EXTRASAMPLE_UNSPECIFIED}})
                         .picture()),
            (std::vector{1, 2, 3}));
        const cv::Mat twelveBits(cv::Mat_<cv::Vec2w>({1, 3}, {{0, 4095}, {4095, 4095}, {0, 0}}));
        QCOMPARE(valuesOf(read({twelveBits, {}, {EXTRASAMPLE_UNASSALPHA}}).picture()),
                 (std::vector{0, 255, 255}));
        VERIFY_CONTAINS(thrownBy<InputError>([&] {
                            read({cv::Mat::zeros(4, 4, CV_64F), {{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT}}});
                        }),
                        "a TIFF of 64-bit integers cannot be read");

        const cv::Mat four(1, 1, CV_8UC4, cv::Scalar(10, 20, 40, 51));
        const Frame infrared = read({four, {}, {EXTRASAMPLE_UNSPECIFIED}});
        QCOMPARE(valuesOf(infrared.picture()), (std::vector{40, 20, 10}));
        QCOMPARE(withFlags(infrared.notes), "only the first 3 of 4 bands were read, as RGB");
        QCOMPARE(valuesOf(read({four, {}, {EXTRASAMPLE_UNASSALPHA}}).picture()),
                 (std::vector{212, 208, 206}));
        QCOMPARE(valuesOf(read({four, {}, {EXTRASAMPLE_ASSOCALPHA}}).picture()),
                 (std::vector{244, 224, 214}));
        QCOMPARE(valuesOf(read({four, {{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED}}}).picture()),
                 (std::vector{172, 188, 196}));
    }

    void aThumbnailIsPassedOverAndAMosaicIsRefused() {
        const test::TiffDirectory full{toMat(m_gray)};
        for (const bool below : {false, true}) {
            test::writeTiff(path("a.dng"),
                            {{cv::Mat::zeros(4, 4, CV_8U), {{TIFFTAG_SUBFILETYPE, 1}}, {}, below}, full});
            QCOMPARE(openInput(path("a.dng"))->info().frames, 1);
            QCOMPARE(meanDifference(readImage(path("a.dng")).picture(), m_gray), 0.0);
        }
        test::writeTiff(path("a.dng"), {{cv::Mat::zeros(4, 4, CV_8U), {{TIFFTAG_SUBFILETYPE, 1}}, {}, true},
                                        {toMat(m_gray), {{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_CFA}}}});
        test::writeTiff(path("a.NEF"), {full});
        for (const char* name : {"a.dng", "a.NEF"})
            VERIFY_CONTAINS(thrownBy<InputError>([&] { readFirstFrame(path(name)); }),
                            "a camera raw file cannot be read; develop it");
    }

    void pagesAreFramesWithOneScaling() {
        // A long stack is read in another way than a short one.
        for (const int count : {4, 256}) {
            std::vector<test::TiffDirectory> pages(count);
            for (int page = 0; page < count; ++page)
                pages[page].samples =
                    cv::Mat(3, 5, CV_16U, cv::Scalar(1000 + 2 * std::floor(page * 255.0 / (count - 1))));
            test::writeTiff(path("stack.tif"), pages);
            const auto source = openInput(path("stack.tif"), {.readAhead = true});
            QCOMPARE(source->info().frames, count);
            for (const int first : {0, 2}) {
                source->seek(first, {});
                for (int page = first; page < count; ++page) {
                    const Frame frame = *source->read({});
                    QVERIFY(frame.index == page && frame.page == page);
                    QCOMPARE(valuesOf(frame.picture()), std::vector(15, page * 255 / (count - 1)));
                }
                QVERIFY(!source->read({}));
            }
        }
        writeFileAtomically(path("cut.tif"), readFile(path("stack.tif"), 1000));
        const auto cut = openInput(path("cut.tif"));
        cut->seek(256, {});
        VERIFY_CONTAINS(withFlags(cut->read({})->notes).c_str(), "the file seems to be cut off");
    }

    void animationsAreFramesWithTheirTimes() {
        for (const char* name : {"moving.gif", "moving.webp"}) {
            const auto source =
                openInput(std::string(PICTURE_FILES) + name, {.readAhead = true, .grayIsEnough = true});
            QCOMPARE(source->info().frames, 3);
            const Image first = source->read({})->picture();
            QVERIFY(meanDifference(first, grayOf(fixturePicture())) < 0.1);
            for (const auto& [flip, seconds] : {std::pair{1, 0.05}, {0, 0.25}}) {
                Image flipped(first.size(), 1);
                cv::flip(toMat(first.view()), toMat(flipped), flip);
                const Frame frame = *source->read({});
                QCOMPARE(meanDifference(frame.picture(), flipped), 0.0);
                QCOMPARE(frame.seconds, seconds);
            }
        }
    }

    void framesThatAreLeftOutAreMentioned() {
        writeFileAtomically(path("cut.gif"), readFile(PICTURE_FILES "moving.gif", 3000));
        VERIFY_CONTAINS(withFlags(readImage(path("cut.gif")).notes).c_str(), "the file seems to be cut off");
        VERIFY_CONTAINS(withFlags(readImage(PICTURE_FILES "moving.png").notes).c_str(),
                        "only the first frame");
        writeFileAtomically(path("two.pgm"), "P5 1 1 255\naP5 1 1 255\nb");
        VERIFY_CONTAINS(withFlags(readImage(path("two.pgm")).notes).c_str(), "more than one picture");
    }

    void otherFormatsShowTheSamePicture() {
        for (const auto& [name, tolerance] : {std::pair{"turned.webp", 0.0},
                                              {"plain.jp2", 0.0},
                                              {"plain.jxl", 0.0},
                                              {"interlaced.png", 0.0},
                                              {"packed.tif", 0.0},
                                              {"ycbcr.tif", 1.0},
                                              {"turned.avif", 2.0},
                                              {"plain.heic", 3.0},
                                              {"progressive.jpg", 3.0},
                                              {"cmyk.jpg", 2.0}})
            QVERIFY2(meanDifference(readFirstFrame(std::string(PICTURE_FILES) + name).picture(),
                                    fixturePicture()) <= tolerance,
                     name);
    }

    void everyOrientationOfJpegAndPngIsAsQtTurnsIt() {
        writeImage(m_colour.view(), path("plain.jpg"));
        writeImage(readImage(path("plain.jpg")).picture().view(), path("plain.png"));
        for (int orientation = 1; orientation <= 8; ++orientation) {
            for (const char* name : {"plain.png", "plain.jpg"})
                writeFileAtomically(path(QString("turned-") + name),
                                    test::withOrientation(readFile(path(name)), orientation));
            QImageReader reader(m_folder.filePath("turned-plain.jpg"));
            reader.setAutoTransform(true);
            const QImage byQt = reader.read().convertedTo(QImage::Format_BGR888);
            const Image expected = Image::copyOf({byQt.constBits(), byQt.width(), byQt.height(), 3,
                                                  static_cast<std::size_t>(byQt.bytesPerLine())});
            for (const char* name : {"turned-plain.png", "turned-plain.jpg"}) {
                QCOMPARE(meanDifference(readImage(path(name)).picture(), expected), 0.0);
                const auto gray = openInput(path(name), {.grayIsEnough = true})->read({});
                QCOMPARE(meanDifference(gray->picture(), grayOf(expected)), 0.0);
            }
        }
    }

    void aJpegMayLackItsEndMarkerButNoData() {
        writeImage(m_colour.view(), path("whole.jpg"));
        for (const std::string& whole : {path("whole.jpg"), std::string(PICTURE_FILES "progressive.jpg")}) {
            const std::string bytes = readFile(whole);
            const auto cutTo = [&](std::size_t length, const char* end = "") {
                writeFileAtomically(path("cut.jpg"), bytes.substr(0, length) + end);
                return readImage(path("cut.jpg"));
            };
            QCOMPARE(meanDifference(cutTo(bytes.size() - 2).picture(), readImage(whole).picture()), 0.0);
            for (const std::size_t length : {bytes.size() - 20, bytes.rfind("\xFF\xDA")})
                VERIFY_CONTAINS(thrownBy<InputError>([&] { cutTo(length); }), "corrupt or cut off");
            VERIFY_CONTAINS(withFlags(cutTo(bytes.size() - 20, "\xFF\xD9").notes).c_str(), "damaged");
        }
    }

    void formatsThatCannotBeReadOrWrittenAreNamed() {
        writeFileAtomically(path("scan"), "%PDF-1.4\n");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { readFirstFrame(path("scan")); }),
                        "scan: a PDF file cannot be read; turn its pages");
        const Image wide = test::randomPicture({70'000, 1}, 1, m_random);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { writeImage(wide.view(), path("wide.jpg")); }),
                        "a JPEG picture is at most 65500 pixels wide");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { openInput(path("f_%04d.png")); }),
                        "name their folder: " + m_folder.path());
    }

    /// Files that are easily misread, with Canny's edge pixels for each frame.
    void reportedFilesGiveTheirEdges_data() {
        QTest::addColumn<QList<int>>("edges");
        QTest::addColumn<double>("tolerance");
        const auto add = [](const char* file, const QList<int>& edges, double tolerance = 0) {
            QTest::newRow(file) << edges << tolerance;
        };
        add("stack.tif", {0, 2195, 2195, 2195});
        add("anim.gif", {0, 3356, 3389, 3340});
        for (const char* file : {"signed.tif", "float.tif", "lowbits.pgm"})
            add(file, {2195});
        add("floatrgb.tif", {1566}, 0.02);
        add("hot.png", {2195}, 0.02);
        add("planar.tif", {3356});
        add("fourband.tif", {3356});
        add("avif.avif", {5559}, 0.01);
        add("photo.heic", {5496}, 0.02);
        add("noend.jpg", {5610});
        add("long.pgm", {2401});
        add("folder", {5610, 5496}, 0.02);
    }

    void reportedFilesGiveTheirEdges() {
        QFETCH(QList<int>, edges);
        QFETCH(double, tolerance);
        const std::string file = std::string("../cases/") + QTest::currentDataTag();
        REQUIRE_DATA(file);
        const auto source = openInput(test::dataFile(file));
        for (const int expected : edges) {
            const int found =
                cv::countNonZero(toMat(canny::detect(source->read({})->picture().view()).view()));
            QVERIFY2(std::abs(found - expected) <= tolerance * expected, qPrintable(QString::number(found)));
        }
        QVERIFY(!source->read({}));
    }
};

QTEST_GUILESS_MAIN(ImageFileTest)
#include "image_file_test.moc"
