// The right answer: the steps of steps.h, one after the other.

#include "steps.h"

void run(const framerace::Call& call) {
    const Steps steps(call);
    const auto forEachPixel = [&](const auto& step) {
        for (int y = 0; y < call.height; ++y)
            for (int x = 0; x < call.width; ++x)
                step(x, y);
    };
    forEachPixel([&](int x, int y) { steps.smooth(x, y); });
    forEachPixel([&](int x, int y) { steps.findGradient(x, y); });
    forEachPixel([&](int x, int y) { steps.thin(x, y); });
    for (bool changed = true; changed;) {
        changed = false;
        forEachPixel([&](int x, int y) {
            if (joinsAnEdge(steps.marks, x, y)) {
                steps.marks(x, y) = Edge;
                changed = true;
            }
        });
    }
    forEachPixel([&](int x, int y) { steps.marks(x, y) = steps.marks(x, y) == Edge ? Edge : None; });
}
