// The CPU target. A task is a strip of rows: it is scanned tile by tile into bit planes, and settled while
// those are still in the cache. Two short passes then carry edges across the seams and write the mask.

#include "kernels/canny/cpu_hysteresis.h"
#include "kernels/canny/cpu_tile.h"
#include "kernels/canny/implementation.h"
#include "kernels/core/thread_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace framerace::canny {

namespace {

static_assert(std::endian::native == std::endian::little, "words of bits are also read as bytes");

/// Tall strips repeat less work at their ends; many strips share out more evenly.
int stripHeightFor(const Plan& plan, Size size, int threads) {
    constexpr int usualRows = 96;
    constexpr int fewestPixels = 16'384;
    const int repeatedRows = 2 * (plan.gradientRadius() + 1);
    const int wanted = std::max(usualRows, 2 * repeatedRows);
    const int rounds = std::max(divUp(size.height, wanted * threads), threads > 1 ? 2 : 1);
    const int fewestRows = std::max({16, repeatedRows, fewestPixels / size.width});
    return std::max(divUp(size.height, rounds * threads), fewestRows);
}

class CpuCanny final : public Implementation {
public:
    explicit CpuCanny(int threads) : m_pool(threads), m_scanners(m_pool.threads()) {}

    void prepare(const ImageView& image, const Params& params) override {
        if (params != m_plan.params || image.channels != m_channels)
            m_plan = Plan(params, image.channels);
        m_channels = image.channels;
        m_size = image.size();
        for (Worker& worker : m_scanners)
            worker.scanner.prepare(m_kernels, m_plan, image);
        m_hysteresis.prepare(m_kernels, m_size, stripHeightFor(m_plan, m_size, m_pool.threads()),
                             m_pool.threads());
        if (const std::size_t bytes = maskStride() * m_size.height; bytes > m_maskCapacity) {
            m_mask = allocateHost(bytes, HostMemory::Pageable, "the mask of edges");
            m_maskCapacity = bytes;
        }
    }

    void compute(std::stop_token stop) override { processInto(m_mask.get(), std::move(stop)); }

    void processInto(std::uint8_t* mask, std::stop_token stop) override {
        m_output = mask;
        const int strips = m_hysteresis.strips();
        m_pool.forEach(
            strips, [&](int strip, int worker) { scanStrip(strip, worker, stop); }, stop);
        m_pool.forEach(
            strips - 1, [&](int seam, int) { m_hysteresis.joinAbove(seam + 1); }, stop);
        m_pool.forEach(
            strips, [&](int strip, int worker) { finishStrip(strip, worker, stop); }, stop);
    }

    MaskView result() const override { return {m_mask.get(), m_size, maskStride(), m_plan.params.mask}; }

private:
    struct alignas(64) Worker {
        TileScanner scanner;
    };

    std::size_t maskStride() const { return maskRowBytes(m_size.width, m_plan.params.mask); }

    void scanStrip(int strip, int worker, const std::stop_token& stop) {
        const int tileWidth = TileScanner::tileWidth(m_size.width);
        Box tile = m_hysteresis.stripBox(strip);
        const auto suppress = [&](const TileScanner::Row& row) {
            const int word = tile.x / StripHysteresis::wordBits;
            m_kernels.suppress(m_plan, row.gradients, tile.width,
                               m_hysteresis.strongRow(strip, row.y - tile.y) + word,
                               m_hysteresis.weakRow(strip, row.y - tile.y) + word);
        };
        for (; tile.x < m_size.width; tile.x += tileWidth) {
            tile.width = std::min(tileWidth, m_size.width - tile.x);
            m_scanners[worker].scanner.scan(tile, stop, std::cref(suppress));
        }
        m_hysteresis.settle(strip, worker, stop);
    }

    void finishStrip(int strip, int worker, const std::stop_token& stop) {
        m_hysteresis.finish(strip, worker, stop);
        const Box box = m_hysteresis.stripBox(strip);
        for (int row = 0; row < box.height; ++row) {
            std::uint8_t* out = m_output + (box.y + row) * maskStride();
            if (m_plan.params.mask == MaskFormat::Bits)
                std::memcpy(out, m_hysteresis.strongRow(strip, row), maskStride());
            else
                m_kernels.expandBits(m_hysteresis.strongRow(strip, row), box.width, out);
        }
    }

    const RowKernels& m_kernels = rowKernels();
    ThreadPool m_pool;
    std::vector<Worker> m_scanners;
    Plan m_plan;
    int m_channels = 0;
    Size m_size;
    StripHysteresis m_hysteresis;
    std::shared_ptr<std::uint8_t> m_mask;
    std::size_t m_maskCapacity = 0;
    std::uint8_t* m_output = nullptr; ///< A member, because a third capture would make each run allocate.
};

} // namespace

std::unique_ptr<Implementation> makeCpu(int threads) {
    return std::make_unique<CpuCanny>(threads);
}

} // namespace framerace::canny
