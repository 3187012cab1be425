#include "tests/svm/cases.h"

#include "kernels/core/error.h"

#include <QTemporaryFile>
#include <libsvm/svm.h>

#include <fstream>
#include <numeric>

namespace framerace::test {

using svm::KernelType;

namespace {

std::vector<svm_node> sparse(const MatrixView<double>& rows, int row) {
    std::vector<svm_node> nodes;
    for (int column = 0; column < rows.columns; ++column)
        if (rows.row(row)[column] != 0)
            nodes.push_back({column + 1, rows.row(row)[column]});
    nodes.push_back({-1, 0});
    return nodes;
}

QByteArray describe(const svm::Model& model, const Execution& execution) {
    return QString("kernel %1, %2 classes, %3 x %4 vectors, target %5 on %6 GPUs")
        .arg(static_cast<int>(model.kernel.type))
        .arg(model.classes())
        .arg(model.supportVectors().rows)
        .arg(model.supportVectors().columns)
        .arg(static_cast<int>(execution.target))
        .arg(execution.gpus.size())
        .toUtf8();
}

/// Of each pair, from the model alone: half the sum of coefficient times (decision + rho), less the alphas.
std::vector<double> dualObjectives(const svm::Model& model) {
    std::vector<double> objectives(model.rho.size());
    int vector = 0;
    for (int c = 0; c < model.classes(); ++c) {
        for (int member = 0; member < model.counts[c]; ++member, ++vector) {
            const auto decisions = svm::decisionValues(model, model.supportVectors().row(vector));
            for (int i = 0, pair = 0; i < model.classes(); ++i) {
                for (int j = i + 1; j < model.classes(); ++j, ++pair) {
                    const double beta =
                        c == i || c == j ? model.coefficients.row(vector)[c == i ? j - 1 : i] : 0;
                    objectives[pair] += beta * (decisions[pair] + model.rho[pair]) / 2 - std::abs(beta);
                }
            }
        }
    }
    return objectives;
}

/// Each classifier's coefficients have their class's sign, stay within the cost and add up to 0.
bool feasible(const svm::Model& model, const svm::Params& params) {
    const int classes = model.classes();
    std::vector<double> sums(classes * classes);
    int vector = 0;
    for (int c = 0; c < classes; ++c) {
        const int label = model.labels[c];
        const double cost = params.cost * (params.weights.contains(label) ? params.weights.at(label) : 1);
        for (int member = 0; member < model.counts[c]; ++member, ++vector) {
            for (int column = 0; column < classes - 1; ++column) {
                const double beta = model.coefficients.row(vector)[column];
                const double alpha = column < c ? -beta : beta;
                if (alpha < 0 || alpha > cost)
                    return false;
                sums[column < c ? column * classes + c : c * classes + column + 1] += beta;
            }
        }
    }
    return std::all_of(sums.begin(), sums.end(),
                       [&](double sum) { return std::abs(sum) < 1e-9 * params.cost; });
}

double percentRight(const svm::Model& model, const DataSet& data, int first) {
    const std::vector<int> labels =
        svm::predict(model, data.rows.view().slice(first, data.rows.rows() - first));
    const int right = std::inner_product(labels.begin(), labels.end(), data.labels.begin() + first, 0,
                                         std::plus(), std::equal_to());
    return 100.0 * right / static_cast<double>(labels.size());
}

void scale(Matrix<double>& matrix, double factor) {
    std::for_each_n(matrix.data(), matrix.size(), [&](double& value) { value *= factor; });
}

} // namespace

DataSet clouds(int rows, int columns, int classes, unsigned seed, double offset) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> noise(0, 0.7);
    DataSet data{Matrix<double>(rows, columns), {}};
    for (int row = 0; row < rows; ++row) {
        const int c = row < classes ? row : between(0, classes - 1, random);
        data.labels.push_back(c % 2 == 0 ? 7 + c : -c);
        for (int k = 0; k < columns; ++k)
            data.rows.row(row)[k] =
                offset + (between(0, 9, random) == 0 ? 0 : noise(random) + 0.3 * std::sin(c * (k + 1.7)));
    }
    return data;
}

