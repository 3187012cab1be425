#include "kernels/canny/cpu_tile.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace framerace::canny {

namespace {

constexpr int cacheLine = 64;
constexpr int retiredRows = 2;

/// Moves the oldest entry of a ring to its end, to be overwritten.
auto& recycle(auto& ring) {
    std::rotate(ring.begin(), ring.begin() + 1, ring.end());
    return ring.back();
}

} // namespace

TileScanner::Span::Span(int begin, int end, int width)
    : first(begin),
      count(end - begin),
      before(std::max(0, -begin)),
      inside(std::min(end, width) - std::max(begin, 0)) {}

int TileScanner::tileWidth(int imageWidth) {
    constexpr int widest = 1024;
    return roundUp(divUp(imageWidth, divUp(imageWidth, widest)), 64);
}

void TileScanner::prepare(const RowKernels& kernels, const Plan& plan, const ImageView& image) {
    m_kernels = &kernels;
    m_plan = &plan;
    m_image = image;
    if (const std::size_t bytes = layOut(nullptr); bytes > m_capacity) {
        m_memory = allocateHost(bytes, HostMemory::Pageable);
        m_capacity = bytes;
        std::memset(m_memory.get(), 0, bytes); // Lanes past the end of a row are computed, then ignored.
    }
    layOut(m_memory.get());
}

/// Places the rows in `memory`, if there is any, and returns the bytes that they take.
std::size_t TileScanner::layOut(std::uint8_t* memory) {
    const Plan& plan = *m_plan;
    const std::size_t columns =
        tileWidth(m_image.width) + 2 * (plan.radius + plan.gradientRadius() + 1) + rowSlack;
    std::size_t used = 0;
    const auto take = [&](std::size_t valueBytes) -> void* {
        // An odd number of lines spreads the rows over the sets of the cache.
        const std::size_t lines = divUp<std::size_t>(columns * valueBytes, cacheLine) | 1;
        const std::size_t offset = std::exchange(used, used + lines * cacheLine);
        return memory != nullptr ? memory + offset : nullptr;
    };
    const auto takePixels = [&] { return static_cast<Pixel*>(take(sizeof(Pixel))); };
    const auto takeGradients = [&] {
        const std::size_t slopeBytes = hasShortGradients(plan.params) ? 2 : 4;
        return GradientRow{take(slopeBytes), take(slopeBytes), take(hasLongMagnitudes(plan.params) ? 8 : 4)};
    };

    for (int p = 0; p < plan.planes; ++p) {
        Plane& plane = m_planes[p];
        plane.source.resize(2 * plan.radius + 1);
        plane.smoothed.resize(retiredRows + plan.params.aperture);
        std::ranges::generate(plane.source, takePixels);
        std::ranges::generate(plane.smoothed, takePixels);
        plane.windowSums = takePixels();
    }
    m_sums = takePixels();
    m_spare = takePixels();
    std::ranges::generate(m_gradients, takeGradients);
    m_otherPlane = takeGradients();
    return used;
}

void TileScanner::scan(const Box& tile, const std::stop_token& stop,
                       const std::function<void(const Row&)>& visit) {
    const int radius = m_plan->radius;
    const int reach = m_plan->gradientRadius();
    const int width = m_image.width;
    m_gradientSpan = Span(tile.x - 1, tile.x + tile.width + 1, width);
    m_smoothedSpan = Span(tile.x - 1 - reach, tile.x + tile.width + 1 + reach, width);
    const int firstSmoothed = m_smoothedSpan.first + m_smoothedSpan.before;
    m_sourceSpan = Span(firstSmoothed - radius, firstSmoothed + m_smoothedSpan.inside + radius, width);

    const int top = tile.y - 1;
    m_nextSourceRow = std::max(0, top - reach) - radius;
    m_smoothedRows = 0;
    for (int y = top - reach; y < top + reach; ++y) {
        throwIfStopped(stop);
        pushSmoothed(y);
    }
    for (int y = top; y <= tile.y + tile.height; ++y) {
        throwIfStopped(stop);
        pushSmoothed(y + reach);
        pushGradients(y);
        if (y <= tile.y)
            continue;
        Row row{y - 1, m_gradients.data(), {}};
        for (int p = 0; p < m_plan->planes; ++p)
            row.smoothed[p] = m_planes[p].smoothed[retiredRows + reach - 1] + reach + 1;
        visit(row);
    }
}

