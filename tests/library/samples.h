#pragma once

// Small inputs whose answers are known, for every algorithm.

#include "kernels/cascade/cascade.h"
#include "kernels/core/matrix.h"
#include "tests/support/support.h"

#include <array>

namespace framerace::test {

/// Black above white, so that Canny finds one horizontal edge.
inline Image horizon() {
    Image image({32, 32}, 1);
    std::fill_n(image.data(), image.bytes(), 0);
    std::fill_n(image.row(16), image.bytes() / 2, 255);
    return image;
}

inline bool showsOnlyTheHorizon(const Image& edges) {
    return std::count(edges.row(15), edges.row(16), 255) == 32 &&
           std::count(edges.data(), edges.data() + edges.bytes(), 255) == 32;
}

inline Cascade faceCascade() {
    return Cascade::load(installedFile("cascades/haarcascade_frontalface_default.xml"));
}

/// The part of the sample portrait around its face.
inline Image head() {
    return Image::copyOf(
        loadPicture(installedFile("samples/astronaut.png"), 1).view().crop({144, 32, 160, 160}));
}

inline bool isTheFace(const std::vector<Detection>& found) {
    if (found.size() != 1)
        return false;
    const Box box = found[0].box;
    return std::abs(box.x + box.width / 2 - 80) < 15 && std::abs(box.y + box.height / 2 - 80) < 15 &&
           box.width > 70;
}

/// Four points on a line, in two classes.
template <typename T>
inline constexpr std::array<T, 4> points{1, 2, 8, 9};
template <typename T>
inline constexpr MatrixView<T> pointRows{points<T>.data(), 4, 1};
inline constexpr std::array pointLabels{1, 1, 2, 2};

inline constexpr std::array<std::uint8_t, 4> tinyPixels{1, 2, 3, 4};
inline constexpr ImageView tinyPicture{tinyPixels.data(), 2, 2, 1, 2};

template <typename T>
bool holds(std::span<const T> actual, std::initializer_list<std::type_identity_t<T>> expected) {
    return std::ranges::equal(actual, expected);
}

} // namespace framerace::test
