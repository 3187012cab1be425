#pragma once

// Smoothing on tensor cores, for filters of 7 to 33 taps.
//
// A pass of the filter is a product with a band matrix of its taps. A warp smooths a strip that is 32 columns
// wide, in blocks of 16 rows, and needs no shared memory for the pixels: rows and columns are dealt to the
// lanes in such an order that each lane gets from the first pass just the sums that it must give to the
// second. Those have 16 bits and the tensor cores take 8, so the second pass runs once for each byte.

#include "kernels/canny/gpu_smoothing.h"

namespace framerace::canny::gpu {

constexpr int maxTensorRadius = 16;
constexpr Size tensorStrip{32, 64};

/// Shorter filters are as quick without them.
inline bool suitsTensorCores(const Filter& filter) {
    return filter.radius >= 3 && filter.radius <= maxTensorRadius;
}

/// One lane's share of the product of a matrix of 16 x 16 taps and one of 16 x 8 bytes. With g = lane / 4 and
/// t = lane % 4, it gives terms 4t to 4t + 3 for the taps' rows g and g + 8 and for the bytes' column g. It
/// gets columns 2t and 2t + 1 of row g of the result, then those of row g + 8.
struct ProductShare {
    std::uint32_t taps[2];
    std::uint32_t bytes;
};

/// The work of one lane. A block of output needs `Blocks` blocks of input: 2 up to radius 8, else 3.
template <int Blocks>
class TensorSmoother {
public:
    /// Starts all the loads.
    FRAMERACE_HD TensorSmoother(const Smoothing& work, int plane, int left, int top, int lane)
        : m_work(work), m_plane(plane), m_left(left), m_top(top), m_group(lane >> 2), m_member(lane & 3) {
        // The four lanes of a group hold 64 columns of a row. The results of two groups go to one lane.
        const int x = left - maxTensorRadius + 16 * m_member;
        const int firstRow = top - lead + 4 * (m_group >> 1) + (m_group & 1);
        int rows[2 * inputBlocks];
        FRAMERACE_UNROLL
        for (int i = 0; i < 2 * inputBlocks; ++i) // Rows that feed no output may not be there.
            rows[i] = std::min(
                std::max(firstRow + blockRows * (i / 2) + 2 * (i % 2), work.rows.begin - work.filter.radius),
                work.rows.end - 1 + work.filter.radius);
        if (top < lead || top + tensorStrip.height + lead > work.size.height)
            reflectAll(rows, work.size.height);

        const auto loadRows = [&](const auto& loadFrom) {
            FRAMERACE_UNROLL
            for (int i = 0; i < 2 * inputBlocks; ++i)
                m_pixels[i / 2][i % 2] = loadFrom(work.from.row(plane, rows[i]));
        };
        if (x < 0 || x + 16 > work.size.width) {
            const auto word = [&](int index) { return mirroredWord(x + 4 * index, work.size.width); };
            const MirroredWord words[] = {word(0), word(1), word(2), word(3)};
            loadRows([&](const std::uint8_t* row) {
                return Quad{{words[0].from(row), words[1].from(row), words[2].from(row), words[3].from(row)}};
            });
        } else if (work.from.pitch % sizeof(Quad) == 0) {
            loadRows([&](const std::uint8_t* row) { return load<Quad>(row + x); });
        } else {
            loadRows([&](const std::uint8_t* row) {
                const auto word = [&](int index) { return load<std::uint32_t>(row + x + 4 * index); };
                return Quad{{word(0), word(1), word(2), word(3)}};
            });
        }
    }

    /// `byDistance` is the filter's, or a copy. `multiply(share, totals)` adds the warp's product to
    /// `totals`.
    template <typename Multiply>
    FRAMERACE_HD void run(const std::uint32_t* byDistance, Multiply&& multiply) const {
        const std::uint32_t* const taps = byDistance + Filter::distances / 2;
        Sums sums[inputBlocks];
        FRAMERACE_UNROLL
        for (int block = 0; block < Blocks - 1; ++block)
            sums[block] = sumAlongRows(m_pixels[block], taps, multiply);
        FRAMERACE_UNROLL
        for (int block = 0; block < outputBlocks; ++block) {
            const int y = m_top + block * blockRows;
            if (y >= m_work.rows.end)
                return;
            sums[block + Blocks - 1] = sumAlongRows(m_pixels[block + Blocks - 1], taps, multiply);
            finishBlock(sums + block, y, taps, multiply);
        }
    }

private:
    static constexpr int blockRows = 16;
    static constexpr int outputBlocks = tensorStrip.height / blockRows;
    static constexpr int inputBlocks = outputBlocks + Blocks - 1;
    static constexpr int lead = (Blocks - 1) * blockRows / 2; ///< Rows of input above the first of output.

