#include "kernels/knn/knn.h"

#include "python/native/arrays.h"
#include "python/native/bindings.h"

#include <nanobind/stl/pair.h>

#include <cmath>

namespace framerace::python {

namespace {

/// References and their labels. It shares the arrays, which the Python side never changes.
class KnnIndex {
public:
    KnnIndex(HostArray<float, 2> references, HostArray<int, 1> labels)
        : m_references(std::move(references)), m_labels(std::move(labels)) {}

    /// Indexes the references now, and not in the first search.
    void build(const Execution& execution) {
        withSearcher(execution, [](knn::Searcher&, const std::stop_token&) {});
    }

    nb::object vote(const Table<float>& queries, int k, const Execution& execution, StreamHandle stream) {
        std::vector<int> labels;
        search(queries, k, execution, stream, [&](const knn::Neighbours& found) {
            labels.assign(found.labels.begin(), found.labels.end());
        });
        return resultOf(std::move(labels));
    }

    /// The distances, which are not squared, and the row numbers.
    std::pair<nb::object, nb::object> neighbours(const Table<float>& queries, int k,
                                                 const Execution& execution, StreamHandle stream) {
        std::vector<double> distances;
        std::vector<std::int64_t> rows;
        std::size_t columns = 0;
        search(queries, k, execution, stream, [&](const knn::Neighbours& found) {
            columns = found.rows.columns;
            rows.assign(found.rows.values().begin(), found.rows.values().end());
            distances.resize(rows.size());
            std::ranges::transform(found.distances.values(), distances.begin(),
                                   [](double squared) { return std::sqrt(squared); });
        });
        return {resultOf(std::move(distances), {queries.shape(0), columns}),
                resultOf(std::move(rows), {queries.shape(0), columns})};
    }

private:
    void withSearcher(const Execution& execution, const auto& work) {
        const auto make = [&](const std::stop_token& stop) {
            auto searcher = std::make_unique<knn::Searcher>(execution);
            searcher->setReferences(matrixOf(m_references), spanOf(m_labels), stop);
            return searcher;
        };
        m_searchers.run(execution, make, work);
    }

    void search(const Table<float>& queries, int k, const Execution& execution, StreamHandle stream,
                const auto& keep) {
        const int gpu = gpuOf(queries, execution);
        withSearcher(execution, [&](knn::Searcher& searcher, const std::stop_token& stop) {
            awaitStream(gpu, stream);
            if (gpu == noGpu)
                searcher.prepare(matrixOf(queries), {.k = k});
            else
                searcher.prepareOnGpu(matrixOf(queries), {.k = k});
            searcher.process(stop);
            keep(searcher.result());
        });
    }

    HostArray<float, 2> m_references;
    HostArray<int, 1> m_labels;
    Pool<knn::Searcher> m_searchers;
};

} // namespace

void bindKnn(nb::module_& module) {
    module.attr("max_neighbors") = knn::maxK;
    nb::class_<KnnIndex>(module, "KnnIndex")
        .def(nb::init<HostArray<float, 2>, HostArray<int, 1>>())
        .def("build", &KnnIndex::build)
        .def("vote", &KnnIndex::vote)
        .def("neighbours", &KnnIndex::neighbours);
}

} // namespace framerace::python
