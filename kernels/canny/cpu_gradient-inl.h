// Part of cpu_rows.cpp, included once for each instruction set: from smoothed pixels to peaks.

template <typename Slope, typename Magnitude>
struct TypedRow {
    explicit TypedRow(const GradientRow& row)
        : x(static_cast<Slope*>(row.x)),
          y(static_cast<Slope*>(row.y)),
          magnitude(static_cast<Magnitude*>(row.magnitude)) {}

    Slope* x;
    Slope* y;
    Magnitude* magnitude;
};
using ShortRow = TypedRow<std::int16_t, std::int32_t>;
using IntRow = TypedRow<std::int32_t, std::int32_t>;
using LongRow = TypedRow<std::int32_t, std::int64_t>;

HWY_INLINE Ints squaredLength(const std::int32_t* x, const std::int32_t* y) {
    return hn::Add(hn::Mul(loadInts(x), loadInts(x)), hn::Mul(loadInts(y), loadInts(y)));
}

HWY_INLINE Ints squaredLength(const std::int16_t* x, const std::int16_t* y) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(i32, *x * *x + *y * *y);
#else
    const auto pairs = hn::Or(loadInts(reinterpret_cast<const Pixel*>(x)), hn::ShiftLeft<16>(loadInts(y)));
    return addPairDots(hn::Zero(i32), pairs, pairs);
#endif
}

template <typename Row>
void measure(Norm norm, Row row, int count) {
    if (norm == Norm::L2) {
        for (int x = 0; x < count; x += lanes(i32))
            storeInts(squaredLength(row.x + x, row.y + x), row.magnitude + x);
    } else {
        for (int x = 0; x < count; x += lanes(i32))
            storeInts(hn::Add(hn::Abs(loadInts(row.x + x)), hn::Abs(loadInts(row.y + x))), row.magnitude + x);
    }
}

inline void measure(Norm norm, LongRow row, int count) {
    for (int i = 0; i < count; ++i) {
        const std::int64_t x = std::abs(row.x[i]);
        const std::int64_t y = std::abs(row.y[i]);
        row.magnitude[i] = norm == Norm::L2 ? x * x + y * y : x + y;
    }
}

/// Sobel's two filters over the vectors at(0) to at(Aperture - 1).
template <int Aperture, typename Tag, typename At>
HWY_INLINE auto sobelSmooth(Tag tag, const At& at) {
    if constexpr (Aperture == 3) {
        return hn::Add(hn::Add(at(0), at(2)), hn::Add(at(1), at(1)));
    } else {
        auto sum = hn::Mul(at(Aperture / 2), hn::Set(tag, sobelSmoothing(Aperture, Aperture / 2)));
        sum = hn::Add(sum, hn::Add(at(0), at(Aperture - 1)));
        sum = hn::Add(sum, hn::Mul(hn::Add(at(1), at(Aperture - 2)), hn::Set(tag, Aperture - 1)));
        if constexpr (Aperture == 7)
            sum = hn::Add(sum, hn::Mul(hn::Add(at(2), at(4)), hn::Set(tag, 15)));
        return sum;
    }
}

template <int Aperture, typename At>
HWY_INLINE auto sobelDerive(const At& at) {
    const auto outer = hn::Sub(at(Aperture - 1), at(0));
    if constexpr (Aperture == 3) {
        return outer;
    } else if constexpr (Aperture == 5) {
        return hn::Add(outer, hn::ShiftLeft<1>(hn::Sub(at(3), at(1))));
    } else {
        const auto inner = hn::Sub(at(4), at(2));
        return hn::Add(hn::Add(outer, inner), hn::ShiftLeft<2>(hn::Add(inner, hn::Sub(at(5), at(1)))));
    }
}

/// Divides by 16, rounding halves to even.
HWY_INLINE Ints scaleAperture7(Ints slope) {
    const auto odd = hn::And(hn::ShiftRight<4>(slope), hn::Set(i32, 1));
    return hn::ShiftRight<4>(hn::Add(hn::Add(slope, odd), hn::Set(i32, 7)));
}

