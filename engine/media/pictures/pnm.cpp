// libvips would misread a PBM as Netpbm writes it, and fill the rest of a file that is cut off.

#include "engine/media/pictures/decoders.h"
#include "engine/media/pictures/stored_samples.h"
#include "engine/support/text.h"

#include <algorithm>
#include <utility>

namespace framerace {

namespace {

class PnmReader {
public:
    PnmReader(std::string_view bytes, Decoding& decoding) : m_rest(bytes), m_decoding(decoding) {}

    Image read() {
        const Image picture = readFirst();
        if (const std::size_t next = m_rest.find_first_not_of(" \t\r\n");
            next < m_rest.size() && m_rest[next] == 'P')
            m_decoding.notes.emplace_back(
                "the file holds more than one picture, and only the first was read");
        return picture;
    }

private:
    Image readFirst() {
        m_kind = take(2)[1] - '0';
        SampleLayout layout{.size = {takeNumber(), takeNumber()}};
        layout.bands = layout.colours = m_kind % 3 == 0 ? 3 : 1;
        layout.white = isBitmap() ? 1 : takeNumber();
        if (layout.white < 1 || layout.white > 0xFFFF)
            m_decoding.refuseAsDamaged();
        if (!isText())
            take(1);
        if (!isText() && layout.white == 255)
            return readOrdinary(layout.size, layout.bands);

        if (layout.white > 255)
            layout.type = std::uint16_t();
        makeRoom(layout, m_decoding);
        const StoredSamples stored{layout, allocateHost(layout.bytes(), HostMemory::Pageable)};
        if (layout.deep())
            readSamples(layout, reinterpret_cast<std::uint16_t*>(stored.samples.get()));
        else
            readSamples(layout, stored.samples.get());
        return toPicture(stored, nullptr, m_decoding);
    }

    bool isText() const { return m_kind <= 3; }
    bool isBitmap() const { return m_kind % 3 == 1; }

    std::string_view take(std::size_t count) {
        if (count > m_rest.size())
            m_decoding.refuseAsDamaged();
        return std::exchange(m_rest, m_rest.substr(count)).substr(0, count);
    }

    /// Skips white space and comments first.
    int takeNumber(std::size_t mostDigits = 20) {
        for (take(m_rest.find_first_not_of(" \t\r\n")); m_rest.starts_with('#');
             take(m_rest.find_first_not_of(" \t\r\n")))
            take(m_rest.find_first_of("\r\n"));
        const std::string_view start = m_rest.substr(0, mostDigits);
        const auto number =
            toNumber<int>(take(std::min(start.find_first_not_of("0123456789"), start.size())));
        if (!number)
            m_decoding.refuseAsDamaged();
        return *number;
    }

    Image readOrdinary(Size size, int channels) {
        m_decoding.makeRoom(size, channels, 0);
        return m_decoding.fill(size, channels, [&](std::uint8_t* row, int /*y*/) {
            const std::string_view samples = take(static_cast<std::size_t>(size.width) * channels);
            std::copy_n(reinterpret_cast<const std::uint8_t*>(samples.data()), samples.size(), row);
            if (channels == 3)
                for (std::size_t at = 0; at < samples.size(); at += 3)
                    std::swap(row[at], row[at + 2]);
        });
    }

    /// In a bitmap, 1 is black.
    template <typename T>
    void readSamples(const SampleLayout& layout, T* to) {
        const std::size_t count = static_cast<std::size_t>(layout.size.width) * layout.bands;
        const std::size_t rowBytes = isBitmap() ? (count + 7) / 8 : count * sizeof(T);
        for (int y = 0; y < layout.size.height; ++y) {
            throwIfStopped(m_decoding.request().stop);
            const auto* row = reinterpret_cast<const std::uint8_t*>(take(isText() ? 0 : rowBytes).data());
            for (std::size_t at = 0; at < count; ++at) {
                const int value = m_kind == 1     ? 1 - takeNumber(1)
                                  : isText()      ? takeNumber()
                                  : isBitmap()    ? 1 - (row[at / 8] >> (7 - at % 8) & 1)
                                  : layout.deep() ? row[2 * at] << 8 | row[2 * at + 1]
                                                  : row[at];
                *to++ = static_cast<T>(std::clamp(value, 0, layout.white));
            }
        }
    }

    int m_kind = 0; ///< The digit after the P.
    std::string_view m_rest;
    Decoding& m_decoding;
};

} // namespace

Image decodePnm(std::string_view bytes, Decoding& decoding) {
    return PnmReader(bytes, decoding).read();
}

} // namespace framerace
