#pragma once

// The matrix instructions of kernels/cuda/tensor.cuh on the host, for the kernel models of k-NN and the SVM.

#include <QFloat16>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace framerace::test {

/// The lowest sum that the error bounds allow a tensor core: each of the addends, and then their sum, loses
/// its bits from the 25th of the largest on, downwards.
inline double lowestSum(const double (&addends)[5]) {
    const auto unitOf = [](double size) {
        return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) & std::uint64_t{0x7ff} << 52) *
               0x1p-23;
    };
    const auto floorOf = [](double units) { return static_cast<int>(units + 0x1p25) - (1 << 25); };
    double largest = 0;
    double plain = 0;
    for (const double addend : addends) {
        largest = std::max(largest, std::fabs(addend));
        plain += addend;
    }
    if (largest == 0 || !std::isfinite(plain))
        return plain;
    const double perUnit = 1 / unitOf(largest);
    int units = 0;
    for (const double addend : addends)
        units += floorOf(addend * perUnit);
    const double sum = units * unitOf(largest);
    return units == 0 ? 0 : floorOf(sum / unitOf(sum)) * unitOf(sum);
}

/// A lane cannot wait for the others here, so all run several times. The early passes only collect the
/// operands, and the last one multiplies.
class WarpModel {
public:
    /// `body(lane)` must change nothing but its products. It takes 2 passes, or 3 if it loads matrices.
    static void run(int passes, const auto& body) {
        for (m_passesLeft = passes - 1; m_passesLeft >= 0; --m_passesLeft)
            for (m_lane = 0; m_lane < 32; ++m_lane) {
                m_nextLoad = 0;
                m_nextProduct = 0;
                body(m_lane);
            }
    }

    static void loadMatrices(std::uint32_t (&to)[4], const void* row) {
        Load& load = next(m_loads, m_nextLoad);
        load.rows[m_lane] = static_cast<const char*>(row);
        for (int matrix = 0; matrix < 4; ++matrix) {
            to[matrix] = 0;
            if (m_passesLeft == 1)
                std::memcpy(&to[matrix], load.rows[8 * matrix + m_lane / 4] + m_lane % 4 * 4, 4);
        }
    }

    static void multiplyHalves(float (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                               std::uint32_t b1) {
        Product& product = next(m_products, m_nextProduct);
        const int g = m_lane / 4;
        const int column = m_lane % 4 * 2;
        if (m_passesLeft == 1) {
            for (int i = 0; i < 4; ++i)
                unpack(a[i], &product.a[g + i % 2 * 8][column + i / 2 * 8]);
            unpack(b0, &product.b[g][column]);
            unpack(b1, &product.b[g][column + 8]);
        } else if (m_passesLeft == 0) {
            for (int i = 0; i < 4; ++i)
                c[i] = addProducts(c[i], product.a[g + i / 2 * 8], product.b[column + i % 2]);
        }
    }

    static void multiplyBytes(int (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
        ByteProduct& product = next(m_byteProducts, m_nextProduct);
        const int g = m_lane / 4;
        const int t = m_lane % 4;
        if (m_passesLeft == 1) {
            for (int i = 0; i < 4; ++i)
                std::memcpy(&product.a[g + i % 2 * 8][4 * t + i / 2 * 16], &a[i], 4);
            std::memcpy(&product.b[g][4 * t], &b0, 4);
            std::memcpy(&product.b[g][4 * t + 16], &b1, 4);
        } else if (m_passesLeft == 0) {
            for (int i = 0; i < 4; ++i)
                for (int k = 0; k < 32; ++k)
                    c[i] += product.a[g + i / 2 * 8][k] * product.b[2 * t + i % 2][k];
        }
    }

private:
    struct Load {
        const char* rows[32];
    };
    struct Product {
        float a[16][16];
        float b[8][16];
    };
    struct ByteProduct {
        std::int8_t a[16][32];
        std::int8_t b[8][32];
    };

    template <typename Call>
    static Call& next(std::vector<Call>& calls, std::size_t& index) {
        if (index == calls.size())
            calls.emplace_back();
        return calls[index++];
    }

    static void unpack(std::uint32_t pair, float* to) {
        to[0] = std::bit_cast<qfloat16>(static_cast<std::uint16_t>(pair));
        to[1] = std::bit_cast<qfloat16>(static_cast<std::uint16_t>(pair >> 16));
    }

    static float addProducts(double sum, const float (&a)[16], const float (&b)[16]) {
        for (int k = 0; k < 16; k += 4) { // Products of halves are exact in float.
            const double addends[] = {sum, a[k] * b[k], a[k + 1] * b[k + 1], a[k + 2] * b[k + 2],
                                      a[k + 3] * b[k + 3]};
            if (addends[1] != 0 || addends[2] != 0 || addends[3] != 0 || addends[4] != 0)
                sum = lowestSum(addends);
        }
        return static_cast<float>(sum);
    }

    static inline int m_passesLeft = 0;
    static inline int m_lane = 0;
    static inline std::size_t m_nextLoad = 0;
    static inline std::size_t m_nextProduct = 0;
    static inline std::vector<Load> m_loads;
    static inline std::vector<Product> m_products;
    static inline std::vector<ByteProduct> m_byteProducts;
};

} // namespace framerace::test
