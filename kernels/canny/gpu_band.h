#pragma once

#include "kernels/canny/gpu_tile_peaks.h"

namespace framerace::canny::gpu {

/// The rows that one GPU searches for peaks: where they lie in its memory, and what each kernel is given.
/// A band is worked on from the top in chunks, and each chunk adds only the rows that those before it lack.
class BandLayout {
public:
    BandLayout() = default;
    BandLayout(const Plan& plan, Size size, int channels, Rows rows);

    Rows rows() const { return m_rows; }
    std::size_t bytes() const { return m_bytes; }
    /// `memory` holds bytes() and is aligned to 256. `cells` takes the peaks.
    void place(std::uint8_t* memory, Cells cells);

    /// The rows of the image that `chunk` needs, and where they go: one after another, with no padding.
    Rows sourceRows(Rows chunk) const { return addedRows(chunk, m_sourceHalo); }
    std::uint8_t* sourceRow(int y) const { return m_unpacking.from.row(0, y); }

    // The work of the kernels, which may have no rows.
    Unpacking unpacking(Rows chunk) const;
    Smoothing smoothing(Rows chunk) const;
    PeakSearch peakSearch(Rows chunk, int rowsPerThread) const;
    /// Takes the place of peakSearch() if searchesTiles().
    TileSearch tileSearch(Rows chunk) const { return {peakSearch(chunk, 1), m_smoothing}; }
    bool searchesTiles() const { return TileSearch::suits(m_search); }

private:
    Rows addedRows(Rows chunk, int halo) const;

    Rows m_rows;
    int m_smoothedHalo = 0;
    int m_sourceHalo = 0;
    bool m_unpacks = false;
    bool m_smoothes = false; ///< With a kernel of its own.
    std::size_t m_unpackedOffset = 0;
    std::size_t m_smoothedOffset = 0;
    std::size_t m_bytes = 0;
    Unpacking m_unpacking;
    Smoothing m_smoothing;
    PeakSearch m_search;
};

/// Part `index` of `count` nearly equal ones that begin on whole tiles. It is empty if there are too few
/// rows.
Rows shareOf(Rows rows, int index, int count);

} // namespace framerace::canny::gpu
