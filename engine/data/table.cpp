#include "engine/data/table.h"

#include "engine/data/arff.h"
#include "engine/data/array_table.h"
#include "engine/data/fields.h"
#include "engine/data/layout.h"
#include "engine/data/libsvm_text.h"
#include "engine/data/other_formats.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/core/thread_pool.h"

#include <fmt/format.h>

#include <mutex>

namespace framerace {

namespace {

void adoptText(Table& table, std::shared_ptr<const std::string> text) {
    table.storage = std::move(text);
    table.text = *table.storage;
}

/// Gives the table its text: in UTF-8, and with a line feed in every line break. It shares the file's bytes
/// unless they have to change.
void takeText(Table& table, const DataFile& file, const std::string& encoding) {
    DecodedText decoded;
    try {
        decoded = decodeText(file.bytes, encoding);
    } catch (const InputError& error) {
        throw ParamError({file.name + ": " + error.what(),
                          {{{"encoding"}, "takes a name such as windows-1251, Shift_JIS or UTF-16LE"}}});
    }
    adoptText(table, decoded.utf8);
    std::string_view& text = table.text;
    if (text.ends_with('\x1A')) // The end-of-file mark of DOS.
        text.remove_suffix(1);
    if (text.find('\0') != std::string::npos)
        throw ParamError({file.name +
                              ": is not text, nor an array; a data set is CSV, TSV, ARFF or LIBSVM text, "
                              "or a .npy, .npz or .fvecs file",
                          {{{"encoding"}, "reads text such as UTF-16LE without a byte-order mark"}}});
    if (decoded.guessed)
        table.notes.push_back(
            {file.name + ": is not UTF-8, and was read as Windows-1252", {{{"encoding"}, "names another"}}});
    if (text.find('\n') >= text.size() - 1) {
        auto mended = std::make_shared<std::string>(text);
        std::ranges::replace(*mended, '\r', '\n');
        adoptText(table, std::move(mended));
    }
}

/// The line break that ends the record at the start of `text`, or its size; npos if a quote stays open.
std::size_t endOfRecord(std::string_view text) {
    std::size_t end = std::min(text.find('\n'), text.size());
    for (std::size_t at = 0; (at = text.substr(0, end).find('"', at)) != std::string_view::npos; ++at) {
        if (at > 0 && std::string_view(",;|\t ").find(text[at - 1]) == std::string_view::npos)
            continue; // Within a field, such as 5"
        at = closingQuote(text, at);
        if (at == std::string_view::npos)
            return at;
        if (at > end)
            end = std::min(text.find('\n', at), text.size());
    }
    return end;
}

/// Leaves out the first `skipped` lines, and rows with nothing in them.
std::vector<Record> findRecords(const Table& table, int skipped, const std::stop_token& stop) {
    std::vector<Record> records;
    std::string_view rest = table.text;
    for (int line = 1; !rest.empty(); ++line) {
        throwIfStopped(stop);
        const std::size_t lineEnd = std::min(rest.find('\n'), rest.size());
        const std::size_t end = line <= skipped || rest.front() == '#' ? lineEnd : endOfRecord(rest);
        if (end == std::string_view::npos)
            throw InputError(
                fmt::format("{}, line {}: a quote is opened and never closed", table.name, line));
        std::string_view text = rest.substr(0, end);
        rest.remove_prefix(std::min(end + 1, rest.size()));
        while (text.ends_with('\r'))
            text.remove_suffix(1);
        if (line > skipped && text.find_first_not_of(",;|\t \"") != std::string_view::npos)
            records.push_back({text, line});
        if (end != lineEnd)
            line += static_cast<int>(std::ranges::count(text, '\n'));
    }
    return records;
}

/// Returns the number of fields, not counting empty ones beyond the table's width.
int readRow(Table& table, int row) {
    double* cells = table.cells.row(row);
    int count = 0;
    int found = 0;
    for (FieldReader reader(table.records[row].text, table.delimiter); reader.more(); ++count) {
        const std::string_view field = reader.next();
        if (count < table.columns())
            cells[count] = readCell(field, table.decimalComma);
        if (count < table.columns() || !field.empty())
            found = count + 1;
    }
    std::fill(cells + std::min(count, table.columns()), cells + table.columns(), NAN);
    return found;
}

/// "#1.5" or "# note" where a number belongs, but not an error that a spreadsheet left, such as "#SPILL!".
bool isCommentedOut(std::string_view text) {
    return text.starts_with('#') && text.find_first_of(" \t0123456789+-.\"", 1) == 1;
}

[[noreturn]] void refuseRagged(const Table& table, const Layout& layout, int row, int found) {
    Message problem(fmt::format("the row has {} and the others have {}", counted(found, "field", "fields"),
                                layout.filledColumns),
                    {{{"ragged", "drop"}, "leaves such rows out"}});
    if (found < layout.columns)
        problem.remedies.push_back({{"ragged", "pad"}, "takes the rest as missing"});
    if (row == 0)
        problem.remedies.push_back({{"skip-rows"}, "passes over titles"});
    table.refuse(row, std::min(found, layout.columns), problem);
}

void readCells(Table& table, const Layout& layout, const std::string& ragged, const std::stop_token& stop) {
    const int rows = static_cast<int>(table.records.size());
    allocateCells(table, rows, layout.columns);

    enum Fate : char { Kept, Comment, Ragged };
    std::vector<Fate> fates(rows, Kept);
    forBlocks(rows, layout.columns, stop, [&](int first, int end) {
        for (int row = first; row < end; ++row) {
            const int found = readRow(table, row);
            const bool whole = found <= layout.columns && found >= layout.filledColumns;
            if (whole && !(layout.startsWithNumber && isCommentedOut(table.records[row].text)))
                continue;
            if (table.records[row].text.starts_with('#'))
                fates[row] = Comment;
            else if (ragged == "drop")
                fates[row] = Ragged;
            else if (ragged != "pad" || found > layout.columns)
                refuseRagged(table, layout, row, found);
        }
    });

    const int kept = static_cast<int>(std::ranges::count(fates, Kept));
    if (kept == rows)
        return;
    Matrix<double> cells(kept, layout.columns);
    std::vector<Record> records;
    for (int row = 0; row < rows; ++row) {
        throwIfStopped(stop);
        if (fates[row] != Kept)
            continue;
        std::copy_n(table.cells.row(row), layout.columns, cells.row(static_cast<int>(records.size())));
        records.push_back(table.records[row]);
    }
    table.cells = cells;
    table.records = std::move(records);
    if (const auto count = std::ranges::count(fates, Ragged); count > 0) {
        table.dropped = true;
        table.notes.emplace_back(
            fmt::format("{}: left out {}", table.name, counted(count, "ragged row", "ragged rows")));
    }
}

void readText(Table& table, const DataFile& file, Params params, const std::stop_token& stop) {
    if (params.integer("skip-rows") == 0)
        refuseOtherFormats(file.name, *file.bytes);
    takeText(table, file, params.text("encoding"));
    if (table.text.starts_with("svm_type "))
        throw ParamError(Message::of(
            {file.name + ": is a LIBSVM model, not a data set; give it to svm as ", ParamRef{"model"}}));
    if (params.integer("skip-rows") == 0 && looksLikeArff(table.text)) {
        adoptText(table, std::make_shared<const std::string>(arffAsCsv(file.name, table.text)));
        for (const auto& [id, value] :
             {std::pair("header", "yes"), {"delimiter", "comma"}, {"decimal", "point"}})
            params.set(id, std::string(value));
    }
    table.records = findRecords(table, params.integer("skip-rows"), stop);
    if (params.choice("delimiter") == "auto" && looksLikeLibsvm(table.records))
        readLibsvm(table, params, stop);
    else if (!table.records.empty())
        readCells(table, takeLayout(table, params, stop), params.choice("ragged"), stop);
}

} // namespace

std::string Table::field(int row, int column) const {
    if (arrayField)
        return arrayField(row, column);
    const std::string_view record = records[row].text;
    // The labels are mostly last, and counting is much quicker than walking over the fields.
    if (column + 1 == columns() && delimiter != ' ' && record.find('"') == std::string_view::npos &&
        std::count(record.begin(), record.end(), delimiter) == column)
        return std::string(trimmed(record.substr(record.rfind(delimiter) + 1)));
    FieldReader reader(record, delimiter);
    for (int skipped = 0; skipped < column && reader.more(); ++skipped)
        reader.next();
    return reader.more() ? unescaped(reader.next()) : "";
}

std::string Table::columnName(int column) const {
    if (sparse)
        return column == 0 ? "column 1" : fmt::format("index {}", column - 1 + firstIndex);
    if (!labelArray.empty() && column + 1 == columns())
        return "array " + labelArray;
    const bool named = column < std::ssize(header) && !header[column].empty();
    return fmt::format("column {}{}", column + 1, named ? " (" + excerpt(header[column]) + ")" : "");
}

void Table::refuse(int row, int column, const Message& problem) const {
    throw ParamError(problem.after(fmt::format("{}, {} {}, {}: ", name, arrayField ? "row" : "line",
                                               records[row].line, columnName(column))));
}

Table readTable(const DataFile& file, const Params& params, const std::stop_token& stop) {
    Table table{.name = file.name};
    if (!readArrays(table, file, params, stop))
        readText(table, file, params, stop);
    if (table.rows() == 0)
        throw InputError(file.name + (table.text.empty() ? ": the file is empty" : ": has no rows of data"));
    return table;
}

void requireWithinLimits(const std::string& name, std::int64_t rows, std::int64_t columns) {
    if (columns > maxDimensions + 1 || rows * columns > maxTableValues)
        throw InputError(fmt::format("{}: has {} of {}; the limits are {} and {}", name,
                                     counted(rows, "row", "rows"), counted(columns, "column", "columns"),
                                     counted(maxDimensions, "feature", "features"),
                                     counted(maxTableValues, "value", "values")));
}

void withRoom(std::size_t bytes, const std::string& name, const std::string& purpose,
              const std::function<void()>& allocate) {
    try {
        withMemory(bytes, purpose, allocate);
    } catch (const OutOfMemory& error) {
        throw InputError(name + ": " + error.what());
    }
}

void allocateCells(Table& table, int rows, int columns) {
    requireWithinLimits(table.name, rows, columns);
    withRoom(sizeof(double) * rows * columns, table.name,
             "reading " + counted(rows, "row", "rows") + " of " + counted(columns, "column", "columns"),
             [&] { table.cells = Matrix<double>(rows, columns); });
}

void forBlocks(int rows, std::size_t width, const std::stop_token& stop,
               const std::function<void(int, int)>& body) {
    constexpr std::size_t blockValues = 1 << 16;
    const int height = static_cast<int>(blockValues / (width + 1)) + 1;
    std::mutex mutex;
    int failedAt = rows;
    std::exception_ptr failure;
    const auto runBlock = [&](int block, int /*worker*/) {
        const int first = block * height;
        if (const std::scoped_lock lock(mutex); first > failedAt)
            return;
        try {
            body(first, first + std::min(height, rows - first));
        } catch (const InputError&) {
            if (const std::scoped_lock lock(mutex); first < failedAt) {
                failedAt = first;
                failure = std::current_exception();
            }
        }
    };
    ThreadPool().forEach(rows / height + (rows % height != 0 ? 1 : 0), runBlock, stop);
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace framerace
