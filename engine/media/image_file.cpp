#include "engine/media/image_file.h"

#include "engine/media/pictures/decoders.h"
#include "engine/media/pictures/formats.h"
#include "engine/media/pictures/picture_file.h"
#include "engine/media/png_encoder.h"
#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <QBuffer>
#include <QImage>
#include <QImageWriter>

#include <algorithm>
#include <climits>
#include <filesystem>

namespace framerace {

namespace {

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
    PictureFile file(path);
    file.findPages();
    return file.read(0, {});
}

bool isImageName(const std::string& path) {
    if (const PictureFormat* format = formatOfName(path))
        return format->advice.empty();
    static const auto extensions = extensionsOfQt();
    return isSampleName(path) || std::ranges::count(extensions, extensionOf(path)) > 0;
}

bool isImageFile(const std::string& path) {
    if (isImageName(path))
        return true;
    const std::string start = readFile(path, signatureBytes);
    return formatOfContent(start) != nullptr || isQtPicture(start);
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
    const bool jpeg = format == "jpg" || format == "jpeg";
    if (const int limit = jpeg               ? 65'500
                          : format == "webp" ? 16'383
                                             : INT_MAX;
        std::max(image.width, image.height) > limit)
        throw InputError(
            fmt::format("{}: a {} picture is at most {} pixels wide and high, and this one is {}x{}; "
                        "use .png or .tiff",
                        path, jpeg ? "JPEG" : "WebP", limit, image.width, image.height));
    QBuffer buffer;
    QImageWriter writer(&buffer, QByteArray::fromStdString(format));
    if (jpeg)
        writer.setQuality(95);
    // Qt's only word for a failure of the encoder is "Unknown error".
    if (!writer.write(wrap(image)))
        throw InputError(
            fmt::format("{}: a picture of {}x{} does not fit this format, or the memory; try .png", path,
                        image.width, image.height));
    writeFileAtomically(path, {buffer.data().constData(), static_cast<std::size_t>(buffer.data().size())});
}

QImage toQImage(const Image& image) {
    if (image.empty())
        return {};
    return wrap(
        image.view(), [](void* owner) { delete static_cast<Image*>(owner); }, new Image(image));
}

std::vector<std::string> imageExtensions() {
    std::vector<std::string> extensions = extensionsOfFormats();
    for (const std::string& extension : extensionsOfQt())
        if (formatOfName("a." + extension) == nullptr)
            extensions.push_back(extension);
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
