#pragma once

// A data file as it is, before any column is given a meaning.

#include "engine/model/frame.h"
#include "engine/model/message.h"
#include "kernels/core/matrix.h"

#include <cmath>
#include <stop_token>

namespace framerace {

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
    /// LIBSVM text. Column 0 is the label, and column 1 the index `firstIndex`.
    bool sparse = false;
    int firstIndex = 1;
    bool dropped = false; ///< Ragged rows were left out.
    std::vector<Message> notes;

    int rows() const { return cells.rows(); }
    int columns() const { return cells.columns(); }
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

/// Throws InputError, naming `what`, if that many bytes are more than is free.
void requireRoom(double bytes, const std::string& what);

/// Calls `body(first, end)` for blocks of `rows` rows of about `width` values each, on every core. Of the
/// InputErrors that it throws, that of the earliest block is passed on.
void forBlocks(int rows, std::size_t width, const std::stop_token& stop,
               const std::function<void(int first, int end)>& body);

} // namespace framerace
