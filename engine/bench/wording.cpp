#include "engine/bench/wording.h"

#include <QString>
#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

std::string trimmed(const std::string& text) {
    constexpr const char* blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string oneLine(const std::string& text) {
    std::string line = QString::fromStdString(text).toStdString();
    std::replace_if(
        line.begin(), line.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    return line;
}

std::string phrase(const std::vector<std::string>& parts, const std::string& separator) {
    std::string text;
    for (const std::string& part : parts)
        if (!part.empty())
            text.append(text.empty() ? "" : separator).append(part);
    return text;
}

std::optional<double> finiteNumber(const std::string& text) {
    const auto number = toNumber<double>(text);
    return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string formatNumber(double value, int digits) {
    constexpr int mostDecimals = 9;
    if (!std::isfinite(value))
        return "";
    if (value == 0)
        return "0";
    // Rounding comes first, as it can carry 9.996 into the next power of ten.
    const double rounded = finiteNumber(fmt::format("{:.{}g}", value, digits)).value_or(value);
    const int wholeDigits = static_cast<int>(std::floor(std::log10(std::abs(rounded)))) + 1;
    return fmt::format("{:.{}f}", value, std::clamp(digits - wholeDigits, 0, mostDecimals));
}

std::string formatShort(double value, int digits) {
    std::string text = formatNumber(value, digits);
    if (text.find('.') != std::string::npos) {
        text.erase(text.find_last_not_of('0') + 1);
        if (text.back() == '.')
            text.pop_back();
    }
    return text;
}

std::string formatFactor(double factor) {
    // Just above 1, two digits would hide which side won.
    return std::isfinite(factor) ? formatNumber(factor, factor > 0.99 && factor < 2 ? 3 : 2) + "×" : "";
}

std::string lowerCaseStart(std::string text) {
    if (text.size() > 1 && std::islower(static_cast<unsigned char>(text[1])))
        text[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
    return text;
}

std::string upperCaseStart(std::string text) {
    if (!text.empty())
        text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

std::string formatShare(double share) {
    if (!std::isfinite(share))
        return "";
    const double percent = 100 * share;
    return formatNumber(percent, percent < 0.95 ? 1 : 2) + "\u00A0%";
}

} // namespace framerace::bench
