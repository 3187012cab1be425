#pragma once

// A data file as it is, before any column is given a meaning.

#include "engine/model/frame.h"
#include "engine/model/message.h"
#include "kernels/core/sparse.h"

#include <cmath>
#include <stop_token>

namespace framerace {

/// The limits of rows that are held in full.
inline constexpr int maxDimensions = 1 << 20;
inline constexpr std::int64_t maxTableValues = std::int64_t{1} << 30;

/// One row's text; more than a line if a quoted field holds line breaks.
struct Record {
    std::string_view text;
    int line = 0;
};

struct Table {
    std::string name;                           ///< The input, for messages.
    std::shared_ptr<const std::string> storage; ///< Holds `text`.
    std::string_view text;                      ///< In UTF-8; the records point into it.
    std::vector<Record> records;
    Matrix<double> cells;            ///< A row for each record; see isMissing() and isText().
    std::vector<std::string> header; ///< Empty, or a name for each column.
    char delimiter = ' ';
    bool decimalComma = false;

    /// LIBSVM text. Column 0 is the label, which is all that `cells` holds, and column 1 the index
    /// `firstIndex`.
    bool sparse = false;
    int firstIndex = 1;
    SparseMatrix pairs; ///< The columns from 1 on. A missing value is NaN.

    /// Set for a binary file, whose records have no text. It takes the place of field().
    std::function<std::string(int row, int column)> arrayField;
    std::string
        labelArray; ///< The array that the last column comes from, if the labels are one of their own.
    bool unlabelled = false; ///< The file has only features, and an empty last column has been added.

    bool dropped = false; ///< Ragged rows were left out.
    std::vector<Message> notes;

    int rows() const { return cells.rows(); }
    int columns() const { return cells.columns() + pairs.columns(); }
    /// True if the format itself says that the last column is for the labels.
    bool labelsApart() const { return unlabelled || !labelArray.empty(); }
    double cell(int row, int column) const { return cells.row(row)[column]; }
    /// The cell as it is written, without quotes and surrounding space.
    std::string field(int row, int column) const;
    /// Such as "column 3 (sex)".
    std::string columnName(int column) const;
    /// Throws InputError with the file, the line and the column before `problem`.
    [[noreturn]] void refuse(int row, int column, const Message& problem) const;
};

inline bool isMissing(double cell) {
    return std::isnan(cell);
}
inline bool isText(double cell) {
    return std::isinf(cell);
}

inline Remedy textAsMissing() {
    return {{"text", "missing"}, "takes it for a missing value"};
}

/// Parses a file, following the parameters of addDataSets(). Throws InputError.
Table readTable(const DataFile& file, const Params& params, const std::stop_token& stop = {});

/// Throws InputError, naming the file, if so many values are too many to be held in full.
void requireWithinLimits(const std::string& name, std::int64_t rows, std::int64_t columns);

/// Calls `allocate`, which takes that many bytes. If they cannot be had, throws an InputError that names the
/// file and the purpose.
void withRoom(std::size_t bytes, const std::string& name, const std::string& purpose,
              const std::function<void()>& allocate);

/// Makes room for the table's cells. Throws InputError if they are too many.
void allocateCells(Table& table, int rows, int columns);

/// Calls `body(first, end)` for blocks of `rows` rows of about `width` values each, on every core. Of the
/// InputErrors that it throws, that of the earliest block is passed on.
void forBlocks(int rows, std::size_t width, const std::stop_token& stop,
               const std::function<void(int first, int end)>& body);

} // namespace framerace
