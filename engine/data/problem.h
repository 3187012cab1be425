#pragma once

// What classifiers work on: rows to learn from and rows to label, read from files or generated.

#include "engine/core/algorithm.h"
#include "engine/data/encoding.h"

#include <any>
#include <limits>

namespace framerace {

enum class Precision {
    Float,
    Double, ///< Exactly as parsed, unless scaled.
};

/// The label of a query whose file gives none.
inline constexpr int unknownLabel = std::numeric_limits<int>::min();

/// Only the matrix of the problem's precision is filled. Every number is finite.
struct Rows {
    Matrix<float> floats;
    Matrix<double> doubles;
    std::vector<int> labels; ///< See Classes. Queries may have none, or unknownLabel among them.
    std::vector<int> lines;  ///< Where each row stands in its file; empty if generated.

    int count() const { return floats.rows() + doubles.rows(); }
    double at(int row, int feature) const {
        return floats.rows() > 0 ? floats.row(row)[feature] : doubles.row(row)[feature];
    }
};

/// The window makes altered copies of a problem, so a back end takes everything from these members.
struct Problem final : Data {
    Rows training; ///< None if the problem was loaded for a model.
    Rows queries;
    /// For a model, it may have more features than the model uses, or a lower firstIndex.
    Encoding encoding;
    bool split = false;   ///< The queries are rows that were held back from the training file.
    bool dropped = false; ///< Rows of the queries' file were left out for their faults.
    Size picture;         ///< The shape of a row if it looks like a gray picture; else empty.
    std::any model;       ///< For the algorithm to keep the model that it read.

    int dimensions() const { return encoding.dimensions(); }
    /// What the back ends return: these labels for the queries, and how many of them are right.
    Labels labelled(std::span<const int> labels) const;
};

struct ProblemOptions {
    Precision precision = Precision::Float;
    HostMemory memory = HostMemory::Pageable; ///< Of the queries.
    std::optional<Encoding> model;            ///< If set, every row is a query for that model.
    bool trainingOnly = false;                ///< No queries, unless --test-share or --queries asks for some.
};

/// `input` is a file, "sample:NAME" or generatedInput. With --train or a model all its rows are queries;
/// otherwise it is split. Throws InputError, naming file, line, column and the option that helps.
std::shared_ptr<Problem> loadProblem(const std::string& input, const Params& params,
                                     const ProblemOptions& options, std::stop_token stop = {});

/// Appends the parameters that loadProblem() reads to the algorithm's own, and sets its `input`, `sample`,
/// `items`, `dataParams` and `loadData`. An algorithm with model files then replaces `loadData`, and adds to
/// `dataParams`.
void addDataSets(Algorithm& algorithm, Precision precision);

} // namespace framerace
