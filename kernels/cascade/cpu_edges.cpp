#include "kernels/cascade/cpu_edges.h"

#include "kernels/core/error.h"

#include <cstring>
#include <functional>

namespace framerace::cascade {

namespace {

constexpr unsigned wordBits = 64;

int floorLog2(int value) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(value))) - 1;
}

using Centres = std::array<EdgeTable::Range, cpuTileSide>;

/// A bit for each of the first `count` ranges that holds an edge of either row.
std::uint64_t rangesWithEdges(const Centres& ranges, int count, const std::uint64_t* upper,
                              const std::uint64_t* lower) {
    std::uint64_t found = 0;
    unsigned word = ranges[0].first / wordBits;
    int reached = 0; // Just after the last edge before `word`.
    const auto reachWith = [&](std::uint64_t bits) {
        return bits == 0 ? reached : static_cast<int>(word * wordBits + std::bit_width(bits));
    };
    for (int index = 0; index < count; ++index) {
        const unsigned end = ranges[index].end;
        for (; word < end / wordBits; ++word)
            reached = reachWith(upper[word] | lower[word]);
        const std::uint64_t before = (upper[word] | lower[word]) & ((std::uint64_t{1} << end % wordBits) - 1);
        found |= std::uint64_t{reachWith(before) > ranges[index].first} << index;
    }
    return found;
}

} // namespace

void CpuEdges::assign(const canny::MaskView& mask, int boxHeight, const std::stop_token& stop) {
    m_size = mask.size;
    m_pitch = m_size.width / wordBits + 1;
    const int levels = floorLog2(std::min(boxHeight, m_size.height)) + 1;
    m_words.resize(rowAt(levels, 0));
    for (int y = 0; y < m_size.height; ++y)
        std::memcpy(&m_words[rowAt(0, y)], mask.data + y * mask.stride, divUp(m_size.width, 8));
    std::uint64_t* words = m_words.data();
    for (int level = 1, half = 1; level < levels; ++level, half *= 2) {
        throwIfStopped(stop);
        std::transform(words + rowAt(level - 1, 0), words + rowAt(level - 1, m_size.height - half),
                       words + rowAt(level - 1, half), words + rowAt(level, 0), std::bit_or());
    }
}

WindowSet CpuEdges::windowsWithEdges(const Placement& placement, const Box& tile) const {
    const EdgeTable geometry{.image = m_size};
    Centres columns;
    for (int column = 0; column < tile.width; ++column)
        columns[column] = geometry.columns(placement, tile.x + column, 1);
    const Centres whole{{geometry.columns(placement, tile.x, tile.width)}};
    WindowSet windows{};
    for (int row = 0; row < tile.height; ++row) {
        const auto [first, end] = geometry.rows(placement, tile.y + row, 1);
        if (first == end)
            continue;
        const int level = floorLog2(end - first);
        const std::uint64_t* upper = &m_words[rowAt(level, first)];
        const std::uint64_t* lower = &m_words[rowAt(level, end - (1 << level))];
        if (rangesWithEdges(whole, 1, upper, lower) != 0)
            windows[row] = rangesWithEdges(columns, tile.width, upper, lower);
    }
    return windows;
}

} // namespace framerace::cascade
