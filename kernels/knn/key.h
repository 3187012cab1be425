#pragma once

#include "kernels/core/portable.h"

#include <cstring>

namespace framerace::knn {

/// A distance and a row in one number that sorts as neighbours do. The type is that of CUDA's atomics.
using Key = unsigned long long;

/// Sorts after every neighbour.
constexpr Key noKey = ~Key{0};

FRAMERACE_HD Key keyOf(float distance, int row) {
    unsigned bits = 0;
    std::memcpy(&bits, &distance, sizeof bits);
    return Key{bits} << 32 | static_cast<unsigned>(row);
}

FRAMERACE_HD int rowOf(Key key) {
    return static_cast<int>(key & 0xffffffff);
}

/// Infinite for noKey.
FRAMERACE_HD float distanceOf(Key key) {
    const unsigned bits = key == noKey ? 0x7f800000 : static_cast<unsigned>(key >> 32);
    float distance = 0;
    std::memcpy(&distance, &bits, sizeof bits);
    return distance;
}

} // namespace framerace::knn
