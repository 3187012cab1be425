#pragma once

#include "engine/worker/link/packet.h"
#include "engine/worker/link/stream.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace framerace::worker {

/// Begins each line that the start script or a new worker has for the client. Other lines are not theirs.
inline constexpr std::string_view linePrefix = "@framerace ";

/// Packets in both directions. Each side sends an empty one whenever it has been silent for a second.
class Link {
public:
    Link(Stream in, Stream out, bool compress);

    /// Never waits, and any thread may call it. Returns the bytes that the packet takes.
    std::size_t send(Json packet);

    struct Arrival {
        Json packet;
        std::size_t bytes = 0;
    };
    /// The next packet that is not empty, or nothing once the other side has closed the link. Throws LinkLost
    /// if not a byte comes within `patience`, ProtocolError and Cancelled.
    std::optional<Arrival> receive(Stream::Patience patience, const std::stop_token& stop);

    /// Sends nothing more, which ends a worker.
    void close() { m_writer.request_stop(); }

private:
    void write(Stream out, const std::stop_token& stop);
    bool fill(std::span<char> bytes, Stream::Patience patience, const std::stop_token& stop);

    Stream m_in;
    bool m_compress;
    std::mutex m_mutex;
    std::condition_variable_any m_queued;
    std::deque<std::string> m_queue;
    std::jthread m_writer;
};

} // namespace framerace::worker
