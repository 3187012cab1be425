#pragma once

#include <compare>
#include <cstdint>

namespace framerace {

struct Size {
    int width = 0;
    int height = 0;

    bool empty() const { return width <= 0 || height <= 0; }
    std::int64_t area() const { return std::int64_t{width} * height; }
    bool operator==(const Size&) const = default;
};

struct Box {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    bool empty() const { return width <= 0 || height <= 0; }
    Size size() const { return {width, height}; }
    auto operator<=>(const Box&) const = default; // NOLINT(modernize-use-nullptr)
};

/// An object found by a detector.
struct Detection {
    Box box;
    int neighbours = 0; ///< Raw candidates merged into this box.
    double score = 0;   ///< The best final score among them.
    int label = 0;      ///< Index of the model that found it.

    bool operator==(const Detection&) const = default;
};

} // namespace framerace
