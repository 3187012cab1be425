// The pyramid and the integral images of one tile.

#include "kernels/cascade/cpu_tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cascade/cpu_tables.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::cascade::HWY_NAMESPACE {

namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::int32_t, maxLanes>;
using Ints = hn::Vec<Tag>;
constexpr Tag d;
constexpr int lanes = hn::MaxLanes(d);

HWY_INLINE Ints load(const std::uint32_t* from) {
    return hn::LoadU(d, reinterpret_cast<const std::int32_t*>(from));
}

HWY_INLINE void store(Ints values, std::uint32_t* to) {
    hn::StoreU(values, d, reinterpret_cast<std::int32_t*>(to));
}

/// Running sums across the lanes and from one vector to the next.
class Scan {
public:
    Scan() : m_last(hn::IndicesFromVec(d, hn::Set(d, lanes - 1))) {
        for (int step = 0; step < steps; ++step) {
            m_earlier[step] = hn::IndicesFromVec(d, hn::Max(hn::Iota(d, -(1 << step)), hn::Zero(d)));
            m_missing[step] = hn::FirstN(d, 1 << step);
        }
    }

    /// For each lane, `carry` plus the lanes before it. Adds all lanes to `carry`.
    HWY_INLINE Ints before(Ints values, Ints& carry) const {
        Ints sums = values;
#pragma GCC unroll 4
        for (int step = 0; step < steps; ++step)
            sums += hn::IfThenZeroElse(m_missing[step], hn::TableLookupLanes(sums, m_earlier[step]));
        const Ints result = carry + (sums - values);
        carry += hn::TableLookupLanes(sums, m_last);
        return result;
    }

private:
    static constexpr int steps = hwy::CeilLog2(lanes);
    using Indices = decltype(hn::IndicesFromVec(d, hn::Zero(d)));

    Indices m_last;
    Indices m_earlier[steps + 1];
    hn::Mask<Tag> m_missing[steps + 1];
};

/// The resize is exact in integers, so it can blend vertically first, where the pixels are contiguous.
void blendRows(const ImageView& gray, Tap row, int first, int count, std::uint16_t* line) {
    constexpr hn::CappedTag<std::uint16_t, 2 * maxLanes> wide;
    constexpr hn::Rebind<std::uint8_t, decltype(wide)> narrow;
    const std::uint8_t* upper = gray.row(row.index()) + first;
    const std::uint8_t* lower = upper + gray.stride;
    const auto upperWeight = hn::Set(wide, static_cast<std::uint16_t>(Tap::one - row.weight()));
    const auto lowerWeight = hn::Set(wide, static_cast<std::uint16_t>(row.weight()));
    for (int x = 0; x < count; x += hn::MaxLanes(wide))
        hn::StoreU(hn::PromoteTo(wide, hn::LoadU(narrow, upper + x)) * upperWeight +
                       hn::PromoteTo(wide, hn::LoadU(narrow, lower + x)) * lowerWeight,
                   wide, line + x);
}

/// One gather fetches both neighbours. `taps` are packed like a Tap, with the index in bytes.
HWY_INLINE Ints sample(const std::uint16_t* line, const std::int32_t* taps) {
    const Ints packed = hn::LoadU(d, taps);
    const Ints pair = hn::GatherOffset(d, reinterpret_cast<const std::int32_t*>(line),
                                       hn::ShiftRight<Tap::weightBits>(packed));
    const Ints first = pair & hn::Set(d, 0xFFFF);
    const Ints second = hn::ShiftRight<16>(pair) & hn::Set(d, 0xFFFF);
    const Ints weight = packed & hn::Set(d, (1 << Tap::weightBits) - 1);
    return hn::ShiftRight<16>(hn::ShiftLeft<8>(first) + (second - first) * weight + hn::Set(d, 32768));
}

/// What is needed of a tile's tables.
struct Extent {
    int perPhase = 0; ///< Entries in each phase of a row.
    int rows = 0;     ///< Of pixels.
    int firstSource = 0;
    int sources = 0; ///< The input's columns under the tile.
};