template <int Aperture, typename Row>
void sobel(const Pixel* const* rows, int count, Pixel* sums, Pixel* spare, Row out) {
    auto* const smoothed = reinterpret_cast<std::int16_t*>(sums);
    auto* const derived = reinterpret_cast<std::int16_t*>(spare);
    std::array<const Pixel*, Aperture> row;
    std::copy_n(rows, Aperture, row.begin());
    for (int x = 0; x < count + Aperture - 1; x += lanes(i16)) {
        const auto at = [&](int i) HWY_ATTR { return hn::BitCast(i16, hn::LoadU(u16, row[i] + x)); };
        const auto smooth = sobelSmooth<Aperture>(i16, at);
        const auto derive = sobelDerive<Aperture>(at);
        hn::StoreU(smooth, i16, smoothed + x);
        hn::StoreU(derive, i16, derived + x);
    }
    if constexpr (Aperture < 7) {
        for (int x = 0; x < count; x += lanes(i16)) {
            const auto smoothedAt = [&](int i) HWY_ATTR { return hn::LoadU(i16, smoothed + x + i); };
            const auto derivedAt = [&](int i) HWY_ATTR { return hn::LoadU(i16, derived + x + i); };
            hn::StoreU(sobelDerive<Aperture>(smoothedAt), i16, out.x + x);
            hn::StoreU(sobelSmooth<Aperture>(i16, derivedAt), i16, out.y + x);
        }
    } else {
        for (int x = 0; x < count; x += lanes(i32)) {
            const auto smoothedAt = [&](int i) HWY_ATTR { return loadInts(smoothed + x + i); };
            const auto derivedAt = [&](int i) HWY_ATTR { return loadInts(derived + x + i); };
            storeInts(scaleAperture7(sobelDerive<Aperture>(smoothedAt)), out.x + x);
            storeInts(scaleAperture7(sobelSmooth<Aperture>(i32, derivedAt)), out.y + x);
        }
    }
}

inline void wide(int aperture, const Pixel* const* rows, int count, const Pixel* sums, IntRow out) {
    const int last = aperture - 1;
    const Pixel* top = rows[0];
    const Pixel* bottom = rows[last];
    const auto rise = [&](int x) HWY_ATTR { return hn::Sub(loadInts(bottom + x), loadInts(top + x)); };
    for (int x = 0; x < count; x += lanes(i32)) {
        storeInts(hn::Sub(loadInts(sums + x + last), loadInts(sums + x)), out.x + x);
        storeInts(hn::Sub(rise(x + aperture), rise(x)), out.y + x); // The change from x to x + 1.
    }
    int slope = 0;
    for (int x = 0; x < aperture; ++x)
        slope += bottom[x] - top[x];
    for (int x = 0; x < count; ++x)
        slope += std::exchange(out.y[x], slope);
}

/// Calls `action` with the row type that the parameters need.
template <typename Action>
HWY_INLINE void withRowType(const Params& params, const GradientRow& row, const Action& action) {
    if (hasShortGradients(params))
        action(ShortRow(row));
    else if (hasLongMagnitudes(params))
        action(LongRow(row));
    else
        action(IntRow(row));
}

inline void differentiate(const Plan& plan, const Pixel* const* rows, int count, Pixel* sums, Pixel* spare,
                          const GradientRow& out) {
    const Params& params = plan.params;
    if (params.gradient == Gradient::Wide)
        wide(params.aperture, rows, count, sums, IntRow(out));
    else if (params.aperture == 3)
        sobel<3>(rows, count, sums, spare, ShortRow(out));
    else if (params.aperture == 5)
        sobel<5>(rows, count, sums, spare, ShortRow(out));
    else
        sobel<7>(rows, count, sums, spare, IntRow(out));
    withRowType(params, out, [&](auto row) HWY_ATTR { measure(params.norm, row, count); });
}

inline void slideSums(const Pixel* entering, const Pixel* leaving, int count, Pixel* sums) {
    for (int x = 0; x < count; x += lanes(u16)) {
        const auto sum = hn::Add(hn::LoadU(u16, sums + x), hn::LoadU(u16, entering + x));
        hn::StoreU(leaving != nullptr ? hn::Sub(sum, hn::LoadU(u16, leaving + x)) : sum, u16, sums + x);
    }
}

template <typename Row>
void keepSteepestOf(Row other, int count, Row best) {
    for (int x = 0; x < count; x += lanes(i32)) {
        const auto steeper = hn::Gt(loadInts(other.magnitude + x), loadInts(best.magnitude + x));
        const auto keep = [&](const auto* from, auto* to) HWY_ATTR {
            storeInts(hn::IfThenElse(steeper, loadInts(from + x), loadInts(to + x)), to + x);
        };
        keep(other.x, best.x);
        keep(other.y, best.y);
        keep(other.magnitude, best.magnitude);
    }
}

