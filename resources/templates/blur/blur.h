#pragma once

// What all the files share. FRAMERACE_SHARED makes a function callable on both the CPU and the GPU.

#include <framerace/kernel.h>

/// Beyond the border, the outermost pixels are repeated.
FRAMERACE_SHARED inline int clamped(int position, int length) {
    return position < 0 ? 0 : (position < length ? position : length - 1);
}

/// The rounded mean of a square's sum.
FRAMERACE_SHARED inline std::uint8_t meanOf(unsigned sum, int radius) {
    const unsigned area = (2 * radius + 1) * (2 * radius + 1);
    return (sum + area / 2) / area;
}
