#pragma once

// What each step does for one pixel. All of it is in whole numbers, so the CPU and the GPU agree to the bit.

#include <framerace/kernel.h>

#include <cmath>

/// A picture whose outermost pixels are repeated beyond its border.
template <typename T>
struct Plane {
    T* pixels;
    int width;
    int height;

    FRAMERACE_SHARED T& operator()(int x, int y) const {
        x = x < 0 ? 0 : (x < width ? x : width - 1);
        y = y < 0 ? 0 : (y < height ? y : height - 1);
        return pixels[y * width + x];
    }
};

/// The weight of a pixel in the square is the product of two of these.
struct Gaussian {
    int radius;
    int total = 0;
    int weights[35] = {};

    explicit Gaussian(int size) : radius(size / 2) {
        const double sigma = 0.3 * (radius - 1) + 0.8;
        for (int d = -radius; d <= radius; ++d) {
            weights[d + radius] = static_cast<int>(std::lround(128 * std::exp(-d * d / (2 * sigma * sigma))));
            total += weights[d + radius];
        }
    }

    FRAMERACE_SHARED int operator[](int distance) const { return weights[distance + radius]; }
    FRAMERACE_SHARED std::uint8_t meanOf(int sum) const {
        return (sum + total * total / 2) / (total * total);
    }
};

struct Gradient {
    std::int16_t strength;
    std::int8_t stepX; ///< To the neighbour that lies across the edge.
    std::int8_t stepY;
};

enum Mark : std::uint8_t { None = 0, Weak = 1, Edge = 255 };

/// The parameters and the pictures of one call.
struct Steps {
    Gaussian filter;
    int low;
    int high;
    Plane<const std::uint8_t> input;
    Plane<std::uint8_t> smoothed;
    Plane<Gradient> gradients;
    Plane<std::uint8_t> marks;

    explicit Steps(const framerace::Call& call)
        : filter(call.integer("filter-size")),
          low(call.integer("low")),
          high(call.integer("high")),
          input{call.input<std::uint8_t>(), call.width, call.height},
          smoothed{call.scratch<std::uint8_t>(call.count), call.width, call.height},
          gradients{call.scratch<Gradient>(call.count), call.width, call.height},
          marks{call.output<std::uint8_t>(), call.width, call.height} {}

    /// Step 1: the weighted mean of the square.
    FRAMERACE_SHARED void smooth(int x, int y) const {
        int sum = 0;
        for (int dy = -filter.radius; dy <= filter.radius; ++dy)
            for (int dx = -filter.radius; dx <= filter.radius; ++dx)
                sum += filter[dy] * filter[dx] * input(x + dx, y + dy);
        smoothed(x, y) = filter.meanOf(sum);
    }

    /// Step 2: Sobel's filters, with the direction rounded to one of four. tan(22.5°) is about 12/29.
    FRAMERACE_SHARED void findGradient(int x, int y) const {
        const auto& s = smoothed;
        const int gx = s(x + 1, y - 1) + 2 * s(x + 1, y) + s(x + 1, y + 1) - s(x - 1, y - 1) -
                       2 * s(x - 1, y) - s(x - 1, y + 1);
        const int gy = s(x - 1, y + 1) + 2 * s(x, y + 1) + s(x + 1, y + 1) - s(x - 1, y - 1) -
                       2 * s(x, y - 1) - s(x + 1, y - 1);
        const int ax = gx < 0 ? -gx : gx;
        const int ay = gy < 0 ? -gy : gy;
        const int stepX = 29 * ax < 12 * ay ? 0 : 1;
        const int stepY = 29 * ay < 12 * ax ? 0 : (stepX * gx * gy < 0 ? -1 : 1);
        gradients(x, y) = {std::int16_t(ax + ay), std::int8_t(stepX), std::int8_t(stepY)};
    }

    /// Step 3: only the crest of a gradient is marked.
    FRAMERACE_SHARED void thin(int x, int y) const {
        const Gradient g = gradients(x, y);
        const bool crest = g.strength > gradients(x - g.stepX, y - g.stepY).strength &&
                           g.strength >= gradients(x + g.stepX, y + g.stepY).strength;
        marks(x, y) = !crest || g.strength <= low ? None : (g.strength > high ? Edge : Weak);
    }
};

/// Step 4 turns each weak mark that touches an edge into an edge, until there is no such mark. The others go.
template <typename Marks>
FRAMERACE_SHARED bool joinsAnEdge(const Marks& marks, int x, int y) {
    if (marks(x, y) != Weak)
        return false;
    for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx)
            if (marks(x + dx, y + dy) == Edge)
                return true;
    return false;
}
