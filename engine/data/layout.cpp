#include "engine/data/layout.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <array>
#include <span>
#include <utility>

namespace framerace {

namespace {

using Fields = std::vector<std::string_view>;

/// In the order of preference. A line break is in no record, so it leaves a single column.
constexpr std::array<std::pair<std::string_view, char>, 6> delimiters{
    {{"tab", '\t'}, {"semicolon", ';'}, {"pipe", '|'}, {"comma", ','}, {"space", ' '}, {"", '\n'}}};

bool isWord(std::string_view field) {
    return isText(readCell(field, false)) && isText(readCell(field, true));
}

/// The first records, split by one delimiter.
struct Sample {
    Sample(std::span<const Record> records, char tried) : delimiter(tried) {
        constexpr std::size_t mostRows = 500;
        constexpr std::size_t fewestRows = 8;
        constexpr std::size_t mostBytes = 1 << 18;
        std::map<std::size_t, int> votes;
        std::size_t bytes = 0;
        double numbers = 0;
        double fields = 0;
        int total = 0;
        for (const Record& record : records) {
            if (rows.size() == mostRows || (bytes > mostBytes && rows.size() >= fewestRows))
                break;
            bytes += record.text.size();
            const Fields& row = rows.emplace_back(splitFields(record.text, delimiter));
            const auto found = std::ranges::count_if(row, isNumber);
            if (record.text.starts_with('#') && rows.size() < records.size())
                continue;
            const int weight = found > 0 ? 3 : 1; // Titles must not outvote a few rows of data.
            numbers += static_cast<double>(found);
            fields += static_cast<double>(row.size());
            total += weight;
            votes[row.size()] += weight;
            if (votes[row.size()] > votes[columns])
                columns = row.size();
        }
        if (columns == 0)
            columns = rows.front().size();
        const double singlePenalty = columns > 1 ? 0 : delimiter == '\n' ? 0.6 : 2;
        score = votes[columns] / std::max(1.0, 1.0 * total) + numbers / std::max(1.0, fields) - singlePenalty;
    }

    char delimiter;
    std::vector<Fields> rows;
    std::size_t columns = 0; ///< Of most rows.
    double score = 0;        ///< Rows of one length and fields that are numbers both speak for the delimiter.
};

Sample chooseDelimiter(Table& table, const std::string& given) {
    std::optional<char> known;
    if (const auto first = trimmed(table.records.front().text);
        first.size() == 5 && first.starts_with("sep=") && table.records.size() > 1) {
        known = first.back(); // Excel's way of naming it.
        table.records.erase(table.records.begin());
    }
    for (const auto& [name, delimiter] : delimiters)
        if (name == given)
            known = delimiter;
    if (known)
        return {table.records, *known};
    std::optional<Sample> best;
    for (const auto& [name, delimiter] : delimiters)
        if (Sample sample(table.records, delimiter); !best || sample.score > best->score)
            best = std::move(sample);
    return *best;
}

/// Tells rows of data from the titles and the header above them.
class RowJudge {
public:
    explicit RowJudge(const Sample& sample) : m_sample(sample), m_numeric(sample.columns) {
        // From the last row up, so that in a short file a tie goes to the data and not to its header.
        std::vector<int> balance(sample.columns);
        int weight = 3;
        for (auto row = sample.rows.rbegin(); row != sample.rows.rend(); ++row) {
            if (row->size() != sample.columns)
                continue;
            for (std::size_t column = 0; column < sample.columns; ++column)
                balance[column] += isNumber((*row)[column]) ? 2 * weight
                                   : isWord((*row)[column]) ? -weight
                                                            : 0;
            weight = 2;
        }
        for (std::size_t column = 0; column < sample.columns; ++column)
            m_numeric[column] = balance[column] > 0;
        m_wordColumns = std::ranges::count_if(balance, [](int votes) { return votes < 0; });
    }

    bool startsWithNumber() const { return m_numeric.front(); }

