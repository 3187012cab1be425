#pragma once

// From smoothed planes to bit planes of strong and weak peaks, for the gradients that TileSearch lacks.
//
// A thread walks down eight columns. It computes the gradients of those and of one more on each side, and
// keeps three rows of magnitudes in registers, so it needs neither shared memory nor its neighbours.

#include "kernels/canny/gpu_layout.h"

#include <type_traits>

namespace framerace::canny::gpu {

struct PeakSearch {
    Planes smoothed;
    Cells cells;
    Rows rows;
    Size size;
    int rowsPerThread = 1;
    int planes = 1;
    Gradient gradient = Gradient::Sobel;
    int aperture = 3;
    Norm norm = Norm::L2;
    std::int64_t low = 0;
    std::int64_t high = 0;

    FRAMERACE_HD int groups() const { return cells.columns * (cellBits / peakColumns); }
};

/// Gradients of columns x - 1 to x + 8.
constexpr int slopeColumns = peakColumns + 2;

template <typename Magnitude>
struct Slopes {
    int x[slopeColumns];
    int y[slopeColumns];
    Magnitude magnitude[slopeColumns];

    FRAMERACE_HD void measure(Norm norm) {
        if (norm == Norm::L2) {
            FRAMERACE_UNROLL
            for (int i = 0; i < slopeColumns; ++i)
                magnitude[i] = Magnitude{x[i]} * x[i] + Magnitude{y[i]} * y[i];
        } else {
            FRAMERACE_UNROLL
            for (int i = 0; i < slopeColumns; ++i)
                magnitude[i] = std::abs(x[i]) + std::abs(y[i]);
        }
    }

    FRAMERACE_HD void keepSteepest(const Slopes& other) {
        FRAMERACE_UNROLL
        for (int i = 0; i < slopeColumns; ++i) {
            if (other.magnitude[i] > magnitude[i]) {
                x[i] = other.x[i];
                y[i] = other.y[i];
                magnitude[i] = other.magnitude[i];
            }
        }
    }
};

/// Columns x - 4 to x + 11 of a smoothed row.
FRAMERACE_HD Quad loadSpan(const PeakSearch& search, int plane, int x, int y) {
    const std::uint8_t* pixels = search.smoothed.row(plane, replicate(y, search.size.height)) + x;
    const auto middle = load<Pair>(pixels);
    return {{load<std::uint32_t>(pixels - 4), middle.at[0], middle.at[1], load<std::uint32_t>(pixels + 8)}};
}

/// A span cut into overlapping words, such that two neighbouring windows begin in the same one.
template <int Aperture>
struct SobelRow {
    static constexpr int wordsPerWindow = (Aperture + 4) / 4;
    static constexpr int count = slopeColumns / 2 + 2 * (wordsPerWindow - 1);
    std::uint32_t words[count];

    FRAMERACE_HD explicit SobelRow(const Quad& span) {
        FRAMERACE_UNROLL
        for (int i = 0; i < count; ++i) {
            const int byte = 3 - Aperture / 2 + 2 * i;
            words[i] = byte % 4 == 0 ? span.at[byte / 4]
                                     : pickBytes(span.at[byte / 4], span.at[std::min(byte / 4 + 1, 3)],
                                                 0x3210 + 0x1111 * (byte % 4));
        }
    }

    /// Adds this row's share, as row number Row of the windows, to the gradients.
    template <int Row>
    FRAMERACE_HD void addTo(Slopes<int>& slopes) const {
        addWord<Row, 0>(slopes);
        if constexpr (wordsPerWindow == 2)
            addWord<Row, 1>(slopes);
    }

private:
    FRAMERACE_HD static constexpr std::uint32_t taps(bool alongX, int row, int firstColumn) {
        std::uint32_t packed = 0;
        for (int i = 0; i < 4; ++i) {
            const int tap = alongX
                                ? sobelDerivative(Aperture, firstColumn + i) * sobelSmoothing(Aperture, row)
                                : sobelSmoothing(Aperture, firstColumn + i) * sobelDerivative(Aperture, row);
            packed |= static_cast<std::uint32_t>(tap & 0xFF) << 8 * i;
        }
        return packed;
    }

