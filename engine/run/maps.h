#pragma once

// Outputs with a value for each pixel, made visible.

#include "engine/run/runner.h"

namespace framerace {

/// Nothing unless the output is a Picture, or Numbers that cover the region.
std::optional<ScalarMap> mapOf(const Result& result);

/// False for such as a sum or a histogram.
inline bool covers(const Numbers& numbers, Size region) {
    const Size shape = numbers.shape();
    return !region.empty() && shape.width >= region.width && shape.height >= region.height;
}

/// Which of the numbers belongs to a pixel of the region. An integral image has one more row and column.
inline std::size_t indexAt(const Numbers& numbers, Size region, int x, int y) {
    const Size shape = numbers.shape();
    return std::int64_t{y + shape.height - region.height} * shape.width + x + shape.width - region.width;
}

} // namespace framerace
