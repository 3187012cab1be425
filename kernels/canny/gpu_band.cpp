#include "kernels/canny/gpu_band.h"

namespace framerace::canny::gpu {

namespace {

constexpr std::size_t bufferAlignment = 256;
constexpr int sectorBytes = 32;

Planes planesFor(Rows rows, int pitch) {
    return {nullptr, rows.begin, static_cast<unsigned>(pitch),
            static_cast<std::size_t>(pitch) * rows.count()};
}

} // namespace

Filter::Filter(const Plan& plan)
    : radius(plan.radius),
      half(plan.tapTotal * plan.tapTotal / 2),
      dividesByShift(plan.tapTotal == gaussianTotal),
      divider(plan.tapTotal * plan.tapTotal) {
    const int reach = divUp(radius, 4);
    for (int word = 0; word <= 2 * reach; ++word)
        for (int output = 0; output < 4; ++output)
            for (int byte = 0; byte < 4; ++byte)
                alongRows[word].at[output] |= plan.tap(4 * (word - reach) + byte - output + radius)
                                              << 8 * byte;
    for (int pair = 0; pair <= radius; ++pair)
        downColumns[pair] = plan.tap(2 * pair) | plan.tap(2 * pair + 1) << 8 | plan.tap(2 * pair - 1) << 16 |
                            plan.tap(2 * pair) << 24;
    for (int entry = 0; entry < distances; ++entry)
        for (int byte = 0; byte < 4; ++byte)
            byDistance[entry] |= plan.tap(entry - distances / 2 + byte + radius) << 8 * byte;
}

TileSmoother::TileSmoother(const Smoothing& smoothing, Rows rows)
    : m_from(canApply(smoothing.filter) ? smoothing.from : smoothing.to),
      m_size(smoothing.size),
      m_radius(canApply(smoothing.filter) ? smoothing.filter.radius : 0),
      m_lastRow(std::min(rows.end + SmoothedTile::margin, m_size.height) - 1 + m_radius),
      m_lastAlignedLeft(m_from.pitch % sizeof(Pair) == 0 ? m_size.width - 4 * SourceTile::words : -1),
      m_lastAlignedTop(std::min(m_lastRow + 1, m_size.height) - 4 * SourceTile::quads) {
    const Filter& filter = smoothing.filter;
    std::copy_n(filter.byDistance + Filter::distances / 2 - farthest, std::size(m_byDistance), m_byDistance);
    std::copy_n(filter.downColumns, std::size(m_downColumns), m_downColumns);
}

TileSearch::TileSearch(const PeakSearch& search, const Smoothing& smoothing)
    : smoother(smoothing, search.rows),
      cells(search.cells),
      rows(search.rows),
      size(search.size),
      m_norm(search.norm) {
    // This rounds only thresholds that are above every gradient.
    const float unit = m_norm == Norm::L2 ? Halves::unit * Halves::unit : Halves::unit;
    m_low = unit * static_cast<float>(search.low);
    m_highAboveLow = unit * static_cast<float>(search.high - search.low);
    // No gradient is longer than |x| + |y|.
    const auto low = static_cast<double>(search.low);
    const int length = static_cast<int>(m_norm == Norm::L2 ? std::sqrt(low) : low);
    m_plainLimit = {0x10001U * std::min(length, Halves::largest)};
}

BandLayout::BandLayout(const Plan& plan, Size size, int channels, Rows rows)
    : m_rows(rows),
      m_smoothedHalo(1 + plan.gradientRadius()),
      m_sourceHalo(m_smoothedHalo + plan.radius),
      m_unpacks(channels > 1 || size.width % 4 != 0) {
    const Rows source = rows.widened(m_sourceHalo, size.height);
    const Planes uploaded = planesFor(source, size.width * channels);
    const Planes unpacked = planesFor(source, roundUp(size.width, 4));
    // Rows on whole sectors are quicker to write, but would waste too much of a narrow image.
    const int alignment = size.width > sectorBytes ? sectorBytes : peakColumns;
    const Planes smoothed = planesFor(rows.widened(m_smoothedHalo, size.height),
                                      roundUp(size.width + 2 * smoothedMargin, alignment));
    m_unpackedOffset = m_unpacks ? roundUp(uploaded.planeBytes, bufferAlignment) : 0;
    m_smoothedOffset =
        roundUp(m_unpackedOffset + plan.planes * unpacked.planeBytes + smoothedMargin, bufferAlignment);

    m_unpacking = {uploaded, unpacked, {}, size.width, channels, plan.planes};
    m_smoothing = {unpacked, smoothed, {}, size, plan.planes, Filter(plan)};
    m_search = {.smoothed = smoothed,
                .size = size,
                .planes = plan.planes,
                .gradient = plan.params.gradient,
                .aperture = plan.params.aperture,
                .norm = plan.params.norm,
                .low = plan.low,
                .high = plan.high};
    m_smoothes = !searchesTiles() || !TileSmoother::canApply(m_smoothing.filter);
    m_bytes = m_smoothedOffset + (m_smoothes ? plan.planes * smoothed.planeBytes : 0);
}

void BandLayout::place(std::uint8_t* memory, Cells cells) {
    m_unpacking.from.data = memory;
    m_unpacking.to.data = m_smoothing.from.data = memory + m_unpackedOffset;
    m_smoothing.to.data = m_search.smoothed.data = memory + m_smoothedOffset;
    m_search.cells = cells;
}

Rows BandLayout::addedRows(Rows chunk, int halo) const {
    const Rows needed = chunk.widened(halo, m_search.size.height);
    return {chunk.begin == m_rows.begin ? needed.begin : std::min(chunk.begin + halo, needed.end),
            needed.end};
}

Unpacking BandLayout::unpacking(Rows chunk) const {
    Unpacking work = m_unpacking;
    work.rows = m_unpacks ? sourceRows(chunk) : Rows{};
    return work;
}

Smoothing BandLayout::smoothing(Rows chunk) const {
    Smoothing work = m_smoothing;
    work.rows = m_smoothes ? addedRows(chunk, m_smoothedHalo) : Rows{};
    return work;
}

PeakSearch BandLayout::peakSearch(Rows chunk, int rowsPerThread) const {
    PeakSearch work = m_search;
    work.rows = chunk;
    work.rowsPerThread = rowsPerThread;
    return work;
}

Rows shareOf(Rows rows, int index, int count) {
    const std::int64_t tiles = divUp(rows.count(), tileRows);
    const auto edge = [&](int i) {
        return std::min(rows.end,
                        rows.begin + tileRows * static_cast<int>(divUp<std::int64_t>(tiles * i, count)));
    };
    return {edge(index), edge(index + 1)};
}

} // namespace framerace::canny::gpu
