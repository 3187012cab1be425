#include "engine/data/columns.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <QHash>
#include <fmt/format.h>

#include <strings.h>

#include <numeric>
#include <utility>

namespace framerace {

namespace {

constexpr std::size_t maxCategories = 1024;

/// The first row whose cell in the column passes the test, or -1.
int findRow(const Table& table, int column, bool (*test)(double)) {
    for (int row = 0; row < table.rows(); ++row)
        if (test(table.cell(row, column)))
            return row;
    return -1;
}

/// For each column, the first row with text in it, or -1.
std::vector<int> findText(const Table& table) {
    std::vector<int> first(table.columns(), -1);
    for (int row = table.rows() - 1; row >= 0; --row)
        for (int column = 0; column < table.columns(); ++column)
            first[column] = isText(table.cell(row, column)) ? row : first[column];
    return first;
}

/// A column by its number, from 1 or from -1 backwards, or by its name. `option` is where `text` comes from.
int findColumn(const Table& table, const std::vector<int>& columns, const std::string& text,
               const char* option) {
    const int count = static_cast<int>(columns.size());
    const auto number = toNumber<int>(text);
    if (number && *number > 0 && *number <= table.columns())
        return *number - 1;
    if (number && *number < 0 && *number >= -count)
        return columns[count + *number];
    if (const int named = findName(table, text); named >= 0 && !number)
        return named;
    if (text == "first" || number == 0)
        return columns.front();
    if (text == "last")
        return columns.back();
    std::vector<std::string> names;
    for (std::size_t column = 0; column < std::min<std::size_t>(table.header.size(), 12); ++column)
        names.push_back(excerpt(table.header[column]));
    throw ParamError(
        Message::of({fmt::format("{}: has no column '{}' for ", table.name, text), ParamRef{option},
                     fmt::format("; it has columns 1 to {}{}{}", table.columns(),
                                 names.empty() ? " and no header" : ": " + join(names, ", "),
                                 names.size() < table.header.size() ? ", …" : "")}));
}

/// The column that is headed as labels usually are, or -1. Of several, the last column comes first.
int findUsualLabel(const Table& table, const std::vector<int>& columns, const Params& params) {
    const std::set<int> ignored = ignoredColumns(table, columns, params.text("ignore-columns"));
    int found = -1;
    for (const char* name : {"label", "class", "target"})
        if (const int column = findName(table, name);
            column >= 0 && !ignored.contains(column) && (found < 0 || column == columns.back()))
            found = column;
    return found;
}

/// The columns that are left out already stay out.
Remedy ignoring(int column, const Params& params, const char* effect = "leaves the column out") {
    const std::string& earlier = params.text("ignore-columns");
    return {{"ignore-columns", earlier + (earlier.empty() ? "" : ",") + std::to_string(column + 1)}, effect};
}

[[noreturn]] void refuseText(const Table& table, const Params& params, int row, int column,
                             bool labelsAreText) {
    const std::string field = table.field(row, column);
    std::vector<Remedy> remedies;
    if (std::isfinite(readCell(field, !table.decimalComma))) {
        remedies = {{{"decimal", table.decimalComma ? "point" : "comma"}, "reads it as one"}};
    } else if (findRow(table, column, [](double cell) { return std::isfinite(cell); }) >= 0) {
        remedies = {textAsMissing(), ignoring(column, params)};
        if (row == 0 && table.header.empty())
            remedies.push_back({{"header", "yes"}, "skips a header"});
    } else {
        if (!labelsAreText || column == 0)
            remedies.push_back(
                {{"label-column", std::to_string(column + 1)}, "takes the column for the labels"});
        remedies.push_back(ignoring(column, params));
        remedies.push_back({{"text", "ignore"}, "leaves out all such columns"});
        remedies.push_back({{"text", "one-hot"}, "makes a feature of each word"});
    }
    table.refuse(row, column, {fmt::format("'{}' is not a number", excerpt(field)), remedies});
}

std::vector<std::string> categoriesOf(Table& table, const Params& params, int column, int firstText) {
    constexpr int mostNumbers = 12; // More are measurements with a typo among them.
    std::set<std::string> categories;
    int numbers = 0;
    for (int row = 0; row < table.rows(); ++row) {
        const double cell = table.cell(row, column);
        if (!isMissing(cell) && categories.insert(table.field(row, column)).second && !isText(cell) &&
            ++numbers > mostNumbers)
            refuseText(table, params, firstText, column, true);
        if (categories.size() > maxCategories)
            table.refuse(
                row, column,
                Message::of({fmt::format("more than {} different words are too many for ", maxCategories),
                             ParamRef{"text", "one-hot"}},
                            {ignoring(column, params)}));
    }
    std::vector<std::string> words(categories.begin(), categories.end());
    table.notes.emplace_back(fmt::format("{}: made {} of {}", table.name,
                                         counted(std::ssize(words), "feature", "features"),
                                         table.columnName(column)));
    noteLookalikes(table, column, words);
    return words;
}

/// In a file that is sorted by class, such a feature gives the answer away.
void noteRowNumbers(Table& table, const Params& params, int column) {
    constexpr int fewestRows = 20;
    bool counts = table.rows() >= fewestRows;
    for (int row = 1; counts && row < table.rows(); ++row)
        counts = table.cell(row, column) - table.cell(row - 1, column) == 1;
    if (counts)
        table.notes.push_back(
            {fmt::format("{}: {} only numbers the rows", table.name, table.columnName(column)),
             {ignoring(column, params, "leaves it out")}});
}

void refuseColumnOptions(const Table& table, const Params& params) {
    if (!params.text("ignore-columns").empty())
        throw ParamError(Message::of(
            {table.name + ": is LIBSVM text, which has no columns for ", ParamRef{"ignore-columns"}}));
    const std::string& label = params.text("label-column");
    if (!label.empty() && label != "0" && label != "1" && label != "first")
        throw ParamError(Message::of({table.name + ": is LIBSVM text, whose labels come first; leave out ",
                                      ParamRef{"label-column"}}));
}

} // namespace

std::vector<int> firstColumns(std::size_t count) {
    std::vector<int> columns(count);
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

std::vector<int> columnsWithData(Table& table) {
    std::vector<int> columns;
    for (int column = 0; column < table.columns(); ++column)
        if ((!table.header.empty() && !table.header[column].empty()) ||
            findRow(table, column, [](double cell) { return !isMissing(cell); }) >= 0)
            columns.push_back(column);
    if (table.header.empty() || columns.size() < 3 || !table.header[columns[0]].empty())
        return columns;
    std::set<std::string> names;
    for (int row = 0; row < std::min(table.rows(), 1000); ++row)
        if (!names.insert(table.field(row, columns[0])).second)
            return columns;
    table.notes.emplace_back(fmt::format("{}: left out {}, which has no name and numbers the rows",
                                         table.name, table.columnName(columns[0])));
    columns.erase(columns.begin());
    return columns;
}

int findName(const Table& table, const std::string& name) {
    auto found = std::ranges::find(table.header, name);
    if (found == table.header.end())
        found = std::ranges::find_if(table.header, [&](const std::string& own) {
            return ::strcasecmp(own.c_str(), name.c_str()) == 0;
        });
    return found == table.header.end() ? -1 : static_cast<int>(found - table.header.begin());
}

int findLabel(Table& table, const std::vector<int>& columns, const Params& params) {
    const std::string& given = params.text("label-column");
    if (given == "0")
        table.notes.push_back(
            Message::of({"columns count from 1; took ", ParamRef{"label-column", "0"}, " for the first"}));
    if (!given.empty())
        return findColumn(table, columns, given, "label-column");
    if (const int named = findUsualLabel(table, columns, params); named >= 0)
        return named;
    if (columns.back() + 1 < table.columns())
        table.notes.emplace_back(fmt::format("{}: the last column is empty; took {} for the labels",
                                             table.name, table.columnName(columns.back())));
    return columns.back();
}

std::set<int> ignoredColumns(const Table& table, const std::vector<int>& columns, const std::string& list) {
    std::set<int> ignored;
    if (list.empty())
        return ignored;
    for (const std::string& item : findName(table, list) >= 0 ? std::vector{list} : split(list, ',')) {
        const std::string name(trimmed(item));
        std::vector<std::string> ends = split(name, '-');
        if (ends.size() != 2 || !toNumber<int>(ends[0]) || !toNumber<int>(ends[1]))
            ends = {name, name};
        const int from = findColumn(table, columns, ends[0], "ignore-columns");
        const int to = findColumn(table, columns, ends[1], "ignore-columns");
        for (int column = std::min(from, to); column <= std::max(from, to); ++column)
            ignored.insert(column);
    }
    return ignored;
}

void chooseFeatures(Sheet& sheet, const std::vector<int>& columns, const Params& params,
                    std::vector<Feature>& features) {
    Table& table = sheet.table;
    const std::set<int> ignored = ignoredColumns(table, columns, params.text("ignore-columns"));
    const std::string& text = params.choice("text");
    const std::vector<int> firstText = findText(table);
    const auto add = [&](int place, std::optional<std::string> category) {
        features.push_back({.column = place, .category = std::move(category)});
        sheet.sources.push_back(columns[place]);
    };
    for (int place = 0; place < std::ssize(columns); ++place) {
        const int column = columns[place];
        if (column == sheet.label || ignored.contains(column))
            continue;
        if (firstText[column] < 0 || text == "missing") {
            add(place, std::nullopt);
        } else if (text == "one-hot") {
            for (const std::string& category : categoriesOf(table, params, column, firstText[column]))
                add(place, category);
        } else if (text == "ignore") {
            table.notes.emplace_back(
                fmt::format("{}: left out {}, which holds text", table.name, table.columnName(column)));
        } else {
            refuseText(table, params, firstText[column], column,
                       sheet.label >= 0 && firstText[sheet.label] >= 0);
        }
    }
    if (features.empty())
        throw ParamError({table.name + ": no column is left for the features",
                          std::vector<Remedy>(table.columns() == 1 ? 1 : 0,
                                              {{"delimiter"}, "names what parts the columns"})});
}

void noteLookalikes(Table& table, int column, const std::vector<std::string>& words) {
    QHash<QString, const std::string*> seen;
    for (const std::string& word : words) {
        QString key = QString::fromStdString(word).normalized(QString::NormalizationForm_KC);
        if (key.size() > 1) // Single letters are classes of their own, as in character recognition.
            key = key.chopped(key.endsWith('.') ? 1 : 0).toCaseFolded();
        if (const std::string* earlier = std::exchange(seen[key], &word)) {
            table.notes.emplace_back(fmt::format("{}: {} has both '{}' and '{}', which count as different",
                                                 table.name, table.columnName(column), excerpt(*earlier),
                                                 excerpt(word)));
            return;
        }
    }
}

Sheet arrangeTraining(Table table, const Params& params, Encoding& encoding) {
    Sheet sheet{.table = std::move(table), .label = 0};
    Table& own = sheet.table;
    if (own.sparse) {
        refuseColumnOptions(own, params);
        encoding.firstIndex = own.firstIndex;
        encoding.resize(own.pairs.columns());
        return sheet;
    }
    for (int row = 0; own.unlabelled && row < own.rows(); ++row)
        own.cells.row(row)[own.columns() - 1] = 0;
    std::vector<int> columns = columnsWithData(own);
    if (columns.empty())
        throw InputError(own.name + ": every value is missing");
    if (params.text("label-column") == "none" && !own.unlabelled)
        throw ParamError(Message::of({own.name + ": training rows need labels; ",
                                      ParamRef{"label-column", "none"}, " is for a model's queries"}));
    const bool apart = own.unlabelled || (own.labelsApart() && params.text("label-column").empty());
    sheet.label = apart ? own.columns() - 1 : findLabel(own, columns, params);
    auto place = std::ranges::lower_bound(columns, sheet.label);
    if (place == columns.end() || *place != sheet.label)
        place = columns.insert(place, sheet.label);
    encoding.labelColumn = static_cast<int>(place - columns.begin());
    for (const int column : columns)
        encoding.columns.push_back(own.header.empty() ? "" : own.header[column]);
    chooseFeatures(sheet, columns, params, encoding.features);
    noteRowNumbers(own, params, sheet.sources.front());
    return sheet;
}

} // namespace framerace
