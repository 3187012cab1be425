#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>

namespace framerace::worker {

/// One end of a pipe, on which waiting can be cancelled. It is used by one thread at a time.
class Stream {
public:
    using Patience = std::optional<std::chrono::milliseconds>;

    /// Takes over the descriptor.
    explicit Stream(int descriptor);
    Stream(Stream&& other) noexcept
        : m_descriptor(std::exchange(other.m_descriptor, -1)), m_wakeUp(std::exchange(other.m_wakeUp, -1)) {}
    Stream& operator=(Stream&&) = delete;
    ~Stream();

    /// Waits for at least one byte, and returns how many there were: 0 at the end, and nothing if the
    /// patience ran out. Throws Cancelled.
    std::optional<std::size_t> read(std::span<char> into, const std::stop_token& stop,
                                    Patience patience = {});
    /// The text before the next `end`, of which very long ones are cut; nothing at the end. It reads no
    /// further.
    std::optional<std::string> readUntil(char end, const std::stop_token& stop);

    /// False if the reader has gone. Throws Cancelled.
    bool write(std::string_view bytes, const std::stop_token& stop);

private:
    bool await(short event, const std::stop_token& stop, Patience patience) const;

    int m_descriptor;
    int m_wakeUp;
};

} // namespace framerace::worker
