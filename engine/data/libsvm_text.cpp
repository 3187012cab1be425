#include "engine/data/libsvm_text.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <mutex>

namespace framerace {

namespace {

constexpr auto npos = std::string_view::npos;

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
        const int index = toNumber<int>(digits).value_or(maxDimensions + 1);
        if (m_kept > 0 && index > m_kept)
            return;
        if (index > maxDimensions)
            refuse(row, word,
                   {fmt::format("index {} is beyond the limit of {}, as rows are held in full",
                                excerpt(digits), counted(maxDimensions, "feature", "features")),
                    {fewerFeatures()}});
        pairs.push_back({index, value, word});
    }

    const Table& m_table;
    bool m_sort;
    int m_kept;
};

/// The extremes of the indices, and where the highest stands first.
struct Extent {
    int lowest = 1;
    int highest = 0;
    int row = 0;
    int word = 0;

    void add(const Extent& other) {
        const int low = std::min(lowest, other.lowest);
        if (other.highest > highest || (other.highest == highest && other.row < row))
            *this = other;
        lowest = low;
    }
};

Extent measure(const Table& table, const Params& params, const std::stop_token& stop) {
    Extent whole;
    std::mutex mutex;
    const int rows = static_cast<int>(table.records.size());
    forBlocks(rows, table.text.size() / rows / 8, stop, [&](int first, int end) {
        LineReader line(table, params);
        Extent extent;
        for (int row = first; row < end; ++row) {
            line.read(row);
            if (!line.pairs.empty())
                extent.add({line.pairs.front().index, line.pairs.back().index, row, line.pairs.back().word});
        }
        const std::scoped_lock lock(mutex);
        whole.add(extent);
    });
    return whole;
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
    const Extent extent = measure(table, params, stop);
    table.firstIndex = extent.lowest;
    const int dimensions = std::max(1, extent.highest - extent.lowest + 1);
    if (std::int64_t{rows} * dimensions > maxTableValues)
        LineReader(table, params)
            .refuse(extent.row, extent.word,
                    {fmt::format("index {} in {} is beyond the limit of {}, as rows are held in full",
                                 extent.highest, counted(rows, "row", "rows"),
                                 counted(maxTableValues, "value", "values")),
                     {fewerFeatures()}});
    requireRoom(static_cast<double>(rows) * dimensions * sizeof(double), table.name);
    table.cells = Matrix<double>(rows, dimensions + 1);

    forBlocks(rows, dimensions, stop, [&](int first, int end) {
        LineReader line(table, params);
        for (int row = first; row < end; ++row) {
            line.read(row);
            double* cells = table.cells.row(row);
            cells[0] = line.label.find(',') == npos ? readCell(line.label, false) : INFINITY;
            std::fill_n(cells + 1, dimensions, 0.0);
            for (const Pair& pair : line.pairs) {
                const double value = pair.value.find(',') == npos ? readCell(pair.value, false) : INFINITY;
                if (isText(value) && params.choice("text") != "missing")
                    line.refuse(
                        row, pair.word,
                        {fmt::format("'{}' is not a number", excerpt(pair.value)), {textAsMissing()}});
                cells[1 + pair.index - table.firstIndex] = isText(value) ? NAN : value;
            }
        }
    });
}

} // namespace framerace
