#pragma once

// Text that is the same in every locale.

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framerace {

/// The number, if that is all the text holds.
template <typename T>
std::optional<T> toNumber(std::string_view text) {
    if (text.size() > 1 && text[0] == '+' && text[1] != '-')
        text.remove_prefix(1);
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The `id` of each item, joined by ", ".
std::string joinIds(const auto& items) {
    std::vector<std::string> ids;
    ids.reserve(items.size());
    for (const auto& item : items)
        ids.push_back(item.id);
    return join(ids, ", ");
}

/// Such as "48,210".
std::string groupedDigits(std::int64_t count);
/// "1 object", "48,210 objects".
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural);

/// Text as a CSV field: quoted where needed, and never taken for a formula by a spreadsheet.
std::string csvText(std::string_view text);

struct DecodedText {
    /// Without a byte-order mark. It is the bytes themselves unless they had to change.
    std::shared_ptr<const std::string> utf8;
    bool guessed = false; ///< Nothing named the encoding, and it was taken for Windows-1252.
};

/// The one way from a file's bytes to text. Bytes that are not UTF-8 and have no byte-order mark are read in
/// `encoding`, or in Windows-1252 if that is empty. Throws InputError if it is unknown or does not fit.
DecodedText decodeText(std::shared_ptr<const std::string> bytes, const std::string& encoding = {});

} // namespace framerace
