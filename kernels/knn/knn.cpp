#include "kernels/knn/knn.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/cuda/devices.h"
#include "kernels/knn/implementation.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::knn {

namespace {

// They leave room for padding in an int.
constexpr int maxRows = 2'000'000'000;
constexpr int maxFeatures = 50'000'000;

std::unique_ptr<Implementation> makeImplementation(const Execution& execution) {
    if (execution.target == Target::Serial)
        return makeSerial();
    if (execution.target == Target::Cpu)
        return makeCpu(execution.threads);
    cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
    return makeCuda(execution.gpus);
#else
    return nullptr; // Such a build has no devices.
#endif
}

void requireFinite(const char* name, MatrixView<float> matrix, const std::stop_token& stop) {
    const auto values = matrix.values();
    constexpr std::size_t stretch = 256; // A loop of fixed length and with no exit is vectorised.
    std::size_t good = 0;
    for (; good + stretch <= values.size(); good += stretch) {
        throwIfStopped(stop);
        int flawed = 0;
        for (std::size_t i = 0; i < stretch; ++i)
            flawed |= !std::isfinite(values[good + i]);
        if (flawed != 0)
            break;
    }
    const auto rest = values.subspan(good);
    const auto bad = std::find_if(rest.begin(), rest.end(), [](float v) { return !std::isfinite(v); });
    if (bad != rest.end()) {
        const std::size_t at = good + (bad - rest.begin());
        throw InputError(fmt::format("feature {} of {} {} is {}: k-NN takes finite numbers",
                                     at % matrix.columns + 1, name, at / matrix.columns + 1, *bad));
    }
}

} // namespace

void validate(const Params& params) {
    if (params.k < 1 || params.k > maxK)
        throw InputError(fmt::format("k must be from 1 to {}, not {}", maxK, params.k));
    if (params.path == Path::Nearest && params.k != 1)
        throw InputError(fmt::format("the path 'nearest' needs k = 1, not {}", params.k));
}

Path choosePath(const Params& params, int references, int dimensions, int queries) {
    if (params.path != Path::Auto)
        return params.path;
    // The single path reads every reference for each query, but needs one launch where the others need many.
    constexpr double featuresPerLaunches = 6e7;
    if (queries == 1 ||
        static_cast<double>(queries) * references * std::max(dimensions, 32) < featuresPerLaunches)
        return Path::Single;
    return params.k == 1 ? Path::Nearest : Path::Batch;
}

void HostImplementation::setReferences(MatrixView<float> references, std::span<const int> labels,
                                       const std::stop_token&) {
    m_references = references;
    m_labels = labels;
}

void HostImplementation::prepare(MatrixView<float> queries, const Params& params) {
    m_queries = queries;
    m_k = params.k;
    const std::size_t neighbours = static_cast<std::size_t>(queries.rows) * m_k;
    const std::size_t bytes =
        neighbours > m_distances.capacity() ? neighbours * (sizeof(int) + sizeof(float)) : 0;
    withMemory(bytes, "the neighbours", [&] {
        m_rows.resize(neighbours);
        m_distances.resize(neighbours);
    });
    m_votes.resize(m_labels.empty() ? 0 : queries.rows);
}

Neighbours HostImplementation::result() const {
    return {{m_rows.data(), m_queries.rows, m_k}, {m_distances.data(), m_queries.rows, m_k}, m_votes};
}

Searcher::Searcher(const Execution& execution) : Facade(makeImplementation(execution)) {}

void Searcher::setReferences(MatrixView<float> references, std::span<const int> labels,
                             std::stop_token stop) {
    setPrepared(false);
    m_references = {};
    if (references.rows < 1 || references.columns < 1 || references.data == nullptr)
        throw InputError("k-NN needs at least one reference with at least one feature");
    if (references.rows > maxRows || references.columns > maxFeatures)
        throw InputError(fmt::format("k-NN takes at most {} references of {} features, not {} of {}", maxRows,
                                     maxFeatures, references.rows, references.columns));
    if (!labels.empty() && std::ssize(labels) != references.rows)
        throw InputError(
            fmt::format("there are {} labels for {} references", labels.size(), references.rows));
    requireFinite("reference", references, stop);
    implementation()->setReferences(references, labels, stop);
    m_references = references;
}

void Searcher::prepare(MatrixView<float> queries, const Params& params, const std::stop_token& stop) {
    setPrepared(false);
    validateQueries(queries, params);
    requireFinite("query", queries, stop);
    prepareValid(queries, params);
}

void Searcher::prepareOnGpu(MatrixView<float> queries, const Params& params) {
    setPrepared(false);
    validateQueries(queries, params);
    prepareValid(queries, params);
}

void Searcher::validateQueries(MatrixView<float> queries, const Params& params) const {
    validate(params);
    if (m_references.rows == 0)
        throw InputError("the k-NN searcher has no references: call setReferences() first");
    if (queries.rows < 1 || queries.rows > maxRows || queries.data == nullptr)
        throw InputError(fmt::format("k-NN takes 1 to {} queries, not {}", maxRows, queries.rows));
    if (queries.columns != m_references.columns)
        throw InputError(fmt::format("the queries have {} features and the references {}", queries.columns,
                                     m_references.columns));
}

void Searcher::prepareValid(MatrixView<float> queries, const Params& params) {
    m_path = choosePath(params, m_references.rows, queries.columns, queries.rows);
    implementation()->prepare(queries, {std::min(params.k, m_references.rows), m_path});
    setPrepared(true);
}

Neighbours Searcher::result() const {
    return prepared().result();
}

Neighbours Searcher::run(MatrixView<float> queries, const Params& params, std::stop_token stop) {
    prepare(queries, params); // It runs to its end, so that process() can repeat a cancelled search.
    process(std::move(stop));
    return result();
}

} // namespace framerace::knn
