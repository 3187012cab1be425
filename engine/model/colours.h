#pragma once

#include <cstdint>
#include <string>

namespace framerace {

struct Algorithm;

/// 0xRRGGBB
using Colour = std::uint32_t;

/// A back end keeps one colour everywhere. They are from the Okabe-Ito set, which survives colour blindness.
Colour backendColour(const std::string& backend);
/// The same, but a user's algorithm has several back ends of a kind. The first of each gets the usual colour.
Colour backendColour(const Algorithm& algorithm, const std::string& backend);

/// The colour of the boxes of one model. Label 0 gets the overlay's own colour.
Colour labelColour(int label, Colour overlay);

struct OverlayStyle {
    Colour colour = 0x00E5A0;
    double opacity = 1;

    bool operator==(const OverlayStyle&) const = default;
};

} // namespace framerace
