#include "tests/knn/kernel_model.h"

#include "kernels/knn/gpu_exact_filter.h"
#include "kernels/knn/gpu_packing.h"
#include "kernels/knn/gpu_refinement.h"
#include "kernels/knn/gpu_selection.h"
#include "kernels/knn/gpu_sifting.h"
#include "kernels/knn/gpu_tensor_filter.h"
#include "kernels/knn/index.h"
#include "tests/knn/warp_model.h"

namespace framerace::knn::model {

using namespace gpu;
using test::WarpModel;

namespace {

/// See DeviceBlock.
struct Block {
    using Keys = std::vector<Key>;
    static inline int size = 0;

    static int threads() { return size; }
    static bool isFirstThread() { return true; }
    static int firstItem() { return 0; }
    static int itemStep() { return 1; }
    static void barrier() {}
    static void reduceMinimum(Key key, Key* least) { *least = std::min(*least, key); }

    static int& counter() {
        static int value = 0;
        return value;
    }

    static Keys keysFrom(int first, const auto& keyAt) {
        Keys keys(size);
        for (int thread = 0; thread < size; ++thread)
            keys[thread] = keyAt(first + thread);
        return keys;
    }

    /// Backwards, since nothing may depend on the order of the threads.
    static int countIf(const Keys& keys, const auto& test) {
        return static_cast<int>(std::count_if(keys.rbegin(), keys.rend(), test));
    }
};

/// Arrays that are not cleared, and each on its own, so that the sanitizers see an overrun.
class Memory {
public:
    template <typename T>
    T* take(std::size_t count) {
        auto& bytes = m_arrays.emplace_back(count * sizeof(T), 0x45);
        return reinterpret_cast<T*>(bytes.data());
    }

    template <typename T>
    T* copy(const std::vector<T>& values) {
        return std::ranges::copy(values, take<T>(values.size())).out - values.size();
    }

    template <typename Precision>
    Packed<Precision> takePacked(MatrixView<float> rows) {
        return {take<uint4>(packedBytes<Precision>(rows.rows, rows.columns) / sizeof(uint4)),
                take<typename Precision::Score>(roundUp(rows.rows, panelRows))};
    }

private:
    std::vector<std::vector<std::uint8_t>> m_arrays;
};

template <typename Rounding, bool Queries>
void packAs(const Tile& tile, const Chunk& chunk) {
    const int warps = packWarpsFor<typename Rounding::Precision>(tile.dimensions);
    for (int first = 0; first < roundUp(Queries ? chunk.count : tile.visits, panelRows); first += 16) {
        typename Rounding::Norms norms[16] = {};
        for (int thread = 0; thread < 32 * warps; ++thread) {
            const auto shares =
                packSteps<Rounding, Queries>(tile, chunk, first / 16, thread % 32, thread / 32, warps);
            norms[thread % 32 / 4] += shares.upper;
            norms[thread % 32 / 4 + 8] += shares.lower;
        }
        for (int row = 0; row < 16; ++row)
            if constexpr (Queries)
                Rounding::finishQuery(chunk, first + row, norms[row]);
            else
                Rounding::finishReference(tile, first + row, norms[row]);
    }
}

template <bool Queries>
void pack(const Tile& tile, const Chunk& chunk) {
    packAs<HalfRounding<qfloat16>, Queries>(tile, chunk);
    if ((Queries ? chunk.bytes : tile.bytes).rows != nullptr)
        packAs<ByteRounding, Queries>(tile, chunk);
}

Tile loadTile(Memory& memory, MatrixView<float> rows, int firstRow, const Scaling& scaling, bool withBytes) {
    const std::vector<int> order = visitingOrder(rows, {});
    const Scaling tight = chooseTightScaling(rows, largestByte);
    const Tile tile{.values = rows.data,
                    .firstRow = firstRow,
                    .rows = rows.rows,
                    .dimensions = rows.columns,
                    .order = memory.copy(order),
                    .visits = static_cast<int>(order.size()),
                    .halves = memory.takePacked<Halves>(rows),
                    .centre = scaling.centre.data(),
                    .bound = Bound(halfArithmetic, rows.columns, scaling.scale),
                    .bytes = withBytes ? memory.takePacked<Bytes>(rows) : Packed<Bytes>{},
                    .byteCentre = memory.copy(tight.centre),
                    .byteBound = ByteBound(rows.columns, tight.scale),
                    .worstByteError = memory.copy(std::vector{0.0F})};
    pack<false>(tile, {});
    return tile;
}

Chunk loadChunk(Memory& memory, MatrixView<float> queries, int k, int listLength, int tileRows,
                bool withBytes) {
    return {.values = queries.data,
            .count = queries.rows,
            .k = k,
            .best = memory.take<Key>(queries.rows * k),
            .fresh = true,
            .halves = memory.takePacked<Halves>(queries),
            .bytes = withBytes ? memory.takePacked<Bytes>(queries) : Packed<Bytes>{},
            .tooCoarse = memory.take<int>(divUp(queries.rows, panelRows)),
            .states = memory.take<QueryState>(queries.rows),
            .hard = memory.take<int>(queries.rows + 1),
            .lists = memory.take<int>(queries.rows * listLength),
            .listLength = listLength,
            .scores = memory.take<unsigned>(roundUp(tileRows, panelRows))};
}

/// A block of the tensor filters.
template <typename Precision>
class FilterBlock {
public:
    FilterBlock(const Tile& tile, const Chunk& chunk, const Stage& stage, int queryPanel, int run, int runs)
        : m_tile(tile), m_chunk(chunk), m_stage(stage), m_queryPanel(queryPanel) {
        for (int thread = 0; thread < filterThreads; ++thread)
            m_lanes.push_back({FilterPlace(stage, queryPanel, run, runs, thread)});
    }

