#include "engine/support/text.h"

#include "kernels/core/error.h"

#include <QStringDecoder>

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

std::string groupedDigits(std::int64_t count) {
    std::string text = std::to_string(count);
    for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3)
        text.insert(at, 1, ',');
    return text;
}

std::string counted(std::int64_t count, std::string_view singular, std::string_view plural) {
    return groupedDigits(count).append(" ").append(count == 1 ? singular : plural);
}

std::string csvText(std::string_view text) {
    std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char letter : text)
        field.append(letter == '"' ? 2 : 1, letter);
    return field.find_first_of("\",;\t\r\n") == std::string::npos ? field : '"' + field + '"';
}

DecodedText decodeText(std::shared_ptr<const std::string> bytes, const std::string& encoding) {
    // Stateless, so that a character that is cut off at the end counts as an error.
    constexpr auto whole = QStringConverter::Flag::Stateless;
    const std::string name = encoding.empty() ? "Windows-1252" : encoding;
    if (!encoding.empty() && !QStringDecoder(name.c_str()).isValid())
        throw InputError("there is no text encoding named '" + name + "'");
    const QByteArrayView data(*bytes);
    const auto marked = QStringConverter::encodingForData(data);
    // UTF-16 of plain letters is valid UTF-8 too, but text holds no zero bytes.
    const bool utf8 = data.isValidUtf8() && (encoding.empty() || !data.contains('\0'));
    if (utf8 && !marked)
        return {std::move(bytes)};
    const bool unicode = marked && (utf8 || marked != QStringConverter::Utf8);
    QStringDecoder decoder = unicode ? QStringDecoder(*marked) : QStringDecoder(name.c_str(), whole);
    QString text = decoder.decode(data);
    if (!unicode && decoder.hasError())
        throw InputError("is not text in the encoding " + name);
    while (text.startsWith(QChar::ByteOrderMark)) // Some programs add one at every saving.
        text.remove(0, 1);
    return {std::make_shared<const std::string>(text.toStdString()), !unicode && encoding.empty()};
}

} // namespace framerace
