#include "engine/data/labels.h"

#include "engine/data/fields.h"
#include "engine/data/problem.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <unordered_map>

namespace framerace {

namespace {

bool isWhole(double cell) {
    return std::abs(cell) <= std::numeric_limits<int>::max() && cell == std::trunc(cell);
}

/// 1.50 and 1.5 are one class among numbers, and two among words.
std::vector<std::string> namesOf(const Sheet& sheet, const std::vector<int>& rows, bool numeric) {
    std::vector<std::string> names(rows.size());
    forBlocks(static_cast<int>(rows.size()), sheet.label, {}, [&](int first, int end) {
        for (int at = first; at < end; ++at) {
            const double cell = sheet.table.cell(rows[at], sheet.label);
            if (numeric && std::isfinite(cell))
                names[at] = fmt::format("{}", cell + 0.0); // Adding 0 turns -0 into 0.
            else if (!isMissing(cell))
                names[at] = sheet.table.field(rows[at], sheet.label);
        }
    });
    return names;
}

std::vector<int> wholeLabels(const Sheet& sheet, const std::vector<int>& rows) {
    std::vector<int> labels;
    labels.reserve(rows.size());
    for (const int row : rows) {
        const double cell = sheet.table.cell(row, sheet.label);
        labels.push_back(isWhole(cell) ? static_cast<int>(cell) : unknownLabel);
    }
    return labels;
}

/// Nearly as many fractions as rows are measurements.
void refuseMeasurements(const Sheet& sheet, const std::vector<int>& rows, int classes) {
    constexpr int tolerated = 20;
    if (classes <= tolerated || classes * 10 < std::ssize(rows))
        return;
    const int row =
        *std::ranges::find_if(rows, [&](int at) { return !isWhole(sheet.table.cell(at, sheet.label)); });
    Message problem(fmt::format("'{}' and the {} other values here are measurements, not classes",
                                excerpt(sheet.table.field(row, sheet.label)), classes - 1));
    if (!sheet.table.sparse)
        problem.remedies = {{{"label-column"}, "names the column of the labels"}};
    sheet.table.refuse(row, sheet.label, problem);
}

/// A label that is spelt in another way than in the training rows would lower the accuracy without a trace.
void noteStrangers(Table& table, const std::vector<int>& labels, const Classes& known, const Classes& all) {
    const auto isStranger = [&](int label) { return label != unknownLabel && known.indexOf(label) < 0; };
    if (const auto first = std::ranges::find_if(labels, isStranger); first != labels.end())
        table.notes.emplace_back(
            fmt::format("{}: {} a label that no training row has, such as '{}'", table.name,
                        counted(std::ranges::count_if(labels, isStranger), "row has", "rows have"),
                        excerpt(all.nameOf(*first))));
}

} // namespace

std::vector<int> learnLabels(Sheet& sheet, const std::vector<int>& rows, Classes& classes) {
    std::vector<int> labels = wholeLabels(sheet, rows);
    if (std::ranges::count(labels, unknownLabel) == 0) {
        classes = Classes::ofNumbers(labels);
        return labels;
    }
    classes = {.numeric = std::ranges::none_of(
                   rows, [&](int row) { return isText(sheet.table.cell(row, sheet.label)); })};
    const std::vector<std::string> names = namesOf(sheet, rows, classes.numeric);
    std::unordered_map<std::string_view, int> labelOf;
    for (const std::string& name : names)
        if (labelOf.try_emplace(name).second)
            classes.names.push_back(name);
    if (classes.numeric) {
        refuseMeasurements(sheet, rows, static_cast<int>(classes.names.size()));
        std::ranges::sort(classes.names, {}, [](const std::string& name) { return readCell(name, false); });
    } else {
        std::ranges::sort(classes.names);
        noteLookalikes(sheet.table, sheet.label, classes.names);
    }
    for (const std::string& name : classes.names) {
        labelOf[name] = classes.count();
        classes.labels.push_back(classes.count());
    }
    std::ranges::transform(names, labels.begin(), [&](const std::string& name) { return labelOf[name]; });
    return labels;
}

std::vector<int> readLabels(Sheet& sheet, const std::vector<int>& rows, Classes& classes) {
    if (sheet.label < 0)
        return {};
    std::vector<int> labels;
    Classes grown = classes;
    bool fitting = false;
    if (classes.whole()) {
        labels = wholeLabels(sheet, rows);
        std::ranges::remove_copy(labels, std::back_inserter(grown.labels), unknownLabel);
        fitting = grown.count() > classes.count();
        grown = Classes::ofNumbers(grown.labels);
    } else {
        std::unordered_map<std::string, int> labelOf{{"", unknownLabel}};
        for (int index = 0; index < classes.count(); ++index)
            labelOf[classes.names[index]] = classes.labels[index];
        for (const std::string& name : namesOf(sheet, rows, classes.numeric)) {
            const auto [entry, added] = labelOf.try_emplace(name, grown.labels.back() + 1);
            if (added) {
                grown.labels.push_back(entry->second);
                grown.names.push_back(name);
            }
            labels.push_back(entry->second);
            fitting = fitting || classes.indexOf(entry->second) >= 0;
        }
    }
    if (fitting) {
        noteStrangers(sheet.table, labels, classes, grown);
        classes = std::move(grown);
        return labels;
    }
    if (std::ranges::any_of(rows, [&](int row) { return !isMissing(sheet.table.cell(row, sheet.label)); }))
        sheet.table.notes.emplace_back(
            fmt::format("{}: {} holds none of the training labels, so there is no accuracy", sheet.table.name,
                        sheet.table.columnName(sheet.label)));
    return {};
}

} // namespace framerace
