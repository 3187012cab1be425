#pragma once

#include "kernels/core/error.h"

#include <algorithm>

namespace framerace::cascade {

/// std::sort that throws Cancelled soon after `stop`: a permissive cascade finds millions of candidates.
template <typename Iterator, typename Less>
void sortUnlessStopped(Iterator first, Iterator last, const Less& less, const std::stop_token& stop) {
    constexpr int longestUnchecked = 1 << 16;
    throwIfStopped(stop);
    if (last - first <= longestUnchecked)
        return std::sort(first, last, less);
    const Iterator middle = first + (last - first) / 2;
    sortUnlessStopped(first, middle, less, stop);
    sortUnlessStopped(middle, last, less, stop);
    throwIfStopped(stop);
    std::inplace_merge(first, middle, last, less);
}

} // namespace framerace::cascade
