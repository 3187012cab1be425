#include "engine/media/video_segments/segment_decoding.h"

namespace framerace::video {

SegmentDecoding::SegmentDecoding(std::unique_ptr<Splitter> splitter, std::int64_t firstIndex,
                                 DecoderMaker makeDecoder, int decoders, std::int64_t window)
    : m_makeDecoder(std::move(makeDecoder)),
      m_window(window),
      m_splitter(std::move(splitter)),
      m_splitUpTo(firstIndex),
      m_next(firstIndex) {
    for (int decoder = 0; decoder < decoders; ++decoder)
        m_threads.emplace_back([this] { work(); });
}

std::optional<Frame> SegmentDecoding::read(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    m_frameCame.wait(lock, stop, [&] { return m_next >= m_end || m_ready.contains(m_next); });
    throwIfStopped(stop);
    if (m_next >= m_end)
        return std::nullopt;
    m_frameLeft.notify_all();
    return std::move(m_ready.extract(m_next++).mapped());
}

std::string SegmentDecoding::failure() const {
    const std::scoped_lock lock(m_mutex);
    return m_failure;
}

void SegmentDecoding::endAt(std::int64_t index, const std::string& reason) {
    const std::scoped_lock lock(m_mutex);
    if (index < m_end) {
        m_end = index;
        m_failure = reason;
    }
    m_frameCame.notify_all();
}

std::optional<Segment> SegmentDecoding::takeSegment() {
    const std::scoped_lock lock(m_splitting);
    std::string reason;
    try {
        while (auto segment = m_splitter ? m_splitter->next(m_stop.get_token()) : std::nullopt) {
            m_splitUpTo += std::ssize(segment->frames);
            if (!segment->frames.empty())
                return segment;
        }
    } catch (const std::exception& error) {
        reason = messageOf(error);
    }
    m_splitter.reset();
    endAt(m_splitUpTo, reason);
    return std::nullopt;
}

void SegmentDecoding::work() {
    std::unique_ptr<SegmentDecoder> decoder;
    while (const auto segment = takeSegment()) {
        std::int64_t index = segment->firstIndex;
        try {
            if (!decoder)
                decoder = m_makeDecoder();
            decode(*decoder, *segment, index);
        } catch (const std::exception& error) {
            endAt(index, messageOf(error));
            return;
        }
    }
}

/// Moves `index` on with each frame that is handed over.
void SegmentDecoding::decode(SegmentDecoder& decoder, const Segment& segment, std::int64_t& index) {
    const std::stop_token stop = m_stop.get_token();
    const double reading = segment.readMilliseconds / static_cast<double>(segment.frames.size());
    auto wanted = segment.frames.begin();
    auto since = Clock::now();
    decoder.decode(segment, [&](std::int64_t stamp, const std::function<Image()>& picture) {
        throwIfStopped(stop);
        if (wanted == segment.frames.end() || stamp != wanted->stamp)
            return;
        const auto decoded = Clock::now();
        std::unique_lock lock(m_mutex);
        m_frameLeft.wait(lock, stop, [&] { return index < m_next + m_window; });
        throwIfStopped(stop);
        lock.unlock();

        const auto admitted = Clock::now();
        Frame frame{.content = picture(), .index = index, .seconds = (wanted++)->seconds};
        frame.times = {reading,
                       millisecondsBetween(since, decoded) + millisecondsBetween(admitted, Clock::now())};
        lock.lock();
        m_ready.emplace(index, std::move(frame));
        if (index++ == m_next)
            m_frameCame.notify_all();
        since = Clock::now();
    });
    if (wanted != segment.frames.end())
        throw Error("the decoder left out a frame");
}

} // namespace framerace::video
