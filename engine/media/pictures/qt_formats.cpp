#include "engine/media/pictures/decoders.h"
#include "engine/support/files.h"

#include <QBuffer>
#include <QImage>
#include <QImageReader>
#include <QtEndian>

#include <algorithm>
#include <mutex>

namespace framerace {

bool isQtPicture(std::string_view start) {
    QByteArray data = QByteArray::fromRawData(start.data(), static_cast<qsizetype>(start.size()));
    QBuffer buffer(&data);
    const QImageReader reader(&buffer);
    // Qt takes any gzip file for a compressed SVG, and a table whose header is "BMI,age" for a BMP.
    const QByteArray format = reader.format();
    return !format.isEmpty() && format != "svgz" && (data.contains('\0') || reader.size().isValid());
}

Image decodeWithQt(std::string_view bytes, Decoding& decoding) {
    // maxPixels takes the place of Qt's limit, which refuses pictures of 64 MP.
    static std::once_flag once;
    std::call_once(once, [] { QImageReader::setAllocationLimit(maxPixels * 8 >> 20); });

    QByteArray data = QByteArray::fromRawData(bytes.data(), static_cast<qsizetype>(bytes.size()));
    QBuffer buffer(&data);
    // A TGA has no signature, and starts like an ICO.
    QImageReader reader(&buffer, extensionOf(decoding.name()) == "tga" ? "tga" : "");
    const std::string format = reader.format().toUpper().toStdString();
    if (format.empty())
        decoding.refuse("not an image in a known format");
    decoding.setFormat(format);
    // Qt would report a lack of memory as a corrupt file.
    if (const QSize size = reader.size(); size.isValid())
        decoding.makeRoom({size.width(), size.height()}, 3, std::size_t{4} * size.width() * size.height());
    const QImage image = reader.read();
    // Qt fills the missing part of a BMP and reports success.
    if (image.isNull() || (format == "BMP" && qFromLittleEndian<quint32>(bytes.data() + 2) > bytes.size()))
        decoding.refuseAsDamaged();
    if (format == "MNG" && reader.canRead())
        decoding.notes.emplace_back(
            "only the first frame of this animation was read; convert it to GIF or WebP");

    const bool gray = image.colorCount() > 0 && image.isGrayscale() && !image.hasAlphaChannel();
    const int channels = gray ? 1 : image.hasAlphaChannel() ? 4 : 3;
    return decoding.fill({image.width(), image.height()}, channels, [&](std::uint8_t* row, int y) {
        const QImage line = image.copy(0, y, image.width(), 1).convertedTo(QImage::Format_ARGB32);
        if (line.isNull())
            throw std::bad_alloc();
        const auto* pixels = reinterpret_cast<const QRgb*>(line.constBits());
        for (int x = 0; x < image.width(); ++x)
            for (int channel = 0; channel < channels; ++channel)
                *row++ = static_cast<std::uint8_t>(pixels[x] >> (8 * channel));
    });
}

std::vector<std::string> extensionsOfQt() {
    std::vector<std::string> extensions;
    for (const QByteArray& format : QImageReader::supportedImageFormats())
        extensions.push_back(format.toStdString());
    return extensions;
}

} // namespace framerace