    template <int Row, int Word>
    FRAMERACE_HD void addWord(Slopes<int>& slopes) const {
        constexpr std::uint32_t evenX = taps(true, Row, 4 * Word);
        constexpr std::uint32_t oddX = taps(true, Row, 4 * Word - 1);
        constexpr std::uint32_t evenY = taps(false, Row, 4 * Word);
        constexpr std::uint32_t oddY = taps(false, Row, 4 * Word - 1);
        FRAMERACE_UNROLL
        for (int i = 0; i < slopeColumns; ++i) {
            const std::uint32_t bytes = words[i / 2 + 2 * Word];
            slopes.x[i] = dotBytesSigned(bytes, i % 2 == 0 ? evenX : oddX, slopes.x[i]);
            if constexpr (Row != Aperture / 2)
                slopes.y[i] = dotBytesSigned(bytes, i % 2 == 0 ? evenY : oddY, slopes.y[i]);
        }
    }
};

// A source of gradients is made for columns from x and rows from y, and next(y) is called for each row in
// turn.

/// Any aperture and planes. It reads its rows again from the cache.
template <int Aperture>
class Sobel {
public:
    using Magnitude = int;

    FRAMERACE_HD Sobel(const PeakSearch& search, int x, int) : m_search(search), m_x(x) {}

    FRAMERACE_HD Slopes<int> next(int y) const {
        Slopes<int> best{};
        for (int plane = 0; plane < m_search.planes; ++plane) {
            Slopes<int> slopes{};
            addRows<0>(plane, y - Aperture / 2, slopes);
            if constexpr (Aperture == 7) {
                FRAMERACE_UNROLL
                for (int i = 0; i < slopeColumns; ++i) {
                    slopes.x[i] = sixteenth(slopes.x[i]);
                    slopes.y[i] = sixteenth(slopes.y[i]);
                }
            }
            slopes.measure(m_search.norm);
            best.keepSteepest(slopes);
        }
        return best;
    }

private:
    /// Rounds halves to even.
    FRAMERACE_HD static int sixteenth(int value) { return (value + 7 + (value >> 4 & 1)) >> 4; }

    template <int Row>
    FRAMERACE_HD void addRows(int plane, int top, Slopes<int>& slopes) const {
        SobelRow<Aperture>(loadSpan(m_search, plane, m_x, top + Row)).template addTo<Row>(slopes);
        if constexpr (Row + 1 < Aperture)
            addRows<Row + 1>(plane, top, slopes);
    }

    const PeakSearch& m_search;
    int m_x;
};

/// The wide gradient as running sums: gx slides down the columns and gy along the row.
class WideGradient {
public:
    using Magnitude = std::int64_t;

    FRAMERACE_HD WideGradient(const PeakSearch& search, int x, int y)
        : m_search(search), m_x(x - 1), m_radius(search.aperture / 2) {
        FRAMERACE_UNROLL
        for (int plane = 0; plane < 3; ++plane)
            for (int row = y - m_radius; row < y + m_radius && plane < search.planes; ++row)
                addRow(plane, rowAt(plane, row), 1);
    }

    FRAMERACE_HD Slopes<Magnitude> next(int y) {
        Slopes<Magnitude> best{};
        FRAMERACE_UNROLL
        for (int plane = 0; plane < 3; ++plane)
            if (plane < m_search.planes)
                best.keepSteepest(nextOfPlane(plane, y));
        return best;
    }

private:
    FRAMERACE_HD const std::uint8_t* rowAt(int plane, int y) const {
        return m_search.smoothed.row(plane, replicate(y, m_search.size.height));
    }

    FRAMERACE_HD int at(const std::uint8_t* row, int offset) const {
        return row[replicate(m_x + offset, m_search.size.width)];
    }

    FRAMERACE_HD void addRow(int plane, const std::uint8_t* row, int sign) {
        FRAMERACE_UNROLL
        for (int i = 0; i < slopeColumns; ++i)
            m_gx[plane][i] += sign * (at(row, i + m_radius) - at(row, i - m_radius));
    }

    FRAMERACE_HD Slopes<Magnitude> nextOfPlane(int plane, int y) {
        const std::uint8_t* top = rowAt(plane, y - m_radius);
        const std::uint8_t* bottom = rowAt(plane, y + m_radius);
        int gy = 0;
        for (int i = -m_radius; i < m_radius; ++i)
            gy += at(bottom, i) - at(top, i);
        Slopes<Magnitude> slopes;
        addRow(plane, bottom, 1);
        FRAMERACE_UNROLL
        for (int i = 0; i < slopeColumns; ++i) {
            gy += at(bottom, i + m_radius) - at(top, i + m_radius);
            slopes.x[i] = m_gx[plane][i];
            slopes.y[i] = gy;
            gy -= at(bottom, i - m_radius) - at(top, i - m_radius);
        }
        addRow(plane, top, -1);
        slopes.measure(m_search.norm);
        return slopes;
    }

