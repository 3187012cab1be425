#include "engine/data/fields.h"

#include "engine/support/text.h"

#include <QString>

#include <QByteArrayView>

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace {

namespace {

constexpr std::string_view noBreakSpace = "\xC2\xA0";
constexpr std::string_view narrowSpace = "\xE2\x80\xAF";
constexpr std::string_view minusSign = "\xE2\x88\x92";

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool isSpace(char letter) {
    return letter == ' ' || letter == '\t';
}

bool marksMissing(std::string_view field) {
    constexpr std::array<std::string_view, 13> marks{"?",     "NA",      "N/A",   "<NA>",    "NaN",
                                                     "-NaN",  "null",    "#N/A",  "#DIV/0!", "#NUM!",
                                                     "#REF!", "#VALUE!", "#NAME?"};
    return std::ranges::any_of(marks, [&](std::string_view mark) {
        return mark.size() == field.size() && QByteArrayView(mark).compare(field, Qt::CaseInsensitive) == 0;
    });
}

/// The length of the thousands separator at the start of `text`, or 0.
std::size_t groupMark(std::string_view text, bool decimalComma) {
    for (const std::string_view mark : {std::string_view(decimalComma ? "." : ","), std::string_view(" "),
                                        std::string_view("'"), noBreakSpace, narrowSpace})
        if (text.starts_with(mark))
            return mark.size();
    return 0;
}

/// Numbers as a spreadsheet shows them, such as "−1.234,5".
std::optional<double> readFormatted(std::string_view field, bool decimalComma) {
    std::array<char, 400> plain;
    if (field.size() > plain.size())
        return std::nullopt;
    std::size_t size = 0;
    if (field.starts_with('-') || field.starts_with('+') || field.starts_with(minusSign)) {
        plain[size++] = field.front() == '+' ? '+' : '-';
        field.remove_prefix(field.starts_with(minusSign) ? minusSign.size() : 1);
    }
    const auto takeDigits = [&] {
        const std::size_t count = std::ranges::find_if_not(field, isDigit) - field.begin();
        size += field.copy(plain.data() + size, count);
        field.remove_prefix(count);
        return count;
    };
    const bool leadingZero = field.starts_with('0');
    const std::size_t leading = takeDigits();
    while (const std::size_t mark = groupMark(field, decimalComma)) {
        field.remove_prefix(mark);
        if (leadingZero || leading == 0 || leading > 3 || takeDigits() != 3)
            return std::nullopt;
    }
    for (const char letter : field) {
        if (decimalComma && letter == '.')
            return std::nullopt;
        plain[size++] = decimalComma && letter == ',' ? '.' : letter;
    }
    return toNumber<double>({plain.data(), size});
}

} // namespace

FieldReader::FieldReader(std::string_view record, char delimiter)
    : m_rest(delimiter == ' ' ? trimmed(record) : record), m_delimiter(delimiter) {}

std::string_view FieldReader::next() {
    const auto ends = [this](char letter) {
        return letter == m_delimiter || (m_delimiter == ' ' && letter == '\t');
    };
    std::size_t start = 0;
    while (start < m_rest.size() && isSpace(m_rest[start]) && (m_delimiter == ' ' || !ends(m_rest[start])))
        ++start;
    const bool quoted = start < m_rest.size() && m_rest[start] == '"';
    const std::size_t closing = quoted ? closingQuote(m_rest, start) : std::string_view::npos;
    std::size_t end = closing == std::string_view::npos ? start : closing;
    while (end < m_rest.size() && !ends(m_rest[end]))
        ++end;
    std::string_view field = trimmed(m_rest.substr(start, end - start));
    if (closing != std::string_view::npos && field.size() == closing - start + 1)
        field = trimmed(field.substr(1, field.size() - 2));
    m_more = end < m_rest.size();
    m_rest.remove_prefix(m_more ? end + 1 : end);
    return field;
}

std::vector<std::string_view> splitFields(std::string_view record, char delimiter) {
    std::vector<std::string_view> fields;
    for (FieldReader reader(record, delimiter); reader.more();)
        fields.push_back(reader.next());
    return fields;
}

std::size_t closingQuote(std::string_view text, std::size_t opening) {
    std::size_t at = text.find('"', opening + 1);
    while (at != std::string_view::npos && at + 1 < text.size() && text[at + 1] == '"')
        at = text.find('"', at + 2);
    return at;
}

std::string unescaped(std::string_view field) {
    std::string text;
    for (std::size_t at = 0; at < field.size(); at += field.substr(at, 2) == "\"\"" ? 2 : 1)
        text += field[at];
    return text;
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && (isSpace(text.front()) || text.starts_with(noBreakSpace)))
        text.remove_prefix(isSpace(text.front()) ? 1 : noBreakSpace.size());
    while (!text.empty() && (isSpace(text.back()) || text.ends_with(noBreakSpace)))
        text.remove_suffix(isSpace(text.back()) ? 1 : noBreakSpace.size());
    return text;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    constexpr std::size_t mostBytes = 4 * (longest + 1);
    const std::u32string letters =
        QString::fromUtf8(QByteArrayView(text.substr(0, mostBytes))).toStdU32String();
    std::string shown = QString::fromStdU32String(letters.substr(0, longest)).toStdString();
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return letter < ' '; }, ' ');
    return letters.size() > longest ? shown + "…" : shown;
}

double readCell(std::string_view field, bool decimalComma) {
    std::optional<double> number;
    if (!decimalComma)
        number = toNumber<double>(field);
    if (!number && !field.empty())
        number = readFormatted(field, decimalComma);
    if (number && std::isfinite(*number))
        return *number;
    return field.empty() || marksMissing(field) ? NAN : INFINITY;
}

bool isNumber(std::string_view field) {
    return std::isfinite(readCell(field, false)) || std::isfinite(readCell(field, true));
}

} // namespace framerace
