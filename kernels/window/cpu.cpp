// Deals tiles out to CPU threads and collects what they find.

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/primitives/gray.h"
#include "kernels/window/cpu_tile.h"

#include <atomic>
#include <limits>
#include <optional>

namespace framerace::window {

namespace {

class CpuScanner {
public:
    explicit CpuScanner(int threads) : m_threads(threads > 0 ? threads : availableThreads()) {}

    int workers() const { return m_workers; }
    ThreadPool& pool() { return *m_pool; }

    /// More workers than threads take turns.
    void plan(const Search& search) {
        m_workers = search.params.workers > 0 ? search.params.workers : m_threads;
        const int threads = std::min({m_workers, m_threads, availableThreads()});
        if (!m_pool || m_pool->threads() != threads)
            m_pool.emplace(threads);
        m_scratch.resize(threads);
        m_tiling = makeTiling(search, cpuTileWindows);
        m_balancing = search.params.balancing;
    }

    void integrate(const ImageView& image, const std::stop_token& stop) {
        ImageView gray = image;
        if (image.channels > 1) {
            if (m_gray.size() != image.size())
                m_gray = Image(image.size(), 1);
            primitives::toGray(image, m_gray.data(), m_gray.stride(), *m_pool, stop);
            gray = m_gray.view();
        }
        const auto pitch = static_cast<int>(primitives::integralPitch(image.width));
        if (m_integrals.image != image.size()) {
            m_integrals = {};
            requireMemory(primitives::integralEntries(image.size()) *
                              (sizeof(std::uint32_t) + sizeof(std::uint64_t)),
                          "the integral images");
            m_sums = {image.height + 1, pitch};
            m_squares = {image.height + 1, pitch};
            m_integrals = {m_sums.data(), m_squares.data(), pitch, image.size()};
        }
        primitives::integral(gray, m_sums.data(), *m_pool, stop);
        primitives::squareIntegral(gray, m_squares.data(), *m_pool, stop);
    }

    /// Calls `visit(worker, scale, column, row, votes)` for every window.
    template <typename Visit>
    void scan(const Visit& visit, const std::stop_token& stop) {
        std::atomic<int> nextTile = 0;
        const auto work = [&](int worker, int thread) {
            CpuScratch& scratch = m_scratch[thread];
            const bool fixed = m_balancing == Balancing::Static;
            const int end = fixed ? firstOfShare(m_tiling.tiles, worker + 1, m_workers) : m_tiling.tiles;
            for (int index = fixed ? firstOfShare(m_tiling.tiles, worker, m_workers) : nextTile++;
                 index < end && !stop.stop_requested(); index = fixed ? index + 1 : nextTile++) {
                const Tile tile = locateTile(m_tiling.layout, m_tiling.scales.data(), index);
                scanTile(m_tiling, m_integrals, tile, scratch);
                for (int row = 0; row < tile.rows; ++row)
                    for (int column = 0; column < tile.columns; ++column)
                        visit(worker, tile.scale, tile.column + column, tile.row + row,
                              scratch.votes[row * cpuTileWindows.width + column]);
            }
        };
        m_pool->forEach(m_workers, work, stop);
    }

private:
    int m_threads;
    int m_workers = 0;
    Balancing m_balancing = Balancing::Dynamic;
    std::optional<ThreadPool> m_pool;
    Tiling m_tiling;
    Image m_gray;
    Matrix<std::uint32_t> m_sums;
    Matrix<std::uint64_t> m_squares;
    Integrals m_integrals;
    std::vector<CpuScratch> m_scratch;
};

class CpuPipeline final : public Pipeline {
public:
    explicit CpuPipeline(int threads) : m_scanner(threads) {}

    std::vector<Detection> findObjects(const std::stop_token& stop) override {
        m_scanner.integrate(m_image, stop);
        const int neededVotes = search().ensemble.votesFor(search().params.threshold);
        if (search().params.output == HitBuffer::Split)
            scanIntoParts(neededVotes, stop);
        else
            scanIntoList(neededVotes, stop);
        return objectsOf(search(), m_hits, stop);
    }

private:
    /// On a cache line of its own.
    struct alignas(64) Part {
        std::vector<Hit> hits;
    };

    void plan() override { m_scanner.plan(search()); }
    void setImage(const ImageView& image) override { m_image = image; }