void TileScanner::pushSource(int y) {
    constexpr int rowsAhead = 3;
    std::array<Pixel*, 3> rows{};
    for (int p = 0; p < m_plan->planes; ++p)
        rows[p] = recycle(m_planes[p].source);
    const int offset = (m_sourceSpan.first + m_sourceSpan.before) * m_image.channels;
    m_kernels->load(*m_plan, m_image.row(reflect(y, m_image.height)) + offset, m_image.channels,
                    m_sourceSpan.inside, rows.data());

    // A tile's rows are too short for the processor to see the next one coming.
    const std::uint8_t* ahead = m_image.row(reflect(y + rowsAhead, m_image.height)) + offset;
    for (int i = 0; i < m_sourceSpan.inside * m_image.channels; i += cacheLine)
        __builtin_prefetch(ahead + i, 0, 2);
}

void TileScanner::smoothInto(const Plane& plane, Pixel* row) {
    const Span& in = m_sourceSpan;
    const Span& out = m_smoothedSpan;
    Pixel* const inside = row + out.before;
    if (m_plan->radius == 0) {
        std::copy_n(plane.source.front(), out.inside, inside);
    } else {
        m_kernels->smoothColumns(*m_plan, plane.source.data(), in.inside, m_sums + in.before);
        const auto mirror = [&](int i) {
            m_sums[i] = m_sums[reflect(in.first + i, m_image.width) - in.first];
        };
        for (int i = 0; i < in.before; ++i)
            mirror(i);
        for (int i = in.before + in.inside; i < in.count; ++i)
            mirror(i);
        m_kernels->smoothRow(*m_plan, m_sums, out.inside, inside);
    }
    std::fill(row, inside, inside[0]);
    std::fill(inside + out.inside, row + out.count, inside[out.inside - 1]);
}

void TileScanner::pushSmoothed(int y) {
    const int lastSourceRow = replicate(y, m_image.height) + m_plan->radius;
    const bool repeated = m_nextSourceRow > lastSourceRow; // Above and below the image.
    while (m_nextSourceRow <= lastSourceRow)
        pushSource(m_nextSourceRow++);

    const int count = m_smoothedSpan.count;
    for (int p = 0; p < m_plan->planes; ++p) {
        Plane& plane = m_planes[p];
        const Pixel* previous = plane.smoothed.back();
        Pixel* row = recycle(plane.smoothed);
        if (repeated)
            std::copy_n(previous, count, row);
        else
            smoothInto(plane, row);

        if (m_plan->params.gradient == Gradient::Wide) {
            if (m_smoothedRows == 0)
                std::fill_n(plane.windowSums, count, 0);
            const bool full = m_smoothedRows >= m_plan->params.aperture;
            m_kernels->slideSums(row, full ? plane.smoothed[retiredRows - 1] : nullptr, count,
                                 plane.windowSums);
        }
    }
    ++m_smoothedRows;
}

void TileScanner::pushGradients(int y) {
    const GradientRow& row = recycle(m_gradients);
    const Span& span = m_gradientSpan;
    const auto clear = [&](int first, int end) {
        const std::size_t bytes = hasLongMagnitudes(m_plan->params) ? 8 : 4;
        if (first < end)
            std::memset(static_cast<std::uint8_t*>(row.magnitude) + first * bytes, 0, (end - first) * bytes);
    };
    if (y < 0 || y >= m_image.height) {
        clear(0, span.count);
        return;
    }
    for (int p = 0; p < m_plan->planes; ++p) {
        const Plane& plane = m_planes[p];
        Pixel* sums = m_plan->params.gradient == Gradient::Wide ? plane.windowSums : m_sums;
        m_kernels->differentiate(*m_plan, plane.smoothed.data() + retiredRows, span.count, sums, m_spare,
                                 p == 0 ? row : m_otherPlane);
        if (p > 0)
            m_kernels->keepSteepest(*m_plan, m_otherPlane, span.count, row);
    }
    clear(0, span.before);
    clear(span.before + span.inside, span.count);
}

} // namespace framerace::canny
