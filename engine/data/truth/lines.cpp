// The formats that go by lines: YOLO's, OpenCV's and our CSV.

#include "engine/data/fields.h"
#include "engine/data/truth/readers.h"
#include "engine/support/text.h"

#include <QString>
#include <fmt/format.h>

#include <span>

namespace framerace {

namespace {

using Words = std::vector<std::string_view>;

std::vector<Record> withoutComments(const TruthText& file) {
    std::vector<Record> lines = file.lines();
    std::erase_if(lines, [](const Record& line) { return line.text == "#" || line.text.starts_with("# "); });
    return lines;
}

/// Where the count stands in "NAME COUNT X Y W H ...". A name may hold spaces and numbers.
std::optional<std::size_t> placeOfCount(const Words& words) {
    for (std::size_t at = 1; at < words.size(); ++at)
        if (const std::size_t rest = words.size() - at - 1; rest % 4 == 0 &&
                                                            toNumber<std::size_t>(words[at]) == rest / 4 &&
                                                            (rest > 0 || at == 1 || !isNumber(words[at - 1])))
            return at;
    return std::nullopt;
}

struct CsvHeader {
    std::size_t record;
    char delimiter;
    std::map<std::string, std::size_t> columns;
};

/// Titles may stand above it.
std::optional<CsvHeader> findCsvHeader(const std::vector<Record>& lines) {
    constexpr std::size_t mostTitles = 20;
    for (std::size_t record = 0; record < std::min(lines.size(), mostTitles); ++record) {
        for (const char delimiter : {',', ';', '\t', '|'}) {
            CsvHeader header{record, delimiter, {}};
            for (std::size_t column = 0;
                 const std::string_view name : splitFields(lines[record].text, delimiter))
                header.columns.emplace(QString::fromUtf8(QByteArrayView(name)).toLower().toStdString(),
                                       column++);
            if (std::ranges::all_of(std::array{"input", "x", "y", "width", "height"},
                                    [&](const char* name) { return header.columns.contains(name); }))
                return header;
        }
    }
    return std::nullopt;
}

/// Undoes csvText().
std::string fromCsvText(std::string_view field) {
    const bool guarded = field.starts_with('\'') && field.find_first_of("=+-@") == 1;
    return unescaped(field.substr(guarded ? 1 : 0));
}

} // namespace

std::optional<TruthFormat> lineFormat(const TruthText& file) {
    const std::vector<Record> lines = withoutComments(file);
    if (findCsvHeader(lines))
        return TruthFormat::Csv;
    // One good line is enough, so that a bad first line is named and not taken for another kind of file.
    constexpr std::size_t mostLines = 20;
    for (const Record& line : std::span(lines).first(std::min(lines.size(), mostLines))) {
        const Words words = splitFields(line.text, ' ');
        if (words.size() > 1 && std::ranges::all_of(words, isNumber))
            return TruthFormat::Yolo;
        const auto name = std::ranges::find_if(words, [](std::string_view word) {
            return word.find('.') != std::string_view::npos && !isNumber(word);
        });
        if (words.end() - name > 1 && std::all_of(name + 1, words.end(), isNumber))
            return TruthFormat::OpenCv;
        if (words.size() == 5 && std::ranges::count_if(words, isNumber) == 4)
            return TruthFormat::Yolo;
    }
    return std::nullopt;
}

std::vector<TruthEntry> readYolo(const TruthText& file) {
    TruthEntry entry{.picture = file.name, .file = file.name, .line = 1, .relative = true};
    for (const auto& [text, line] : withoutComments(file)) {
        const Words words = splitFields(text, ' ');
        if (words.size() != 5 && words.size() != 6) // The sixth is a detector's confidence.
            file.refuse(line,
                        fmt::format("a YOLO box is a class, a centre's x and y, a width and a height, but "
                                    "the line has {}{}",
                                    counted(std::ssize(words), "value", "values"),
                                    words.size() > 6 ? "; outlines and key points are not read" : ""));
        const double x = file.number(line, words[1], "x");
        const double y = file.number(line, words[2], "y");
        const double width = file.number(line, words[3], "the width");
        const double height = file.number(line, words[4], "the height");
        constexpr double slack = 1.5; // Some tools let a box reach out of the picture.
        if (const double largest = std::max({x, y, width, height}); largest > slack)
            file.refuse(line,
                        fmt::format("YOLO's numbers are shares of the picture, from 0 to 1, but one is {:g}",
                                    largest));
        const auto number = toNumber<double>(words[0]);
        entry.boxes.push_back({file.checked(line, {x - width / 2, y - height / 2, width, height}),
                               number ? fmt::format("{}", *number) : std::string(words[0])});
    }
    return {entry};
}

std::vector<TruthEntry> readOpenCvText(const TruthText& file) {
    std::vector<TruthEntry> entries;
    for (const auto& [text, line] : withoutComments(file)) {
        const Words words = splitFields(text, ' ');
        const auto count = placeOfCount(words);
        if (!count)
            file.refuse(line, "a line is a picture, a count of boxes and four numbers for each box, but the "
                              "count and the numbers here do not agree");
        TruthEntry entry{.picture = std::string(words[0].begin(), words[*count - 1].end()),
                         .file = file.name,
                         .line = line};
        for (std::size_t at = *count + 1; at < words.size(); at += 4)
            entry.boxes.push_back(
                {file.checked(line, {file.number(line, words[at], "x"), file.number(line, words[at + 1], "y"),
                                     file.number(line, words[at + 2], "the width"),
                                     file.number(line, words[at + 3], "the height")})});
        entries.push_back(std::move(entry));
    }
    return entries;
}

std::vector<TruthEntry> readBoxCsv(const TruthText& file) {
    const std::vector<Record> lines = withoutComments(file);
    const std::optional<CsvHeader> found = findCsvHeader(lines);
    if (!found)
        file.refuse(1, "no row names the columns");
    const CsvHeader& header = *found;
    const std::size_t columns = splitFields(lines[header.record].text, header.delimiter).size();
    std::vector<TruthEntry> entries;
    for (const Record& record : std::span(lines).subspan(header.record + 1)) {
        const int line = record.line;
        const Words fields = splitFields(record.text, header.delimiter);
        const auto isEmpty = [](std::string_view field) { return field.empty(); };
        if (std::ranges::all_of(fields, isEmpty) || record.text == lines[header.record].text)
            continue;
        if (!std::ranges::all_of(std::span(fields).subspan(std::min(columns, fields.size())), isEmpty))
            file.refuse(line,
                        fmt::format("the row has {} fields and the header has {}", fields.size(), columns));
        const auto cell = [&](const char* name) {
            const auto column = header.columns.find(name);
            return column != header.columns.end() && column->second < fields.size() ? fields[column->second]
                                                                                    : std::string_view();
        };
        const auto number = [&](const char* name) {
            return file.number(line, cell(name), name, header.delimiter == ';');
        };
        TruthEntry entry{.picture = fromCsvText(cell("input")), .file = file.name, .line = line};
        if (entry.picture.empty())
            file.refuse(line, "the input is missing");
        if (!cell("frame").empty()) {
            const double frame = number("frame");
            if (frame < 0 || frame > 0x1p53 || frame != std::trunc(frame))
                file.refuse(line, fmt::format("frame must be a whole number from 0, not {:g}", frame));
            entry.frame = static_cast<std::int64_t>(frame);
        }
        // A row without a box says that the picture holds nothing.
        if (!std::ranges::all_of(std::array{"label", "x", "y", "width", "height"}, isEmpty, cell))
            entry.boxes.push_back(
                {file.checked(line, {number("x"), number("y"), number("width"), number("height")}),
                 fromCsvText(cell("label")),
                 cell("ignore") == "crowd"                   ? TruthMark::Crowd
                 : file.flag(line, cell("ignore"), "ignore") ? TruthMark::Ignore
                                                             : TruthMark::None});
        entries.push_back(std::move(entry));
    }
    return entries;
}

} // namespace framerace
