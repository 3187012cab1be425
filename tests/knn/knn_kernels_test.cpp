// The logic of the GPU's kernels, on the host and against `serial`.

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

    /// Rounding each feature moves the query and the reference apart by as much as it can.
    void filterAllowsForTheWorstRounding() {
        constexpr int dimensions = 32;
        auto problem = cases::make(Kind::Uniform, {5, dimensions, 1, 1}, m_random);
        const float halfway = 1 + 0x1p-11F;
        const float values[] = {-1, -1, 0, 1.5, halfway + 0x1p-20F}; // Their centre is 0.
        for (int row = 0; row < 5; ++row)
            std::fill_n(problem.references.row(row), dimensions, values[row]);
        std::fill_n(problem.queries.row(0), dimensions, halfway - 0x1p-20F);
        const auto passing = model::passingRows(problem.references.view(), problem.queries.view(),
                                                reference(problem).distances.values());
        QCOMPARE(passing[0], std::vector{4});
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

    /// In the last two, a tile has fewer rows than k.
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
