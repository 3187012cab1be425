#include "engine/media/pictures/decoders.h"
#include "engine/support/text.h"

#include <algorithm>

namespace framerace {

namespace {

struct PnmHeader {
    Size size;
    int channels = 1;
    std::string_view samples;
};

/// Removes white space, comments and a number from the start of the text. Returns 0 if there is no number.
int takePnmNumber(std::string_view& text) {
    const auto skipTo = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
    for (skipTo(text.find_first_not_of(" \t\r\n")); text.starts_with('#');
         skipTo(text.find_first_not_of(" \t\r\n")))
        skipTo(text.find_first_of("\r\n"));
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    skipTo(digits.size());
    return toNumber<int>(digits).value_or(0);
}

std::optional<PnmHeader> ordinaryPnmHeader(std::string_view text) {
    if (!text.starts_with("P5") && !text.starts_with("P6"))
        return std::nullopt;
    const int channels = text[1] == '5' ? 1 : 3;
    text.remove_prefix(2);
    const Size size{takePnmNumber(text), takePnmNumber(text)};
    if (takePnmNumber(text) != 255 || text.empty())
        return std::nullopt;
    return PnmHeader{size, channels, text.substr(1)};
}

} // namespace

bool isOrdinaryPnm(std::string_view start) {
    return ordinaryPnmHeader(start).has_value();
}

Image decodeOrdinaryPnm(std::string_view bytes, Decoding& decoding) {
    const PnmHeader header = ordinaryPnmHeader(bytes).value_or(PnmHeader());
    decoding.makeRoom(header.size, header.channels, 0);
    const std::size_t rowBytes = static_cast<std::size_t>(header.size.width) * header.channels;
    if (header.samples.size() < rowBytes * header.size.height)
        decoding.refuseAsDamaged();
    return decoding.fill(header.size, header.channels, [&](std::uint8_t* row, int y) {
        std::copy_n(header.samples.data() + y * rowBytes, rowBytes, row);
        if (header.channels == 3)
            for (std::size_t at = 0; at < rowBytes; at += 3)
                std::swap(row[at], row[at + 2]);
    });
}

} // namespace framerace
