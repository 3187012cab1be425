#pragma once

#include "kernels/core/geometry.h"

#include <cstdint>
#include <optional>
#include <variant>

namespace framerace {

/// Holds a zero of the samples' type.
using SampleType = std::variant<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t,
                                std::int32_t, float, double>;

/// How a file stores the samples of a picture, which follow each other without padding.
struct SampleLayout {
    Size size;
    SampleType type;
    int bands = 1;       ///< The samples of a pixel.
    int colours = 1;     ///< How many of the first bands are colours: 1 (gray), 3 (RGB) or 4 (CMYK).
    int alphaBand = 0;   ///< 0 if there is none.
    int white = 0;       ///< The highest value, where the file states one.
    int orientation = 1; ///< As in EXIF.
    std::optional<double> missing; ///< The value that stands for no data, where the file states one.

    bool deep() const { return !std::holds_alternative<std::uint8_t>(type); }
    std::size_t bytes() const {
        return std::visit([](auto zero) { return sizeof zero; }, type) * size.area() * bands;
    }
};

} // namespace framerace
