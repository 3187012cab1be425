#pragma once

// Arithmetic on pixels and window positions that the tuned CPU and GPU detectors have in common.

#include "kernels/core/geometry.h"
#include "kernels/core/portable.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace framerace::cascade {

/// A length times a scale, rounded as OpenCV does: in float, halves to even.
FRAMERACE_HD int scaledLength(int length, float scale) {
    return static_cast<int>(rintf(static_cast<float>(length) * scale));
}

/// A pixel of a level is a blend of the source pixels index() and index() + 1, which both exist.
struct Tap {
    static constexpr int weightBits = 9;
    static constexpr unsigned one = 256;

    std::uint32_t packed = 0;

    FRAMERACE_HD int index() const { return static_cast<int>(packed >> weightBits); }
    FRAMERACE_HD unsigned weight() const { return packed & ((1U << weightBits) - 1); } ///< Of the second.
    FRAMERACE_HD unsigned blend(unsigned first, unsigned second) const {
        return (one - weight()) * first + weight() * second;
    }
};

/// A pixel of cv::resize with INTER_LINEAR_EXACT.
FRAMERACE_HD unsigned resample(const std::uint8_t* image, std::size_t pitch, Tap column, Tap row) {
    const std::uint8_t* upper = image + row.index() * pitch + column.index();
    const std::uint8_t* lower = upper + pitch;
    return (row.blend(column.blend(upper[0], upper[1]), column.blend(lower[0], lower[1])) + 32768) >> 16;
}

/// Where the windows of one scale lie.
struct Placement {
    Size grid;         ///< Columns and rows of windows.
    int step = 1;      ///< Between neighbouring windows, in pixels of the scanned image.
    float toImage = 1; ///< From those pixels to the input's.
    Size box;

    FRAMERACE_HD int position(int columnOrRow) const { return scaledLength(columnOrRow * step, toImage); }
    FRAMERACE_HD Box boxAt(int column, int row) const {
        return {position(column), position(row), box.width, box.height};
    }
};

/// A rectangle's sum from an integral image whose entries are in plain order.
template <typename Entry>
FRAMERACE_HD Entry sumOver(const Entry* table, std::size_t pitch, const Box& box) {
    const Entry* top = table + box.y * pitch + box.x;
    const Entry* bottom = top + box.height * pitch;
    return top[0] - top[box.width] - bottom[0] + bottom[box.width];
}

/// The integral image of an edge map, for Canny pruning.
struct EdgeTable {
    const std::uint32_t* sums = nullptr; ///< Null if nothing is pruned.
    std::size_t pitch = 0;
    Size image;

    struct Range {
        int first = 0;
        int end = 0;
    };

    /// The pixels in or between the central 70 % of `count` neighbouring windows.
    FRAMERACE_HD Range columns(const Placement& placement, int first, int count) const {
        return centres(placement, first, count, placement.box.width, image.width);
    }
    FRAMERACE_HD Range rows(const Placement& placement, int first, int count) const {
        return centres(placement, first, count, placement.box.height, image.height);
    }

    FRAMERACE_HD bool anyEdge(Range xs, Range ys) const {
        return sumOver(sums, pitch, {xs.first, ys.first, xs.end - xs.first, ys.end - ys.first}) != 0;
    }
    FRAMERACE_HD bool anyEdge(const Placement& placement, const Box& windows) const {
        return anyEdge(columns(placement, windows.x, windows.width),
                       rows(placement, windows.y, windows.height));
    }

    FRAMERACE_HD static Range centres(const Placement& placement, int first, int count, int side, int limit) {
        const int margin = side * 3 / 20;
        return {std::min(placement.position(first) + margin, limit),
                std::min(placement.position(first + count - 1) + side - margin, limit)};
    }
};

/// What a Haar feature's value is multiplied by, or 0 if the window is too flat to be tested.
FRAMERACE_HD float normaliserOf(const Box& inner, std::uint32_t sum, std::uint64_t squares) {
    const double area = inner.width * inner.height;
    const double spread = area * static_cast<double>(squares) - static_cast<double>(sum) * sum;
    if (spread <= 0)
        return 0;
    const auto normaliser = static_cast<float>(1 / sqrt(spread));
    return area * normaliser < 0.1 ? normaliser : 0;
}

/// Whether cv::groupRectangles with eps 0.2 puts two candidates into one cluster.
FRAMERACE_HD bool areLinked(const Box& a, const Box& b) {
    const int reach = (std::min(a.width, b.width) + std::min(a.height, b.height)) / 10;
    const auto within = [&](int shift, int growth) {
        return std::max(std::abs(shift), std::abs(shift + growth)) <= reach;
    };
    return within(a.x - b.x, a.width - b.width) && within(a.y - b.y, a.height - b.height);
}

// OpenCV skips the window that follows a tested window that failed the first stage. To work in parallel, we
// run that stage everywhere and *mark* its failures, one bit per window. In each run of marks, the first,
// third and so on were really tested.

/// The marks of a word that were tested. Each skips the window after it.
template <typename Word>
FRAMERACE_HD Word testedMarks(Word marks, bool firstIsSkipped) {
    constexpr auto even = static_cast<Word>(0x5555555555555555);
    marks &= ~static_cast<Word>(firstIsSkipped);
    const Word starts = marks & ~(marks << 1);
    const Word runsFromEven = marks & ~(marks + (starts & even)); // The carry clears exactly these runs.
    return (runsFromEven & even) | (marks & ~runsFromEven & ~even);
}

template <typename Word>
FRAMERACE_HD Word skippedWindows(Word marks, bool firstIsSkipped) {
    return testedMarks(marks, firstIsSkipped) << 1 | static_cast<Word>(firstIsSkipped);
}

/// Those that are skipped whatever happens to the left of the word.
FRAMERACE_HD std::uint32_t surelySkipped(std::uint32_t marks) {
    return testedMarks(marks & (marks + 1), false) << 1;
}

/// Whether one window is skipped, from the marks of its whole row.
FRAMERACE_HD bool isSkipped(const std::uint32_t* marks, int column) {
    int start = column;
    while (start > 0 && (marks[(start - 1) / 32] >> ((start - 1) % 32) & 1) != 0)
        start -= start % 32 == 0 && marks[start / 32 - 1] == ~0U ? 32 : 1;
    return (column - start) % 2 == 1;
}

} // namespace framerace::cascade
