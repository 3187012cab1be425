#pragma once

// Exact k nearest neighbours. Neighbours, distances and labels equal those of cv::ml::KNearest in OpenCV 4.6,
// bit for bit, on every target.

#include "kernels/core/facade.h"
#include "kernels/core/matrix.h"

#include <stop_token>

namespace framerace::knn {

constexpr int maxK = 1024;

/// How a GPU searches. The result does not depend on it, and the other targets ignore it.
enum class Path {
    Auto,
    Batch,   ///< The general path: tensor cores filter the references for many queries at once.
    Single,  ///< Query by query, with each distance split across threads.
    Nearest, ///< For k = 1: a minimum reduction with no sort.
};

struct Params {
    int k = 5; ///< 1 to maxK; capped at the number of references.
    Path path = Path::Auto;

    bool operator==(const Params&) const = default;
};

/// Throws InputError, naming the parameter, if one is out of range.
void validate(const Params& params);

/// The path that a GPU takes for a problem of this shape; never Path::Auto.
Path choosePath(const Params& params, int references, int dimensions, int queries);

/// The answer in host memory that someone else owns. Each query has a row of k neighbours, nearest first, and
/// of two at the same distance the earlier reference comes first.
struct Neighbours {
    MatrixView<int> rows;        ///< Row numbers of the references.
    MatrixView<float> distances; ///< Squared; infinite where that overflows a float.
    /// The most frequent label among each query's neighbours; the smallest label wins a tied vote.
    /// Empty if the references have no labels.
    std::span<const int> labels;
};

class Implementation;

/// Searches one set of references for query after query. Its buffers only grow, so a steady stream of queries
/// allocates nothing. A call that threw may be repeated.
class Searcher : public Facade<Implementation> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Searcher(const Execution& execution = {});

    /// Indexes the references and leaves them on the GPUs, if they fit. `labels` has one for each row, or is
    /// empty. Both must stay valid and unchanged until the next call. Every number must be finite.
    void setReferences(MatrixView<float> references, std::span<const int> labels = {},
                       std::stop_token stop = {});

    /// `queries` are pageable or pinned, and must stay valid until the next prepare() or setReferences().
    void prepare(MatrixView<float> queries, const Params& params = {}, const std::stop_token& stop = {});

    /// The same for queries in the memory of a GPU, which only Target::Cuda may be given. They must be
    /// complete and finite, which is not checked.
    void prepareOnGpu(MatrixView<float> queries, const Params& params = {});

    /// The answer after download() or process(). Valid until the next call of another function.
    Neighbours result() const;

    /// prepare(), process() and result() in one call.
    Neighbours run(MatrixView<float> queries, const Params& params = {}, std::stop_token stop = {});

    /// The path that a GPU takes for the prepared queries.
    Path path() const { return m_path; }

    /// The earlier name of run().
    Neighbours search(MatrixView<float> queries, const Params& params, std::stop_token stop = {}) {
        return run(queries, params, std::move(stop));
    }

private:
    void validateQueries(MatrixView<float> queries, const Params& params) const;
    void prepareValid(MatrixView<float> queries, const Params& params);

    MatrixView<float> m_references;
    Path m_path = Path::Auto;
};

} // namespace framerace::knn