DataSet sparseClouds(int rows, int columns, int entries, int classes, unsigned seed) {
    constexpr int telling = 3;
    DataSet data = clouds(rows, columns, classes, seed);
    std::mt19937 random(seed);
    for (int row = 0; row < rows; ++row)
        for (int k = telling; k < columns; ++k)
            data.rows.row(row)[k] *= between(1, columns, random) <= entries - telling ? 1 : 0;
    data.sparse = true;
    return data;
}

DataSet letters() {
    const std::string given = dataFile("letter-recognition.data");
    std::ifstream file(given.empty() ? "/usr/share/doc/opencv-doc/examples/data/letter-recognition.data"
                                     : given);
    DataSet data{Matrix<double>(file ? 20000 : 0, 16), {}};
    for (int row = 0; row < data.rows.rows(); ++row) {
        char letter = 0;
        file >> letter;
        data.labels.push_back(letter);
        for (int k = 0, value = 0; k < 16 && file.ignore() >> value; ++k)
            data.rows.row(row)[k] = value / 15.0;
    }
    return data;
}

std::vector<svm::Kernel> everyKernelType(int columns) {
    return {{KernelType::Linear},
            {KernelType::Polynomial, 2.0 / columns, 3, 0.5},
            {KernelType::Rbf, 4.0 / columns},
            {KernelType::Sigmoid, 0.5 / columns, 3, -0.5}};
}

svm::Model randomModel(const svm::Kernel& kernel, const std::vector<int>& counts, int columns, unsigned seed,
                       double offset) {
    const int classes = static_cast<int>(counts.size());
    const int vectors = std::accumulate(counts.begin(), counts.end(), 0);
    svm::Model model{kernel,
                     false,
                     clouds(classes, 1, classes, seed).labels,
                     counts,
                     std::vector<double>(classes * (classes - 1) / 2),
                     clouds(vectors, columns, 3, seed, offset).rows,
                     clouds(vectors, classes - 1, 1, seed + 1, -0.3).rows};
    model.rho = svm::decisionValues(model, std::vector<double>(columns, offset + 0.3));
    return model;
}

Matrix<double> closeQueries(const svm::Model& model, const MatrixView<double>& seeds, int lines) {
    const int columns = seeds.columns;
    svm::Predictor reference(model, {Target::Serial});
    const auto labelOf = [&](const double* query) {
        reference.prepare({query, 1, columns});
        reference.process();
        return reference.result()[0];
    };
    std::vector<double> queries;
    for (int row = 0; row + 1 < seeds.rows && lines > 0; ++row) {
        std::vector<double> ends(seeds.row(row), seeds.row(row + 2));
        const int label = labelOf(ends.data());
        if (label == labelOf(&ends[columns]))
            continue;
        --lines;
        for (int halving = 0; halving < 56; ++halving) {
            for (int k = 0; k < columns; ++k)
                queries.push_back((ends[k] + ends[columns + k]) / 2);
            const double* middle = &queries[queries.size() - columns];
            std::copy_n(middle, columns, &ends[labelOf(middle) == label ? 0 : columns]);
        }
    }
    return Matrix<double>::copyOf(
        MatrixView<double>{queries.data(), static_cast<int>(queries.size()) / columns, columns});
}

std::string libsvmTrain(const MatrixView<double>& rows, std::span<const int> labels,
                        const svm::Params& params, bool nu, bool probability) {
    std::vector<std::vector<svm_node>> nodes(rows.rows);
    std::vector<svm_node*> x(rows.rows);
    for (int row = 0; row < rows.rows; ++row)
        x[row] = (nodes[row] = sparse(rows, row)).data();
    std::vector<double> y(labels.begin(), labels.begin() + rows.rows);
    const svm_problem problem{rows.rows, y.data(), x.data()};
    const svm::Kernel& kernel = params.kernel;
    std::vector<int> weighted;
    std::vector<double> weights;
    for (const auto& [label, weight] : params.weights) {
        weighted.push_back(label);
        weights.push_back(weight);
    }
    const svm_parameter parameter{.svm_type = nu ? NU_SVC : C_SVC,
                                  .kernel_type = static_cast<int>(kernel.type),
                                  .degree = kernel.degree,
                                  .gamma = kernel.gamma,
                                  .coef0 = kernel.coef0,
                                  .cache_size = 100,
                                  .eps = params.tolerance,
                                  .C = params.cost,
                                  .nr_weight = static_cast<int>(weights.size()),
                                  .weight_label = weighted.data(),
                                  .weight = weights.data(),
                                  .nu = 0.4,
                                  .shrinking = 1,
                                  .probability = probability};
    svm_set_print_string_function([](const char*) {});
    svm_model* model = svm_train(&problem, &parameter);
    QTemporaryFile file;
    if (!file.open() || svm_save_model(qPrintable(file.fileName()), model) != 0)
        qFatal("LIBSVM cannot save its model");
    svm_free_and_destroy_model(&model);
    return file.readAll().toStdString();
}

