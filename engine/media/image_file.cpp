#include "engine/media/image_file.h"

#include "engine/media/png_encoder.h"
#include "engine/media/tiled_tiff.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <QBuffer>
#include <QImage>
#include <QImageReader>
#include <QImageWriter>
#include <QtEndian>

#include <algorithm>
#include <filesystem>
#include <mutex>

namespace framerace {

namespace {

constexpr std::string_view samplePrefix = "sample:";

std::string fileOf(const std::string& input) {
    if (!input.starts_with(samplePrefix))
        return input;
    const auto known = samples();
    if (std::ranges::count(known, input) == 0)
        throw InputError(fmt::format("{}: there is no such sample; there are {}", input, join(known, ", ")));
    return dataPath(fmt::format("samples/{}.png", input.substr(samplePrefix.size())));
}

bool lacksJpegEnd(std::string_view bytes) {
    constexpr int startOfScan = 0xDA;
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
    // Skip the header's segments, since a thumbnail among them has an end marker of its own.
    std::size_t at = 2;
    while (at + 4 <= bytes.size() && byte(at) == 0xFF && byte(at + 1) != startOfScan)
        at += byte(at + 1) == 0xFF ? 1 : 2 + byte(at + 2) * 256 + byte(at + 3);
    return bytes.find("\xFF\xD9", at) == std::string_view::npos;
}

/// Qt fills the missing part of a JPEG or BMP and reports success.
bool isCutOff(const std::string& format, std::string_view bytes) {
    if (format == "BMP")
        return qFromLittleEndian<quint32>(bytes.data() + 2) > bytes.size();
    return format == "JPEG" && lacksJpegEnd(bytes);
}

/// Qt would report a lack of memory as a corrupt file. The decoded picture and its copy exist side by side.
void requireRoom(QImageReader& reader) {
    if (!reader.size().isValid())
        return;
    const std::size_t pixels = std::int64_t{reader.size().width()} * reader.size().height();
    const QImage::Format format = reader.imageFormat();
    const std::size_t depth = std::max(1, QImage::toPixelFormat(format).bitsPerPixel() / 8);
    allocateHost(pixels * (depth + (format == QImage::Format_Grayscale8 ? 1 : 3)), HostMemory::Pageable);
}

QImage decode(const std::string& path) {
    const std::string bytes = readFile(fileOf(path));
    if (bytes.empty())
        throw InputError(path + ": the file is empty");
    // maxPixels takes the place of Qt's limit, which refuses pictures of 64 MP.
    static std::once_flag once;
    std::call_once(once, [] { QImageReader::setAllocationLimit(maxPixels * 8 >> 20); });

    QByteArray data = QByteArray::fromRawData(bytes.data(), std::ssize(bytes));
    QBuffer buffer(&data);
    QImageReader reader(&buffer);
    reader.setAutoTransform(true);
    const std::string format = reader.format().toUpper().toStdString();
    if (format.empty())
        throw InputError(path + ": not an image in a known format");
    if (const QSize size = reader.size(); std::int64_t{size.width()} * size.height() > maxPixels)
        throw InputError(fmt::format("{}: {}x{} is more than the limit of {}", path, size.width(),
                                     size.height(), counted(maxPixels, "pixel", "pixels")));
    requireRoom(reader);
    QImage image = reader.read();
    if (image.isNull() && format == "TIFF" && reader.size().isValid())
        image = readTiledTiff(path);
    if (image.isNull() || isCutOff(format, bytes))
        throw InputError(fmt::format(
            "{}: the {} data is corrupt or cut off, or of a kind that cannot be read", path, format));
    return image;
}

/// Sensors often fill only the low 10 to 14 of 16 bits, which would come out nearly black.
std::string stretchDeepValues(QImage& image) {
    const bool gray = image.format() == QImage::Format_Grayscale16;
    if (!gray && image.format() != QImage::Format_RGBX64 && image.format() != QImage::Format_RGBA64)
        return {};
    const auto forEachValue = [&](const auto& visit) {
        for (int y = 0; y < image.height(); ++y) {
            auto* values = reinterpret_cast<std::uint16_t*>(image.scanLine(y));
            for (qsizetype i = 0; i < qsizetype{image.width()} * (gray ? 1 : 4); ++i)
                if (gray || i % 4 != 3)
                    visit(values[i]);
        }
    };
    unsigned low = 0xFFFF;
    unsigned high = 0;
    forEachValue([&](unsigned value) {
        low = std::min(low, value);
        high = std::max(high, value);
    });
    if (high == low || high - low >= 0x4000)
        return {};
    forEachValue([&](std::uint16_t& value) { value = (value - low) * 0xFFFF / (high - low); });
    return fmt::format("16-bit values from {} to {} were scaled to 0 to 255", low, high);
}

/// Lays the picture on white, so that colours hidden under transparency give no edges.
void flatten(QImage& image) {
    image.convertTo(QImage::Format_ARGB32_Premultiplied);
    for (int y = 0; y < image.height(); ++y) {
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
        for (int x = 0; x < image.width(); ++x)
            pixels[x] += (255 - qAlpha(pixels[x])) * 0x01010101U;
    }
}

Image toImage(QImage image) {
    const bool storedGray = image.format() == QImage::Format_Grayscale8 ||
                            image.format() == QImage::Format_Grayscale16 ||
                            (image.colorCount() > 0 && image.isGrayscale());
    const bool gray = storedGray && !image.hasAlphaChannel();
    if (image.hasAlphaChannel())
        flatten(image);
    // Qt's conversions to gray go through the colour space, which would change the stored values.
    const bool direct = image.format() == QImage::Format_Grayscale8;
    if (!direct)
        image.convertTo(QImage::Format_BGR888);
    if (image.isNull())
        throw std::bad_alloc();

    const ImageView view{image.constBits(), image.width(), image.height(), direct ? 1 : 3,
                         static_cast<std::size_t>(image.bytesPerLine())};
    if (direct || !gray)
        return Image::copyOf(view);
    Image single(view.size(), 1);
    for (int y = 0; y < view.height; ++y)
        for (int x = 0; x < view.width; ++x)
            single.row(y)[x] = view.row(y)[x * 3];
    return single;
}

QImage wrap(const ImageView& view, QImageCleanupFunction release = nullptr, void* owner = nullptr) {
    return {view.data,
            view.width,
            view.height,
            static_cast<qsizetype>(view.stride),
            view.channels == 1 ? QImage::Format_Grayscale8 : QImage::Format_BGR888,
            release,
            owner};
}

/// Qt's writer would pass the values through a colour conversion.
std::string encodeBinaryPgm(const ImageView& image) {
    std::string bytes = fmt::format("P5\n{} {}\n255\n", image.width, image.height);
    for (int y = 0; y < image.height; ++y)
        bytes.append(reinterpret_cast<const char*>(image.row(y)), image.width);
    return bytes;
}

} // namespace

Frame readImage(const std::string& path) {
    try {
        QImage image = decode(path);
        std::string note = stretchDeepValues(image);
        return {.content = toImage(std::move(image)),
                .captured = Clock::now(),
                .name = path,
                .notes = std::vector<Message>(note.empty() ? 0 : 1, note)};
    } catch (const std::bad_alloc&) {
        throw InputError(path + ": there is not enough memory to open this picture");
    }
}

bool isImageName(const std::string& path) {
    static const auto extensions = imageExtensions();
    return path.starts_with(samplePrefix) || std::ranges::count(extensions, extensionOf(path)) > 0;
}

bool isImageFile(const std::string& path) {
    if (isImageName(path))
        return true;
    QByteArray start = QByteArray::fromStdString(readFile(path, 4096));
    QBuffer buffer(&start);
    QImageReader reader(&buffer);
    // Qt goes by two letters, which a table's header such as "BMI,age" or "P1,P2" may start with too.
    return !reader.format().isEmpty() && (start.contains('\0') || reader.size().isValid());
}

bool canWriteImage(const std::string& path) {
    return QImageWriter::supportedImageFormats().contains(QByteArray::fromStdString(extensionOf(path)));
}

void writeImage(const ImageView& image, const std::string& path) {
    const std::string format = extensionOf(path);
    if (!canWriteImage(path))
        throw InputError(path + ": cannot write this kind of picture; use .png, .pgm, .ppm, .jpg or .bmp");
    if (format == "png" || (format == "pgm" && image.channels == 1)) {
        writeFileAtomically(path, format == "png" ? encodePng(image) : encodeBinaryPgm(image));
        return;
    }
    QBuffer buffer;
    QImageWriter writer(&buffer, QByteArray::fromStdString(format));
    if (format == "jpg" || format == "jpeg")
        writer.setQuality(95);
    if (!writer.write(wrap(image)))
        throw InputError(fmt::format("{}: cannot be written: {}", path, writer.errorString().toStdString()));
    writeFileAtomically(path, {buffer.data().constData(), static_cast<std::size_t>(buffer.data().size())});
}

QImage toQImage(const Image& image) {
    if (image.empty())
        return {};
    return wrap(
        image.view(), [](void* owner) { delete static_cast<Image*>(owner); }, new Image(image));
}

std::vector<std::string> imageExtensions() {
    std::vector<std::string> extensions;
    for (const QByteArray& format : QImageReader::supportedImageFormats())
        extensions.push_back(format.toStdString());
    return extensions;
}

std::vector<std::string> samples() {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(dataPath("samples"), ignored))
        if (entry.path().extension() == ".png" || entry.path().extension() == ".csv")
            names.push_back(std::string(samplePrefix) + entry.path().stem().string());
    std::ranges::sort(names);
    return names;
}

} // namespace framerace
