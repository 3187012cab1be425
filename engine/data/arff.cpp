#include "engine/data/arff.h"

#include "engine/data/fields.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <QByteArrayView>
#include <fmt/format.h>

namespace framerace {

namespace {

/// Takes the next line off the text. A comment comes out empty.
std::string_view takeArffLine(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = trimmed(line.substr(0, line.find('\r')));
    return line.starts_with('%') ? "" : line;
}

bool hasKeyword(std::string_view line, std::string_view keyword) {
    return QByteArrayView(line.substr(0, keyword.size())).compare(keyword, Qt::CaseInsensitive) == 0;
}

/// Takes a name or a value off the line, and returns it as a CSV field. Quotes may be single or double.
std::string takeArffWord(std::string_view& line) {
    const char quote = line.starts_with('\'') || line.starts_with('"') ? line.front() : '\0';
    if (quote == '\0') {
        const std::string_view word = line.substr(0, line.find_first_of(", \t{%"));
        line = trimmed(line.substr(word.size()));
        return std::string(word);
    }
    std::string field = "\"";
    std::size_t at = 1;
    for (; at < line.size() && line[at] != quote; ++at) {
        at += line[at] == '\\' && at + 1 < line.size() ? 1 : 0;
        field.append(line[at] == '"' ? 2 : 1, line[at]);
    }
    line = trimmed(line.substr(std::min(at + 1, line.size())));
    return field + '"';
}

} // namespace

bool looksLikeArff(std::string_view text) {
    while (!text.empty())
        if (const std::string_view line = takeArffLine(text); !line.empty())
            return hasKeyword(line, "@relation");
    return false;
}

std::string arffAsCsv(const std::string& name, std::string_view text) {
    constexpr std::string_view attribute = "@attribute";
    std::vector<std::string> names;
    std::string csv;
    bool inData = false;
    for (int number = 1; !text.empty(); ++number, csv += '\n') {
        std::string_view line = takeArffLine(text);
        if (!inData && hasKeyword(line, attribute)) {
            line = trimmed(line.substr(attribute.size()));
            names.push_back(takeArffWord(line));
        } else if (!inData) {
            inData = hasKeyword(line, "@data");
            csv += inData ? join(names, ",") : "";
        } else {
            for (const char* comma = ""; !line.empty() && !line.starts_with('%'); comma = ",") {
                if (line.starts_with('{'))
                    throw InputError(fmt::format("{}, line {}: is ARFF with sparse or weighted rows, which "
                                                 "Framerace does not read; save it as CSV or LIBSVM text",
                                                 name, number));
                csv.append(comma).append(takeArffWord(line));
                line = trimmed(line.substr(line.starts_with(',') ? 1 : 0));
            }
        }
    }
    return csv;
}

} // namespace framerace
