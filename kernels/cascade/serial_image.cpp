#include "kernels/cascade/serial.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace::cascade::serial {

namespace {

/// A target pixel lies between two source pixels; `weight` of 256 belongs to the second.
struct Interpolation {
    int first = 0;
    int second = 0;
    int weight = 0;
};

std::vector<Interpolation> sourcePositions(int sourceLength, int targetLength) {
    // Not sourceLength / targetLength, which differs in the last bit.
    const double ratio = 1 / (static_cast<double>(targetLength) / sourceLength);
    std::vector<Interpolation> positions;
    for (int target = 0; target < targetLength; ++target) {
        const double position = std::clamp(ratio * (target + 0.5) - 0.5, 0.0, sourceLength - 1.0);
        const int first = static_cast<int>(position);
        positions.push_back({first, std::min(first + 1, sourceLength - 1),
                             static_cast<int>(std::lrint(256 * (position - first)))});
    }
    return positions;
}

} // namespace

Image toGray(const ImageView& image) {
    Image gray(image.size(), 1);
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const std::uint8_t* pixel = image.row(y) + x * image.channels;
            gray.row(y)[x] = image.channels < 3
                                 ? pixel[0]
                                 : (3735 * pixel[0] + 19235 * pixel[1] + 9798 * pixel[2] + 16384) / 32768;
        }
    }
    return gray;
}

void equalize(Image& gray) {
    std::uint8_t* const begin = gray.data();
    std::uint8_t* const end = begin + gray.bytes();
    std::array<int, 256> counts{};
    std::for_each(begin, end, [&](std::uint8_t value) { ++counts[value]; });
    const int darkest = *std::min_element(begin, end);
    const int brighter = static_cast<int>(gray.bytes()) - counts[darkest];
    if (brighter == 0)
        return;
    const float scale = 255.0F / static_cast<float>(brighter);
    std::array<std::uint8_t, 256> replacement{};
    int total = 0;
    for (int value = darkest + 1; value < 256; ++value) {
        total += counts[value];
        replacement[value] = static_cast<std::uint8_t>(std::lrint(static_cast<float>(total) * scale));
    }
    std::transform(begin, end, begin, [&](std::uint8_t value) { return replacement[value]; });
}

Image resize(const Image& gray, Size size, const std::stop_token& stop) {
    const std::vector<Interpolation> columns = sourcePositions(gray.width(), size.width);
    const std::vector<Interpolation> rows = sourcePositions(gray.height(), size.height);
    Image resized(size, 1);
    for (int y = 0; y < size.height; ++y) {
        throwIfStopped(stop);
        for (int x = 0; x < size.width; ++x) {
            const auto across = [&](const std::uint8_t* row) {
                const Interpolation& column = columns[x];
                return (256 - column.weight) * row[column.first] + column.weight * row[column.second];
            };
            const int upper = across(gray.row(rows[y].first));
            const int lower = across(gray.row(rows[y].second));
            resized.row(y)[x] = ((256 - rows[y].weight) * upper + rows[y].weight * lower + 32768) / 65536;
        }
    }
    return resized;
}

Integrals::Integrals(const Image& gray, bool withTilted, const std::stop_token& stop)
    : m_columns(gray.width() + 1) {
    const std::size_t entries = at(0, gray.height() + 1);
    requireMemory(entries * (withTilted ? 16 : 12), "the integral images");
    m_sums.reserve(entries);
    m_squares.reserve(entries);
    for (int y = 0; y < gray.height(); ++y) {
        throwIfStopped(stop);
        m_sums.resize(at(0, y + 2));
        m_squares.resize(at(0, y + 2));
        std::uint32_t rowSum = 0;
        std::uint64_t rowSquares = 0;
        for (int x = 0; x < gray.width(); ++x) {
            const std::uint32_t pixel = gray.row(y)[x];
            rowSum += pixel;
            rowSquares += pixel * pixel;
            m_sums[at(x + 1, y + 1)] = m_sums[at(x + 1, y)] + rowSum;
            m_squares[at(x + 1, y + 1)] = m_squares[at(x + 1, y)] + rowSquares;
        }
    }
    if (withTilted)
        addTilted(gray.size(), stop);
}

/// An entry is the sum of the triangle that widens upwards from it: all that is left of the triangle's right
/// edge, less all that is left of its left edge.
void Integrals::addTilted(Size size, const std::stop_token& stop) {
    m_tilted.reserve(m_sums.size());
    m_tilted.resize(m_columns);
    std::vector<std::uint32_t> rightEdge(m_columns);
    std::vector<std::uint32_t> leftEdge(m_columns);
    for (int y = 1; y <= size.height; ++y) {
        throwIfStopped(stop);
        const auto rowUpTo = [&](int x) { return m_sums[at(x, y)] - m_sums[at(x, y - 1)]; };
        for (int x = 0; x <= size.width; ++x)
            rightEdge[x] = rowUpTo(x) + rightEdge[std::min(x + 1, size.width)];
        for (int x = size.width; x >= 1; --x)
            leftEdge[x] = rowUpTo(x - 1) + leftEdge[x - 1];
        for (int x = 0; x <= size.width; ++x)
            m_tilted.push_back(rightEdge[x] - leftEdge[x]);
    }
}

} // namespace framerace::cascade::serial
