#include "kernels/svm/svm.h"

#include "kernels/core/thread_pool.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cmath>

namespace framerace::python {

namespace {

/// SciPy's indptr, indices and data, and the number of columns.
using SparseRows = std::tuple<HostArray<std::size_t, 1>, HostArray<int, 1>, HostArray<double, 1>, int>;
using Rows = std::variant<Table<double>, SparseRows>;
/// The type, gamma, degree and coef0.
using KernelFields = std::tuple<int, double, int, double>;

SparseView rowsOf(const Rows& rows) {
    if (const auto* table = std::get_if<Table<double>>(&rows))
        return SparseView::of(matrixOf(*table));
    const auto& [starts, indices, values, columns] = std::get<SparseRows>(rows);
    if (starts.size() == 0 || !std::ranges::is_sorted(spanOf(starts)) ||
        spanOf(starts).back() > std::min(indices.size(), values.size()))
        throw InputError("the parts of the sparse matrix do not fit each other");
    return {sideOf(starts.size() - 1), columns, starts.data(), indices.data(), values.data()};
}

nb::object objectOf(const MatrixView<double>& matrix) {
    return resultOf(std::vector(matrix.values().begin(), matrix.values().end()),
                    {std::size_t(matrix.rows), std::size_t(matrix.columns)});
}

nb::object objectOf(const SparseView& rows) {
    if (rows.isFull())
        return objectOf(rows.full());
    return nb::make_tuple(resultOf(std::vector(rows.starts, rows.starts + rows.rows + 1)),
                          resultOf(std::vector(rows.indices, rows.indices + rows.entries())),
                          resultOf(std::vector(rows.values, rows.values + rows.entries())), rows.columns);
}

svm::Kernel kernelOf(const KernelFields& fields) {
    const auto [type, gamma, degree, coef0] = fields;
    return {static_cast<svm::KernelType>(type), gamma, degree, coef0};
}

/// The fields of python/framerace/_svm_model.py's Model.
nb::tuple fieldsOf(const svm::Model& model) {
    const svm::Kernel& kernel = model.kernel;
    return nb::make_tuple(
        KernelFields(static_cast<int>(kernel.type), kernel.gamma, kernel.degree, kernel.coef0), model.labels,
        model.counts, model.rho, objectOf(model.supportVectors()), objectOf(model.coefficients.view()));
}

void requireFiniteRows(const SparseView& rows) {
    // It is 0 unless a term is not finite. Summing in lanes lets the compiler use SIMD.
    constexpr std::size_t lanes = 8;
    std::array<double, lanes> sums{};
    const double* values = rows.values + (rows.isFull() ? 0 : rows.starts[0]);
    const std::size_t count = rows.entries();
    std::size_t done = 0;
    for (; done + lanes <= count; done += lanes)
#pragma GCC unroll 8
        for (std::size_t lane = 0; lane < lanes; ++lane)
            sums[lane] += values[done + lane] * 0;
    for (; done < count; ++done)
        sums[0] += values[done] * 0;
    if (std::ranges::any_of(sums, [](double sum) { return std::isnan(sum); }))
        throw InputError("X contains NaN or infinity");
}

bool holdsEntriesOf(const SparseRow& whole, const SparseRow& part) {
    for (int entry = 0; entry < part.size; ++entry)
        if (whole.at(part.column(entry)) != part.values[entry])
            return false;
    return true;
}

/// The training row of each support vector. The rows are grouped by class, as the vectors are.
std::vector<int> findSupport(const svm::Model& model, const SparseView& rows, std::span<const int> labels) {
    const SparseView vectors = model.supportVectors();
    std::vector<int> support;
    int row = 0;
    for (int group = 0; group < model.classes(); ++group) {
        for (int found = 0; found < model.counts[group] && row < rows.rows; ++row) {
            const SparseRow vector = vectors.row(static_cast<int>(support.size()));
            if (labels[row] == model.labels[group] && holdsEntriesOf(rows.row(row), vector) &&
                holdsEntriesOf(vector, rows.row(row))) {
                support.push_back(row);
                ++found;
            }
        }
    }
    return support;
}

nb::tuple trainSvm(const Rows& given, const HostArray<int, 1>& labels, const KernelFields& kernel,
                   double cost, double tolerance, std::size_t cacheBytes,
                   const std::map<int, double>& weights, const Execution& execution) {
    const SparseView rows = rowsOf(given);
    const svm::Params params{kernelOf(kernel), cost, tolerance, cacheBytes, weights};
    svm::Training training;
    std::vector<int> support;
    Pool<svm::Trainer>().run(execution, [&](svm::Trainer& trainer, const std::stop_token& stop) {
        training = trainer.run(rows, spanOf(labels), params, stop);
        support = findSupport(training.model, rows, spanOf(labels));
    });
    return nb::make_tuple(fieldsOf(training.model), resultOf(std::move(support)), training.unconverged);
}

nb::tuple parseSvm(const nb::bytes& contents, const std::string& name) {
    const std::string_view text(contents.c_str(), contents.size());
    svm::Model model;
    runUnlocked([&](const std::stop_token& stop) {
        model = svm::parseModel(text, name, stop, svm::Storage::Compact);
    });
    return nb::make_tuple(fieldsOf(model), model.firstIndex);
}

class SvmModel {
public:
    SvmModel(const KernelFields& kernel, std::vector<int> labels, std::vector<int> counts,
             std::vector<double> rho, const Rows& vectors, const HostArray<double, 2>& coefficients)
        : m_model{.kernel = kernelOf(kernel),
                  .labels = std::move(labels),
                  .counts = std::move(counts),
                  .rho = std::move(rho),
                  .coefficients = Matrix<double>::copyOf(matrixOf(coefficients))} {
        if (const SparseView rows = rowsOf(vectors); rows.isFull())
            m_model.vectors = Matrix<double>::copyOf(rows.full());
        else
            m_model.sparseVectors = SparseMatrix::copyOf(rows);
        svm::validate(m_model);
    }

