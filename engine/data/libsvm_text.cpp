#include "engine/data/libsvm_text.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <utility>

namespace framerace {

namespace {

constexpr auto npos = std::string_view::npos;
constexpr int highestIndex = 2'000'000'000;

std::string_view withoutComment(std::string_view text) {
    return trimmed(text.substr(0, text.find('#')));
}

/// The digits before the colon, or nothing if the word is no pair.
std::string_view indexOf(std::string_view word) {
    const std::size_t colon = word.find_first_not_of("0123456789");
    return colon != npos && word[colon] == ':' ? word.substr(0, colon) : std::string_view();
}

Remedy fewerFeatures() {
    return {{"dimensions"}, "keeps only the first ones"};
}

struct Pair {
    int index;
    std::string_view value;
    int word; ///< Its place in the line, from 1.
};

/// Splits and checks lines.
class LineReader {
public:
    LineReader(const Table& table, const Params& params)
        : m_table(table), m_sort(params.flag("sort-indices")), m_kept(params.integer("dimensions")) {}

    std::string_view label; ///< Empty if the line starts with a pair.
    std::vector<Pair> pairs;

    void read(int row) {
        label = {};
        pairs.clear();
        FieldReader reader(m_table.records[row].text, ' ');
        for (int word = 1; reader.more(); ++word) {
            const std::string_view text = reader.next();
            const std::string_view digits = indexOf(text);
            if (!digits.empty())
                add(row, digits, text.substr(digits.size() + 1), word);
            else if (word == 1)
                label = text;
            else if (!text.starts_with("qid:"))
                refuse(row, word, fmt::format("'{}' is not a pair such as 3:0.25", excerpt(text)));
        }
        if (m_sort)
            std::ranges::stable_sort(pairs, {}, &Pair::index);
        for (std::size_t at = 1; at < pairs.size(); ++at) {
            const Pair& pair = pairs[at];
            if (pair.index == pairs[at - 1].index)
                refuse(row, pair.word, fmt::format("index {} comes twice", pair.index));
            if (pair.index < pairs[at - 1].index)
                refuse(row, pair.word,
                       {fmt::format("index {} comes after {}, and indices must rise", pair.index,
                                    pairs[at - 1].index),
                        {{{"sort-indices", true}, "accepts any order"}}});
        }
    }

    [[noreturn]] void refuse(int row, int word, const Message& problem) const {
        throw ParamError(problem.after(
            fmt::format("{}, line {}, column {}: ", m_table.name, m_table.records[row].line, word)));
    }

private:
    void add(int row, std::string_view digits, std::string_view value, int word) {
        const int index = toNumber<int>(digits).value_or(highestIndex + 1);
        if (m_kept > 0 && index > m_kept)
            return;
        if (index > highestIndex)
            refuse(row, word,
                   {fmt::format("index {} is beyond the limit of {}", excerpt(digits),
                                counted(highestIndex, "feature", "features")),
                    {fewerFeatures()}});
        pairs.push_back({index, value, word});
    }