LibsvmAnswers libsvmPredict(const std::string& modelText, const MatrixView<double>& queries) {
    QTemporaryFile file;
    if (!file.open() || file.write(modelText.c_str()) < 0 || !file.flush())
        qFatal("cannot write a model");
    svm_model* model = svm_load_model(qPrintable(file.fileName()));
    LibsvmAnswers answers;
    for (int query = 0; model != nullptr && query < queries.rows; ++query) {
        auto& decisions = answers.decisions.emplace_back(model->nr_class * (model->nr_class - 1) / 2);
        answers.labels.push_back(
            static_cast<int>(svm_predict_values(model, sparse(queries, query).data(), decisions.data())));
    }
    svm_free_and_destroy_model(&model);
    return answers;
}

void checkPrediction(const svm::Model& model, const MatrixView<double>& queries,
                     const std::vector<Execution>& executions) {
    const std::vector<int> expected = libsvmPredict(svm::formatModel(model), queries).labels;
    for (const Execution& execution : executions) {
        svm::Predictor predictor(model, execution);
        const auto result = [&] { return std::vector(predictor.result().begin(), predictor.result().end()); };
        predictor.prepare(queries);
        predictor.process();
        QVERIFY2(result() == expected, describe(model, execution));
        if (queries.rows == 0)
            continue;
        predictor.prepare(queries.slice(1, queries.rows - 1));
        predictor.upload();
        predictor.compute();
        predictor.download();
        QVERIFY2(result() == std::vector(expected.begin() + 1, expected.end()), describe(model, execution));
    }
}

void checkPredictionOfAllShapes(const std::vector<Execution>& executions) {
    struct Shape {
        std::vector<int> counts;
        int columns;
        int queries;
        int queryColumns;
    };
    const std::vector<Shape> shapes{{{1, 1}, 1, 1, 1},
                                    {{200, 131}, 17, 130, 17},
                                    {{40, 0, 129, 7, 64}, 70, 33, 75},
                                    {{30, 20, 10}, 200, 40, 150},
                                    {std::vector(37, 5), 16, 150, 16},
                                    {{0}, 3, 2, 3},
                                    {{0, 0}, 3, 2, 3},
                                    {{3, 2}, 0, 2, 4},
                                    {{3, 2}, 4, 0, 4}};
    unsigned seed = 0;
    for (const Shape& shape : shapes)
        for (const svm::Kernel& kernel : everyKernelType(std::max(shape.columns, 1)))
            checkPrediction(randomModel(kernel, shape.counts, shape.columns, ++seed),
                            clouds(shape.queries, shape.queryColumns, 4, 99).rows.view(), executions);
}

void checkPredictionOfCloseVotes(const std::vector<Execution>& executions) {
    for (const auto& [columns, offset] : {std::pair{5, 0.0}, {300, 0.0}, {20, 10000.0}}) {
        for (const svm::Kernel& kernel : everyKernelType(columns)) {
            if (offset != 0 && kernel.type == KernelType::Sigmoid)
                continue; // It would be 1 everywhere.
            const svm::Model model = randomModel(kernel, {70, 45, 90, 20}, columns, columns, offset);
            const DataSet seeds = clouds(200, columns, 6, 5, offset);
            const Matrix<double> queries = closeQueries(model, seeds.rows.view(), 4);
            QCOMPARE(queries.rows(), 4 * 56);
            checkPrediction(model, queries.view(), executions);

            // Every pass is needed, and each settles some of what it is given.
            svm::Predictor predictor(model, executions.back());
            predictor.prepare(queries.view());
            predictor.process();
            QVERIFY(predictor.rechecks().exactly > 0);
            QVERIFY(predictor.rechecks().inDouble > predictor.rechecks().exactly);
            QVERIFY(offset != 0 || predictor.rechecks().inDouble < queries.rows());
        }
    }
}

