#pragma once

// What a back end is given. All of it is plain values, with no functions and no open files.

#include "engine/model/encoding.h"
#include "engine/model/message.h"
#include "kernels/core/matrix.h"
#include "kernels/svm/svm.h"

namespace framerace {

/// What can be said of every kind of Data.
struct DataSummary {
    std::string description; ///< Such as "1,000 random numbers".
    std::int64_t items = 0;  ///< What throughput counts; see Algorithm::items.
    std::size_t bytes = 0;   ///< What one call must read at the least.
    /// What the user should know of how it was read, such as rows that were left out.
    std::vector<Message> notes;
};

/// The data of InputKind::Numbers.
struct Array : DataSummary {
    Matrix<float> numbers; ///< One row, or those of the picture that they come from.
};

/// Only one matrix is filled: that of the algorithm's precision, or `sparse` for doubles that are mostly 0.
/// Every number is finite.
struct Rows {
    Matrix<float> floats;
    Matrix<double> doubles;
    std::vector<int> labels; ///< See Classes. Queries may have none, or unknownLabel among them.
    std::vector<int> lines;  ///< Where each row stands in its file; empty if generated.
    SparseMatrix sparse;

    int count() const { return floats.rows() + doubles.rows() + sparse.rows(); }
    std::size_t bytes() const { return floats.bytes() + doubles.bytes() + sparse.bytes(); }
    bool isSparse() const { return sparse.rows() > 0; }
    /// The doubles, in whichever way they are held.
    SparseView view() const { return isSparse() ? sparse.view() : SparseView::of(doubles.view()); }
    double at(int row, int feature) const {
        return floats.rows() > 0 ? floats.row(row)[feature] : view().row(row).at(feature);
    }
};

/// The column of a file that holds the labels.
struct LabelColumn {
    int number = 0;   ///< From 1; 0 if no file gave labels.
    std::string name; ///< From the header, if there is one.
};

/// The data of InputKind::Table: rows to learn from and rows to label. The window makes altered copies of a
/// problem, so a back end takes everything from these members.
struct Problem : DataSummary {
    Rows training; ///< None if the problem was loaded for a model.
    Rows queries;
    /// For a model, it may have more features than the model uses, or a lower firstIndex.
    Encoding encoding;
    bool split = false;   ///< The queries are rows that were held back from the training file.
    bool dropped = false; ///< Rows of the queries' file were left out for their faults.
    Size picture;         ///< The shape of a row if it looks like a gray picture; else empty.
    std::shared_ptr<const svm::Training> model; ///< From a model file, which takes the place of `training`.
    LabelColumn labelColumn;   ///< In the training file, or with a model in the file of the queries.
    int queryOnlyFeatures = 0; ///< How many of the last features the training file does not have.
    /// The rows come from a host, which has kept their values. They have no columns here.
    bool withheld = false;

    int dimensions() const { return encoding.dimensions(); }
};

/// What an algorithm works on when that is not a picture; or nothing. It never changes once it is made, so
/// copies share it.
class Data {
public:
    Data() = default;
    Data(Array array) : m_value(std::make_shared<const Array>(std::move(array))) {}
    Data(Problem problem) : m_value(std::make_shared<const Problem>(std::move(problem))) {}

    explicit operator bool() const { return operator->() != nullptr; }
    const DataSummary* operator->() const {
        return std::visit([](const auto& held) -> const DataSummary* { return held.get(); }, m_value);
    }

    /// The algorithm's InputKind says which of these there is.
    const Array& array() const { return *std::get<std::shared_ptr<const Array>>(m_value); }
    const Problem& problem() const { return *sharedProblem(); }
    const std::shared_ptr<const Problem>& sharedProblem() const {
        return std::get<std::shared_ptr<const Problem>>(m_value);
    }

private:
    std::variant<std::shared_ptr<const Array>, std::shared_ptr<const Problem>> m_value;
};

struct Operand {
    ImageView image; ///< Gray or BGR; empty if the input has no picture.
    Data data;
};

} // namespace framerace