    /// Four rows of four columns. The columns lie two apart, so that a lane ends up with eight neighbours.
    struct Sums {
        std::uint32_t low[4];
        std::uint32_t high[4];
    };

    template <typename Multiply>
    FRAMERACE_HD Sums sumAlongRows(const Quad (&pixels)[2], const std::uint32_t* taps,
                                   Multiply& multiply) const {
        const int firstColumn = 8 * (m_group >> 1) + (m_group & 1);
        taps += 16 * m_member - maxTensorRadius - firstColumn;
        Sums sums;
        FRAMERACE_UNROLL
        for (int column = 0; column < 4; column += 2) {
            Quad totals[2] = {};
            FRAMERACE_UNROLL
            for (int word = 0; word < 4; ++word) {
                const int distance = 4 * word - 2 * column;
                FRAMERACE_UNROLL
                for (int half = 0; half < 2; ++half)
                    multiply(ProductShare{{taps[distance], taps[distance - 2]}, pixels[half].at[word]},
                             totals[half]);
            }
            FRAMERACE_UNROLL
            for (int i = 0; i < 2; ++i) {
                const std::uint32_t upper = pickBytes(totals[0].at[2 * i], totals[0].at[2 * i + 1], 0x5140);
                const std::uint32_t lower = pickBytes(totals[1].at[2 * i], totals[1].at[2 * i + 1], 0x5140);
                sums.low[column + i] = pickBytes(upper, lower, 0x5410);
                sums.high[column + i] = pickBytes(upper, lower, 0x7632);
            }
        }
        return sums;
    }

    template <typename Multiply>
    FRAMERACE_HD void finishBlock(const Sums* sums, int top, const std::uint32_t* taps,
                                  Multiply& multiply) const {
        taps += 4 * m_member - lead - m_group;
        Quad words[4]; // The left and right word of a row, then those of the row 8 below it.
        FRAMERACE_UNROLL
        for (int column = 0; column < 4; ++column) {
            Quad totals{};
            const auto addBytes = [&](bool high) {
                FRAMERACE_UNROLL
                for (int block = 0; block < Blocks; ++block)
                    multiply(ProductShare{{taps[block * blockRows], taps[block * blockRows - 8]},
                                          high ? sums[block].high[column] : sums[block].low[column]},
                             totals);
            };
            addBytes(true);
            FRAMERACE_UNROLL
            for (std::uint32_t& total : totals.at)
                total = total * 256 + m_work.filter.half;
            addBytes(false);
            FRAMERACE_UNROLL
            for (int i = 0; i < 4; ++i)
                words[i / 2 * 2 + column / 2].at[column % 2 * 2 + i % 2] = totals.at[i];
        }
        std::uint32_t pixels[4];
        m_work.divide(words, pixels);
        storeRow(top + m_group, {{pixels[0], pixels[1]}});
        storeRow(top + m_group + 8, {{pixels[2], pixels[3]}});
    }

    FRAMERACE_HD void storeRow(int y, const Pair& pixels) const {
        const int x = m_left + 8 * m_member;
        if (y >= m_work.rows.end || x >= m_work.size.width)
            return;
        std::uint8_t* out = m_work.to.row(m_plane, y) + x;
        if (x > 0 && x + 8 < m_work.size.width) {
            store(out, pixels);
            return;
        }
        m_work.storeWithMargins(out, x, pixels.at[0]);
        if (x + 4 < m_work.size.width)
            m_work.storeWithMargins(out + 4, x + 4, pixels.at[1]);
    }

    const Smoothing& m_work;
    int m_plane;
    int m_left;
    int m_top;
    int m_group;
    int m_member;
    Quad m_pixels[inputBlocks][2];
};

} // namespace framerace::canny::gpu