template <int Step, bool Squares>
void integrate(const LevelSource& source, int firstRow, const Extent extent, const CpuTables shape,
               std::uint32_t* tables, TableScratch& scratch) {
    const Scan scan;
    const int pitch = shape.layout.pitch;
    const int odd = shape.layout.phasePitch;
    std::uint16_t* line = scratch.line.data();
    const std::int32_t* taps = scratch.taps.data();
    const auto addRow = [&](Ints evens, Ints odds, Ints& carry, std::uint32_t* entry) HWY_ATTR {
        const Ints left = scan.before(Step == 2 ? evens + odds : evens, carry);
        store(load(entry - pitch) + left, entry);
        if constexpr (Step == 2)
            store(load(entry + odd - pitch) + left + evens, entry + odd);
    };
    std::fill_n(tables, pitch, 0);
    if constexpr (Squares)
        std::fill_n(tables + shape.squares, pitch, 0);
    for (int y = 0; y < extent.rows; ++y) {
        blendRows(source.gray, source.rows[firstRow + y], extent.firstSource, extent.sources, line);
        std::uint32_t* row = tables + (y + 1) * pitch;
        Ints sum = hn::Zero(d);
        [[maybe_unused]] Ints squares = hn::Zero(d);
        for (int at = 0; at < extent.perPhase; at += lanes) {
            const Ints evens = sample(line, taps + at);
            const Ints odds = Step == 2 ? sample(line, taps + odd + at) : evens;
            addRow(evens, odds, sum, row + at);
            if constexpr (Squares)
                addRow(evens * evens, odds * odds, squares, row + shape.squares + at);
        }
    }
}

/// As primitives::tiltedIntegral(), except that a diagonal may start with any value: a rectangle has two
/// corners on each of its diagonals, with opposite signs.
void addTilted(const Extent extent, const Layout layout, std::uint32_t* tables, TableScratch& scratch) {
    // The running sums of pixel x in row y are at x + y and x - y, sorted into phases like the entries.
    const int length = layout.phasePitch + extent.rows + 1;
    scratch.diagonals.assign(2 * layout.phases * length, 0);
    const auto diagonal = [&](int side, int position) {
        return &scratch.diagonals[(side * layout.phases + position % layout.phases) * length +
                                  position / layout.phases];
    };
    std::fill_n(tables + layout.tilted, layout.pitch, 0);
    for (int y = 1; y <= extent.rows; ++y) {
        for (int phase = 0; phase < layout.phases; ++phase) {
            std::uint32_t* row = tables + layout.at(phase, y);
            std::uint32_t* right = diagonal(0, phase + y);
            std::uint32_t* left = diagonal(1, phase + 1 + extent.rows - y);
            for (int at = 0; at < extent.perPhase; at += lanes) {
                const Ints pixelsBefore = load(row + at) - load(row + at - layout.pitch);
                store(load(right + at) + pixelsBefore, right + at);
                store(load(left + at) + pixelsBefore, left + at);
            }
        }
        for (int phase = 0; phase < layout.phases; ++phase) {
            std::uint32_t* row = tables + layout.tilted + layout.at(phase, y);
            const std::uint32_t* right = diagonal(0, phase + y);
            const std::uint32_t* left = diagonal(1, phase + extent.rows - y);
            for (int at = 0; at < extent.perPhase; at += lanes)
                store(load(right + at) - load(left + at), row + at);
        }
    }
}

} // namespace

void fillTablesFor(const LevelSource& source, const Box& windows, const ProgramView& program,
                   const CpuTables& shape, std::uint32_t* tables, TableScratch& scratch) {
    const int step = shape.layout.phases;
    const int firstColumn = windows.x * step;
    const int lastColumn = firstColumn + (windows.width - 1) * step + program.window.width - 1;
    const int firstSource = source.columns[firstColumn].index();
    const Extent extent{windows.width + program.window.width / step,
                        (windows.height - 1) * step + program.window.height, firstSource,
                        source.columns[lastColumn].index() + 2 - firstSource};
    scratch.line.resize(std::max<std::size_t>(scratch.line.size(), extent.sources + 2 * maxLanes));
    scratch.taps.resize(shape.layout.pitch);
    for (int phase = 0; phase < step; ++phase) {
        for (int at = 0; at < shape.layout.phasePitch; ++at) {
            const Tap tap = source.columns[std::min(firstColumn + at * step + phase, lastColumn)];
            scratch.taps[phase * shape.layout.phasePitch + at] =
                2 * (tap.index() - firstSource) << Tap::weightBits | static_cast<int>(tap.weight());
        }
    }
    const auto fill = step == 2 ? (program.lbp ? integrate<2, false> : integrate<2, true>)
                                : (program.lbp ? integrate<1, false> : integrate<1, true>);
    fill(source, windows.y * step, extent, shape, tables, scratch);
    if (program.tilted)
        addTilted(extent, shape.layout, tables, scratch);
}

