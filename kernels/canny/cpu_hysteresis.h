#pragma once

#include "kernels/canny/components.h"
#include "kernels/canny/cpu_rows.h"

#include <vector>

namespace framerace::canny {

/// Hysteresis over horizontal strips of bit planes, in three passes that each run on all strips at once:
///  1. settle() floods a strip from its strong pixels. What stays weak and reaches the strip's first or last
///     row may yet be saved from outside, so each such component becomes a node of a union-find forest.
///  2. joinAbove() joins the nodes and strong pixels that touch across a seam.
///  3. finish() floods the components that ended up joined to a strong pixel.
/// No pixel is flooded more than twice, however often an edge crosses the seams.
class StripHysteresis {
public:
    using Word = RowKernels::Word;
    static constexpr int wordBits = 64;

    void prepare(const RowKernels& kernels, Size size, int stripHeight, int workers);

    int strips() const { return divUp(m_size.height, m_stripHeight); }
    Box stripBox(int strip) const;

    /// Where a row's peaks are to be written before settle(). After finish(), the strong bits are the edges.
    Word* strongRow(int strip, int row) { return m_strong.data() + indexOf(strip, row); }
    Word* weakRow(int strip, int row) { return m_weak.data() + indexOf(strip, row); }

    void settle(int strip, int worker, const std::stop_token& stop);
    /// For every strip but the first.
    void joinAbove(int strip);
    void finish(int strip, int worker, const std::stop_token& stop);

private:
    /// Some bits of one word of a strip.
    struct Piece {
        std::ptrdiff_t index;
        Word bits;
    };

    struct alignas(64) Scratch {
        std::vector<Piece> pending;
        std::vector<Word> unlabelled;
    };

    std::ptrdiff_t indexOf(int strip, int row) const {
        return strip * m_stripWords + m_margin + row * m_stride;
    }
    /// The nodes of the weak pixels in a strip's first (side 0) or last (side 1) row, by column.
    Node* labels(int strip, int side) {
        return m_labels.data() + (2 * strip + side) * std::size_t(m_size.width);
    }

    void flood(Word* weak, Piece start, Scratch& scratch, const std::stop_token& stop,
               const auto& reached) const;
    void floodStrong(int strip, Piece start, Scratch& scratch, const std::stop_token& stop);
    void labelOpenComponents(int strip, Scratch& scratch, const std::stop_token& stop);

    const RowKernels* m_kernels = nullptr;
    Size m_size;
    int m_stripHeight = 1;
    int m_rowWords = 0;
    // Zero words surround each strip and end each row, so a flood needs no test for the borders.
    std::ptrdiff_t m_stride = 0;
    std::ptrdiff_t m_margin = 0;
    std::ptrdiff_t m_stripWords = 0;
    std::vector<Word> m_strong;
    std::vector<Word> m_weak;
    std::vector<Node> m_labels;
    std::vector<Node> m_parents;
    std::vector<Scratch> m_scratch;
};

} // namespace framerace::canny