inline void keepSteepestOf(LongRow other, int count, LongRow best) {
    for (int x = 0; x < count; ++x) {
        if (other.magnitude[x] > best.magnitude[x]) {
            best.x[x] = other.x[x];
            best.y[x] = other.y[x];
            best.magnitude[x] = other.magnitude[x];
        }
    }
}

inline void keepSteepest(const Plan& plan, const GradientRow& other, int count, const GradientRow& best) {
    withRowType(plan.params, best,
                [&](auto row) HWY_ATTR { keepSteepestOf(decltype(row)(other), count, row); });
}

HWY_INLINE Word bitsOf(hn::Mask<decltype(i32)> mask) {
    std::uint8_t bytes[8];
    hn::StoreMaskBits(i32, mask, bytes);
    return lanes(i32) > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
}

/// peakBar() for a vector.
template <typename Row>
HWY_INLINE Ints peakBars(Row above, Row row, Row below, int x) {
    const auto gx = loadInts(row.x + x);
    const auto gy = loadInts(row.y + x);
    const auto sizeX = hn::Abs(gx);
    const auto sizeY = hn::Abs(gy);
    const auto limit = hn::Mul(sizeX, hn::Set(i32, tangent22));
    const auto steep = hn::Gt(sizeY, hn::Add(hn::ShiftRight<tangentShift>(limit), hn::Add(sizeX, sizeX)));
    const auto flat = hn::Lt(hn::ShiftLeft<tangentShift>(sizeY), limit);

    const auto at = [&](Row from, int offset) HWY_ATTR { return loadInts(from.magnitude + x + offset); };
    const auto one = hn::Set(i32, 1);
    const auto diagonal =
        hn::IfThenElse(hn::Lt(hn::Xor(gx, gy), hn::Zero(i32)), hn::Max(at(above, 1), at(below, -1)),
                       hn::Max(at(above, -1), at(below, 1)));
    const auto vertical = hn::Max(at(above, 0), hn::Sub(at(below, 0), one));
    const auto horizontal = hn::Max(at(row, -1), hn::Sub(at(row, 1), one));
    return hn::IfThenElse(flat, horizontal, hn::IfThenElse(steep, vertical, diagonal));
}

template <typename Row>
void suppressRow(const Plan& plan, Row above, Row row, Row below, int count, Word* strong, Word* weak) {
    constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
    const auto low = hn::Set(i32, static_cast<std::int32_t>(std::min(plan.low, largest)));
    const auto high = hn::Set(i32, static_cast<std::int32_t>(std::min(plan.high, largest)));
    for (int word = 0; word * wordBits < count; ++word) {
        const int first = 1 + word * wordBits;
        const int width = std::min(wordBits, count - word * wordBits);
        auto most = low;
        for (int bit = 0; bit < width; bit += lanes(i32))
            most = hn::Max(most, loadInts(row.magnitude + first + bit));
        Word peaks = 0;
        Word large = 0;
        if (!hn::AllTrue(i32, hn::Eq(most, low))) {
            for (int bit = 0; bit < width; bit += lanes(i32)) {
                const auto here = loadInts(row.magnitude + first + bit);
                peaks |= bitsOf(hn::Gt(here, hn::Max(low, peakBars(above, row, below, first + bit)))) << bit;
                large |= bitsOf(hn::Gt(here, high)) << bit;
            }
            peaks &= ~Word{0} >> (wordBits - width);
        }
        strong[word] = peaks & large;
        weak[word] = peaks & ~large;
    }
}

inline void suppressRow(const Plan& plan, LongRow above, LongRow row, LongRow below, int count, Word* strong,
                        Word* weak) {
    std::fill_n(strong, divUp(count, wordBits), 0);
    std::fill_n(weak, divUp(count, wordBits), 0);
    for (int x = 0; x < count; ++x) {
        const int i = x + 1;
        if (row.magnitude[i] > plan.low &&
            row.magnitude[i] >
                peakBar(row.x[i], row.y[i], above.magnitude + i, row.magnitude + i, below.magnitude + i)) {
            Word* const bits = row.magnitude[i] > plan.high ? strong : weak;
            bits[x / wordBits] |= Word{1} << x % wordBits;
        }
    }
}

inline void suppress(const Plan& plan, const GradientRow* rows, int count, Word* strong, Word* weak) {
    withRowType(plan.params, rows[1], [&](auto row) HWY_ATTR {
        using Row = decltype(row);
        suppressRow(plan, Row(rows[0]), row, Row(rows[2]), count, strong, weak);
    });
}
