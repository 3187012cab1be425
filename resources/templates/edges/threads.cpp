// A fair rival for the GPU: every core takes rows, the filter has two passes, and each edge is followed once.

#include "steps.h"

#include <algorithm>
#include <vector>

// Down the columns and then along the row. The loops over x are innermost, so that they use vector
// instructions.
static void smoothRow(const Steps& steps, int y) {
    const int width = steps.input.width;
    const int radius = steps.filter.radius;
    std::vector<int> padded(width + 2 * radius);
    std::vector<int> sums(width);
    int* columns = padded.data() + radius;
    for (int d = -radius; d <= radius; ++d) {
        const std::uint8_t* row = &steps.input(0, y + d);
        for (int x = 0, weight = steps.filter[d]; x < width; ++x)
            columns[x] += weight * row[x];
    }
    std::fill_n(columns - radius, radius, columns[0]);
    std::fill_n(columns + width, radius, columns[width - 1]);
    for (int d = -radius; d <= radius; ++d)
        for (int x = 0, weight = steps.filter[d]; x < width; ++x)
            sums[x] += weight * columns[x + d];
    std::transform(sums.begin(), sums.end(), &steps.smoothed(0, y),
                   [&](int sum) { return steps.filter.meanOf(sum); });
}

static void follow(const Plane<std::uint8_t>& marks, std::vector<int> open) {
    while (!open.empty()) {
        const int at = open.back();
        open.pop_back();
        for (int dy = -1; dy <= 1; ++dy) {
            for (int dx = -1; dx <= 1; ++dx) {
                if (auto& mark = marks(at % marks.width + dx, at / marks.width + dy); mark == Weak) {
                    mark = Edge;
                    open.push_back(static_cast<int>(&mark - marks.pixels));
                }
            }
        }
    }
}

void run(const framerace::Call& call) {
    const Steps steps(call);
    const int width = call.width;
    std::vector<std::vector<int>> strong(call.height);
#pragma omp parallel firstprivate(steps)
    {
#pragma omp for
        for (int y = 0; y < call.height; ++y)
            smoothRow(steps, y);
#pragma omp for
        for (int y = 0; y < call.height; ++y)
            for (int x = 0; x < width; ++x)
                steps.findGradient(x, y);
#pragma omp for
        for (int y = 0; y < call.height; ++y) {
            for (int x = 0; x < width; ++x) {
                steps.thin(x, y);
                if (steps.marks(x, y) == Edge)
                    strong[y].push_back(y * width + x);
            }
        }
#pragma omp single
        for (std::vector<int>& row : strong)
            follow(steps.marks, std::move(row));
#pragma omp for
        for (int y = 0; y < call.height; ++y)
            std::replace(&steps.marks(0, y), &steps.marks(0, y) + width, Weak, None);
    }
}
