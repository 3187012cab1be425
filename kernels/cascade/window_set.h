#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace framerace::cascade {

constexpr int cpuTileSide = 64;

/// One bit for each window of a CPU tile.
using WindowSet = std::array<std::uint64_t, cpuTileSide>;

template <typename Visit>
void forEachWindow(const WindowSet& windows, const Visit& visit) {
    for (int row = 0; row < cpuTileSide; ++row)
        for (std::uint64_t bits = windows[row]; bits != 0; bits &= bits - 1)
            visit(std::countr_zero(bits), row);
}

inline WindowSet without(WindowSet windows, const WindowSet& others) {
    for (int row = 0; row < cpuTileSide; ++row)
        windows[row] &= ~others[row];
    return windows;
}

inline bool isEmpty(const WindowSet& windows) {
    return windows == WindowSet{};
}

/// The first `count` of a row's windows, for 1 to 64.
inline std::uint64_t firstWindows(int count) {
    return ~std::uint64_t{0} >> (cpuTileSide - count);
}

} // namespace framerace::cascade
