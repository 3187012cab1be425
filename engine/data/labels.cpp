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

/// The one name of a number. A whole one keeps the digits that a double would lose.
std::string nameOfNumber(double value, std::string_view spelling) {
    constexpr double exactUpTo = 0x1p53;
    if (std::abs(value) < exactUpTo)
        return fmt::format("{}", value + 0.0); // Adding 0 turns -0 into 0.
    spelling = spelling.substr(std::min(spelling.find_first_not_of("+-0"), spelling.size()));
    const std::string_view digits = spelling.substr(0, spelling.find_first_not_of("0123456789"));
    const bool plain = digits.size() == spelling.size() || spelling.substr(digits.size()) == ".0";
    return plain ? fmt::format("{}{}", value < 0 ? "-" : "", digits) : fmt::format("{:.0f}", value);
}

/// The labels as the file has them; "" for a missing one.
std::vector<std::string> spellingsOf(const Sheet& sheet, const std::vector<int>& rows) {
    std::vector<std::string> spellings(rows.size());
    forBlocks(static_cast<int>(rows.size()), sheet.label, {}, [&](int first, int end) {
        for (int at = first; at < end; ++at)
            if (!isMissing(sheet.table.cell(rows[at], sheet.label)))
                spellings[at] = sheet.table.field(rows[at], sheet.label);
    });
    return spellings;
}

/// 1.50 and 1.5 are one class among numbers, with a note, and two among words.
std::vector<std::string> namesOf(Sheet& sheet, const std::vector<int>& rows, bool numeric) {
    constexpr std::size_t mostShown = 3;
    Table& table = sheet.table;
    std::vector<std::string> names = spellingsOf(sheet, rows);
    std::unordered_map<std::string, std::string> nameOfSpelling;
    std::unordered_map<std::string, std::string> firstSpelling;
    std::vector<std::string> merged;
    for (std::size_t at = 0; numeric && at < rows.size(); ++at) {
        const double cell = table.cell(rows[at], sheet.label);
        if (!std::isfinite(cell))
            continue;
        const auto [entry, added] = nameOfSpelling.try_emplace(names[at]);
        if (added) {
            entry->second = nameOfNumber(cell, names[at]);
            if (const auto [first, isNew] = firstSpelling.try_emplace(entry->second, names[at]);
                !isNew && merged.size() < mostShown)
                merged.push_back(fmt::format("'{}' and '{}'", excerpt(first->second), excerpt(names[at])));
        }
        names[at] = entry->second;
    }
    if (!merged.empty())
        table.notes.emplace_back(
            fmt::format("{}: labels that spell the same number count as one class, such as {}", table.name,
                        join(merged, ", ")));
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
    if (sheet.table.arrayField)
        problem.remedies.push_back({{"label-column", "none"}, "says that there are only features"});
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
    classes = {.numeric = std::ranges::none_of(
                   rows, [&](int row) { return isText(sheet.table.cell(row, sheet.label)); })};
    const std::vector<std::string> names = namesOf(sheet, rows, classes.numeric);
    std::vector<int> labels = wholeLabels(sheet, rows);
    if (std::ranges::count(labels, unknownLabel) == 0) {
        classes = Classes::ofNumbers(labels);
        return labels;
    }
    std::unordered_map<std::string_view, int> labelOf;
    for (const std::string& name : names)
        if (labelOf.try_emplace(name).second)
            classes.names.push_back(name);
    if (classes.numeric) {
        refuseMeasurements(sheet, rows, static_cast<int>(classes.names.size()));
        std::ranges::sort(classes.names, {},
                          [](const std::string& name) { return std::pair(readCell(name, false), name); });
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
    const std::vector<std::string> names = namesOf(sheet, rows, classes.numeric);
    if (classes.whole()) {
        labels = wholeLabels(sheet, rows);
        std::ranges::remove_copy(labels, std::back_inserter(grown.labels), unknownLabel);
        fitting = grown.count() > classes.count();
        grown = Classes::ofNumbers(grown.labels);
    } else {
        std::unordered_map<std::string, int> labelOf{{"", unknownLabel}};
        for (int index = 0; index < classes.count(); ++index) {
            // A model file may have a large number in another spelling, such as 1e+16.
            const std::string& name = classes.names[index];
            const double value = classes.numeric ? readCell(name, false) : NAN;
            labelOf[std::isfinite(value) ? nameOfNumber(value, name) : name] = classes.labels[index];
        }
        for (const std::string& name : names) {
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

std::optional<int> findClass(const Classes& classes, const std::string& text) {
    const double value = classes.numeric ? readCell(text, false) : NAN;
    const auto found =
        std::ranges::find(classes.names, std::isfinite(value) ? nameOfNumber(value, text) : text);
    if (found == classes.names.end())
        return std::nullopt;
    return classes.labels[found - classes.names.begin()];
}

} // namespace framerace
