#include "tests/canny/kernel_model.h"

#include "kernels/canny/gpu_band.h"
#include "kernels/canny/gpu_hysteresis.h"
#include "kernels/canny/gpu_tensor_smoothing.h"

#include <vector>

namespace framerace::test {

using namespace canny::gpu;
using canny::Node;

namespace {

constexpr std::uint8_t garbage = 0xA5;
constexpr std::uint32_t garbageWord = 0xA5A5A5A5;
template <typename T>
using Lanes = std::array<T, warpLanes>;

void forEachItem(int columns, Rows rows, int rowStep, const auto& thread) {
    for (int y = rows.begin; y < rows.end; y += rowStep)
        for (int column = 0; column < columns; ++column)
            thread(column, y);
}

void forEachTile(int columns, Rows rows, const auto& warp) {
    forEachItem(columns, rows, tileRows, [&](int column, int top) { warp(Tile{column, top / tileRows}); });
}

/// What `thread(lane)` returns for each lane.
auto onEachLane(const auto& thread) {
    Lanes<decltype(thread(0))> results;
    for (int lane = 0; lane < warpLanes; ++lane)
        results[lane] = thread(lane);
    return results;
}

template <int Radius>
void smooth(const Smoothing& work) {
    std::vector<Quad> sums(work.batchesFor(Smoothing::tileHeight / 4) * Smoothing::batchSums);
    forEachItem(divUp(work.size.width, 4), work.rows, Smoothing::tileHeight, [&](int group, int top) {
        const int x = 4 * group;
        const bool interior = work.tileIsInterior(x - x % Smoothing::tileWidth);
        for (int plane = 0; plane < work.planes; ++plane) {
            for (int batch = 0; batch < work.batchesFor(work.quadsAt(top)); ++batch) {
                const int y = top - work.filter.radius + batch * Smoothing::batchRows;
                if (interior)
                    work.sumAlongRows<Radius, true>(plane, x, y, &sums[batch * Smoothing::batchSums]);
                else
                    work.sumAlongRows<Radius, false>(plane, x, y, &sums[batch * Smoothing::batchSums]);
            }
            for (int quad = 0; quad < work.quadsAt(top); ++quad)
                work.finishColumns<Radius>(&sums[2 * quad * Smoothing::groups], plane, x, top + 4 * quad);
        }
    });
}

/// The lanes run one after another, so each takes the others' shares of a product from their last run. The
/// shares of the first pass are right after one round, those of the second after two, and the pixels after
/// three.
template <int Blocks>
void smoothStrip(const Smoothing& work, int plane, int left, int top) {
    std::vector<Lanes<ProductShare>> products;
    for (int turn = 0; turn < 3 * warpLanes; ++turn) {
        const int lane = turn % warpLanes;
        std::size_t next = 0;
        const auto multiply = [&](const ProductShare& share, Quad& totals) {
            auto& shares = next < products.size() ? products[next] : products.emplace_back();
            ++next;
            shares[lane] = share;
            for (int i = 0; i < 4 && turn >= warpLanes; ++i)
                for (int member = 0; member < 4; ++member)
                    totals.at[i] = dotBytes(shares[4 * (lane % 4 * 2 + i % 2) + member].bytes,
                                            shares[lane / 4 * 4 + member].taps[i / 2], totals.at[i]);
        };
        TensorSmoother<Blocks>(work, plane, left, top, lane).run(work.filter.byDistance, multiply);
    }
}

void smoothOnTensorCores(const Smoothing& work) {
    const auto strip = work.filter.radius <= maxTensorRadius / 2 ? smoothStrip<2> : smoothStrip<3>;
    forEachItem(divUp(work.size.width, tensorStrip.width), work.rows, tensorStrip.height,
                [&](int column, int top) {
                    for (int plane = 0; plane < work.planes; ++plane)
                        strip(work, plane, column * tensorStrip.width, top);
                });
}

/// The lanes run twice, and take each other's magnitudes from the first time.
Lanes<Cell> suppress(const TileSearch& search, Tile tile, const Lanes<RowSlopes>& slopes) {
    std::array<Lanes<int>, RowSlopes::columns> shown{};
    const auto thread = [&](int lane) {
        int next = 0;
        return search.peaks(tile, lane, slopes[lane], [&](int own) {
            Lanes<int>& column = shown[next++];
            column[lane] = own;
            return Magnitudes{column[std::max(lane - 1, 0)], own, column[std::min(lane + 1, warpLanes - 1)]};
        });
    };
    onEachLane(thread);
    return onEachLane(thread);
}

void searchTile(const TileSearch& search, Tile tile) {
    constexpr std::array variants{&TileSmoother::smooth<0>, &TileSmoother::smooth<1>,
                                  &TileSmoother::smooth<2>, &TileSmoother::smooth<3>};
    SourceTile source;
    SmoothedTile smoothed;
    std::memset(&source, garbage, sizeof source);
    std::memset(&smoothed, garbage, sizeof smoothed);
    for (int lane = 0; lane < warpLanes; ++lane)
        search.smoother.fetch(tile, lane, source);
    for (int lane = 0; lane < warpLanes; ++lane)
        smoothed.put(lane, (search.smoother.*variants[search.smoother.radius()])(lane, source));
    for (int lane = 0; lane < warpLanes && search.isAtSide(tile); ++lane)
        search.repeatEnds(tile, lane, smoothed);
    const auto slopes = onEachLane([&](int lane) { return search.slopes(tile, lane, smoothed); });
    const bool plain = std::ranges::all_of(slopes, [&](const RowSlopes& row) { return search.isPlain(row); });
    const Lanes<Cell> peaks = plain ? Lanes<Cell>{} : suppress(search, tile, slopes);
    for (int row = 0; row < std::min(tileRows, search.rows.end - tile.top()); ++row)
        search.cells.at(tile.column, tile.top() + row) = peaks[row + 1];
}

void searchChunk(const ImageView& image, const BandLayout& band, Rows chunk, bool tensorCores) {
    forEachItem(1, band.sourceRows(chunk), 1,
                [&](int, int y) { std::memcpy(band.sourceRow(y), image.row(y), image.rowBytes()); });
    const Unpacking unpacking = band.unpacking(chunk);
    forEachItem(unpacking.groups(), unpacking.rows, 1, [&](int group, int y) { unpacking.run(group, y); });

    constexpr std::array variants{smooth<anyRadius>, smooth<1>, smooth<2>, smooth<3>, smooth<4>};
    const Smoothing smoothing = band.smoothing(chunk);
    if (tensorCores && suitsTensorCores(smoothing.filter))
        smoothOnTensorCores(smoothing);
    else
        variants[smoothing.filter.radius <= maxUnrolledRadius ? smoothing.filter.radius : 0](smoothing);

    if (band.searchesTiles()) {
        const TileSearch search = band.tileSearch(chunk);
        forEachTile(search.cells.columns, chunk, [&](Tile tile) { searchTile(search, tile); });
        return;
    }
    const PeakSearch search = band.peakSearch(chunk, 3 + image.width % 10);
    withGradientSource(search, [&](auto source) {
        forEachItem(search.groups(), chunk, search.rowsPerThread, [&](int group, int top) {
            PeakFinder<typename decltype(source)::type>::run(search, group, top);
        });
    });
}

Lanes<std::uint32_t> flood(const auto& seedsOf, const auto& maskOf) {
    Lanes<std::uint32_t> reached = onEachLane(seedsOf);
    for (Lanes<std::uint32_t> before{}; before != reached;) {
        before = reached;
        reached = onEachLane([&](int lane) {
            return floodStep(before[std::max(lane - 1, 0)], before[lane],
                             before[std::min(lane + 1, warpLanes - 1)], maskOf(lane));
        });
    }
    return reached;
}

void storeRow(const Hysteresis& work, Tile tile, int row, Cell cell) {
    work.storeCell(tile, row, cell);
    work.writeHalf(tile, row, 0, cell.strong);
    work.writeHalf(tile, row, 1, cell.strong);
}

void settleTile(const Hysteresis& work, Tile tile) {
    auto cells = onEachLane([&](int lane) { return work.loadCell(tile, lane); });
    const auto strong = flood([&](int lane) { return cells[lane].strong; },
                              [&](int lane) { return cells[lane].strong | cells[lane].weak; });
    for (int lane = 0; lane < warpLanes; ++lane) {
        cells[lane] = {strong[lane], cells[lane].weak & ~strong[lane]};
        storeRow(work, tile, lane, cells[lane]);
    }

    TileForest forest;
    std::memset(&forest, garbage, sizeof forest);
    const auto runs = onEachLane([&](int lane) { return Runs{cells[lane], lane}; });
    const auto above = [&](int lane) { return runs[(lane + warpLanes - 1) % warpLanes]; };
    auto forks = onEachLane([&](int lane) { return forest.plant(runs[lane], above(lane)); });
    while (forks != Lanes<std::uint32_t>{}) {
        const auto roots =
            onEachLane([&](int lane) { return forest.rootsAtFork(forks[lane], runs[lane], above(lane)); });
        for (int lane = 0; lane < warpLanes; ++lane)
            if (canny::Forest{forest.parents}.joinRoots(roots[lane].a, roots[lane].b))
                forks[lane] &= forks[lane] - 1;
    }
    const auto roots =
        onEachLane([&](int lane) { return forest.rootsOnRim(runs[lane], runs[0], runs[tileRows - 1]); });
    for (int lane = 0; lane < warpLanes; ++lane)
        forest.nominate(roots[lane], work.nodesOf(tile, lane));
    for (int lane = 0; lane < warpLanes; ++lane)
        work.storeRim(tile, lane, forest.winners(roots[lane]));
}

void finishTile(const Hysteresis& work, Tile tile) {
    std::uint32_t marks[sides] = {};
    for (int lane = 0; lane < warpLanes; ++lane) {
        const auto edges = work.edgesOnRim(work.loadRim(tile, lane), std::identity());
        for (int side = 0; side < sides; ++side)
            marks[side] |= edges.at[side] ? 1U << lane : 0;
    }
    const auto cells = onEachLane([&](int lane) { return work.loadCell(tile, lane); });
    const auto added = flood([&](int lane) { return markedInRow(marks, lane) & cells[lane].weak; },
                             [&](int lane) { return cells[lane].weak; });
    for (int lane = 0; lane < warpLanes; ++lane)
        if (added[lane] != 0)
            storeRow(work, tile, lane, {cells[lane].strong | added[lane], cells[lane].weak & ~added[lane]});
}

void finishTiles(const Hysteresis& work) {
    forEachTile(work.cells.columns, work.rows, [&](Tile tile) { finishTile(work, tile); });
}

void followEdges(const Hysteresis& work) {
    forEachTile(work.cells.columns, work.rows, [&](Tile tile) { settleTile(work, tile); });
    forEachTile(work.cells.columns, work.rows, [&](Tile tile) {
        for (int lane = 0; lane < warpLanes; ++lane)
            for (const Link link : {work.linkAcrossLeft(tile, lane), work.linkAcrossTop(tile, lane)})
                if (link.isNew())
                    canny::Forest{work.parents}.join(link.a, link.b);
    });
    finishTiles(work);
}

} // namespace

Image runKernelsOnHost(const ImageView& image, const canny::Params& params, int bands, int chunks,
                       bool tensorCores) {
    const canny::Plan plan(params, image.channels);
    const Rows all{0, image.height};
    const int columns = divUp(image.width, cellBits);
    std::vector<Cell> cells(std::size_t(columns) * image.height, {garbageWord, garbageWord});
    Hysteresis hysteresis{.cells = {cells.data(), 0, columns}, .size = image.size(), .format = params.mask};
    std::vector<Node> parents(hysteresis.nodeCount(), garbageWord);
    std::vector<std::uint8_t> mask(hysteresis.maskStride() * image.height, garbage);
    hysteresis.parents = parents.data();
    hysteresis.mask = mask.data();

    for (int i = 0; i < bands; ++i) {
        BandLayout band(plan, image.size(), image.channels, shareOf(all, i, bands));
        std::vector<std::uint8_t> memory(band.bytes(), garbage);
        band.place(memory.data(), hysteresis.cells);
        for (int j = 0; j < chunks; ++j) {
            hysteresis.rows = shareOf(band.rows(), j, chunks);
            if (hysteresis.rows.empty())
                continue;
            searchChunk(image, band, hysteresis.rows, tensorCores);
            followEdges(hysteresis);
        }
    }
    hysteresis.rows = all;
    if (bands * chunks > 1)
        finishTiles(hysteresis);
    return canny::MaskView{mask.data(), image.size(), hysteresis.maskStride(), params.mask}.toImage();
}

} // namespace framerace::test
