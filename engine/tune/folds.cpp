#include "engine/tune/folds.h"

#include "engine/support/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framerace::tune {

std::vector<int> assignFolds(std::span<const int> labels, int folds, double holdOut, int seed) {
    // The items are lined up class by class, in random order within each, and dealt out like cards.
    std::vector<int> order(labels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](int item) { return std::pair(labels[item], mixBits(mixBits(seed) + item)); });
    std::vector<int> foldOf(labels.size());
    int seen = 0;
    int held = 0;
    for (const int item : order) {
        const bool isHeld = std::lround(++seen * holdOut) > held;
        held += isHeld ? 1 : 0;
        foldOf[item] = isHeld ? heldOutFold : (seen - held - 1) % folds;
    }
    return foldOf;
}

} // namespace framerace::tune
