#include "python/native/pixels.h"

#include <fmt/ranges.h>

namespace framerace::python {

namespace {

ImageView viewOver(const void* data, std::span<const std::int64_t> shape, std::int64_t stride, int gpu,
                   const Execution& execution) {
    ImageView view{.data = static_cast<const std::uint8_t*>(data),
                   .width = sideOf(shape[1]),
                   .height = sideOf(shape[0]),
                   .channels = shape.size() == 3 ? sideOf(shape[2]) : 1,
                   .gpu = gpu};
    view.stride = view.height > 1 ? stride : view.rowBytes();
    validate(view, execution.target);
    return view;
}

} // namespace

bool hasPackedRows(std::span<const std::int64_t> shape, std::span<const std::int64_t> strides) {
    if (shape.size() == 2)
        return strides[1] == 1 && strides[0] >= shape[1];
    if (shape.size() != 3 || (shape[2] != 1 && shape[2] != 3 && shape[2] != 4))
        throw InputError(
            fmt::format("the image must have the shape (height, width) or (height, width, channels), "
                        "with 1, 3 or 4 channels, not ({}{})",
                        fmt::join(shape, ", "), shape.size() == 1 ? "," : ""));
    return strides[2] == 1 && strides[1] == shape[2] && strides[0] >= shape[1] * shape[2];
}

HostPixels::HostPixels(nb::handle image, const Execution& execution) {
    if (image.is_none())
        throw nb::type_error(
            "the image is None, which is what cv2.imread returns for a file that it cannot read");
    NumpyArray pixels = asArray(image);
    if (!pixels.holdsBytes) {
        const nb::object found =
            pixels.shape.empty() ? image.type().attr("__name__") : pixels.object.attr("dtype");
        throw nb::type_error(
            nb::str("the image must hold uint8 pixels from 0 to 255, not {}").format(found).c_str());
    }
    if (!hasPackedRows(pixels.shape, pixels.strides))
        pixels = asArray(pixels.object.attr("copy")("C"));
    m_array = pixels.object;
    m_view = viewOver(pixels.data, pixels.shape, pixels.strides[0], noGpu, execution);
}

ImageView viewOf(const LentPixels& pixels, const Execution& execution) {
    return viewOver(pixels.data(), {pixels.shape_ptr(), pixels.ndim()}, pixels.stride(0),
                    gpuOf(pixels, execution), execution);
}

} // namespace framerace::python
