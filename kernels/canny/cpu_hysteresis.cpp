#include "kernels/canny/cpu_hysteresis.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace framerace::canny {

namespace {

using Word = StripHysteresis::Word;
constexpr int wordBits = StripHysteresis::wordBits;
constexpr int topBit = wordBits - 1;

/// The runs of set bits in `mask` that hold one of `seeds`.
Word runsOf(Word seeds, Word mask) {
    Word runs = fillUp(seeds, mask);
    while (const Word lower = runs >> 1 & mask & ~runs)
        runs |= lower;
    return runs;
}

/// The pixels of a word that are on or beside a set pixel of the same row.
Word beside(const Word* word) {
    return dilate(word[0]) | word[-1] >> topBit | word[1] << topBit;
}

/// Calls `visit` with the column of each set bit of word number `word`.
void forEachBit(Word bits, std::ptrdiff_t word, const auto& visit) {
    for (; bits != 0; bits &= bits - 1)
        visit(static_cast<int>(word * wordBits + std::countr_zero(bits)));
}

} // namespace

void StripHysteresis::prepare(const RowKernels& kernels, Size size, int stripHeight, int workers) {
    constexpr int vectorWords = 8;
    constexpr std::size_t usualPending = 4096;
    m_kernels = &kernels;
    if (size == m_size && stripHeight == m_stripHeight && workers == std::ssize(m_scratch))
        return;
    m_scratch.clear(); // Marks the layout as unfinished, should an allocation fail.
    m_size = size;
    m_stripHeight = stripHeight;
    m_rowWords = divUp(size.width, wordBits);
    m_stride = m_rowWords + 1;
    m_margin = m_stride + vectorWords;
    m_stripWords = std::min(stripHeight, size.height) * m_stride + 2 * m_margin;
    m_strong.assign(strips() * m_stripWords, 0);
    m_weak.assign(strips() * m_stripWords, 0);

    const bool seams = strips() > 1;
    m_labels.resize(seams ? std::size_t{2} * strips() * size.width : 0);
    m_parents.resize(seams ? 1 + std::size_t{2} * strips() * divUp(size.width, 2) : 0);
    std::vector<Scratch> scratch(workers);
    for (Scratch& one : scratch) {
        one.pending.reserve(usualPending);
        one.unlabelled.resize(seams ? m_stripWords : 0);
    }
    m_scratch = std::move(scratch);
}

Box StripHysteresis::stripBox(int strip) const {
    const int top = strip * m_stripHeight;
    return {0, top, m_size.width, std::min(m_stripHeight, m_size.height - top)};
}

/// Takes out of `weak` everything connected to `start`, and shows it to `reached` piece by piece.
void StripHysteresis::flood(Word* weak, Piece start, Scratch& scratch, const std::stop_token& stop,
                            const auto& reached) const {
    const std::ptrdiff_t stride = m_stride;
    const auto take = [&](std::ptrdiff_t index, Word touched) {
        if (const Word seeds = touched & weak[index]) {
            const Piece piece{index, runsOf(seeds, weak[index])};
            weak[index] ^= piece.bits;
            reached(piece);
            scratch.pending.push_back(piece);
        }
    };
    scratch.pending.clear();
    take(start.index, start.bits);
    while (!scratch.pending.empty()) {
        throwIfStopped(stop);
        const Piece piece = scratch.pending.back();
        scratch.pending.pop_back();
        take(piece.index - stride, dilate(piece.bits));
        take(piece.index + stride, dilate(piece.bits));
        if ((piece.bits << topBit | piece.bits >> topBit) == 0)
            continue;
        for (const std::ptrdiff_t index : {piece.index - stride, piece.index, piece.index + stride}) {
            take(index - 1, piece.bits << topBit);
            take(index + 1, piece.bits >> topBit);
        }
    }
}

void StripHysteresis::floodStrong(int strip, Piece start, Scratch& scratch, const std::stop_token& stop) {
    Word* strong = strongRow(strip, 0);
    flood(weakRow(strip, 0), start, scratch, stop, [&](Piece piece) { strong[piece.index] |= piece.bits; });
}

