#pragma once

#include "kernels/canny/cpu_rows.h"

#include <functional>
#include <vector>

namespace framerace::canny {

/// Smoothing, gradient and suppression, fused. A tile is streamed row by row through short rings of rows,
/// one ring for each step, which stay in the first-level cache. One thread uses it at a time.
class TileScanner {
public:
    using Pixel = RowKernels::Pixel;
    using Word = RowKernels::Word;

    /// A row of the tile whose neighbours are known, so that it can be suppressed.
    struct Row {
        int y;
        const GradientRow* gradients; ///< Rows y - 1, y and y + 1, with the tile's first column at index 1.
        std::array<const Pixel*, 3> smoothed; ///< For each plane, from the tile's first column.
    };

    /// The width of the tiles that share a row of the image evenly; a multiple of 64.
    static int tileWidth(int imageWidth);

    /// `plan` must outlive the scans.
    void prepare(const RowKernels& kernels, const Plan& plan, const ImageView& image);

    /// Calls `visit` for each row of `tile` in turn.
    void scan(const Box& tile, const std::stop_token& stop, const std::function<void(const Row&)>& visit);

private:
    struct Plane {
        std::vector<Pixel*> source;   ///< The rows under the filter, from the top.
        std::vector<Pixel*> smoothed; ///< The rows under the gradient, after the two that have just left it.
        Pixel* windowSums = nullptr;  ///< Their column sums, for the wide gradient.
    };

    /// Columns of a step: those it yields, and the part of them that lies inside the image.
    struct Span {
        int first = 0;
        int count = 0;
        int before = 0; ///< How many are left of the image.
        int inside = 0;

        Span() = default;
        Span(int begin, int end, int width);
    };

    std::size_t layOut(std::uint8_t* memory);
    void pushSource(int y);
    void smoothInto(const Plane& plane, Pixel* row);
    void pushSmoothed(int y);
    void pushGradients(int y);

    const RowKernels* m_kernels = nullptr;
    const Plan* m_plan = nullptr;
    ImageView m_image;

    std::shared_ptr<std::uint8_t> m_memory;
    std::size_t m_capacity = 0;
    std::array<Plane, 3> m_planes;
    Pixel* m_sums = nullptr;
    Pixel* m_spare = nullptr;
    std::array<GradientRow, 3> m_gradients{};
    GradientRow m_otherPlane{};

    Span m_sourceSpan;
    Span m_smoothedSpan;
    Span m_gradientSpan;
    int m_nextSourceRow = 0;
    int m_smoothedRows = 0; ///< Pushed since the tile began.
};

} // namespace framerace::canny
