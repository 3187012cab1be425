// Two boxes are linked if no edge differs by more than a tenth of their least width plus their least height.
// Boxes of one size are sorted into square cells so small that all boxes in a cell are linked. What is left
// is to join neighbouring cells, and in a dense crowd most of them are joined already when their turn comes.

#include "kernels/cascade/group.h"

#include "kernels/cascade/sort.h"

#include <cmath>
#include <limits>
#include <utility>

namespace framerace::cascade {

namespace {

constexpr int coordinateBits = 23;

/// Orders by layer, row and column.
std::uint64_t keyOf(std::size_t layer, int row, int column) {
    return (layer << coordinateBits | static_cast<unsigned>(row)) << coordinateBits |
           static_cast<unsigned>(column);
}

struct Entry {
    std::uint64_t key = 0;
    std::size_t index = 0;
};

void sortByKey(std::vector<Entry>& entries, const std::stop_token& stop) {
    const auto before = [](const Entry& a, const Entry& b) { return a.key < b.key; };
    sortUnlessStopped(entries.begin(), entries.end(), before, stop);
}

/// Both ends belong to it.
struct Interval {
    int low = std::numeric_limits<int>::max();
    int high = std::numeric_limits<int>::min();

    void include(int value) { *this = {std::min(low, value), std::max(high, value)}; }
    bool contains(int value) const { return value >= low && value <= high; }
    bool meets(Interval other) const { return low <= other.high && other.low <= high; }
    Interval operator+(Interval other) const { return {low + other.low, high + other.high}; }
};

/// The boxes of one size.
struct Layer {
    Size size;
    std::size_t firstCell = 0;
    std::size_t cellEnd = 0;

    int reach() const { return (size.width + size.height) / 10; }
    int cellOf(int coordinate) const { return std::max(coordinate, 0) / (reach() + 1); }
};

struct Cell {
    std::uint64_t key = 0;
    std::size_t first = 0; ///< Its entries.
    std::size_t end = 0;
    std::size_t parent = 0;
    Interval xs;
    Interval ys;
};

class Clustering {
public:
    Clustering(std::span<const Detection> candidates, const std::stop_token& stop)
        : m_candidates(candidates), m_stop(stop) {
        findLayers();
        findCells();
        for (std::size_t a = 0; a < m_layers.size(); ++a)
            for (std::size_t b = a; b < m_layers.size() && m_layers[b].size.width - m_layers[a].size.width <=
                                                               2 * m_layers[a].reach();
                 ++b)
                joinLayers(a, b);
    }

    /// The mean box of each cluster of more than `minNeighbors`.
    std::vector<Detection> means(int minNeighbors) {
        struct Total {
            std::int64_t x = 0, y = 0, width = 0, height = 0;
            int count = 0;
            double score = -std::numeric_limits<double>::infinity();
        };
        std::vector<Total> totals(m_cells.size());
        for (std::size_t cell = 0; cell < m_cells.size(); ++cell) {
            throwIfStopped(m_stop);
            Total& total = totals[rootOf(cell)];
            for (std::size_t entry = m_cells[cell].first; entry < m_cells[cell].end; ++entry) {
                const Detection& member = m_candidates[m_entries[entry].index];
                total = {total.x + member.box.x,
                         total.y + member.box.y,
                         total.width + member.box.width,
                         total.height + member.box.height,
                         total.count + 1,
                         std::max(total.score, member.score)};
            }
        }
        std::vector<Detection> result;
        for (const Total& total : totals) {
            if (total.count <= minNeighbors)
                continue;
            const auto mean = [share = 1 / static_cast<float>(total.count)](std::int64_t sum) {
                return static_cast<int>(std::rint(static_cast<float>(sum) * share));
            };
            result.push_back({{mean(total.x), mean(total.y), mean(total.width), mean(total.height)},
                              total.count,
                              total.score});
        }
        return result;
    }

private:
    std::vector<Layer>::iterator layerOf(Size size) {
        return std::ranges::lower_bound(
            m_layers, std::pair(size.width, size.height), {},
            [](const Layer& layer) { return std::pair(layer.size.width, layer.size.height); });
    }

    void findLayers() {
        for (const Detection& candidate : m_candidates)
            if (const auto layer = layerOf(candidate.box.size());
                layer == m_layers.end() || layer->size != candidate.box.size())
                m_layers.insert(layer, {candidate.box.size()});
    }

    void findCells() {
        m_entries.reserve(m_candidates.size());
        for (const Detection& candidate : m_candidates) {
            throwIfStopped(m_stop);
            const Box& box = candidate.box;
            const auto layer = layerOf(box.size());
            m_entries.push_back({keyOf(layer - m_layers.begin(), layer->cellOf(box.y), layer->cellOf(box.x)),
                                 m_entries.size()});
        }
        sortByKey(m_entries, m_stop);
        for (std::size_t entry = 0; entry < m_entries.size(); ++entry) {
            if (const std::uint64_t key = m_entries[entry].key;
                m_cells.empty() || m_cells.back().key != key) {
                throwIfStopped(m_stop);
                Layer& layer = m_layers[key >> 2 * coordinateBits];
                layer.firstCell = layer.cellEnd == 0 ? m_cells.size() : layer.firstCell;
                layer.cellEnd = m_cells.size() + 1;
                m_cells.push_back({.key = key, .first = entry, .parent = m_cells.size()});
            }
            m_cells.back().end = entry + 1;
            m_cells.back().xs.include(boxOf(entry).x);
            m_cells.back().ys.include(boxOf(entry).y);
        }
    }

