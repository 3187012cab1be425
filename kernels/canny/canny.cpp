#include "kernels/canny/canny.h"

#include "kernels/canny/implementation.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace framerace::canny {

namespace {

void requireOdd(const char* name, int value, int max) {
    if (value < 1 || value > max || value % 2 == 0)
        throw InputError(fmt::format("the {} must be an odd number from 1 to {}, not {}", name, max, value));
}

std::unique_ptr<Implementation> makeImplementation(const Execution& execution) {
    if (execution.target == Target::Serial)
        return makeSerial();
    if (execution.target == Target::Cpu)
        return makeCpu(execution.threads);
    cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
    return makeCuda(execution.gpus);
#else
    throw UnavailableError(cuda::platform().whyOff);
#endif
}

} // namespace

void validate(const Params& params) {
    requireOdd("filter size", params.filterSize, maxFilterSize);
    if (params.gradient == Gradient::Wide)
        requireOdd("aperture", params.aperture, maxAperture);
    else if (params.aperture != 3 && params.aperture != 5 && params.aperture != 7)
        throw InputError(fmt::format("the aperture of the sobel gradient must be 3, 5 or 7, not {}; the wide "
                                     "gradient takes any odd size",
                                     params.aperture));
    if (!std::isfinite(params.sigma) || params.sigma < 0)
        throw InputError(fmt::format("sigma must be 0 or a positive number, not {}", params.sigma));
    if (!std::isfinite(params.low) || !std::isfinite(params.high))
        throw InputError(
            fmt::format("the thresholds must be finite, not {} and {}", params.low, params.high));
}

void validateImage(const ImageView& image, Target target) {
    constexpr int maxSide = 1 << 28; // Leaves room for a row's bytes and mirrored positions in an int.
    framerace::validate(image, target);
    if (image.channels != 1 && image.channels != 3)
        throw InputError(fmt::format("Canny takes a gray or BGR image, not {} channels", image.channels));
    if (image.size().area() > std::numeric_limits<int>::max() || image.width > maxSide ||
        image.height > maxSide)
        throw InputError(fmt::format("{}x{} is too large: Canny takes under 2^31 pixels, 2^28 to a side",
                                     image.width, image.height));
}

Image MaskView::toImage() const {
    if (format == MaskFormat::Bytes)
        return Image::copyOf({data, size.width, size.height, 1, stride});
    Image image(size, 1);
    for (int y = 0; y < size.height; ++y) {
        const std::uint8_t* bits = data + y * stride;
        std::uint8_t* bytes = image.row(y);
        for (int x = 0; x < size.width; ++x)
            bytes[x] = (bits[x >> 3] >> (x & 7) & 1) * 255;
    }
    return image;
}

void Implementation::processInto(std::uint8_t* mask, std::stop_token stop) {
    process(std::move(stop));
    const MaskView edges = result();
    const std::size_t rowBytes = maskRowBytes(edges.size.width, edges.format);
    for (int y = 0; y < edges.size.height; ++y)
        std::copy_n(edges.data + y * edges.stride, rowBytes, mask + y * rowBytes);
}

Image detect(const ImageView& image, const Params& params, const Execution& execution, std::stop_token stop) {
    return Detector(execution).run(image, params, std::move(stop)).toImage();
}

Detector::Detector(const Execution& execution)
    : Facade(makeImplementation(execution)), m_target(execution.target) {}

void Detector::prepare(const ImageView& image, const Params& params) {
    setPrepared(false);
    validateImage(image, m_target);
    validate(params);
    implementation()->prepare(image, params);
    setPrepared(true);
}

MaskView Detector::result() const {
    return prepared().result();
}

MaskView Detector::run(const ImageView& image, const Params& params, std::stop_token stop) {
    prepare(image, params);
    process(std::move(stop));
    return result();
}

void Detector::runInto(std::uint8_t* mask, const ImageView& image, const Params& params,
                       std::stop_token stop) {
    prepare(image, params);
    setPrepared(false);
    implementation()->processInto(mask, std::move(stop));
}

} // namespace framerace::canny