    const PeakSearch& m_search;
    int m_x;
    int m_radius;
    int m_gx[3][slopeColumns] = {}; ///< Over the rows of the next window but its last.
};

/// Calls `action` with the type of the source of gradients that suits the search.
template <typename Action>
void withGradientSource(const PeakSearch& search, const Action& action) {
    if (search.gradient == Gradient::Wide)
        action(std::type_identity<WideGradient>());
    else if (search.aperture == 3)
        action(std::type_identity<Sobel<3>>());
    else if (search.aperture == 5)
        action(std::type_identity<Sobel<5>>());
    else
        action(std::type_identity<Sobel<7>>());
}

/// The work of one thread.
template <typename Source>
class PeakFinder {
public:
    using Magnitude = typename Source::Magnitude;
    using Row = Slopes<Magnitude>;

    FRAMERACE_HD static void run(const PeakSearch& search, int group, int top) {
        const int end = std::min(top + search.rowsPerThread, search.rows.end);
        if (group * peakColumns < search.size.width) {
            PeakFinder(search, group, top).walk(top, end);
            return;
        }
        for (int y = top; y < end; ++y)
            write(search, group, y, 0, 0);
    }

private:
    FRAMERACE_HD PeakFinder(const PeakSearch& search, int group, int top)
        : m_search(search),
          m_low(static_cast<Magnitude>(search.low)),
          m_high(static_cast<Magnitude>(search.high)),
          m_group(group),
          m_inside(search.size.width - group * peakColumns),
          m_source(search, group * peakColumns, top - 1) {}

    /// The rows take turns as the lowest, which spares copying them.
    FRAMERACE_HD void walk(int y, int end) {
        Row first = rowAt(y - 1);
        Row second = rowAt(y);
        while (true) {
            const Row third = rowAt(y + 1);
            suppress(first, second, third, y);
            if (++y == end)
                return;
            first = rowAt(y + 1);
            suppress(second, third, first, y);
            if (++y == end)
                return;
            second = rowAt(y + 1);
            suppress(third, first, second, y);
            if (++y == end)
                return;
        }
    }

    /// Magnitudes outside the image are 0.
    FRAMERACE_HD Row rowAt(int y) {
        Row row = m_source.next(y);
        if (m_group == 0)
            row.magnitude[0] = 0;
        if (const int inside = y < 0 || y >= m_search.size.height ? -1 : m_inside; inside <= peakColumns) {
            FRAMERACE_UNROLL
            for (int i = 0; i < slopeColumns; ++i)
                row.magnitude[i] = i > inside ? 0 : row.magnitude[i];
        }
        return row;
    }

    FRAMERACE_HD void suppress(const Row& above, const Row& row, const Row& below, int y) const {
        std::uint32_t peaks = 0;
        std::uint32_t large = 0;
        FRAMERACE_UNROLL
        for (int i = peakColumns; i > 0; --i) {
            const Magnitude bar =
                peakBar(row.x[i], row.y[i], above.magnitude + i, row.magnitude + i, below.magnitude + i);
            peaks = appendSign(peaks, std::max(bar, m_low) - row.magnitude[i]);
            large = appendSign(large, m_high - row.magnitude[i]);
        }
        write(m_search, m_group, y, peaks & large, peaks & ~large);
    }

    FRAMERACE_HD static void write(const PeakSearch& search, int group, int y, unsigned strong,
                                   unsigned weak) {
        auto* bytes = reinterpret_cast<std::uint8_t*>(&search.cells.at(group >> 2, y)) + (group & 3);
        bytes[offsetof(Cell, strong)] = strong;
        bytes[offsetof(Cell, weak)] = weak;
    }

    const PeakSearch& m_search;
    Magnitude m_low;
    Magnitude m_high;
    int m_group;
    int m_inside; ///< Columns from the thread's first to the end of the image.
    Source m_source;
};

} // namespace framerace::canny::gpu
