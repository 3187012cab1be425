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
            const auto passing =
                model::passingRows(problem.references.view(), problem.queries.view(), limits);
            for (int query = 0; query < all.rows.rows; ++query)
                for (int rank = 0; rank < problem.k; ++rank) {
                    const float distance = all.distances.row(query)[rank];
                    const auto listed = std::ranges::count(passing[query], all.rows.row(query)[rank]);
                    if (distance <= limits[query])
                        QVERIFY2(listed == 1, qPrintable(problem.name));
                    else if (isEven(kind) && dimensions > 1 && 0.98F * distance > limits[query])
                        QVERIFY2(listed == 0, qPrintable(problem.name));
                }
        }
    }

    /// Features lie just beside the middle of two halves, so that rounding parts the rows by all that it can.
    void filterAllowsForTheWorstRounding() {
        constexpr float up = 0x1p-11F + 0x1p-20F;
        constexpr float down = 0x1p-11F - 0x1p-20F;
        const auto filledWith = [](const std::vector<float>& values) {
            Matrix<float> rows(static_cast<int>(values.size()), 32);
            for (int row = 0; row < rows.rows(); ++row)
                std::fill_n(rows.row(row), rows.columns(), values[row]);
            return rows;
        };
        // The references' centre is 0, and their scale a power of two.
        const cases::Case problem{
            filledWith({-1 - up, -1, 0, 1 + up, 1.125F + up}), filledWith({0, 1 + down}), {}, 5};
        const Neighbours all = reference(problem);
        for (int rank = 0; rank < problem.k; ++rank) {
            const float limits[] = {all.distances.row(0)[rank], all.distances.row(1)[rank]};
            const auto passing =
                model::passingRows(problem.references.view(), problem.queries.view(), limits);
            for (int query = 0; query < 2; ++query)
                QCOMPARE(std::ranges::count(passing[query], all.rows.row(query)[rank]), 1);
        }
    }

    void aQueryIsGivenUpOnceWhenItsListOverflows() {
        gpu::QueryState state{};
        int hard[3] = {};
        int list[2] = {};
        const gpu::Chunk chunk{.states = &state, .hard = hard, .lists = list, .listLength = 2};
        const gpu::FilterPlace place({128, 256}, 0, 0, 1, 0);
        const unsigned hits[] = {0b110, 0b1, 0b1000};
        gpu::listHits(chunk, 2, hits, 1, place);
        QVERIFY(list[0] == 129 && list[1] == 136 && state.hard == 0 && hard[0] == 0);
        gpu::listHits(chunk, 2, hits + 1, 2, place);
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
        QCOMPARE(disagreement(kind, {2100, 90, 1, 3}, {Path::Single}), "");
        QVERIFY(m_found.sifted);
        QVERIFY(!isEven(kind) || m_found.measured < 50);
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

    QString disagreement(Kind kind, const cases::Shape& shape, const model::Setup& setup) {
        const cases::Case problem = cases::make(kind, shape, m_random);
        m_found =
            model::search(problem.references.view(), problem.labels, problem.queries.view(), shape.k, setup);
        const QString found = cases::difference(m_found.neighbours(), reference(problem));
        return found.isEmpty() ? found : problem.name + ": " + found;
    }

    std::mt19937 m_random;
    Searcher m_serial{{Target::Serial}};
    model::Outcome m_found;
};

QTEST_GUILESS_MAIN(KnnKernelsTest)
#include "knn_kernels_test.moc"
