#pragma once

// The one rule that brings deep, signed and float samples to 8 bits. It is all in this header, since modules
// that are loaded on first use need it too.

#include "engine/model/message.h"
#include "engine/model/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace framerace {

/// How samples become 8-bit values.
struct SampleScaling {
    SampleRange range{0, 255};
    /// Empty for unsigned samples that use the range of their type, and for a range that the user gave.
    Message note;

    /// Values outside the range become black or white, and NaN becomes black.
    std::uint8_t operator()(double sample) const {
        const double scaled = (sample - range.low) * 255 / (range.high - range.low) + 0.5;
        return scaled >= 255 ? 255 : scaled >= 0 ? static_cast<std::uint8_t>(scaled) : 0;
    }
};

/// Looks at the samples of a picture, or of several that are to be scaled alike, and chooses their scaling.
/// T is the samples' own type, such as std::uint16_t or float.
template <typename T>
class RangeFinder {
public:
    /// About `count` samples will be added, of which `bits` bits count.
    explicit RangeFinder(std::size_t count, int bits = sizeof(T) * 8)
        : m_tail(static_cast<std::size_t>(std::sqrt(count) / 4) + 1), m_bits(bits) {}

    /// Samples that are `missing` do not count.
    void add(std::span<const T> samples, const std::optional<double>& missing = {}) {
        for (const T sample : samples) {
            // Beside NaN and infinity, maps mark missing values with the largest float.
            if (std::is_floating_point_v<T> && !(std::abs(static_cast<double>(sample)) < 1e38))
                continue;
            if (missing && (std::is_same_v<T, float> ? static_cast<float>(*missing) : *missing) == sample)
                continue;
            keep(m_lowest, sample, std::less<T>());
            keep(m_highest, sample, std::greater<T>());
        }
    }

    /// Samples that span a quarter or more of a usual range, such as 0 to 65535 or, as floats, 0 to 1, are
    /// scaled by that range. Any others are stretched from the lowest to the highest. A few samples that lie
    /// far from all others do not count.
    SampleScaling scaling() const {
        std::int64_t ignored = 0;
        const SampleRange found = bulk(ignored);
        const SampleRange range = usualRange(found).value_or(
            SampleRange{found.low, found.high > found.low ? found.high : found.low + 1});
        if (std::is_unsigned_v<T> && usualRange(found))
            return {range, {}};
        const char* kind = std::is_floating_point_v<T> ? "float " : std::is_signed_v<T> ? "signed " : "";
        std::string text = fmt::format("{}-bit {}values from {:.10g} to {:.10g} were scaled to 0 to 255",
                                       m_bits, kind, shown(range.low), shown(range.high));
        if (ignored > 0)
            text += fmt::format(", ignoring {} far outside", ignored);
        return {range, Message(text, {{{"range", std::nullopt}, "sets other limits"}})};
    }

private:
    /// `heap` holds the m_tail samples that come first in the order, with the last of them on top.
    template <typename Order>
    void keep(std::vector<T>& heap, T sample, Order before) const {
        if (heap.size() == m_tail) {
            if (!before(sample, heap.front()))
                return;
            std::ranges::pop_heap(heap, before);
            heap.pop_back();
        }
        heap.push_back(sample);
        std::ranges::push_heap(heap, before);
    }

    /// The range of the samples, without those of the two tails that are further from the rest than it is
    /// wide.
    SampleRange bulk(std::int64_t& ignored) const {
        if (m_lowest.empty())
            return {0, 0};
        const SampleRange core{static_cast<double>(m_lowest.front()), static_cast<double>(m_highest.front())};
        const double reach = core.high > core.low ? core.high - core.low : HUGE_VAL;
        SampleRange found{HUGE_VAL, -HUGE_VAL};
        for (const auto* tail : {&m_lowest, &m_highest}) {
            for (const double sample : *tail) {
                if (sample < core.low - reach || sample > core.high + reach)
                    ++ignored;
                else
                    found = {std::min(found.low, sample), std::max(found.high, sample)};
            }
        }
        return found;
    }

    std::optional<SampleRange> usualRange(const SampleRange& found) const {
        const auto fills = [&](double top) {
            const double width = found.high - found.low;
            return found.low >= 0 && found.high <= top && (width >= top / 4 || width == 0);
        };
        const std::vector<double> tops = std::is_floating_point_v<T> ? std::vector{1.0, 255.0}
                                         : std::is_signed_v<T>       ? std::vector{255.0}
                                                                     : std::vector{std::exp2(m_bits) - 1};
        const auto top = std::ranges::find_if(tops, fills);
        return top != tops.end() ? std::optional(SampleRange{0, *top}) : std::nullopt;
    }

    /// Drops the digits that a float does not have.
    static double shown(double value) {
        if (!std::is_floating_point_v<T> || value == 0)
            return value;
        const double unit = std::pow(10, std::floor(std::log10(std::abs(value))) - 5);
        return std::round(value / unit) * unit;
    }

    std::size_t m_tail;
    int m_bits;
    std::vector<T> m_lowest;
    std::vector<T> m_highest;
};

} // namespace framerace
