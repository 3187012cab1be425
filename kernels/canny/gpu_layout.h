#pragma once

// The data that the kernels pass to one another, and the packed arithmetic that they use. Like the other
// gpu_*.h headers this also compiles for the host, where the tests run the same logic without a GPU.

#include "kernels/canny/components.h"
#include "kernels/canny/plan.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace framerace::canny::gpu {

/// The rows [begin, end) of the image.
struct Rows {
    int begin = 0;
    int end = 0;

    FRAMERACE_HD int count() const { return end - begin; }
    bool empty() const { return end <= begin; }
    Rows widened(int margin, int height) const {
        return {std::max(0, begin - margin), std::min(height, end + margin)};
    }
};

/// Some rows of an image, in one or three planes. A GPU of a set holds only its own band.
struct Planes {
    std::uint8_t* data = nullptr; ///< Column 0 of `firstRow`.
    int firstRow = 0;
    unsigned pitch = 0;
    std::size_t planeBytes = 0;

    FRAMERACE_HD std::uint8_t* row(int plane, int y) const {
        return data + plane * planeBytes +
               static_cast<std::size_t>(static_cast<unsigned>(y - firstRow)) * pitch;
    }
};

/// Smoothed rows repeat their end pixels this far to each side, so gradients need no test for the border.
constexpr int smoothedMargin = 4;

/// A thread finds the peaks of this many columns: one byte of a bit plane.
constexpr int peakColumns = 8;

/// The peaks among 32 pixels of a row.
struct alignas(8) Cell {
    std::uint32_t strong;
    std::uint32_t weak;
};
constexpr int cellBits = 32;

constexpr int warpLanes = 32;

/// A warp works on a tile of one cell by this many rows, which leaves a lane for the row on each side. Bands
/// and chunks begin at multiples of it.
constexpr int tileRows = warpLanes - 2;

struct Tile {
    int column;
    int row;

    FRAMERACE_HD int left() const { return column * cellBits; }
    FRAMERACE_HD int top() const { return row * tileRows; }
};

struct Cells {
    Cell* data = nullptr;
    int firstRow = 0;
    int columns = 0;

    FRAMERACE_HD Cell& at(int column, int y) const { return data[(y - firstRow) * columns + column]; }
};

/// Divides numbers below 2^31 with one multiplication.
class Divider {
public:
    explicit Divider(std::uint32_t divisor = 1)
        : m_shift(31 + static_cast<int>(std::bit_width(divisor - 1))),
          m_reciprocal(divUp<std::uint64_t>(std::uint64_t{1} << m_shift, divisor)) {}

    FRAMERACE_HD std::uint32_t operator()(std::uint32_t value) const {
        return std::uint64_t{value} * m_reciprocal >> m_shift;
    }

private:
    int m_shift;
    std::uint32_t m_reciprocal;
};

template <typename T, int Count>
struct alignas(sizeof(T) * Count) Pack {
    T at[Count];
};
using Pair = Pack<std::uint32_t, 2>;
using Quad = Pack<std::uint32_t, 4>;

/// `address` is aligned for T.
template <typename T>
FRAMERACE_HD void store(void* address, const T& value) {
#ifdef __CUDA_ARCH__
    *static_cast<T*>(address) = value;
#else
    std::memcpy(address, &value, sizeof value);
#endif
}

/// For what the kernels will not read again, so that it leaves the cache first.
FRAMERACE_HD void storePassing(void* address, const Quad& value) {
#ifdef __CUDA_ARCH__
    __stcs(static_cast<uint4*>(address), {value.at[0], value.at[1], value.at[2], value.at[3]});
#else
    store(address, value);
#endif
}

template <typename T>
FRAMERACE_HD T load(const void* address) {
#ifdef __CUDA_ARCH__
    return *static_cast<const T*>(address);
#else
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
#endif
}

template <typename To, typename From>
FRAMERACE_HD To bitCast(From value) {
    static_assert(sizeof(To) == sizeof(From));
    To result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

/// The nearest value from 0 to 1.
FRAMERACE_HD float saturate(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    return std::clamp(value, 0.0F, 1.0F);
#endif
}

FRAMERACE_HD std::uint32_t byteOf(std::uint32_t word, int index) {
    return word >> 8 * index & 0xFF;
}

/// Four of the eight bytes of `low` and `high`, each chosen by a hexadecimal digit of `selector`.
FRAMERACE_HD std::uint32_t pickBytes(std::uint32_t low, std::uint32_t high, std::uint32_t selector) {
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, selector);
#else
    std::uint32_t picked = 0;
    for (int i = 0; i < 4; ++i, selector >>= 4)
        picked |= byteOf((selector & 4) != 0 ? high : low, selector & 3) << 8 * i;
    return picked;
#endif
}

/// `sum` plus the dot product of four bytes and four unsigned taps.
FRAMERACE_HD std::uint32_t dotBytes(std::uint32_t bytes, std::uint32_t taps, std::uint32_t sum) {
#ifdef __CUDA_ARCH__
    return __dp4a(bytes, taps, sum);
#else
    for (int i = 0; i < 4; ++i)
        sum += byteOf(bytes, i) * byteOf(taps, i);
    return sum;
#endif
}

/// The same with signed taps.
FRAMERACE_HD int dotBytesSigned(std::uint32_t bytes, std::uint32_t taps, int sum) {
#ifdef __CUDA_ARCH__
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(taps));
#else
    for (int i = 0; i < 4; ++i)
        sum += static_cast<int>(byteOf(bytes, i)) * static_cast<std::int8_t>(byteOf(taps, i));
#endif
    return sum;
}

/// `sum` plus the dot product of two 16-bit halves and the low (`half` 0) or high two bytes of `taps`.
FRAMERACE_HD std::uint32_t dotHalves(std::uint32_t halves, std::uint32_t taps, int half, std::uint32_t sum) {
#ifdef __CUDA_ARCH__
    return half == 0 ? __dp2a_lo(halves, taps, sum) : __dp2a_hi(halves, taps, sum);
#else
    return sum + (halves & 0xFFFF) * byteOf(taps, 2 * half) + (halves >> 16) * byteOf(taps, 2 * half + 1);
#endif
}

FRAMERACE_HD std::uint32_t reverseBits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __brev(bits);
#else
    std::uint32_t reversed = 0;
    for (; bits != 0; bits &= bits - 1)
        reversed |= 0x80000000U >> std::countr_zero(bits);
    return reversed;
#endif
}

/// `bits` moved up by one, with the sign of `value` as the new lowest bit.
template <typename Signed>
FRAMERACE_HD std::uint32_t appendSign(std::uint32_t bits, Signed value) {
    const auto top = static_cast<std::uint32_t>(value >> (8 * sizeof value - 32));
#ifdef __CUDA_ARCH__
    return __funnelshift_l(top, bits, 1);
#else
    return bits << 1 | top >> 31;
#endif
}

FRAMERACE_HD int countBits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return std::popcount(bits);
#endif
}

} // namespace framerace::canny::gpu