    /// Has a name for each column; empty fields at the end do not count.
    bool fitsAsHeader(const Fields& row, std::size_t filledColumns) const {
        return row.size() >= filledColumns &&
               std::all_of(row.begin() + std::min(row.size(), m_sample.columns), row.end(),
                           [](std::string_view field) { return field.empty(); });
    }

    bool isData(std::size_t index) const {
        const Fields& row = m_sample.rows[index];
        if (row.front().starts_with('#') && isWord(row.front()) &&
            (m_numeric.front() || row.size() != m_sample.columns))
            return false;
        if (std::ranges::count(m_numeric, true) == 0)
            return row.size() == m_sample.columns && recurs(index);
        if (row.size() != m_sample.columns) // A ragged row must be reported, not passed over as a title.
            return std::ranges::any_of(row, isNumber) && std::ranges::count_if(row, isWord) <= m_wordColumns;
        int numbers = 0;
        int words = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            numbers += m_numeric[column] && isNumber(row[column]) ? 1 : 0;
            words += m_numeric[column] && isWord(row[column]) ? 1 : 0;
        }
        if (numbers == 0 && words == 0)
            return recurs(index);
        return numbers > words && !(countsColumns(index) && !countsColumns(index + 1));
    }

private:
    /// A header's words do not come again below it.
    bool recurs(std::size_t index) const {
        const Fields& row = m_sample.rows[index];
        for (std::size_t below = index + 1; below < m_sample.rows.size(); ++below)
            for (std::size_t column = 0; column < std::min(row.size(), m_sample.rows[below].size()); ++column)
                if (!row[column].empty() && row[column] == m_sample.rows[below][column])
                    return true;
        return index > 0 && index + 1 == m_sample.rows.size();
    }

    /// Such as ",0,1,2,3,target", which pandas writes for columns without names.
    bool countsColumns(std::size_t index) const {
        constexpr int fewest = 4;
        if (index == m_sample.rows.size())
            return true;
        int next = 0;
        for (const std::string_view field : m_sample.rows[index])
            if (isNumber(field) && field != std::to_string(next++))
                return false;
        return next >= fewest;
    }