    void scanIntoParts(int neededVotes, const std::stop_token& stop) {
        m_parts.resize(m_scanner.workers());
        for (Part& part : m_parts)
            part.hits.clear();
        // Half of a full part is new since it last doubled, so this is at least half of the hits so far.
        std::atomic<std::size_t> counted = 0;
        m_scanner.scan(
            [&](int worker, int scale, int column, int row, int votes) {
                if (votes < neededVotes)
                    return;
                std::vector<Hit>& hits = m_parts[worker].hits;
                if (hits.size() == hits.capacity())
                    requireRoomForHits(counted += hits.size() / 2);
                hits.push_back(hitAt(scale, column, row, votes));
            },
            stop);
        m_hits.clear();
        for (const Part& part : m_parts)
            m_hits.insert(m_hits.end(), part.hits.begin(), part.hits.end());
    }

    /// The list cannot grow while workers write to it, so a scan that overflows it is repeated.
    void scanIntoList(int neededVotes, const std::stop_token& stop) {
        constexpr std::size_t initialHits = 1 << 16;
        for (std::size_t found = initialHits / 2;;) {
            if (m_list.size() < found) {
                requireRoomForHits(found);
                m_list.resize(2 * found);
            }
            alignas(64) std::atomic<std::size_t> count = 0;
            m_scanner.scan(
                [&](int, int scale, int column, int row, int votes) {
                    if (votes < neededVotes)
                        return;
                    if (const std::size_t slot = count.fetch_add(1, std::memory_order_relaxed);
                        slot < m_list.size())
                        m_list[slot] = hitAt(scale, column, row, votes);
                },
                stop);
            found = count;
            if (found <= m_list.size())
                return m_hits.assign(m_list.data(), m_list.data() + found);
        }
    }

    CpuScanner m_scanner;
    ImageView m_image;
    std::vector<Part> m_parts;
    std::vector<Hit> m_list;
    std::vector<Hit> m_hits;
};

/// The first pixel whose nearest centre is that of window `index` along one axis.
int firstPixelOf(int index, int stride, int windowLength, const Scale& scale) {
    return ((2 * index - 1) * stride + windowLength) * scale.cell / (2 * subpixels);
}

} // namespace

std::unique_ptr<Pipeline> makeCpuPipeline(int threads) {
    return std::make_unique<CpuPipeline>(threads);
}

Matrix<float> scoreMap(const ImageView& image, const Cascade& cascade, const Params& params,
                       std::stop_token stop) {
    validate(image);
    using namespace window;
    Params everyThread = params;
    everyThread.workers = 0;
    const Search search(image, cascade, everyThread);
    CpuScanner scanner(0);
    scanner.plan(search);
    scanner.integrate(image, stop);
    std::vector<Matrix<float>> byScale;
    byScale.reserve(search.scales.size());
    for (const Scale& scale : search.scales)
        byScale.emplace_back(scale.rows, scale.columns);
    scanner.scan(
        [&](int, int scale, int column, int row, int votes) {
            byScale[scale].row(row)[column] = static_cast<float>(search.ensemble.scoreOf(votes));
        },
        stop);

    constexpr int bandRows = 32;
    const Size cells = search.ensemble.window;
    Matrix<float> best(image.height, image.width);
    const auto paintBand = [&](int band, int) {
        const int top = band * bandRows;
        const int bottom = std::min(top + bandRows, image.height);
        std::fill(best.row(top), best.row(bottom), -std::numeric_limits<float>::infinity());
        std::vector<float> line(image.width);
        for (std::size_t index = 0; index < byScale.size(); ++index) {
            const Scale& scale = search.scales[index];
            const auto xOf = [&](int column) {
                return std::clamp(firstPixelOf(column, params.stride, cells.width, scale), 0, image.width);
            };
            for (int row = 0; row < scale.rows; ++row) {
                const int first = std::max(top, firstPixelOf(row, params.stride, cells.height, scale));
                const int end = std::min(bottom, firstPixelOf(row + 1, params.stride, cells.height, scale));
                for (int column = 0; column < scale.columns && first < end; ++column)
                    std::fill(line.begin() + xOf(column), line.begin() + xOf(column + 1),
                              byScale[index].row(row)[column]);
                for (int y = first; y < end; ++y)
                    std::transform(line.begin() + xOf(0), line.begin() + xOf(scale.columns),
                                   best.row(y) + xOf(0), best.row(y) + xOf(0),
                                   [](float a, float b) { return std::max(a, b); });
            }
        }
    };
    scanner.pool().forEach(divUp(image.height, bandRows), paintBand, stop);
    return best;
}

} // namespace framerace::window
