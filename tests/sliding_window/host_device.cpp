#include "tests/sliding_window/host_device.h"

#include "kernels/primitives/gray.h"

namespace framerace::test {

namespace {

using namespace window;

class HostDevice final : public Device {
public:
    std::size_t fastBytes() const override { return 40 << 10; }
    int plan(const Tiling& tiling, Size, bool) override {
        m_tiling = tiling;
        return 3;
    }
    void reserve(int, std::size_t) override {}
    void setImage(const ImageView& image) override { m_image = image; }
    void upload() override {}
    void wait() override {}

    void integrate() override {
        ThreadPool pool(1);
        Image gray(m_image.size(), 1);
        primitives::toGray(m_image, gray.data(), gray.stride(), pool);
        m_sums.resize(primitives::integralEntries(gray.size()));
        m_squares.resize(m_sums.size());
        primitives::integral(gray.view(), m_sums.data(), pool);
        primitives::squareIntegral(gray.view(), m_squares.data(), pool);
    }

    void scan(const Slice& slice) override {
        m_hits.clear();
        for (int index = 0; index < slice.tiles; ++index)
            scanTile(locateTile(m_tiling.layout, m_tiling.scales.data(), slice.firstTile + index), slice);
    }

    /// As if one worker had found them all.
    Tally tally() override {
        const auto count = static_cast<unsigned>(m_hits.size());
        return {.hits = count, .largestPart = count};
    }

    void fetch(std::span<Hit> hits) override { std::ranges::copy(m_hits, hits.begin()); }

private:
    void scanTile(const Tile& tile, const Slice& slice) {
        const TileLayout& layout = m_tiling.layout;
        const Scale& scale = m_tiling.scales[tile.scale].scale;
        const Integrals integrals{m_sums.data(), m_squares.data(),
                                  static_cast<int>(primitives::integralPitch(m_image.width)), m_image.size()};
        std::vector<std::uint32_t> table(layout.words);
        for (int x = 0; x <= layout.cellsAcross; ++x)
            for (int y = 0; y <= layout.cellsDown; ++y)
                table[y * layout.pitch + layout.offsetOf(x)] =
                    cornerAt(integrals, {tile.column * layout.stride + x, scale.cell, m_image.width},
                             {tile.row * layout.stride + y, scale.cell, m_image.height}, scale.exponent);
        for (const bool secondStep : {false, true})
            for (int diagonal = 0; diagonal <= layout.cellsAcross && layout.tiltedOffset != 0; ++diagonal)
                tiltDiagonal(layout, table.data(), layout.cellsDown, diagonal, secondStep);

        for (int thread = 0; thread < tile.rows * threadsPerRow; ++thread) {
            const auto [row, first] = std::div(thread, threadsPerRow);
            const ThreadWindows windows(layout, m_tiling.stumps.data(), integrals, scale, tile, table.data(),
                                        first, row);
            for (int own = 0, column = first; column < tile.columns; ++own, column += threadsPerRow)
                if (windows.votes[own] >= slice.neededVotes)
                    m_hits.push_back(
                        hitAt(tile.scale, tile.column + column, tile.row + row, windows.votes[own]));
        }
    }

    Tiling m_tiling;
    ImageView m_image;
    std::vector<std::uint32_t> m_sums;
    std::vector<std::uint64_t> m_squares;
    std::vector<Hit> m_hits;
};

} // namespace

std::unique_ptr<Device> makeHostDevice() {
    return std::make_unique<HostDevice>();
}

} // namespace framerace::test