void checkPredictionOfExtremeNumbers(const std::vector<Execution>& executions) {
    for (svm::Kernel kernel : everyKernelType(6)) {
        const double gamma = kernel.gamma;
        for (const double size : {1e-160, 1e-25, 1e-8, 1e8, 1e25, 1e160}) {
            // Features of that size, which gamma makes up for; then queries alone; then coefficients.
            kernel.gamma = gamma;
            svm::Model model = randomModel(kernel, {20, 9, 14}, 6, 1);
            Matrix<double> queries = clouds(24, 6, 4, 2).rows;
            const Matrix<double> plain = Matrix<double>::copyOf(queries.view());
            scale(queries, size);
            checkPrediction(model, queries.view(), executions);

            svm::Model weighted = model;
            weighted.coefficients = Matrix<double>::copyOf(model.coefficients.view());
            scale(weighted.coefficients, size);
            std::for_each(weighted.rho.begin(), weighted.rho.end(), [&](double& rho) { rho *= size; });
            checkPrediction(weighted, plain.view(), executions);

            scale(model.vectors, size);
            model.kernel.gamma = std::clamp(gamma / size / size, 1e-300, 1e300);
            checkPrediction(model, queries.view(), executions);
        }
    }
    // Decisions of exactly 0, which vote for the later class; a negative gamma; the degrees 0 and 40.
    const Matrix<double> queries = clouds(24, 6, 4, 2).rows;
    for (const svm::Kernel& kernel : {svm::Kernel{KernelType::Rbf, 1e6},
                                      {KernelType::Rbf, -0.5},
                                      {KernelType::Polynomial, 1, 0, 0},
                                      {KernelType::Polynomial, 3, 40, 1}})
        checkPrediction(randomModel(kernel, {20, 9, 14}, 6, 1), queries.view(), executions);
}

void checkTraining(const DataSet& data, int rows, svm::Params params,
                   const std::vector<Execution>& executions, const std::vector<std::size_t>& cacheSizes) {
    const MatrixView<double> training = data.rows.view().slice(0, rows);
    const std::span<const int> labels(data.labels.data(), rows);
    const svm::Model expected = svm::parseModel(libsvmTrain(training, labels, params), "LIBSVM's model");
    const std::vector<double> objectives = dualObjectives(expected);
    const SparseMatrix compact =
        data.sparse ? SparseMatrix::copyOf(SparseView::of(training)) : SparseMatrix();
    const double accuracy = percentRight(expected, data, rows);
    for (const Execution& execution : executions) {
        svm::Trainer trainer(execution);
        for (const std::size_t cacheBytes : cacheSizes) {
            params.cacheBytes = cacheBytes;
            const svm::Training trained =
                trainer.run(data.sparse ? compact.view() : SparseView::of(training), labels, params);
            const QByteArray what =
                describe(trained.model, execution) + ", cache " + QByteArray::number(cacheBytes);
            QCOMPARE(trained.model.labels, expected.labels);
            QCOMPARE(trained.unconverged, 0);
            QVERIFY2(feasible(trained.model, params), what);
            const std::vector<double> reached = dualObjectives(trained.model);
            for (std::size_t pair = 0; pair < objectives.size(); ++pair) {
                QVERIFY2(std::abs(reached[pair] / objectives[pair] - 1) < 1e-3, what);
                QVERIFY2(std::abs(trained.objectives[pair] / reached[pair] - 1) < 1e-3, what);
            }
            QVERIFY2(std::abs(percentRight(trained.model, data, rows) - accuracy) <= 0.2, what);
        }
    }
}

void checkTrainingOfAllKernels(const std::vector<Execution>& executions) {
    for (const svm::Kernel& kernel : everyKernelType(19))
        checkTraining(clouds(3300, 19, 5, 3), 300, {kernel, 2}, executions);
}