    /// Queries on a GPU must be finite.
    nb::object predict(const Rows& given, const Execution& execution, StreamHandle stream) {
        const auto* table = std::get_if<Table<double>>(&given);
        const int gpu = table != nullptr ? gpuOf(*table, execution) : noGpu;
        const SparseView queries = rowsOf(given);
        std::vector<int> labels;
        m_predictors.run(
            execution,
            [&](const std::stop_token& stop) {
                return std::make_unique<svm::Predictor>(m_model, execution, stop);
            },
            [&](svm::Predictor& predictor, const std::stop_token& stop) {
                awaitStream(gpu, stream);
                if (gpu == noGpu)
                    requireFiniteRows(queries);
                const std::span<const int> found = predictor.run(queries, stop);
                labels.assign(found.begin(), found.end());
            });
        return resultOf(std::move(labels));
    }

    /// LIBSVM's value for each query and pair of classes. The queries are in the host's memory.
    nb::object decide(const Rows& given, int threads) const {
        const SparseView queries = rowsOf(given);
        const std::size_t pairs = m_model.rho.size();
        std::vector<double> values(queries.rows * pairs);
        runUnlocked([&](const std::stop_token& stop) {
            const auto decideOne = [&](int query, int) {
                std::ranges::copy(svm::decisionValues(m_model, queries.row(query)),
                                  values.data() + query * pairs);
            };
            ThreadPool(threads).forEach(queries.rows, decideOne, stop);
        });
        return resultOf(std::move(values), {std::size_t(queries.rows), pairs});
    }

    std::string format() const { return svm::formatModel(m_model); }

private:
    svm::Model m_model;
    Pool<svm::Predictor> m_predictors;
};

} // namespace

void bindSvm(nb::module_& module) {
    module.def("train_svm", &trainSvm);
    module.def("parse_svm", &parseSvm);
    nb::class_<SvmModel>(module, "SvmModel")
        .def(nb::init<const KernelFields&, std::vector<int>, std::vector<int>, std::vector<double>,
                      const Rows&, const HostArray<double, 2>&>())
        .def("predict", &SvmModel::predict)
        .def("decide", &SvmModel::decide)
        .def("format", &SvmModel::format);
}

} // namespace framerace::python