/// normaliserOf() across the lanes.
WindowSet measureContrastFor(const ProgramView& program, const CpuTables& shape, CpuTile& tile) {
    constexpr hn::CappedTag<double, maxLanes / 2> wide;
    constexpr hn::Rebind<std::int32_t, decltype(wide)> ints;
    constexpr hn::Rebind<float, decltype(wide)> floats;
    const Box& inner = program.inner;
    const std::array corners{shape.layout.at(inner.x, inner.y),
                             shape.layout.at(inner.x + inner.width, inner.y),
                             shape.layout.at(inner.x, inner.y + inner.height),
                             shape.layout.at(inner.x + inner.width, inner.y + inner.height)};
    const auto sumAt = [&](const std::uint32_t* origin) HWY_ATTR {
        const auto* at = reinterpret_cast<const std::int32_t*>(origin);
        return hn::LoadU(ints, at + corners[0]) - hn::LoadU(ints, at + corners[1]) -
               hn::LoadU(ints, at + corners[2]) + hn::LoadU(ints, at + corners[3]);
    };
    const auto area = hn::Set(wide, static_cast<double>(inner.size().area()));
    WindowSet lively{};
    for (int row = 0; row < tile.windows.height; ++row) {
        std::uint64_t bits = 0;
        for (int column = 0; column < tile.windows.width; column += hn::MaxLanes(wide)) {
            const std::uint32_t* origin = tile.origin + row * tile.rowStride + column;
            const auto sum = hn::PromoteTo(wide, sumAt(origin));
            // The squares are unsigned, and only signed integers convert.
            const auto shifted = sumAt(origin + shape.squares) ^ hn::SignBit(ints);
            const auto spread = area * (hn::PromoteTo(wide, shifted) + hn::Set(wide, 0x1p31)) - sum * sum;
            // A spread below 1 is not positive; 1 in its place fails the test below just the same.
            const auto one = hn::Set(wide, 1.0);
            const auto normaliser = hn::DemoteTo(floats, one / hn::Sqrt(hn::Max(spread, one)));
            hn::StoreU(normaliser, floats, &tile.normalisers[row * cpuTileSide + column]);
            std::uint8_t passed[8] = {};
            hn::StoreMaskBits(wide, area * hn::PromoteTo(wide, normaliser) < hn::Set(wide, 0.1), passed);
            bits |= std::uint64_t{passed[0]} << column;
        }
        lively[row] = bits & firstWindows(tile.windows.width);
    }
    return lively;
}

} // namespace framerace::cascade::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::cascade {

HWY_EXPORT(fillTablesFor);
HWY_EXPORT(measureContrastFor);

CpuTables::CpuTables(const Model& model, int step) {
    layout.phases = step;
    layout.phasePitch = roundUp(cpuTileSide + model.window.width / step, maxLanes);
    layout.pitch = step * layout.phasePitch;
    const int table = layout.pitch * ((cpuTileSide - 1) * step + model.window.height + 1);
    squares = table;
    layout.tilted = 2 * table;
    entries = table * (hasTiltedFeatures(model) ? 3 : 2) + maxLanes;
}

void fillTables(const LevelSource& source, const Box& windows, const ProgramView& program,
                const CpuTables& shape, std::uint32_t* tables, TableScratch& scratch) {
    HWY_DYNAMIC_DISPATCH(fillTablesFor)(source, windows, program, shape, tables, scratch);
}

WindowSet measureContrast(const ProgramView& program, const CpuTables& shape, CpuTile& tile) {
    return HWY_DYNAMIC_DISPATCH(measureContrastFor)(program, shape, tile);
}

} // namespace framerace::cascade
#endif
