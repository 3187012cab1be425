#include "kernels/knn/knn.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/knn/implementation.h"

#include <fmt/core.h>

#include <cmath>

namespace framerace::knn {

namespace {

std::unique_ptr<Implementation> makeImplementation(const Execution& execution) {
    if (execution.target == Target::Serial)
        return makeSerial();
    if (execution.target == Target::Cpu)
        return makeCpu(execution.threads);
    if (execution.gpus.empty())
        throw InputError("the GPU set is empty");
    throw UnavailableError("k-NN has no CUDA target yet");
}

void requireFinite(const char* name, MatrixView<float> matrix) {
    const auto values = matrix.values();
    const auto bad = std::find_if(values.begin(), values.end(), [](float v) { return !std::isfinite(v); });
    if (bad != values.end()) {
        const std::ptrdiff_t at = bad - values.begin();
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

Path choosePath(const Params& params, int, int, int queries) {
    if (params.path != Path::Auto)
        return params.path;
    if (queries == 1)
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
    m_rows.resize(static_cast<std::size_t>(queries.rows) * m_k);
    m_distances.resize(m_rows.size());
    m_votes.resize(m_labels.empty() ? 0 : queries.rows);
}

Neighbours HostImplementation::result() const {
    return {{m_rows.data(), m_queries.rows, m_k}, {m_distances.data(), m_queries.rows, m_k}, m_votes};
}

Searcher::Searcher(const Execution& execution) : m_implementation(makeImplementation(execution)) {}
Searcher::~Searcher() = default;
Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;

void Searcher::setReferences(MatrixView<float> references, std::span<const int> labels,
                             std::stop_token stop) {
    m_prepared = false;
    m_references = {};
    if (references.rows < 1 || references.columns < 1 || references.data == nullptr)
        throw InputError("k-NN needs at least one reference with at least one feature");
    if (!labels.empty() && std::ssize(labels) != references.rows)
        throw InputError(
            fmt::format("there are {} labels for {} references", labels.size(), references.rows));
    requireFinite("reference", references);
    m_implementation->setReferences(references, labels, stop);
    m_references = references;
}

void Searcher::prepare(MatrixView<float> queries, const Params& params) {
    m_prepared = false;
    validate(params);
    if (m_references.rows == 0)
        throw InputError("the k-NN searcher has no references: call setReferences() first");
    if (queries.rows < 1 || queries.data == nullptr)
        throw InputError("k-NN needs at least one query");
    if (queries.columns != m_references.columns)
        throw InputError(fmt::format("the queries have {} features and the references {}", queries.columns,
                                     m_references.columns));
    requireFinite("query", queries);
    m_implementation->prepare(queries,
                              {std::min(params.k, m_references.rows),
                               choosePath(params, m_references.rows, queries.columns, queries.rows)});
    m_prepared = true;
}

Implementation& Searcher::prepared() const {
    if (!m_prepared)
        throw InputError("the k-NN searcher has no queries: call prepare() first");
    return *m_implementation;
}

void Searcher::upload() {
    prepared().upload();
}

void Searcher::compute(std::stop_token stop) {
    prepared().compute(stop);
}

void Searcher::download() {
    prepared().download();
}

void Searcher::process(std::stop_token stop) {
    prepared().process(stop);
}

Neighbours Searcher::result() const {
    return prepared().result();
}

Neighbours Searcher::search(MatrixView<float> queries, const Params& params, std::stop_token stop) {
    prepare(queries, params);
    process(std::move(stop));
    return result();
}

Traffic Searcher::traffic() const {
    return m_prepared ? m_implementation->traffic() : Traffic{};
}

} // namespace framerace::knn
