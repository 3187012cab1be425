#include "kernels/knn/knn.h"

#include "kernels/core/memory.h"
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
        search(queries, k, execution, stream, [&](int first, const knn::Neighbours& found) {
            labels.resize(first + found.labels.size());
            std::ranges::copy(found.labels, labels.begin() + first);
        });
        return resultOf(std::move(labels));
    }

    /// The distances, which are not squared, and the row numbers.
    std::pair<nb::object, nb::object> neighbours(const Table<float>& queries, int k,
                                                 const Execution& execution, StreamHandle stream) {
        std::vector<double> distances;
        std::vector<std::int64_t> rows;
        const std::size_t columns = std::min<std::size_t>(k, m_references.shape(0));
        const std::size_t count = queries.shape(0) * columns;
        withMemory(count * (sizeof(double) + sizeof(std::int64_t)), "the neighbours", [&] {
            distances.reserve(count);
            rows.reserve(count);
        });
        search(queries, k, execution, stream, [&](int first, const knn::Neighbours& found) {
            const std::size_t start = first * columns;
            rows.resize(start + found.rows.size());
            distances.resize(rows.size());
            std::ranges::copy(found.rows.values(), rows.data() + start);
            std::ranges::transform(found.distances.values(), distances.data() + start,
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

    /// Calls `keep(first, neighbours)` for each batch of queries, in order. Batches bound the memory for the
    /// answer, which a GPU pins in one step that Ctrl-C cannot interrupt.
    void search(const Table<float>& queries, int k, const Execution& execution, StreamHandle stream,
                const auto& keep) {
        constexpr int neighboursInBatch = 1 << 22;
        knn::validate({.k = k});
        const MatrixView<float> all = matrixOf(queries);
        const int gpu = gpuOf(queries, execution);
        withSearcher(execution, [&](knn::Searcher& searcher, const std::stop_token& stop) {
            awaitStream(gpu, stream);
            for (int first = 0, count = 0; first < all.rows; first += count) {
                count = std::min(neighboursInBatch / k, all.rows - first);
                try {
                    if (gpu == noGpu)
                        searcher.prepare(all.slice(first, count), {.k = k}, stop);
                    else
                        searcher.prepareOnGpu(all.slice(first, count), {.k = k});
                } catch (const InputError& error) { // Its message counts from the start of the batch.
                    if (first == 0)
                        throw;
                    throw InputError("after the first " + std::to_string(first) + " queries, " +
                                     error.what());
                }
                searcher.process(stop);
                keep(first, searcher.result());
            }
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
