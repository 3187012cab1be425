#include "engine/worker/link/link.h"

#include "engine/worker/link/values.h"

namespace framerace::worker {

namespace {

/// Goes before each packet. The mark shows at once if something else has written into the link.
struct Envelope {
    static constexpr std::uint32_t expectedMark = 0x6B6E694C;

    std::uint32_t mark = expectedMark;
    std::uint32_t bytes = 0;

    std::span<char> asBytes() { return {reinterpret_cast<char*>(this), sizeof *this}; }
};

} // namespace

Link::Link(Stream in, Stream out, bool compress)
    : m_in(std::move(in)),
      m_compress(compress),
      m_writer([this](const std::stop_token& stop, Stream own) { write(std::move(own), stop); },
               std::move(out)) {}

std::size_t Link::send(Json packet) {
    std::string bytes = encodePacket(std::move(packet), m_compress);
    const std::size_t count = bytes.size() + sizeof(Envelope);
    const std::scoped_lock lock(m_mutex);
    m_queue.push_back(std::move(bytes));
    m_queued.notify_one();
    return count;
}

void Link::write(Stream out, const std::stop_token& stop) {
    try {
        for (bool open = true; open;) {
            std::string bytes;
            if (std::unique_lock lock(m_mutex);
                m_queued.wait_for(lock, stop, std::chrono::seconds(1), [&] { return !m_queue.empty(); })) {
                bytes = std::move(m_queue.front());
                m_queue.pop_front();
            }
            Envelope envelope{.bytes = static_cast<std::uint32_t>(bytes.size())};
            open = out.write({envelope.asBytes().data(), sizeof envelope}, stop) && out.write(bytes, stop);
        }
    } catch (const Cancelled&) {
        return;
    }
}

bool Link::fill(std::span<char> bytes, Stream::Patience patience, const std::stop_token& stop) {
    while (!bytes.empty()) {
        const auto count = m_in.read(bytes, stop, patience);
        if (!count)
            throw LinkLost("it has stopped answering");
        if (*count == 0)
            return false;
        bytes = bytes.subspan(*count);
    }
    return true;
}

std::optional<Link::Arrival> Link::receive(Stream::Patience patience, const std::stop_token& stop) {
    Envelope envelope;
    do {
        if (!fill(envelope.asBytes(), patience, stop))
            return std::nullopt;
        expect(envelope.mark == Envelope::expectedMark, "there is other text between the packets");
    } while (envelope.bytes == 0);

    // Memory is taken as the bytes arrive, so that a wrong length costs none.
    constexpr std::size_t stretch = 1 << 24;
    std::string bytes;
    for (std::size_t have = 0; have < envelope.bytes; have = bytes.size()) {
        bytes.resize(std::min<std::size_t>(have + stretch, envelope.bytes));
        if (!fill(std::span(bytes).subspan(have), patience, stop))
            return std::nullopt;
    }
    return Arrival{decodePacket(bytes), bytes.size() + sizeof envelope};
}

} // namespace framerace::worker