    const Table& m_table;
    bool m_sort;
    int m_kept;
};

double readValue(std::string_view text) {
    return text.find(',') == npos ? readCell(text, false) : INFINITY;
}

/// Reads each row's label into the table, and its pairs to the start of its place in `entries`. Returns how
/// many pairs each has.
std::vector<int> readLines(Table& table, SparseMatrix::Entries& entries, const Params& params,
                           const std::stop_token& stop) {
    std::vector<int> counts(table.rows());
    forBlocks(table.rows(), entries.values.size() / counts.size(), stop, [&](int first, int end) {
        LineReader line(table, params);
        for (int row = first; row < end; ++row) {
            line.read(row);
            *table.cells.row(row) = readValue(line.label);
            for (const Pair& pair : line.pairs) {
                const double value = readValue(pair.value);
                if (isText(value) && params.choice("text") != "missing")
                    line.refuse(
                        row, pair.word,
                        {fmt::format("'{}' is not a number", excerpt(pair.value)), {textAsMissing()}});
                const std::size_t at = entries.starts[row] + counts[row]++;
                entries.indices[at] = pair.index;
                entries.values[at] = isText(value) ? NAN : value;
            }
        }
    });
    return counts;
}

} // namespace

bool looksLikeLibsvm(const std::vector<Record>& records) {
    constexpr int enough = 100;
    int balance = 0;
    int seen = 0;
    for (auto record = records.begin(); record != records.end() && seen < enough; ++record) {
        const std::string_view text = withoutComment(record->text);
        int pairs = 0;
        int others = -1; // The label.
        for (FieldReader reader(text, ' '); reader.more();) {
            const std::string_view word = reader.next();
            ++(indexOf(word).empty() || word.find_first_of(",;") != npos ? others : pairs);
        }
        if (pairs == 0 && others == 0 && text.find_first_of(",;|") == npos)
            continue; // A comment or a row of zeros says nothing.
        balance += pairs > 0 && pairs >= others ? 1 : -1;
        ++seen;
    }
    return balance > 0;
}

void readLibsvm(Table& table, const Params& params, const std::stop_token& stop) {
    table.sparse = true;
    for (Record& record : table.records)
        record.text = withoutComment(record.text);
    std::erase_if(table.records, [](const Record& record) { return record.text.empty(); });

    const int rows = static_cast<int>(table.records.size());
    allocateCells(table, rows, 1);
    SparseMatrix::Entries entries;
    for (const Record& record : table.records)
        entries.starts.push_back(entries.starts.back() +
                                 std::count(record.text.begin(), record.text.end(), ':'));
    const std::size_t colons = entries.starts.back();
    withRoom(colons * (sizeof(int) + sizeof(double)), table.name, counted(colons, "pair", "pairs"), [&] {
        entries.indices.resize(colons);
        entries.values.resize(colons);
    });
    const std::vector<int> counts = readLines(table, entries, params, stop);

    for (int row = 0; row < rows; ++row)
        if (counts[row] > 0 && entries.indices[entries.starts[row]] == 0)
            table.firstIndex = 0;
    // Not every colon was a pair that is kept, so the rows move up.
    std::size_t kept = 0;
    int dimensions = 1;
    for (int row = 0; row < rows; ++row) {
        const std::size_t first = std::exchange(entries.starts[row], kept);
        for (std::size_t at = first; at < first + counts[row]; ++at, ++kept) {
            entries.indices[kept] = entries.indices[at] - table.firstIndex;
            entries.values[kept] = entries.values[at];
            dimensions = std::max(dimensions, entries.indices[kept] + 1);
        }
    }
    entries.starts.back() = kept;
    entries.indices.resize(kept);
    entries.values.resize(kept);
    table.pairs = {std::move(entries), dimensions};
}

void requireFullRows(const Table& table, bool couldBeSparse) {
    const SparseView pairs = table.pairs.view();
    const int highest = pairs.columns - 1 + table.firstIndex;
    if (highest <= maxDimensions && std::int64_t{pairs.rows} * pairs.columns <= maxTableValues)
        return;
    int row = 0;
    while (pairs.row(row).size == 0 || pairs.row(row).indices[pairs.row(row).size - 1] + 1 < pairs.columns)
        ++row;
    Message problem(
        fmt::format("held in full, {} with this index would be beyond the limits of {} and {}; {}",
                    counted(pairs.rows, "row", "rows"), counted(maxDimensions, "feature", "features"),
                    counted(maxTableValues, "value", "values"),
                    couldBeSparse ? "the scaling fills in their zeros" : "only the SVM keeps rows sparse"),
        {fewerFeatures()});
    if (couldBeSparse)
        problem.remedies.push_back({{"scale", "none"}, "keeps them sparse"});
    table.refuse(row, pairs.columns, problem);
}

} // namespace framerace
