#include "engine/support/text.h"

namespace framerace {

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    for (const char letter : text) {
        if (letter == separator)
            parts.emplace_back();
        else
            parts.back() += letter;
    }
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string joined;
    for (std::size_t i = 0; i < parts.size(); ++i)
        joined.append(i == 0 ? "" : separator).append(parts[i]);
    return joined;
}

std::string counted(std::int64_t count, std::string_view singular, std::string_view plural) {
    std::string text = std::to_string(count);
    for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3)
        text.insert(at, 1, ',');
    return text.append(" ").append(count == 1 ? singular : plural);
}

std::string csvText(std::string_view text) {
    std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char letter : text)
        field.append(letter == '"' ? 2 : 1, letter);
    return field.find_first_of("\",;\t\r\n") == std::string::npos ? field : '"' + field + '"';
}

} // namespace framerace