    void run() {
        const FilterPlace& place = m_lanes[0].place;
        if (bytesSuffice(m_chunk, m_stage, place.firstQuery) != (Precision::filter == byteFilter))
            return;
        for (int panel = 0; panel < place.panels; ++panel)
            for (int first = 0; first < filterThreads; first += 32) {
                score(std::span(m_lanes).subspan(first, 32), panel);
                list(std::span(m_lanes).subspan(first, 32), panel == place.panels - 1);
            }
    }

private:
    struct Lane {
        FilterPlace place;
        Terms<Precision> terms{};
        Scores<Precision> scores{};
        int hitCount = 0;
        std::vector<unsigned> hits = std::vector<unsigned>(maxHits);
    };

    void score(std::span<Lane> warp, int panel) {
        const int slices = slicesOf<Precision>(m_tile.dimensions);
        for (Lane& lane : warp) {
            lane.terms.loadQueries(m_chunk, lane.place);
            lane.terms.loadReferences(m_tile, lane.place, panel);
            lane.terms.start(lane.scores);
        }
        for (int slice = 0; slice < slices; ++slice) {
            const uint4* queries =
                Precision::of(m_chunk).rows + (m_queryPanel * slices + slice) * sliceVectors;
            const uint4* references = Precision::of(m_tile).rows +
                                      ((warp[0].place.firstPanel + panel) * slices + slice) * sliceVectors;
            WarpModel::run(2, [&](int index) {
                Lane& lane = warp[index];
                multiplySlices<WarpModel, Precision, 1>(lane.scores, queries + lane.place.queryOperand,
                                                        references + lane.place.referenceOperand);
            });
        }
        for (Lane& lane : warp)
            noteHits<Precision>(lane.scores, lane.terms, panel, lane.hits.data(), lane.hitCount);
    }

    void list(std::span<Lane> warp, bool isLast) {
        if (isLast || std::ranges::any_of(warp, couldOverflow, &Lane::hitCount))
            for (Lane& lane : warp)
                listHits<Precision>(m_chunk, m_stage, lane.hits.data(), std::exchange(lane.hitCount, 0),
                                    lane.place);
    }

