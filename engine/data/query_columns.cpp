#include "engine/data/query_columns.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace {

namespace {

/// Gives the encoding `before` more features at the front, and `total` in all.
void widen(Encoding& encoding, Sheet* training, int before, int total) {
    // Rows that were only divided by a constant stay that way.
    const double divisor = encoding.feature(0).divisor;
    const bool uniform = std::ranges::all_of(encoding.features, [&](const Feature& feature) {
        return feature.divisor == divisor && feature.offset == 0;
    });
    if (encoding.unlisted == 0)
        encoding.plain.divisor = uniform ? divisor : 1;
    encoding.features.insert(encoding.features.begin(), before, encoding.plain);
    encoding.resize(total);
    encoding.firstIndex -= before;
    if (training != nullptr) // Only rows of LIBSVM text can grow.
        training->shift += before;
}

void matchIndices(Sheet& sheet, Encoding& encoding, Sheet* training) {
    const Table& table = sheet.table;
    const int before = std::max(0, encoding.firstIndex - table.firstIndex);
    const int end = table.firstIndex + table.columns() - 1;
    const int total = std::max(encoding.dimensions() + before, end - encoding.firstIndex + before);
    if (encoding.columns.empty())
        widen(encoding, training, before, total);
    else if (table.columns() - 1 > encoding.dimensions())
        throw InputError(fmt::format("{}: has indices up to {}, and the training rows have {}", table.name,
                                     end - 1, counted(encoding.dimensions(), "feature", "features")));
    sheet.shift = std::max(0, table.firstIndex - encoding.firstIndex);
    sheet.label = 0;
}

/// For training rows of which only the number of features is known.
void matchCount(Sheet& sheet, const Params& params, Encoding& encoding, Sheet* training) {
    Table& table = sheet.table;
    // Among a few queries, a feature may be missing throughout. The label must not move up to fill its place.
    const bool complete =
        table.labelsApart() || (table.header.empty() && table.columns() == encoding.dimensions() + 1);
    const std::vector<int> columns = complete ? firstColumns(table.columns()) : columnsWithData(table);
    if (columns.empty())
        throw InputError(table.name + ": every value is missing");
    const std::string& given = params.text("label-column");
    const int count = static_cast<int>(columns.size() -
                                       ignoredColumns(table, columns, params.text("ignore-columns")).size());
    if (table.labelsApart())
        sheet.label = columns.back();
    else if (given != "none" && count > encoding.dimensions())
        sheet.label = findLabel(table, columns, params);
    std::vector<Feature> features;
    chooseFeatures(sheet, columns, params, features);
    const int found = static_cast<int>(features.size());
    const std::string counts =
        fmt::format("{}: has {}, and the {} {}", table.name, counted(found, "feature", "features"),
                    training != nullptr ? "training rows have" : "model has", encoding.dimensions());
    if (found < encoding.dimensions())
        throw InputError(counts);
    if (found > encoding.dimensions())
        table.notes.emplace_back(counts + "; the others count as 0 there");
    widen(encoding, training, 0, found);
    encoding.listAll();
    for (int feature = 0; feature < found; ++feature)
        encoding.features[feature].category = features[feature].category;
}

/// Returns false if the two files share no column names.
bool matchNames(Sheet& sheet, const Encoding& encoding) {
    const Table& table = sheet.table;
    const std::set<std::string> names(encoding.columns.begin(), encoding.columns.end());
    if (names.size() < encoding.columns.size() || names.contains("") ||
        std::ranges::none_of(names, [&](const std::string& name) { return findName(table, name) >= 0; }))
        return false;
    for (const Feature& feature : encoding.features) {
        const std::string& name = encoding.columns[feature.column];
        const bool inPlace = feature.column < table.columns() && table.header[feature.column] == name;
        sheet.sources.push_back(inPlace ? feature.column : findName(table, name));
        if (sheet.sources.back() < 0)
            throw InputError(fmt::format("{}: has no column '{}', which the training rows have", table.name,
                                         excerpt(name)));
    }
    sheet.label = findName(table, encoding.columns[encoding.labelColumn]);
    return true;
}

/// The file has the training file's columns, or all but the label, or only the features. With a model,
/// the parameters may give the labels another place.
void matchPlaces(Sheet& sheet, const Encoding& encoding, const Params& params, bool forModel) {
    Table& table = sheet.table;
    std::vector<int> expected = firstColumns(encoding.columns.size());
    std::vector<int> columns = table.columns() == std::ssize(expected) ? expected : columnsWithData(table);
    if (table.labelsApart()) {
        sheet.label = table.columns() - 1;
        columns = firstColumns(sheet.label);
    } else if (columns.size() == expected.size()) {
        const std::string& label = params.text("label-column");
        const bool placed = forModel && (toNumber<int>(label) || label == "first" || label == "last");
        sheet.label = placed ? findLabel(table, columns, params) : columns[encoding.labelColumn];
        std::erase(columns, sheet.label);
    }
    std::erase(expected, encoding.labelColumn);
    if (columns.size() != expected.size()) {
        expected.clear();
        for (const Feature& feature : encoding.features)
            if (expected.empty() || expected.back() != feature.column)
                expected.push_back(feature.column);
    }
    if (columns.size() != expected.size())
        throw InputError(
            fmt::format("{}: has {}; like the training rows, it needs {} with the label or {} without",
                        table.name, counted(std::ssize(columns), "column", "columns"),
                        encoding.columns.size(), encoding.columns.size() - 1));
    for (const Feature& feature : encoding.features)
        sheet.sources.push_back(
            columns[std::ranges::lower_bound(expected, feature.column) - expected.begin()]);
}

} // namespace

Sheet arrangeQueries(Table table, const Params& params, Encoding& encoding, Sheet* training) {
    Sheet sheet{.table = std::move(table)};
    if (sheet.table.sparse)
        matchIndices(sheet, encoding, training);
    else if (encoding.columns.empty())
        matchCount(sheet, params, encoding, training);
    else if (!matchNames(sheet, encoding))
        matchPlaces(sheet, encoding, params, training == nullptr);
    return sheet;
}

} // namespace framerace
