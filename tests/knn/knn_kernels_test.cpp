// The logic of the GPU's kernels, on the host and against `serial`.

#include "kernels/knn/gpu_tensor_filter.h"
#include "tests/knn/cases.h"
#include "tests/knn/kernel_model.h"

#include <QTest>

using namespace framerace;
using namespace framerace::knn;
using cases::Kind;

namespace {

/// The data on which half precision should tell the references apart, wherever it lies and however large it
/// is.
bool isEven(Kind kind) {
    return kind == Kind::Uniform || kind == Kind::Offset || kind == Kind::Huge;
}

void addEveryKind() {
    QTest::addColumn<Kind>("kind");
    for (int kind = 0; kind < cases::kindCount; ++kind)
        QTest::newRow(cases::kindNames.at(kind)) << static_cast<Kind>(kind);
}

} // namespace

class KnnKernelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { m_random.seed(6); }

    /// Each query's limit is exactly the distance of one reference, from its nearest to nearly its farthest.
    void filterKeepsEveryNeighbour_data() { addEveryKind(); }
    void filterKeepsEveryNeighbour() {
        QFETCH(const Kind, kind);
        for (const int dimensions : {1, 6, 70}) {
            const auto problem = cases::make(kind, {125, dimensions, 120, 125}, m_random);
            const Neighbours all = reference(problem);
            std::vector<float> limits(all.rows.rows);
            for (int query = 0; query < all.rows.rows; ++query)
                limits[query] = all.distances.row(query)[query];
            for (const auto& [filter, sharpness] :
                 {std::pair{gpu::halfFilter, 0.98F}, {gpu::byteFilter, 0.7F}}) {
                const auto passing =
                    model::passingRows(problem.references.view(), problem.queries.view(), limits, filter);
                for (int query = 0; query < all.rows.rows; ++query)
                    for (int rank = 0; rank < problem.k; ++rank) {
                        const float distance = all.distances.row(query)[rank];
                        const auto listed = std::ranges::count(passing[query], all.rows.row(query)[rank]);
                        if (distance <= limits[query])
                            QVERIFY2(listed == 1, qPrintable(problem.name));
                        else if (isEven(kind) && dimensions > 1 && sharpness * distance > limits[query])
                            QVERIFY2(listed == 0, qPrintable(problem.name));
                    }
            }
        }
    }

    /// Features lie just beside the middle of two halves, so that rounding parts the rows by all that it can.
    void filterAllowsForTheWorstRounding() {
        constexpr float up = 0x1p-11F + 0x1p-20F;
        constexpr float down = 0x1p-11F - 0x1p-20F;
        // The references' centre is 0, and their scale a power of two.
        QVERIFY(keepsEachAtItsDistance(gpu::halfFilter, 32, {-1 - up, -1, 0, 1 + up, 1.125F + up},
                                       {0, 1 + down}));
    }

    /// The same for bytes, with references that scaling leaves as they are. Scores are largest at the ends.
    void byteFilterAllowsForTheWorstRounding() {
        for (const int dimensions : {1, 33, gpu::maxByteFeatures})
            QVERIFY(keepsEachAtItsDistance(gpu::byteFilter, dimensions,
                                           {-127, -127, -3.501F, 0, 1.501F, 100.501F, 127, 127},
                                           {-2.499F, 0, 0.499F, 127, -1e30F}));
    }

    void bytesEqualSerial_data() { addEveryKind(); }
    void bytesEqualSerial() {
        QFETCH(const Kind, kind);
        QCOMPARE(disagreement(kind, {1000, 70, 5, 1}, {.growth = 2, .bytes = true}), "");
        QVERIFY(!isEven(kind) || (m_found.byteStages == 3 && m_found.measured < 5 * 150));
    }

    void halvesTakeOverWhereBytesAreTooCoarse() {
        // Bytes cannot tell the references apart for a query far outside them. That costs its panel alone.
        cases::Case problem = cases::make(Kind::Uniform, {300, 12, 300, 1}, m_random);
        problem.queries.row(299)[0] = 100;
        QCOMPARE(disagreement(problem, {.bytes = true}), "");
        QVERIFY(m_found.coarseStages == 1 && m_found.byteStages == 2);
        // The last stage is longer than its trial.
        QCOMPARE(disagreement(Kind::Uniform, {4000, 12, 4, 2}, {.growth = 2, .bytes = true}), "");
        QVERIFY(m_found.coarseStages == 0 && m_found.byteStages == 5);
        // Only the late stages let so few references through.
        QCOMPARE(
            disagreement(Kind::Uniform, {4000, 12, 4, 2}, {.growth = 2, .bytes = true, .byteShare = 0.004F}),
            "");
        QVERIFY(m_found.coarseStages > 0 && m_found.byteStages > 0);
        // These lists overflow with bytes, and then with halves.
        QCOMPARE(disagreement(Kind::Clusters, {4000, 35, 4, 5}, {.bytes = true}), "");
        QVERIFY(m_found.coarseStages > 0 && m_found.hardQueries > 0);
    }

    void aQueryIsGivenUpOnceWhenItsListOverflows() {
        gpu::QueryState state{};
        int hard[3] = {};
        int list[2] = {};
        const gpu::Chunk chunk{.states = &state, .hard = hard, .lists = list, .listLength = 2};
        const gpu::Stage stage{128, 256, 2};
        const gpu::FilterPlace place(stage, 0, 0, 1, 0);
        const unsigned hits[] = {0b110, 0b1, 0b1000};
        gpu::listHits<gpu::Halves>(chunk, stage, hits, 1, place);
        QVERIFY(list[0] == 129 && list[1] == 136 && state.hard == 0 && hard[0] == 0);
        gpu::listHits<gpu::Halves>(chunk, stage, hits + 1, 2, place);
        QVERIFY(state.hard == 1 && hard[0] == 1);
    }

    /// With more blocks than threads, a whole round of useless keys does not end the merging.
    void mergesTheListsOfManyBlocks() {
        for (int i = 0; i < 200; ++i) {
            const int k = 1 + i % 5;
            const int blocks = 1 + static_cast<int>(m_random() % 300);
            std::vector<Key> keys(k * blocks);
            for (int row = 0; row < std::ssize(keys); ++row)
                keys[row] = keyOf(static_cast<float>(m_random() % 1000), row);
            const std::vector<Key> merged = model::smallestOfBlocks(keys, k);
            std::ranges::sort(keys);
            keys.resize(k);
            QVERIFY(merged == keys);
        }
    }

    void batchesEqualSerial_data() { addEveryKind(); }
    void batchesEqualSerial() {
        QFETCH(const Kind, kind);
        QCOMPARE(disagreement(kind, {1100, 19, 9, 6}, {.growth = 2}), "");
        QVERIFY(!isEven(kind) || m_found.measured < 9 * 200);
        QCOMPARE(disagreement(kind, {700, 4, 5, 1}, {.tiles = 2}), "");
    }

    void overflowingListsAreFilteredExactly() {
        QCOMPARE(disagreement(Kind::Clusters, {2200, 35, 150, 5}, {}), "");
        QVERIFY(m_found.hardQueries > 64); // More than one task takes.
        QVERIFY(m_found.measured < 150 * 400);
        // The exact filter must let a tie through if its row is earlier.
        QCOMPARE(disagreement(Kind::Grid, {4200, 1, 4, 3}, {.tiles = 2}), "");
        QVERIFY(m_found.hardQueries > 0);
    }

    /// Every later row would lose the tie, so the first stage settles the search.
    void searchEndsWhereAllDistancesAreEqual() {
        QCOMPARE(disagreement(Kind::Vanishing, {1500, 8, 3, 4}, {}), "");
        QCOMPARE(m_found.measured, 3 * (128 + 4));
    }

    void singleQueriesEqualSerial_data() { addEveryKind(); }
    void singleQueriesEqualSerial() {
        QFETCH(const Kind, kind);
        QCOMPARE(disagreement(kind, {1500, 23, 2, 9}, {Path::Single, 8}), "");
        QVERIFY(!m_found.sifted);
        for (const bool bytes : {false, true}) {
            QCOMPARE(disagreement(kind, {2100, 90, 1, 3}, {.path = Path::Single, .bytes = bytes}), "");
            QVERIFY(m_found.sifted);
            QVERIFY(!isEven(kind) || m_found.measured < 50);
        }
    }

    void awkwardShapesEqualSerial() {
        for (const cases::Shape shape : {cases::Shape{1, 1, 1, 1},
                                         {130, 2, 135, 130},
                                         {300, 600, 2, 2},
                                         {20, 2051, 1, 16},
                                         {1300, 3, 2, 330},
                                         {2400, 5, 2, maxK}})
            for (const Path path : {Path::Batch, Path::Single})
                QCOMPARE(disagreement(Kind::Uniform, shape, {path, 40}), "");
    }

    /// In the last two shapes, a tile has fewer rows than k.
    void gpuSetsAndTilesEqualSerial() {
        for (const Kind kind : {Kind::Grid, Kind::Duplicates, Kind::Sorted})
            for (const cases::Shape shape :
                 {cases::Shape{1800, 6, 4, 12}, {240, 3, 3, 100}, {1300, 3, 2, 600}})
                for (const Path path : {Path::Batch, Path::Single})
                    QCOMPARE(disagreement(kind, shape, {path, 4, 3, 2}), "");
    }

