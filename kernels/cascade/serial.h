#pragma once

// The parts of the reference detector. They share no arithmetic with the tuned ones.

#include "kernels/core/image.h"

#include <stop_token>
#include <vector>

namespace framerace::cascade::serial {

Image toGray(const ImageView& image);
/// cv::equalizeHist
void equalize(Image& gray);
/// cv::resize with INTER_LINEAR_EXACT
Image resize(const Image& gray, Size size, const std::stop_token& stop);

/// Sums over rectangles of an image, from tables that are free to wrap around.
class Integrals {
public:
    Integrals(const Image& gray, bool withTilted, const std::stop_token& stop);

    std::int32_t sum(const Box& box) const { return static_cast<std::int32_t>(upright(m_sums, box)); }
    std::uint64_t squares(const Box& box) const { return upright(m_squares, box); }
    /// The box hangs from its corner (x, y), with its width running down right and its height down left.
    std::int32_t tilted(const Box& box) const {
        const auto [x, y, w, h] = box;
        return static_cast<std::int32_t>(m_tilted[at(x, y)] - m_tilted[at(x - h, y + h)] -
                                         m_tilted[at(x + w, y + w)] + m_tilted[at(x + w - h, y + w + h)]);
    }

private:
    std::size_t at(int x, int y) const { return y * m_columns + x; }
    template <typename T>
    T upright(const std::vector<T>& table, const Box& box) const {
        const auto [x, y, w, h] = box;
        return table[at(x, y)] - table[at(x + w, y)] - table[at(x, y + h)] + table[at(x + w, y + h)];
    }
    void addTilted(Size size, const std::stop_token& stop);

    std::size_t m_columns;
    std::vector<std::uint32_t> m_sums;
    std::vector<std::uint64_t> m_squares;
    std::vector<std::uint32_t> m_tilted;
};

/// cv::groupRectangles with eps 0.2
std::vector<Detection> group(std::vector<Detection> candidates, int minNeighbors,
                             const std::stop_token& stop);

} // namespace framerace::cascade::serial