    const Tile& m_tile;
    const Chunk& m_chunk;
    const Stage& m_stage;
    int m_queryPanel;
    std::vector<Lane> m_lanes;
};

template <typename Precision>
void filterByTensors(const Tile& tile, const Chunk& chunk, const Stage& stage) {
    const int runs = stage.end - stage.begin > 4 * panelRows ? 2 : 1;
    for (int queryPanel = 0; queryPanel < divUp(chunk.count, panelRows); ++queryPanel)
        for (int run = 0; run < runs; ++run)
            FilterBlock<Precision>(tile, chunk, stage, queryPanel, run, runs).run();
}

void filterExactly(const Tile& tile, const Chunk& chunk, const Stage& stage) {
    const auto filter = [&](int thread) { return ExactFilter(tile, chunk, stage, thread); };
    GroupTile queries;
    GroupTile references;
    for (int task = 0; task < filter(0).tasks(); ++task) {
        Totals totals[exactThreads] = {};
        for (int base = 0; base < groupsOf(tile.dimensions); base += exactGroups) {
            for (int thread = 0; thread < exactThreads; ++thread)
                filter(thread).load(filter(thread).task(task), base, queries, references);
            for (int thread = 0; thread < exactThreads; ++thread)
                filter(thread).add(totals[thread], base, queries, references);
        }
        for (int thread = 0; thread < exactThreads; ++thread)
            filter(thread).list(filter(thread).task(task), totals[thread]);
    }
}

/// The kernels that measure and select, for one tile. They use Smallest for k = 1 too, since Minimum is
/// nothing but movement between lanes.
class Kernels {
public:
    Kernels(const Plan& plan, const Tile& tile, const Chunk& chunk, const Answer& answer, Outcome& outcome)
        : m_plan(plan),
          m_shape(plan.block),
          m_tile(tile),
          m_chunk(chunk),
          m_answer(answer),
          m_outcome(outcome),
          m_keys(m_shape.keys + m_shape.spareKeys),
          m_sums(m_shape.rows * m_shape.sumStride(), NAN),
          m_selector(m_shape, m_keys.data(), chunk.k) {
        Block::size = m_shape.threads;
    }

    void searchInStages(float byteShare) {
        pack<true>(m_tile, m_chunk);
        for (Stage stage = m_plan.firstStage(m_tile.visits); stage.begin < m_tile.visits;
             stage = m_plan.stageAfter(stage, m_tile.visits)) {
            stage.triesBytes = stage.begin > 0 && m_chunk.bytes.rows != nullptr;
            stage.byteShare = byteShare;
            if (stage.triesBytes) {
                const auto [trial, rest] = Plan::partsForBytes(stage);
                filterByTensors<Bytes>(m_tile, m_chunk, trial);
                judgeTrial<Block>(m_chunk, trial);
                filterByTensors<Bytes>(m_tile, m_chunk, rest);
                for (int query = 0; query < m_chunk.count; query += panelRows)
                    ++(bytesSuffice(m_chunk, stage, query) ? m_outcome.byteStages : m_outcome.coarseStages);
            }
            if (stage.begin > 0) {
                filterByTensors<Halves>(m_tile, m_chunk, stage);
                filterExactly(m_tile, m_chunk, stage);
            }
            for (int query = 0; query < m_chunk.count; ++query)
                refine(stage, query, stage.end == m_tile.visits ? m_answer : Answer{});
        }
        m_outcome.hardQueries += m_chunk.hard[0];
    }

    void scan() {
        m_outcome.sifted = m_plan.filters();
        const std::vector<bool> passed = !m_plan.filters() ? std::vector<bool>(m_tile.rows, true)
                                         : m_chunk.bytes.rows != nullptr ? sift<Bytes>()
                                                                         : sift<Halves>();
        const int blocks = m_plan.blocksPerQuery;
        for (int query = 0; query < m_chunk.count; ++query) {
            std::vector<Key> lists(blocks * m_chunk.k);
            for (int block = 0; block < blocks; ++block) {
                std::vector<int> rows;
                for (int i = 0; i < std::ssize(passed); ++i)
                    if (i / m_shape.rows % blocks == block && passed[i])
                        rows.push_back(m_plan.filters() ? m_tile.order[i] : i);
                m_selector.start(m_chunk.fresh || block > 0 ? nullptr : bestOf(m_chunk, query));
                select(query, rows, [](int) { return true; });
                for (int rank = 0; rank < m_chunk.k; ++rank)
                    lists[rank * blocks + block] = m_keys[rank];
            }
            mergeBlocks<Block>(m_selector, lists.data(), m_chunk.k, blocks);
            deliver<Block>(m_chunk, query, m_keys.data(), m_answer);
        }
    }