    const Box& boxOf(std::size_t entry) const { return m_candidates[m_entries[entry].index].box; }

    std::size_t rootOf(std::size_t cell) {
        while (m_cells[cell].parent != cell)
            cell = m_cells[cell].parent = m_cells[m_cells[cell].parent].parent;
        return cell;
    }

    void joinLayers(std::size_t from, std::size_t to) {
        const Layer& a = m_layers[from];
        const Layer& b = m_layers[to];
        const int reach = (a.size.width + std::min(a.size.height, b.size.height)) / 10;
        // How far a corner of b may be from one of a, so that both the near and the far edge are within
        // reach.
        const auto offsets = [&](int growth) {
            return Interval{-reach - std::min(growth, 0), reach - std::max(growth, 0)};
        };
        const Interval dx = offsets(b.size.width - a.size.width);
        const Interval dy = offsets(b.size.height - a.size.height);
        const auto cells = std::span(m_cells).subspan(b.firstCell, b.cellEnd - b.firstCell);
        for (std::size_t cell = a.firstCell; cell < a.cellEnd; ++cell) {
            throwIfStopped(m_stop);
            const Interval xs = m_cells[cell].xs + dx;
            const Interval ys = m_cells[cell].ys + dy;
            const Interval columns{b.cellOf(xs.low), b.cellOf(xs.high)};
            auto other = cells.begin();
            for (int row = b.cellOf(ys.low), lastRow = b.cellOf(ys.high); row <= lastRow; ++row) {
                other =
                    std::ranges::lower_bound(other, cells.end(), keyOf(to, row, columns.low), {}, &Cell::key);
                for (; other != cells.end() && other->key <= keyOf(to, row, columns.high); ++other) {
                    if (!xs.meets(other->xs) || !ys.meets(other->ys))
                        continue;
                    const std::size_t root = rootOf(cell);
                    const std::size_t otherRoot = rootOf(other->parent);
                    if (root != otherRoot && anyLink(m_cells[cell], *other, dx, dy))
                        m_cells[std::max(root, otherRoot)].parent = std::min(root, otherRoot);
                }
            }
        }
    }

    bool anyLink(const Cell& a, const Cell& b, Interval dx, Interval dy) const {
        for (std::size_t first = a.first; first < a.end; ++first) {
            const Interval xs = dx + Interval{boxOf(first).x, boxOf(first).x};
            const Interval ys = dy + Interval{boxOf(first).y, boxOf(first).y};
            if (!xs.meets(b.xs) || !ys.meets(b.ys))
                continue;
            for (std::size_t second = b.first; second < b.end; ++second)
                if (xs.contains(boxOf(second).x) && ys.contains(boxOf(second).y))
                    return true;
        }
        return false;
    }

    std::span<const Detection> m_candidates;
    const std::stop_token& m_stop;
    std::vector<Layer> m_layers; ///< By width, then height.
    std::vector<Entry> m_entries;
    std::vector<Cell> m_cells;
};

/// Drops each cluster that lies within a better supported one, enlarged by a fifth on every side.
std::vector<Detection> withoutParts(const std::vector<Detection>& clusters, const std::stop_token& stop) {
    constexpr int bandHeight = 32;
    std::vector<Entry> corners;
    corners.reserve(clusters.size());
    for (const Detection& cluster : clusters)
        corners.push_back({keyOf(0, cluster.box.y / bandHeight, cluster.box.x), corners.size()});
    sortByKey(corners, stop);

    std::vector<bool> isPart(clusters.size());
    for (const Detection& outer : clusters) {
        throwIfStopped(stop);
        const auto grown = [](int start, int length) {
            return Interval{std::max(0, start - (length + 2) / 5), start + length + (length + 2) / 5};
        };
        const Interval xs = grown(outer.box.x, outer.box.width);
        const Interval ys = grown(outer.box.y, outer.box.height);
        for (int band = ys.low / bandHeight; band <= ys.high / bandHeight; ++band) {
            auto corner = std::ranges::lower_bound(corners, keyOf(0, band, xs.low), {}, &Entry::key);
            for (; corner != corners.end() && corner->key <= keyOf(0, band, xs.high); ++corner) {
                const Detection& inner = clusters[corner->index];
                if (&inner != &outer && inner.box.y >= ys.low && inner.box.x + inner.box.width <= xs.high &&
                    inner.box.y + inner.box.height <= ys.high &&
                    (inner.neighbours < 3 || outer.neighbours > inner.neighbours))
                    isPart[corner->index] = true;
            }
        }
    }
    std::vector<Detection> objects;
    for (std::size_t index = 0; index < clusters.size(); ++index)
        if (!isPart[index])
            objects.push_back(clusters[index]);
    return objects;
}

} // namespace

std::vector<Detection> groupCandidates(std::span<const Detection> candidates, int minNeighbors,
                                       const std::stop_token& stop) {
    return withoutParts(Clustering(candidates, stop).means(minNeighbors), stop);
}

} // namespace framerace::cascade
