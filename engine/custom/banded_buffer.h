#pragma once

#include "engine/custom/processor.h"

namespace framerace::custom {

/// A buffer between two bands of a known value, which show a write outside it.
class BandedBuffer {
public:
    /// Without bands, a tool such as compute-sanitizer sees the buffer's true ends.
    BandedBuffer(Processor& processor, bool banded)
        : m_processor(processor), m_band(banded ? bandBytes : 0) {}

    /// Gives it that size, and fills it with `poison` and its bands with `mark`.
    void reset(std::size_t bytes, std::uint8_t poison, std::uint8_t mark);

    std::uint8_t* data() const { return m_storage.get() + m_band; }
    std::size_t bytes() const { return m_bytes; }

    /// Where a band was written, such as "just past the end of"; or "".
    std::string damage() const;

private:
    static constexpr std::size_t bandBytes = std::size_t{64} << 10;

    Processor& m_processor;
    std::size_t m_band;
    std::shared_ptr<std::uint8_t> m_storage;
    std::size_t m_capacity = 0;
    std::size_t m_bytes = 0;
    std::uint8_t m_mark = 0;
};

} // namespace framerace::custom