    void merge(const Key* incoming) {
        for (int query = 0; query < m_chunk.count; ++query) {
            mergeIncoming<Block>(m_selector, m_chunk, query, incoming);
            deliver<Block>(m_chunk, query, m_keys.data(), m_answer);
        }
    }

private:
    std::vector<float> measure(int query, std::span<const int> rows) {
        const int dimensions = m_tile.dimensions;
        std::vector<float> totals(rows.size());
        for (int done = 0; done < std::ssize(rows); done += m_shape.rows) {
            const int count = std::min<int>(m_shape.rows, std::ssize(rows) - done);
            const auto of = [&](int thread) {
                return Measurement{m_shape, thread, dimensions, count, m_sums.data()};
            };
            const auto rowFor = [&](int i) { return rowAt(m_tile.values, rows[done + i], dimensions); };
            for (int base = 0; base < groupsOf(dimensions); base += of(0).width()) {
                for (int thread = 0; thread < m_shape.threads; ++thread)
                    of(thread).sumGroups<Block>(base, rowAt(m_chunk.values, query, dimensions), rowFor);
                for (int thread = 0; thread < count; ++thread)
                    totals[done + thread] = of(thread).addSums(base, totals[done + thread]);
            }
        }
        m_outcome.measured += static_cast<int>(rows.size());
        return totals;
    }

    void select(int query, std::span<const int> rows, const auto& isNew) {
        const std::vector<float> distances = measure(query, rows);
        for (int done = 0; done < std::ssize(rows); done += m_shape.rows) {
            const int end = std::min<int>(done + m_shape.rows, std::ssize(rows));
            m_selector.offer(Block::keysFrom(done, [&](int i) {
                return i < end && isNew(i) ? keyOf(distances[i], m_tile.firstRow + rows[i]) : noKey;
            }));
        }
        m_selector.settle();
    }

    void refine(const Stage& stage, int query, const Answer& answer) {
        const Refinement refinement(m_tile, m_chunk, stage, query);
        if (refinement.isIdle() && answer.rows == nullptr)
            return;
        std::vector<int> rows(refinement.candidates());
        for (int i = 0; i < refinement.candidates(); ++i)
            rows[i] = refinement.candidateRow(i);
        m_selector.start(refinement.known());
        select(query, rows, [&](int i) { return refinement.isNew(i, rows[i]); });
        refinement.prepareNextStage(m_keys.data());
        deliver<Block>(m_chunk, query, m_keys.data(), answer);
    }

    /// Whether each reference, in visiting order, must be measured.
    template <typename Precision>
    std::vector<bool> sift() {
        pack<true>(m_tile, m_chunk);
        const auto term = termFor<Precision>(m_tile, m_chunk.states[0], scoreRows<Precision>());
        std::vector<bool> passed(m_tile.visits);
        for (int place = 0; place < m_tile.visits; ++place)
            passed[place] = passes(m_chunk.scores[place], term);
        return passed;
    }

    /// Returns the query's limit.
    template <typename Precision>
    float scoreRows() {
        const float norm = normOf<Precision>(m_chunk.states[0]);
        std::vector<Key> favourites(m_plan.scoringBlocks, noKey);
        for (int panel = 0; panel * panelRows < m_tile.visits; ++panel)
            for (int first = 0; first < siftThreads; first += 32) {
                Key keys[32];
                WarpModel::run(2, [&](int lane) {
                    keys[lane] =
                        scoreFragment<WarpModel, Precision>(m_tile, m_chunk, panel, first + lane, norm);
                });
                Block::reduceMinimum(std::ranges::min(keys), &favourites[panel % m_plan.scoringBlocks]);
            }
        mergeBlocks<Block>(m_selector, favourites.data(), 1, m_plan.scoringBlocks);
        if (m_keys[m_chunk.k - 1] == noKey)
            return distanceOf(noKey);
        std::vector<int> rows(m_chunk.k);
        for (int rank = 0; rank < m_chunk.k; ++rank)
            rows[rank] = m_tile.order[rowOf(m_keys[rank])];
        return std::ranges::max(measure(0, rows));
    }

