#include "tests/support/support.h"

#if FRAMERACE_WITH_CUDA
#include "kernels/cuda/runtime.h"
#endif

#include "kernels/core/error.h"

#include <QImage>

#include <algorithm>
#include <filesystem>

namespace framerace::test {

bool gpuRequired() {
    return !qEnvironmentVariableIsEmpty("FRAMERACE_REQUIRE_GPU");
}

std::string dataFile(const std::string& relative) {
    const std::filesystem::path folder =
        qEnvironmentVariable("FRAMERACE_TEST_DATA", FRAMERACE_SOURCE_DIR "/../shared/data").toStdString();
    const auto path = std::filesystem::absolute(folder / relative).lexically_normal();
    return std::filesystem::exists(path) ? path.string() : "";
}

std::string installedFile(const std::string& relative) {
    const auto root = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    return root / "share/framerace" / relative;
}

Image loadPicture(const std::string& path, int channels) {
    const QImage decoded(QString::fromStdString(path));
    if (decoded.isNull())
        throw InputError("cannot read " + path);
    const QImage picture =
        decoded.convertToFormat(channels == 1 ? QImage::Format_Grayscale8 : QImage::Format_BGR888);
    return Image::copyOf({picture.constBits(), picture.width(), picture.height(), channels,
                          static_cast<std::size_t>(picture.bytesPerLine())});
}

Image copyToGpu(const Image& image) {
    Image copy = Image::onGpu(image.size(), image.channels(), 0);
#if FRAMERACE_WITH_CUDA
    const cuda::Stream stream;
    cuda::uploadAsync(copy.data(), image.view(), stream);
    stream.synchronize();
#endif
    return copy;
}

Image randomPicture(Size size, int channels, std::mt19937& random) {
    Image picture(size, channels);
    std::fill_n(picture.data(), picture.bytes(), between(0, 255, random));
    for (int shape = between(4, 24, random); shape > 0; --shape) {
        const int centreX = between(0, size.width - 1, random);
        const int centreY = between(0, size.height - 1, random);
        const std::int64_t radius = between(1, std::max(size.width, size.height) / 3 + 1, random);
        const bool round = between(0, 1, random) == 1;
        const int base = between(0, 255, random);
        const int tint = between(0, 90, random);
        const int slope = between(0, 3, random);
        const unsigned noise = 1U << between(0, 6, random);
        for (int y = 0; y < size.height; ++y) {
            for (int x = 0; x < size.width; ++x) {
                const std::int64_t dx = std::abs(x - centreX);
                const std::int64_t dy = std::abs(y - centreY);
                if (round ? dx * dx + dy * dy > radius * radius : std::max(dx, dy) > radius)
                    continue;
                for (int c = 0; c < channels; ++c)
                    picture.row(y)[x * channels + c] =
                        base + c * tint + slope * (x + y) / 2 + random() % noise;
            }
        }
    }
    return picture;
}

} // namespace framerace::test