void checkTrainingOfAwkwardData(const std::vector<Execution>& executions) {
    const svm::Kernel rbf{KernelType::Rbf, 1};
    checkTraining(clouds(2002, 3, 2, 1), 2, {rbf}, executions);         // One row of each class.
    checkTraining(clouds(2150, 4, 3, 2), 150, {rbf, 1e-3}, executions); // No free vector.
    checkTraining(clouds(2150, 4, 2, 3), 150, {rbf, 300}, executions);  // Many steps.
    checkTraining(clouds(2080, 4, 40, 4), 80, {rbf, 5}, executions);    // More pairs than rows.
    checkTraining(clouds(2150, 4, 3, 5, 1000), 150, {rbf}, executions); // Far from the origin.

    DataSet twins = clouds(2100, 2, 2, 6); // Equal rows with opposite labels, which are -1 and +1.
    std::copy_n(twins.rows.row(50), 50 * 2, twins.rows.row(0));
    std::for_each(twins.labels.begin(), twins.labels.end(), [](int& label) { label = label > 0 ? -1 : 1; });
    checkTraining(twins, 100, {rbf}, executions);
}

void checkTrainingWithWeights(const std::vector<Execution>& executions) {
    // The classes of clouds() are 7, -1, 9 and -3.
    checkTraining(clouds(2200, 4, 4, 1), 200,
                  {.kernel = {KernelType::Rbf, 1}, .cost = 2, .weights = {{7, 0.1}, {-1, 10}, {-3, 3}}},
                  executions);
}

void checkSparseRows(const std::vector<Execution>& executions) {
    const DataSet data = sparseClouds(1150, 300, 9, 3, 1);
    for (const svm::Kernel& kernel : everyKernelType(9)) {
        checkTraining(data, 150, {.kernel = kernel, .tolerance = 1e-5, .weights = {{-1, 2}}}, executions,
                      {0});

        svm::Model full = randomModel(kernel, {40, 0, 33, 20}, 300, 2);
        full.vectors = sparseClouds(93, 300, 9, 3, 3).rows;
        std::ranges::fill(full.rho, 0);
        full.rho = svm::decisionValues(full, data.rows.view().slice(0, 1).values());
        svm::Model compact = full;
        compact.sparseVectors = SparseMatrix::copyOf(full.supportVectors());
        compact.vectors = {};
        const Matrix<double> close = closeQueries(full, data.rows.view(), 2);
        QVERIFY(close.rows() > 0);
        checkPrediction(compact, close.view(), executions);
        for (const Matrix<double>& queries : {close, sparseClouds(60, 350, 9, 3, 4).rows}) {
            const std::vector<int> expected = libsvmPredict(svm::formatModel(full), queries.view()).labels;
            const SparseMatrix entries = SparseMatrix::copyOf(SparseView::of(queries.view()));
            for (const Execution& execution : executions)
                for (const svm::Model& model : {full, compact})
                    QVERIFY2(svm::predict(model, entries.view(), execution) == expected,
                             describe(model, execution));
        }
    }
}

void checkProgressAndCancelling(const Execution& execution) {
    const DataSet data = clouds(400, 8, 4, 1);
    const svm::Params params{{KernelType::Rbf, 2}, 10};
    svm::Trainer trainer(execution);
    std::vector<double> shares;
    const svm::Training first = trainer.run(data.rows.view(), data.labels, params, {},
                                            [&](double share) { shares.push_back(share); });
    QVERIFY(shares.size() >= 6 && std::is_sorted(shares.begin(), shares.end()));
    QVERIFY(shares.front() > 0 && shares.front() < 0.5 && shares.back() == 1);

    std::stop_source source;
    const auto stopNow = [&](double) { source.request_stop(); };
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             trainer.run(data.rows.view(), data.labels, params, source.get_token(), stopNow));
    const svm::Training second = trainer.run(data.rows.view(), data.labels, params);
    QVERIFY(svm::formatModel(second.model) == svm::formatModel(first.model));

    svm::Predictor predictor(first.model, execution);
    predictor.prepare(data.rows.view());
    QVERIFY_THROWS_EXCEPTION(Cancelled, predictor.process(source.get_token()));
    predictor.prepare(data.rows.view());
    predictor.process();
    QCOMPARE(std::vector(predictor.result().begin(), predictor.result().end()),
             svm::predict(first.model, data.rows.view(), {Target::Serial}));
}

} // namespace framerace::test
