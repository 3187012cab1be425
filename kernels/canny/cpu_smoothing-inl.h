// Part of cpu_rows.cpp, included once for each instruction set: from the image to smoothed pixels.

HWY_INLINE Pixels toGray(Pixels blue, Pixels green, Pixels red) {
    // grayOf() in 16 bits: each weight is split into 128 * coarse + fine, and neither sum overflows.
    const auto weigh = [&](int b, int g, int r, int start) HWY_ATTR {
        return hn::Add(hn::Add(hn::Mul(blue, hn::Set(u16, b)), hn::Mul(green, hn::Set(u16, g))),
                       hn::Add(hn::Mul(red, hn::Set(u16, r)), hn::Set(u16, start)));
    };
    const auto coarse = weigh(3735 / 128, 19235 / 128, 9798 / 128, 16384 / 128);
    const auto fine = weigh(3735 % 128, 19235 % 128, 9798 % 128, 0);
    return hn::ShiftRight<8>(hn::Add(coarse, hn::ShiftRight<7>(fine)));
}

HWY_INLINE void loadColourVector(const std::uint8_t* pixels, int planeCount, Pixel* const* planes, int x) {
    const hn::Rebind<std::uint8_t, decltype(u16)> half;
    hn::Vec<decltype(half)> blue;
    hn::Vec<decltype(half)> green;
    hn::Vec<decltype(half)> red;
    hn::LoadInterleaved3(half, pixels + 3 * x, blue, green, red);
    if (planeCount == 1) {
        const auto gray =
            toGray(hn::PromoteTo(u16, blue), hn::PromoteTo(u16, green), hn::PromoteTo(u16, red));
        hn::StoreU(gray, u16, planes[0] + x);
    } else {
        hn::StoreU(hn::PromoteTo(u16, blue), u16, planes[0] + x);
        hn::StoreU(hn::PromoteTo(u16, green), u16, planes[1] + x);
        hn::StoreU(hn::PromoteTo(u16, red), u16, planes[2] + x);
    }
}

inline void load(const Plan& plan, const std::uint8_t* pixels, int channels, int count,
                 Pixel* const* planes) {
    const hn::Rebind<std::uint8_t, decltype(u16)> half;
    std::uint8_t padded[3 * hn::MaxLanes(u16)] = {};
    if (count < lanes(u16)) {
        std::memcpy(padded, pixels, static_cast<std::size_t>(count) * channels);
        pixels = padded;
        count = lanes(u16);
    }
    // The last vector overlaps the one before it, so that it ends with the row.
    const int last = count - lanes(u16);
    if (channels == 3) {
        for (int x = 0; x < count; x += lanes(u16))
            loadColourVector(pixels, plan.planes, planes, std::min(x, last));
        return;
    }
    Pixel* const out = planes[0];
    for (int x = 0; x < last; x += lanes(u16))
        hn::StoreU(hn::PromoteTo(u16, hn::LoadU(half, pixels + x)), u16, out + x);
    hn::StoreU(hn::PromoteTo(u16, hn::LoadU(half, pixels + last)), u16, out + last);
}

inline void smoothColumns(const Plan& plan, const Pixel* const* rows, int count, Pixel* sums) {
    const int radius = plan.radius;
    const int n = lanes(u16);
    const auto centre = hn::Set(u16, plan.taps[radius]);
    for (int x = 0; x < count; x += 3 * n) {
        auto sum0 = hn::Mul(centre, hn::LoadU(u16, rows[radius] + x));
        auto sum1 = hn::Mul(centre, hn::LoadU(u16, rows[radius] + x + n));
        auto sum2 = hn::Mul(centre, hn::LoadU(u16, rows[radius] + x + 2 * n));
        for (int i = 0; i < radius; ++i) {
            const auto tap = hn::Set(u16, plan.taps[i]);
            const Pixel* above = rows[i] + x;
            const Pixel* below = rows[2 * radius - i] + x;
            const auto term = [&](int at) HWY_ATTR {
                return hn::Mul(tap, hn::Add(hn::LoadU(u16, above + at), hn::LoadU(u16, below + at)));
            };
            sum0 = hn::Add(sum0, term(0));
            sum1 = hn::Add(sum1, term(n));
            sum2 = hn::Add(sum2, term(2 * n));
        }
        // The next pass multiplies signed numbers, so it gets each sum less 2^15.
        const auto sign = hn::Set(u16, 0x8000);
        hn::StoreU(hn::Xor(sum0, sign), u16, sums + x);
        hn::StoreU(hn::Xor(sum1, sign), u16, sums + x + n);
        hn::StoreU(hn::Xor(sum2, sign), u16, sums + x + 2 * n);
    }
}

