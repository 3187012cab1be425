#include "kernels/svm/grid.h"
#include "tests/svm/cases.h"

#include <numeric>

namespace framerace::test {

using namespace svm;

void checkGrid(const DataSet& data, int rows, const std::vector<Params>& settings,
               const std::vector<Execution>& executions) {
    const MatrixView<double> training = data.rows.view().slice(0, rows);
    const MatrixView<double> queries = data.rows.view().slice(rows, data.rows.rows() - rows);
    const std::span<const int> labels(data.labels.data(), rows);
    const SparseMatrix sparse = SparseMatrix::copyOf(SparseView::of(data.rows.view()));
    const SparseView all = data.sparse ? sparse.view() : SparseView::of(data.rows.view());
    std::vector<std::vector<int>> expected;
    expected.reserve(settings.size());
    for (const Params& params : settings)
        expected.push_back(libsvmPredict(libsvmTrain(training, labels, params), queries).labels);

    for (const Execution& execution : executions) {
        std::vector<double> shares;
        const std::vector<GridAnswer> answers =
            Grid(execution).run(all.slice(0, rows), labels, all.slice(rows, queries.rows), settings, {},
                                [&](double share) { shares.push_back(share); });
        QCOMPARE(answers.size(), settings.size());
        QVERIFY(!shares.empty() && std::abs(shares.back() - 1) < 1e-9);
        for (std::size_t index = 0; index < settings.size(); ++index) {
            const GridAnswer& answer = answers[index];
            QCOMPARE(answer.labels.size(), expected[index].size());
            const int differing =
                std::inner_product(answer.labels.begin(), answer.labels.end(), expected[index].begin(), 0,
                                   std::plus(), std::not_equal_to());
            QVERIFY2(differing <= std::max(1, queries.rows / 500),
                     qPrintable(QString("setting %1: %2 labels differ").arg(index).arg(differing)));
            QVERIFY(answer.iterations > 0);
            QCOMPARE(answer.unconverged, 0);
        }
    }
}

void checkGridOfAllKernels(const std::vector<Execution>& executions) {
    std::vector<Params> settings;
    for (Kernel kernel : everyKernelType(7)) {
        settings.push_back({kernel, 0.5, 1e-5});
        settings.push_back({.kernel = kernel, .cost = 2, .tolerance = 1e-5, .weights = {{7, 0.25}, {-1, 4}}});
        kernel.gamma /= 2;
        kernel.degree = 2;
        settings.push_back({kernel, 4, 1e-5});
    }
    DataSet data = clouds(501, 7, 4, 1);
    checkGrid(data, 301, settings, executions);
    data = sparseClouds(400, 300, 20, 3, 2);
    data.sparse = true;
    checkGrid(data, 250, {{{KernelType::Rbf, 0.1}, 4, 1e-5}, {{KernelType::Rbf, 0.02}, 30, 1e-5}},
              executions);
}

} // namespace framerace::test
