// Two boxes are linked if no edge differs by more than a tenth of their least width plus their least height.
// Boxes of one size are sorted into square cells so small that all boxes in a cell are linked. What is left
// is to join neighbouring cells, and in a dense crowd most of them are joined already when their turn comes.

#include "kernels/cascade/group.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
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

/// A radix sort that passes over the bits in which no keys differ. Comparing keys would take as long as all
/// the rest, as the processor cannot predict the outcomes.
void sortByKey(std::vector<Entry>& entries, const std::stop_token& stop) {
    constexpr int digitBits = 8;
    constexpr std::uint64_t lastDigit = (1 << digitBits) - 1;
    std::uint64_t unsorted = 0;
    for (const Entry& entry : entries)
        unsorted |= entry.key ^ entries.front().key;
    std::vector<Entry> sorted(entries.size());
    while (unsorted != 0) {
        const int shift = std::countr_zero(unsorted);
        std::array<std::size_t, lastDigit + 1> places{};
        for (const Entry& entry : entries)
            ++places[entry.key >> shift & lastDigit];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
        for (const Entry& entry : entries) {
            throwIfStopped(stop);
            sorted[places[entry.key >> shift & lastDigit]++] = entry;
        }
        entries.swap(sorted);
        unsorted &= ~(lastDigit << shift);
    }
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

/// The indices [first, end).
struct Run {
    std::size_t first = 0;
    std::size_t end = 0;
};

/// The boxes of one size.
struct Layer {
    Size size;
    Run rows;

    int reach() const { return (size.width + size.height) / 10; }
};

/// The cells of a layer that are side by side. Only occupied rows and cells exist.
struct Row {
    Run cells;
    Interval ys;
};

struct Cell {
    Run entries;
    std::size_t parent = 0;
    Interval xs;
    Interval ys;
};

/// Calls `visit(i, j)` for each item i of `a` and j of `b` whose extents meet once that of i is moved by
/// `offsets`. Within each run, the extents rise and do not overlap.
template <typename Item, typename Visit>
void forEachNearPair(const std::vector<Item>& items, Interval Item::*extent, Run a, Run b, Interval offsets,
                     const Visit& visit) {
    for (std::size_t from = a.first; from < a.end; ++from) {
        const Interval reached = items[from].*extent + offsets;
        while (b.first < b.end && (items[b.first].*extent).high < reached.low)
            ++b.first;
        for (std::size_t to = b.first; to < b.end && (items[to].*extent).low <= reached.high; ++to)
            visit(from, to);
    }
}

class Clustering {
public:
    Clustering(std::span<const Detection> candidates, const std::stop_token& stop)
        : m_candidates(candidates), m_stop(stop) {
        findLayers();
        sortEntries();
        findCells();
        for (std::size_t a = 0; a < m_layers.size(); ++a)
            for (std::size_t b = a; b < m_layers.size() && m_layers[b].size.width - m_layers[a].size.width <=
                                                               2 * m_layers[a].reach();
                 ++b)
                joinLayers(m_layers[a], m_layers[b]);
    }

    /// Some are empty.
    std::vector<Cluster> clusters() {
        std::vector<Cluster> result(m_cells.size());
        for (std::size_t cell = 0; cell < m_cells.size(); ++cell) {
            throwIfStopped(m_stop);
            Cluster& cluster = result[rootOf(cell)];
            for (std::size_t entry = m_cells[cell].entries.first; entry < m_cells[cell].entries.end; ++entry)
                cluster.add(m_candidates[m_entries[entry].index]);
        }
        return result;
    }

private:
    std::vector<Layer>::iterator layerOf(Size size) {
        return std::ranges::lower_bound(
            m_layers, std::pair(size.width, size.height), {},
            [](const Layer& layer) { return std::pair(layer.size.width, layer.size.height); });
    }

    /// Candidates mostly come in runs of one size.
    void findLayers() {
        Size previous;
        for (const Detection& candidate : m_candidates) {
            const Size size = candidate.box.size();
            if (size == std::exchange(previous, size))
                continue;
            if (const auto layer = layerOf(size); layer == m_layers.end() || layer->size != size)
                m_layers.insert(layer, {size});
        }
    }

    void sortEntries() {
        m_entries.reserve(m_candidates.size());
        auto layer = m_layers.begin();
        for (const Detection& candidate : m_candidates) {
            throwIfStopped(m_stop);
            const Box& box = candidate.box;
            layer = layer->size == box.size() ? layer : layerOf(box.size());
            const int side = layer->reach() + 1;
            m_entries.push_back(
                {keyOf(layer - m_layers.begin(), box.y / side, box.x / side), m_entries.size()});
        }
        sortByKey(m_entries, m_stop);
    }

    void findCells() {
        std::uint64_t previous = ~std::uint64_t{0};
        for (std::size_t entry = 0; entry < m_entries.size(); ++entry) {
            const std::uint64_t key = m_entries[entry].key;
            const std::uint64_t changed = key ^ std::exchange(previous, key);
            Layer& layer = m_layers[key >> 2 * coordinateBits];
            if (changed >> 2 * coordinateBits != 0)
                layer.rows.first = m_rows.size();
            if (changed >> coordinateBits != 0) {
                throwIfStopped(m_stop);
                m_rows.push_back({{m_cells.size()}});
            }
            if (changed != 0)
                m_cells.push_back({{entry}, m_cells.size()});
            layer.rows.end = m_rows.size();
            m_rows.back().cells.end = m_cells.size();
            m_rows.back().ys.include(boxOf(entry).y);
            m_cells.back().entries.end = entry + 1;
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

    void joinLayers(const Layer& a, const Layer& b) {
        const int reach = (a.size.width + std::min(a.size.height, b.size.height)) / 10;
        // How far a corner of b may be from one of a, so that both the near and the far edge are within
        // reach.
        const auto offsets = [&](int growth) {
            return Interval{-reach - std::min(growth, 0), reach - std::max(growth, 0)};
        };
        const Interval dx = offsets(b.size.width - a.size.width);
        const Interval dy = offsets(b.size.height - a.size.height);
        const auto joinCells = [&](std::size_t from, std::size_t to) {
            if (to <= from || !(m_cells[from].ys + dy).meets(m_cells[to].ys))
                return;
            const std::size_t root = rootOf(from);
            const std::size_t other = rootOf(to);
            if (root != other && anyLink(m_cells[from], m_cells[to], dx, dy))
                m_cells[std::max(root, other)].parent = std::min(root, other);
        };
        forEachNearPair(m_rows, &Row::ys, a.rows, b.rows, dy, [&](std::size_t from, std::size_t to) {
            throwIfStopped(m_stop);
            if (to >= from)
                forEachNearPair(m_cells, &Cell::xs, m_rows[from].cells, m_rows[to].cells, dx, joinCells);
        });
    }

    bool anyLink(const Cell& a, const Cell& b, Interval dx, Interval dy) const {
        for (std::size_t first = a.entries.first; first < a.entries.end; ++first) {
            const Interval xs = dx + Interval{boxOf(first).x, boxOf(first).x};
            const Interval ys = dy + Interval{boxOf(first).y, boxOf(first).y};
            if (!xs.meets(b.xs) || !ys.meets(b.ys))
                continue;
            for (std::size_t second = b.entries.first; second < b.entries.end; ++second)
                if (xs.contains(boxOf(second).x) && ys.contains(boxOf(second).y))
                    return true;
        }
        return false;
    }

    std::span<const Detection> m_candidates;
    const std::stop_token& m_stop;
    std::vector<Layer> m_layers; ///< By width, then height.
    std::vector<Entry> m_entries;
    std::vector<Row> m_rows;
    std::vector<Cell> m_cells;
};

/// The mean box of each cluster of more than `minNeighbors`.
std::vector<Detection> meansOf(std::span<const Cluster> clusters, int minNeighbors) {
    std::vector<Detection> means;
    for (const Cluster& total : clusters) {
        if (total.count <= minNeighbors)
            continue;
        const auto mean = [share = 1 / static_cast<float>(total.count)](std::int64_t sum) {
            return static_cast<int>(std::rint(static_cast<float>(sum) * share));
        };
        means.push_back({{mean(total.x), mean(total.y), mean(total.width), mean(total.height)},
                         total.count,
                         total.score});
    }
    return means;
}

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
    return groupClusters(Clustering(candidates, stop).clusters(), minNeighbors, stop);
}

std::vector<Detection> groupClusters(std::span<const Cluster> clusters, int minNeighbors,
                                     const std::stop_token& stop) {
    return withoutParts(meansOf(clusters, minNeighbors), stop);
}

} // namespace framerace::cascade