#if HWY_TARGET == HWY_SCALAR // Its vectors have one lane and so no pairs.

inline void smoothRow(const Plan& plan, const Pixel* sums, int count, Pixel* pixels) {
    const unsigned divisor = plan.tapTotal * plan.tapTotal;
    for (int x = 0; x < count; ++x) {
        unsigned sum = divisor / 2;
        for (int i = 0; i <= 2 * plan.radius; ++i)
            sum += plan.taps[i] * (sums[x + i] ^ 0x8000);
        pixels[x] = sum / divisor;
    }
}

#else

/// `sum` plus, in each 32-bit lane, the dot product of its two 16-bit halves in `a` and `b`.
HWY_INLINE Ints addPairDots(Ints sum, Ints a, Ints b) {
    auto other = hn::Zero(i32);
    const auto one =
        hn::ReorderWidenMulAccumulate(i32, hn::BitCast(i16, a), hn::BitCast(i16, b), hn::Zero(i32), other);
    return hn::Add(sum, hn::RearrangeToOddPlusEven(one, other));
}

/// The nearest integer to sum / divisor, for an odd divisor. Single precision misses it by at most 1.
HWY_INLINE Ints divideNearest(Ints sum, int divisor) {
    const hn::RebindToFloat<decltype(i32)> f32;
    const auto guess =
        hn::NearestInt(hn::Mul(hn::ConvertTo(f32, sum), hn::Set(f32, 1.0F / static_cast<float>(divisor))));
    const auto rest = hn::Sub(sum, hn::Mul(guess, hn::Set(i32, divisor)));
    const auto tooSmall = hn::VecFromMask(i32, hn::Gt(rest, hn::Set(i32, divisor / 2)));
    const auto tooLarge = hn::VecFromMask(i32, hn::Lt(rest, hn::Set(i32, -(divisor / 2))));
    return hn::Add(hn::Sub(guess, tooSmall), tooLarge);
}

/// Each load feeds two taps of the even outputs and two of the odd ones.
inline void smoothRow(const Plan& plan, const Pixel* sums, int count, Pixel* pixels) {
    const int radius = plan.radius;
    std::int32_t evenTaps[maxFilterSize / 2 + 1];
    std::int32_t oddTaps[maxFilterSize / 2 + 1];
    for (int i = 0; i <= radius; ++i) {
        evenTaps[i] = plan.tap(2 * i) | plan.tap(2 * i + 1) << 16;
        oddTaps[i] = plan.tap(2 * i - 1) | plan.tap(2 * i) << 16;
    }
    const bool gaussian = plan.tapTotal == gaussianTotal;
    const int divisor = plan.tapTotal * plan.tapTotal;
    const auto start = hn::Set(i32, 0x8000 * plan.tapTotal + (gaussian ? divisor / 2 : 0));
    const auto finish = [&](Ints even, Ints odd, Pixel* out) HWY_ATTR {
        const auto both =
            gaussian ? hn::OrAnd(hn::ShiftRight<16>(even), odd, hn::Set(i32, 0xFF0000))
                     : hn::Or(divideNearest(even, divisor), hn::ShiftLeft<16>(divideNearest(odd, divisor)));
        hn::StoreU(hn::BitCast(u16, both), u16, out);
    };

    const int n = lanes(u16);
    for (int x = 0; x < count; x += 2 * n) {
        auto even0 = start;
        auto odd0 = start;
        auto even1 = start;
        auto odd1 = start;
        for (int i = 0; i <= radius; ++i) {
            const auto first = hn::BitCast(i32, hn::LoadU(u16, sums + x + 2 * i));
            const auto second = hn::BitCast(i32, hn::LoadU(u16, sums + x + n + 2 * i));
            even0 = addPairDots(even0, first, hn::Set(i32, evenTaps[i]));
            even1 = addPairDots(even1, second, hn::Set(i32, evenTaps[i]));
            odd0 = addPairDots(odd0, first, hn::Set(i32, oddTaps[i]));
            odd1 = addPairDots(odd1, second, hn::Set(i32, oddTaps[i]));
        }
        finish(even0, odd0, pixels + x);
        finish(even1, odd1, pixels + x + n);
    }
}

#endif
