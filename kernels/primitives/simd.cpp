// Highway compiles this file once for each instruction set.

#include "kernels/primitives/simd.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/primitives/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::primitives::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> f32;

void cube(const float* input, float* output, std::size_t count) {
    std::size_t at = 0;
    for (; at + hn::Lanes(f32) <= count; at += hn::Lanes(f32)) {
        const auto x = hn::LoadU(f32, input + at);
        hn::StoreU(hn::Mul(hn::Mul(x, x), x), f32, output + at);
    }
    for (; at < count; ++at)
        output[at] = input[at] * input[at] * input[at];
}

/// Combines `initial` with all elements, a whole number of times four vectors, in four independent chains.
auto fold(const float* input, std::size_t count, float initial, const auto& combine) {
    const std::size_t lanes = hn::Lanes(f32);
    auto a = hn::Set(f32, initial);
    auto b = a;
    auto c = a;
    auto d = a;
    for (const float* end = input + count; input < end; input += 4 * lanes) {
        a = combine(a, hn::LoadU(f32, input));
        b = combine(b, hn::LoadU(f32, input + lanes));
        c = combine(c, hn::LoadU(f32, input + 2 * lanes));
        d = combine(d, hn::LoadU(f32, input + 3 * lanes));
    }
    return combine(combine(a, b), combine(c, d));
}

using Vector = hn::Vec<decltype(f32)>;

struct Add {
    Vector operator()(Vector a, Vector b) const { return hn::Add(a, b); }
};

struct Least {
    Vector operator()(Vector a, Vector b) const { return hn::Min(a, b); }
};

double sum(const float* input, std::size_t count) {
    // Few enough additions in float to stay within sumTolerance at the worst.
    const std::size_t run = 4 * 64 * hn::Lanes(f32);
    double total = 0;
    std::size_t at = 0;
    for (; at + run <= count; at += run)
        total += hn::GetLane(hn::SumOfLanes(f32, fold(input + at, run, 0, Add())));
    const std::size_t rest = count - at - count % (4 * hn::Lanes(f32));
    total += hn::GetLane(hn::SumOfLanes(f32, fold(input + at, rest, 0, Add())));
    return std::accumulate(input + at + rest, input + count, total);
}

float min(const float* input, std::size_t count) {
    const std::size_t whole = count - count % (4 * hn::Lanes(f32));
    // Highway's portable MinOfLanes would turn infinity into the largest finite number.
    float lanes[hn::MaxLanes(f32)];
    hn::StoreU(fold(input, whole, input[0], Least()), f32, lanes);
    float least = *std::min_element(lanes, lanes + hn::Lanes(f32));
    for (std::size_t at = whole; at < count; ++at)
        least = std::min(least, input[at]);
    return least;
}

void scan(const float* input, float* output, std::size_t count, double before) {
    std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
    // Eight elements are summed among themselves, so only one addition in eight waits for the last.
    constexpr hn::FixedTag<float, 4> four;
    const auto prefixes = [&](const float* from) HWY_ATTR {
        const auto x = hn::LoadU(four, from);
        const auto pairs = hn::Add(x, hn::ShiftLeftLanes<1>(four, x));
        return hn::Add(pairs, hn::ShiftLeftLanes<2>(four, pairs));
    };
    for (; at + 8 <= count; at += 8) {
        const auto low = prefixes(input + at);
        const auto high = hn::Add(prefixes(input + at + 4), hn::Broadcast<3>(low));
        const auto base = hn::Set(four, static_cast<float>(before));
        hn::StoreU(hn::Add(base, low), four, output + at);
        hn::StoreU(hn::Add(base, high), four, output + at + 4);
        before += hn::GetLane(hn::Broadcast<3>(high));
    }
#endif
    for (; at < count; ++at)
        output[at] = static_cast<float>(before += input[at]);
}

void integrateRow(const std::uint8_t* pixels, const std::uint32_t* above, std::uint32_t* row, int count) {
    int x = 0;
    std::uint32_t total = 0;
#if HWY_TARGET != HWY_SCALAR
    constexpr hn::FixedTag<std::uint16_t, 8> eight;
    constexpr hn::FixedTag<std::uint32_t, 4> four;
    auto before = hn::Zero(four);
    for (; x + 8 <= count; x += 8) {
        auto sums = hn::PromoteTo(eight, hn::LoadU(hn::FixedTag<std::uint8_t, 8>(), pixels + x));
        sums = hn::Add(sums, hn::ShiftLeftLanes<1>(eight, sums));
        sums = hn::Add(sums, hn::ShiftLeftLanes<2>(eight, sums));
        sums = hn::Add(sums, hn::ShiftLeftLanes<4>(eight, sums));
        const auto low = hn::ZipLower(four, sums, hn::Zero(eight));
        const auto high = hn::ZipUpper(four, sums, hn::Zero(eight));
        hn::StoreU(hn::Add(hn::Add(low, before), hn::LoadU(four, above + x)), four, row + x);
        hn::StoreU(hn::Add(hn::Add(high, before), hn::LoadU(four, above + x + 4)), four, row + x + 4);
        before = hn::Add(before, hn::Broadcast<3>(high));
    }
    total = hn::GetLane(before);
#endif
    for (; x < count; ++x)
        row[x] = above[x] + (total += pixels[x]);
}

const Simd* simdTable() {
    static constexpr Simd table{cube, sum, min, scan, integrateRow};
    return &table;
}

} // namespace
} // namespace framerace::primitives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::primitives {

HWY_EXPORT(simdTable);

const Simd& simd() {
    return *HWY_DYNAMIC_DISPATCH(simdTable)();
}

} // namespace framerace::primitives
#endif
