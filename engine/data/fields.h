#pragma once

// The fields of one row, and the numbers in them.

#include <string>
#include <string_view>
#include <vector>

namespace framerace {

/// Walks over a record. The delimiter ' ' stands for any run of spaces and tabs.
class FieldReader {
public:
    FieldReader(std::string_view record, char delimiter);

    bool more() const { return m_more; }
    /// Without quotes and surrounding space. Doubled quotes within stay doubled.
    std::string_view next();

private:
    std::string_view m_rest;
    char m_delimiter;
    bool m_more = true;
};

/// All that a FieldReader gives.
std::vector<std::string_view> splitFields(std::string_view record, char delimiter);

/// The quote that closes the one at `opening`, or npos.
std::size_t closingQuote(std::string_view text, std::size_t opening);

/// Makes doubled quotes single.
std::string unescaped(std::string_view field);

/// Without spaces at either end, no-break ones included.
std::string_view trimmed(std::string_view text);

/// The start of a text, on one line, for a message.
std::string excerpt(std::string_view text);

/// The number; NaN for a missing value; infinity for text. Thousands may be grouped.
double readCell(std::string_view field, bool decimalComma);
/// True for a number with either decimal mark.
bool isNumber(std::string_view field);

} // namespace framerace
