// The right answer, written as plainly as possible. Every other file is held to it.

#include "blur.h"

void run(const framerace::Call& call) {
    const auto* in = call.input<std::uint8_t>();
    auto* out = call.output<std::uint8_t>();
    const int width = call.width;
    const int height = call.height;
    const int radius = call.integer("radius");

    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            unsigned sum = 0;
            for (int dy = -radius; dy <= radius; ++dy)
                for (int dx = -radius; dx <= radius; ++dx)
                    sum += in[clamped(y + dy, height) * width + clamped(x + dx, width)];
            out[y * width + x] = meanOf(sum, radius);
        }
    }
}
