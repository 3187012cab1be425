#include "engine/custom/banded_buffer.h"

#include "engine/support/text.h"

#include <algorithm>
#include <cstring>

namespace framerace::custom {

void BandedBuffer::reset(std::size_t bytes, std::uint8_t poison, std::uint8_t mark) {
    if (!m_storage || bytes > m_capacity) {
        m_storage.reset();
        m_bytes = 0;
        m_storage = m_processor.allocate(bytes + 2 * m_band);
        m_capacity = bytes;
    }
    m_bytes = bytes;
    m_mark = mark;
    m_processor.fill(m_storage.get(), poison, bytes + 2 * m_band);
    if (mark != poison && m_band > 0)
        for (std::uint8_t* band : {m_storage.get(), data() + bytes})
            m_processor.fill(band, mark, m_band);
}

std::string BandedBuffer::damage() const {
    if (!m_storage || m_band == 0)
        return "";
    const auto written = [&](std::uint8_t value) { return value != m_mark; };
    const auto intact = [&](const std::uint8_t* band) {
        return band[0] == m_mark && std::memcmp(band, band + 1, m_band - 1) == 0;
    };
    if (const std::uint8_t* after = m_processor.view(data() + m_bytes, m_band); !intact(after)) {
        const std::int64_t gap = std::find_if(after, after + m_band, written) - after;
        return (gap == 0 ? "just" : counted(gap, "byte", "bytes")) + " past the end of";
    }
    return intact(m_processor.view(m_storage.get(), m_band)) ? "" : "before the start of";
}

} // namespace framerace::custom