private:
    Neighbours reference(const cases::Case& problem) {
        m_serial.setReferences(problem.references.view(), problem.labels);
        return m_serial.run(problem.queries.view(), {problem.k});
    }

    /// All features of a row have the same value. Tries the distance of each reference as the limit.
    bool keepsEachAtItsDistance(gpu::Filter filter, int dimensions, const std::vector<float>& references,
                                const std::vector<float>& queries) {
        const auto filledWith = [&](const std::vector<float>& values) {
            Matrix<float> rows(static_cast<int>(values.size()), dimensions);
            for (int row = 0; row < rows.rows(); ++row)
                std::fill_n(rows.row(row), dimensions, values[row]);
            return rows;
        };
        const cases::Case problem{
            filledWith(references), filledWith(queries), {}, static_cast<int>(references.size())};
        const Neighbours all = reference(problem);
        std::vector<float> limits(queries.size());
        for (int rank = 0; rank < problem.k; ++rank) {
            for (int query = 0; query < all.rows.rows; ++query)
                limits[query] = all.distances.row(query)[rank];
            const auto passing =
                model::passingRows(problem.references.view(), problem.queries.view(), limits, filter);
            for (int query = 0; query < all.rows.rows; ++query)
                if (std::ranges::count(passing[query], all.rows.row(query)[rank]) != 1)
                    return false;
        }
        return true;
    }

    QString disagreement(Kind kind, const cases::Shape& shape, const model::Setup& setup) {
        return disagreement(cases::make(kind, shape, m_random), setup);
    }

    QString disagreement(const cases::Case& problem, const model::Setup& setup) {
        m_found = model::search(problem.references.view(), problem.labels, problem.queries.view(), problem.k,
                                setup);
        const QString found = cases::difference(m_found.neighbours(), reference(problem));
        return found.isEmpty() ? found : problem.name + ": " + found;
    }

    std::mt19937 m_random;
    Searcher m_serial{{Target::Serial}};
    model::Outcome m_found;
};

QTEST_GUILESS_MAIN(KnnKernelsTest)
#include "knn_kernels_test.moc"
