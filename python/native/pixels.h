#pragma once

// From any array of pixels to a view whose rows the kernels can read in place.

#include "kernels/core/image.h"
#include "python/native/arrays.h"

namespace framerace::python {

/// Whether the pixels of each row are adjacent. Strides are in bytes. Throws InputError for a shape that no
/// image has.
bool hasPackedRows(std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);

/// Anything that NumPy takes for an array of uint8. It is copied only if its rows are not packed.
class HostPixels {
public:
    /// Throws nb::type_error and InputError.
    HostPixels(nb::handle image, const Execution& execution);

    const ImageView& view() const { return m_view; }

private:
    nb::object m_array;
    ImageView m_view;
};

/// An array on a GPU, through DLPack. Its own library has packed its rows.
using LentPixels = nb::ndarray<const std::uint8_t>;

ImageView viewOf(const LentPixels& pixels, const Execution& execution);

} // namespace framerace::python