    const Plan& m_plan;
    const BlockShape& m_shape;
    Tile m_tile;
    Chunk m_chunk;
    Answer m_answer;
    Outcome& m_outcome;
    std::vector<Key> m_keys;
    std::vector<float> m_sums;
    Smallest<Block> m_selector;
};

} // namespace

Outcome search(MatrixView<float> references, std::span<const int> labels, MatrixView<float> queries, int k,
               const Setup& setup) {
    const int tiles = setup.gpus * setup.tiles;
    const int tileRows = divUp(references.rows, tiles);
    Plan plan({tileRows,
               references.columns,
               queries.rows,
               {k, setup.path},
               setup.multiprocessors,
               setup.gpus > 1,
               setup.tiles > 1},
              std::size_t{1} << 30);
    if (setup.growth > 0)
        plan.growth = setup.growth;
    const Scaling scaling = chooseScaling(references);
    Outcome outcome{Matrix<int>(queries.rows, k), Matrix<float>(queries.rows, k),
                    std::vector<int>(queries.rows)};
    const Answer answer{outcome.rows.data(), outcome.distances.data(), outcome.votes.data(), labels.data()};

    Memory memory;
    std::vector<Chunk> chunks;
    for (int index = 0; index < tiles; ++index) {
        if (index % setup.tiles == 0)
            chunks.push_back(loadChunk(memory, queries, k, plan.listLength(), tileRows, setup.bytes));
        const int first = references.rows * index / tiles;
        const Tile tile =
            loadTile(memory, references.slice(first, references.rows * (index + 1) / tiles - first), first,
                     scaling, setup.bytes);
        Kernels kernels(plan, tile, chunks.back(), setup.gpus == 1 && index == tiles - 1 ? answer : Answer{},
                        outcome);
        if (setup.path == Path::Single)
            kernels.scan();
        else
            kernels.searchInStages(setup.byteShare);
        chunks.back().fresh = false;
    }
    for (int other = 1; other < setup.gpus; ++other)
        Kernels(plan, {}, chunks[0], other == setup.gpus - 1 ? answer : Answer{}, outcome)
            .merge(chunks[other].best);
    return outcome;
}

std::vector<std::vector<int>> passingRows(MatrixView<float> references, MatrixView<float> queries,
                                          std::span<const float> limits, Filter filter) {
    Memory memory;
    const Scaling scaling = chooseScaling(references);
    const Tile tile = loadTile(memory, references, 0, scaling, true);
    const Chunk chunk = loadChunk(memory, queries, 1, tile.visits, tile.rows, true);
    pack<true>(tile, chunk);
    for (int query = 0; query < chunk.count; ++query)
        setLimit(tile, chunk, query, limits[query]);
    const Stage stage{0, tile.visits, tile.visits, filter == byteFilter};
    filterByTensors<Bytes>(tile, chunk, stage);
    filterByTensors<Halves>(tile, chunk, stage);

    std::vector<std::vector<int>> rows(chunk.count);
    for (int query = 0; query < chunk.count; ++query)
        for (int i = 0; i < chunk.states[query].candidates[filter]; ++i)
            rows[query].push_back(tile.order[chunk.lists[query * chunk.listLength + i]]);
    return rows;
}

std::vector<Key> smallestOfBlocks(std::vector<Key> keys, int k) {
    const int blocks = static_cast<int>(keys.size()) / k;
    std::vector<Key> lists(keys.size());
    for (int block = 0; block < blocks; ++block) {
        std::sort(keys.begin() + block * k, keys.begin() + (block + 1) * k);
        for (int rank = 0; rank < k; ++rank)
            lists[rank * blocks + block] = keys[block * k + rank];
    }
    Block::size = 32;
    const BlockShape shape{.threads = Block::size, .keys = k + Block::size, .spareKeys = k, .sortAbove = k};
    keys.assign(shape.keys + shape.spareKeys, 0);
    Smallest<Block> selector(shape, keys.data(), k);
    mergeBlocks<Block>(selector, lists.data(), k, blocks);
    keys.resize(k);
    return keys;
}

} // namespace framerace::knn::model
