// A fair rival for the GPU: every core takes bands of rows, and running sums make the radius cost nothing.

#include "blur.h"

#include <algorithm>
#include <vector>

void run(const framerace::Call& call) {
    const auto* in = call.input<std::uint8_t>();
    auto* out = call.output<std::uint8_t>();
    const int width = call.width;
    const int height = call.height;
    const int radius = call.integer("radius");
    constexpr int band = 32;

#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < height; top += band) {
        std::vector<unsigned> columns(width); // The sum of each column of the square.
        for (int y = top - radius; y <= top + radius; ++y)
            for (int x = 0; x < width; ++x)
                columns[x] += in[clamped(y, height) * width + x];

        for (int y = top; y < std::min(top + band, height); ++y) {
            unsigned sum = 0;
            for (int x = -radius; x <= radius; ++x)
                sum += columns[clamped(x, width)];
            for (int x = 0; x < width; ++x) {
                out[y * width + x] = meanOf(sum, radius);
                sum += columns[clamped(x + radius + 1, width)] - columns[clamped(x - radius, width)];
            }
            const auto* entering = in + clamped(y + radius + 1, height) * width;
            const auto* leaving = in + clamped(y - radius, height) * width;
            for (int x = 0; x < width; ++x)
                columns[x] += entering[x] - leaving[x];
        }
    }
}
