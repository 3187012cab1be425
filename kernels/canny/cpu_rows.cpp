// Highway compiles this file once for each instruction set.

#include "kernels/canny/cpu_rows.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/canny/cpu_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::canny::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Pixel = RowKernels::Pixel;
using Word = RowKernels::Word;

constexpr int wordBits = 64;
constexpr hn::CappedTag<std::uint8_t, 64> u8;
constexpr hn::CappedTag<std::uint16_t, 32> u16;
constexpr hn::CappedTag<std::int16_t, 32> i16;
constexpr hn::CappedTag<std::int32_t, 16> i32;
constexpr hn::CappedTag<Word, 8> u64;
using Pixels = hn::Vec<decltype(u16)>;
using Ints = hn::Vec<decltype(i32)>;

template <typename Tag>
HWY_INLINE int lanes(Tag tag) {
    return static_cast<int>(hn::Lanes(tag));
}

HWY_INLINE Ints loadInts(const std::int32_t* values) {
    return hn::LoadU(i32, values);
}

template <typename Short>
HWY_INLINE Ints loadInts(const Short* values) {
    return hn::PromoteTo(i32, hn::LoadU(hn::Rebind<Short, decltype(i32)>(), values));
}

HWY_INLINE void storeInts(Ints ints, std::int32_t* values) {
    hn::StoreU(ints, i32, values);
}

HWY_INLINE void storeInts(Ints ints, std::int16_t* values) {
    const hn::Rebind<std::int16_t, decltype(i32)> half;
    hn::StoreU(hn::DemoteTo(half, ints), half, values);
}

#include "kernels/canny/cpu_smoothing-inl.h"

#include "kernels/canny/cpu_gradient-inl.h"

template <bool Down>
HWY_INLINE void sweepOneWay(Word* strong, Word* weak, std::ptrdiff_t stride, std::ptrdiff_t count) {
    constexpr int stepsAlongRow = 3;
    const std::ptrdiff_t vectors = divUp<std::ptrdiff_t>(count, lanes(u64));
    for (std::ptrdiff_t vector = 0; vector < vectors; ++vector) {
        const std::ptrdiff_t i = (Down ? vector : vectors - 1 - vector) * lanes(u64);
        const auto open = hn::LoadU(u64, weak + i);
        const auto known = hn::LoadU(u64, strong + i);
        auto reached = hn::Or(known, hn::LoadU(u64, strong + i + (Down ? -stride : stride)));
        for (int step = 0; step < stepsAlongRow; ++step)
            reached = hn::And(open, hn::Or3(reached, hn::Add(reached, reached), hn::ShiftRight<1>(reached)));
        reached = hn::Or(reached, hn::AndNot(hn::Add(open, reached), open)); // As in fillUp().
        hn::StoreU(hn::Or(known, reached), u64, strong + i);
        hn::StoreU(hn::AndNot(reached, open), u64, weak + i);
    }
}

void sweep(Word* strong, Word* weak, std::ptrdiff_t stride, std::ptrdiff_t count) {
    sweepOneWay<true>(strong, weak, stride, count);
    sweepOneWay<false>(strong, weak, stride, count);
}

void expandBits(const Word* bits, int count, std::uint8_t* bytes) {
    int x = 0;
    for (; x + lanes(u8) <= count; x += lanes(u8)) {
        const Word part = bits[x / wordBits] >> x % wordBits;
        const auto mask = hn::LoadMaskBits(u8, reinterpret_cast<const std::uint8_t*>(&part));
        hn::StoreU(hn::VecFromMask(u8, mask), u8, bytes + x);
    }
    for (; x < count; ++x)
        bytes[x] = (bits[x / wordBits] >> x % wordBits & 1) * 255;
}

const RowKernels* kernelTable() {
    static constexpr RowKernels table{load,         smoothColumns, smoothRow, differentiate, slideSums,
                                      keepSteepest, suppress,      sweep,     expandBits};
    return &table;
}

} // namespace
} // namespace framerace::canny::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::canny {

HWY_EXPORT(kernelTable);

const RowKernels& rowKernels() {
    return *HWY_DYNAMIC_DISPATCH(kernelTable)();
}

} // namespace framerace::canny
#endif