    const Sample& m_sample;
    std::vector<bool> m_numeric;
    std::ptrdiff_t m_wordColumns = 0;
};

/// The columns up to the last one that holds anything.
std::size_t filledColumns(const Sample& sample) {
    std::size_t filled = 1;
    for (const Fields& row : sample.rows)
        for (std::size_t column = filled; row.size() == sample.columns && column < row.size(); ++column)
            if (!row[column].empty())
                filled = column + 1;
    return filled;
}

/// R's write.table() gives the column of row names no field in the header. It quotes them, unless it is told
/// not to; they mostly count from 1.
bool isHeaderOfR(const Table& table, const Sample& sample, std::size_t index) {
    const Fields& row = sample.rows[index];
    if (row.size() < 2 || row.size() + 1 != sample.columns || index + 1 == sample.rows.size() ||
        !std::ranges::all_of(row, isWord) || row.front().starts_with('#'))
        return false;
    bool counts = true;
    for (std::size_t below = index + 1; below < sample.rows.size(); ++below)
        counts = counts && sample.rows[below].front() == std::to_string(below - index);
    return counts ||
           (table.records[index].text.starts_with('"') && table.records[index + 1].text.starts_with('"'));
}

void takeHeader(Table& table, Sample& sample, const RowJudge& judge, std::size_t filled,
                const std::string& wanted) {
    std::size_t first = 0;
    while (first < sample.rows.size() && !judge.isData(first))
        ++first;
    if (first > 0 && filled == sample.columns && isHeaderOfR(table, sample, first - 1))
        sample.rows[first - 1].emplace(sample.rows[first - 1].begin());
    // Of the rows above the data, the header is the one that names most columns.
    std::optional<std::size_t> header;
    std::size_t mostNames = std::min<std::size_t>(filled / 2, filled - 1);
    for (std::size_t index = 0; index < first; ++index) {
        const Fields& row = sample.rows[index];
        const std::size_t names = row.size() - std::ranges::count(row, std::string_view());
        if (judge.fitsAsHeader(row, filled) &&
            (names > mostNames || (!header && names * 2 == filled && filled > 2))) {
            header = index;
            mostNames = names;
        }
    }
    if (wanted == "no" && header)
        first = *std::exchange(header, std::nullopt);
    else if (wanted == "yes" && !header && first < sample.rows.size())
        header = first++;

    if (header) {
        for (const std::string_view name : sample.rows[*header])
            table.header.push_back(unescaped(name.starts_with("# ") ? name.substr(2) : name));
        table.header.resize(sample.columns);
        if (std::ranges::any_of(sample.rows[*header], isNumber) && wanted == "auto")
            table.notes.push_back(
                {fmt::format("{}: took line {} for a header", table.name, table.records[*header].line),
                 {{{"header", "no"}, "reads it as data"}}});
    }
    if (const std::size_t titles = first - (header ? 1 : 0); titles > 0 && first < table.records.size())
        table.notes.emplace_back(fmt::format("{}: passed over {} above the data, which starts at line {}",
                                             table.name, counted(titles, "title row", "title rows"),
                                             table.records[first].line));
    table.records.erase(table.records.begin(), table.records.begin() + first);
}

/// Goes by the numbers that can be read in one way only. 1,234 and 1.234 can be read in two.
void chooseDecimalMark(Table& table, const std::stop_token& stop) {
    constexpr int enough = 200;
    int commas = 0;
    int points = 0;
    std::optional<std::pair<int, int>> doubtful;
    for (int row = 0; row < std::ssize(table.records) && commas + points < enough; ++row) {
        throwIfStopped(stop);
        const std::string_view text = table.records[row].text;
        if (text.find(table.delimiter == ',' ? '"' : ',') == std::string_view::npos && commas == 0 &&
            (row >= enough || text.find('.') == std::string_view::npos))
            continue;
        int column = 0;
        for (FieldReader reader(text, table.delimiter); reader.more(); ++column) {
            const std::string_view field = reader.next();
            const bool withPoint = std::isfinite(readCell(field, false));
            const bool withComma = std::isfinite(readCell(field, true));
            commas += withComma && !withPoint ? 1 : 0;
            points += withPoint && !withComma ? 1 : 0;
            if (withPoint && withComma && !doubtful && field.find(',') != std::string_view::npos)
                doubtful = {row, column};
        }
    }
    table.decimalComma = commas > points;
    if (commas + points > 0 || !doubtful)
        return;
    const auto [row, column] = *doubtful;
    const Remedy thousands{{"decimal", "point"}, "takes it for thousands"};
    if (table.delimiter != ';')
        table.refuse(
            row, column,
            {fmt::format("the comma in '{}' may mark decimals or thousands", table.field(row, column)),
             {{{"decimal", "comma"}, "takes it for decimals"}, thousands}});
    table.decimalComma = true; // That is what semicolons are used for.
    table.notes.push_back(
        {fmt::format("{}: took the comma in '{}' for a decimal mark", table.name, table.field(row, column)),
         {thousands}});
}

} // namespace

Layout takeLayout(Table& table, const Params& params, const std::stop_token& stop) {
    Sample sample = chooseDelimiter(table, params.choice("delimiter"));
    table.delimiter = sample.delimiter;
    const std::size_t filled = filledColumns(sample);
    const RowJudge judge(sample);
    takeHeader(table, sample, judge, filled, params.choice("header"));
    if (params.choice("decimal") == "auto")
        chooseDecimalMark(table, stop);
    else
        table.decimalComma = params.choice("decimal") == "comma";
    return {static_cast<int>(sample.columns), static_cast<int>(filled), judge.startsWithNumber()};
}

} // namespace framerace
