#pragma once

#include "kernels/canny/canny.h"
#include "tests/support/support.h"

#include <algorithm>
#include <utility>

namespace framerace::test {

/// With these, the outline of weakSpiral() is weak everywhere except at its bright pixel.
constexpr canny::Params spiralParams{.filterSize = 1, .low = 20, .high = 300};

/// A faint band that winds from the top left corner to the centre and fills the picture. Its outline is one
/// edge, which is kept only if the picture is `seeded` with a bright pixel at the band's inner end.
inline Image weakSpiral(Size size, bool seeded) {
    constexpr int band = 4;
    Image picture(size, 1);
    std::fill_n(picture.data(), picture.bytes(), 100);
    int x = band;
    int y = band;
    int dx = 1;
    int dy = 0;
    int lengths[] = {size.width - 3 * band, size.height - 3 * band};
    for (int turn = 0; lengths[turn % 2] > 2 * band; ++turn) {
        for (int step = 0; step < lengths[turn % 2]; ++step, x += dx, y += dy)
            for (int row = y; row < y + band; ++row)
                std::fill_n(picture.row(row) + x, band, 120);
        if (turn > 0)
            lengths[turn % 2] -= 2 * band;
        dx = -std::exchange(dy, dx);
    }
    if (seeded)
        picture.row(y + 1)[x + 1] = 255;
    return picture;
}

} // namespace framerace::test
