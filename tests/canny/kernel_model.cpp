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
using Lanes = std::array<std::uint32_t, tileRows>;

void forEachItem(int columns, Rows rows, int rowStep, const auto& thread) {
    for (int y = rows.begin; y < rows.end; y += rowStep)
        for (int column = 0; column < columns; ++column)
            thread(column, y);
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
    constexpr int lanes = 32;
    std::vector<std::array<ProductShare, lanes>> products;
    for (int turn = 0; turn < 3 * lanes; ++turn) {
        const int lane = turn % lanes;
        std::size_t next = 0;
        const auto multiply = [&](const ProductShare& share, Quad& totals) {
            auto& shares = next < products.size() ? products[next] : products.emplace_back();
            ++next;
            shares[lane] = share;
            for (int i = 0; i < 4 && turn >= lanes; ++i)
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

    const PeakSearch search = band.peakSearch(chunk, 3 + image.width % 10);
    withGradientSource(search, [&](auto source) {
        forEachItem(search.groups(), chunk, search.rowsPerThread, [&](int group, int top) {
            PeakFinder<typename decltype(source)::type>::run(search, group, top);
        });
    });
}

Lanes flood(Lanes reached, const Lanes& mask) {
    for (Lanes before{}; before != reached;) {
        before = reached;
        for (int row = 0; row < tileRows; ++row)
            reached[row] = floodStep(before[std::max(row - 1, 0)], before[row],
                                     before[std::min(row + 1, tileRows - 1)], mask[row]);
    }
    return reached;
}

void settleTile(const Hysteresis& work, int column, int top) {
    const int rows = std::min(tileRows, work.rows.end - top);
    Lanes strong{};
    Lanes peaks{};
    for (int row = 0; row < rows; ++row) {
        strong[row] = work.cells.at(column, top + row).strong;
        peaks[row] = strong[row] | work.cells.at(column, top + row).weak;
    }
    strong = flood(strong, peaks);
    Lanes weak{};
    for (int row = 0; row < rows; ++row) {
        peaks[row] &= ~strong[row];
        weak[row] = peaks[row] & tileBorder(row);
    }
    weak = flood(weak, peaks);

    std::array<Node, tileNodes> parents;
    const canny::Forest forest{parents.data()};
    for (int row = 0; row < rows; ++row) {
        work.cells.at(column, top + row) = {strong[row], weak[row]};
        const Runs runs = work.localRuns(weak[row], row);
        const Runs above = work.localRuns(row > 0 ? weak[row - 1] : 0, row - 1);
        runs.joinForks(runs.plant(above, forest), above, forest);
    }
    for (bool moved = true; std::exchange(moved, false);)
        for (int row = rows - 1; row >= 0; --row)
            moved |= work.localRuns(weak[row], row).halvePaths(forest);
    for (int row = 0; row < rows; ++row)
        work.publish(work.localRuns(weak[row], row), forest, column, top + row);
}

void followEdges(const Hysteresis& work) {
    forEachItem(work.cells.columns, work.rows, tileRows,
                [&](int column, int y) { settleTile(work, column, y); });
    forEachItem(work.cells.columns, work.rows, tileRows, [&](int column, int top) {
        for (int lane = 0; lane < tileRows; ++lane)
            work.joinAcrossBorders(column, top, lane);
    });
    forEachItem(work.parts(), work.rows, 1,
                [&](int part, int y) { work.writePart(work.mask, part, y, work.edgesOf(part, y)); });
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
    std::vector<std::uint8_t> copy = mask;
    if (bands * chunks > 1)
        forEachItem(hysteresis.parts(), all, 1,
                    [&](int part, int y) { hysteresis.patchCopy(copy.data(), part, y); });
    return canny::MaskView{copy.data(), image.size(), hysteresis.maskStride(), params.mask}.toImage();
}

} // namespace framerace::test