void StripHysteresis::settle(int strip, int worker, const std::stop_token& stop) {
    constexpr int sweeps = 2;
    Word* strong = strongRow(strip, 0);
    Word* weak = weakRow(strip, 0);
    const std::ptrdiff_t stride = m_stride;
    const std::ptrdiff_t count = stripBox(strip).height * stride;
    for (int i = 0; i < sweeps; ++i)
        m_kernels->sweep(strong, weak, stride, count);

    const auto column = [&](std::ptrdiff_t i) { return strong[i - stride] | strong[i] | strong[i + stride]; };
    Word left = column(-1);
    Word here = column(0);
    for (std::ptrdiff_t i = 0; i < count; ++i) {
        const Word right = column(i + 1);
        if (const Word touched = weak[i] & (dilate(here) | left >> topBit | right << topBit))
            floodStrong(strip, {i, touched}, m_scratch[worker], stop);
        left = std::exchange(here, right);
    }
    if (strips() > 1)
        labelOpenComponents(strip, m_scratch[worker], stop);
}

void StripHysteresis::labelOpenComponents(int strip, Scratch& scratch, const std::stop_token& stop) {
    std::copy_n(weakRow(strip, 0) - m_margin, m_stripWords, scratch.unlabelled.begin());
    Word* weak = scratch.unlabelled.data() + m_margin;
    const std::ptrdiff_t lastRow = (stripBox(strip).height - 1) * m_stride;
    Node* const firstLabels = labels(strip, 0);
    Node* const lastLabels = labels(strip, 1);

    Node node = 1 + 2 * strip * divUp(m_size.width, 2);
    const auto label = [&](Piece piece) {
        if (piece.index < m_stride)
            forEachBit(piece.bits, piece.index, [&](int x) { firstLabels[x] = node; });
        if (piece.index >= lastRow)
            forEachBit(piece.bits, piece.index - lastRow, [&](int x) { lastLabels[x] = node; });
    };
    for (const std::ptrdiff_t row : {std::ptrdiff_t{0}, lastRow}) {
        for (std::ptrdiff_t i = row; i < row + m_rowWords; ++i) {
            for (; weak[i] != 0; ++node) {
                m_parents[node] = node;
                flood(weak, {i, weak[i] & -weak[i]}, scratch, stop, label);
            }
        }
    }
}

void StripHysteresis::joinAbove(int strip) {
    const Forest forest{m_parents.data()};
    const Word* upperStrong = strongRow(strip - 1, m_stripHeight - 1);
    const Word* upperWeak = weakRow(strip - 1, m_stripHeight - 1);
    const Word* lowerStrong = strongRow(strip, 0);
    const Word* lowerWeak = weakRow(strip, 0);
    const Node* upper = labels(strip - 1, 1);
    const Node* lower = labels(strip, 0);
    for (int i = 0; i < m_rowWords; ++i) {
        forEachBit(upperWeak[i] & beside(lowerStrong + i), i,
                   [&](int x) { forest.join(upper[x], strongNode); });
        forEachBit(lowerWeak[i] & beside(upperStrong + i), i,
                   [&](int x) { forest.join(lower[x], strongNode); });
        forEachBit(lowerWeak[i] & beside(upperWeak + i), i, [&](int x) {
            for (int near = std::max(x - 1, 0); near <= x + 1; ++near)
                if ((upperWeak[near / wordBits] >> near % wordBits & 1) != 0)
                    forest.join(lower[x], upper[near]);
        });
    }
}

void StripHysteresis::finish(int strip, int worker, const std::stop_token& stop) {
    if (strips() == 1)
        return;
    const Forest forest{m_parents.data()};
    const Word* weak = weakRow(strip, 0);
    for (const int side : {0, 1}) {
        const std::ptrdiff_t row = side * (stripBox(strip).height - 1) * m_stride;
        for (int i = 0; i < m_rowWords; ++i) {
            forEachBit(weak[row + i], i, [&](int x) {
                if (forest.root(labels(strip, side)[x]) == strongNode)
                    floodStrong(strip, {row + i, Word{1} << x % wordBits}, m_scratch[worker], stop);
            });
        }
    }
}

} // namespace framerace::canny
