#include "engine/media/video_feed.h"

namespace framerace::video {

Frame toFrame(const Decoded& decoded, FramePool& pool, int channels) {
    const auto start = Clock::now();
    Frame frame{.content =
                    decoded.toPicture([&](Size size, int count) { return pool.take(size, count); }, channels),
                .index = decoded.index,
                .seconds = decoded.seconds,
                .times = decoded.times};
    frame.times.decode += millisecondsBetween(start, Clock::now());
    return frame;
}

ReadAhead::ReadAhead(Decode decode, FramePool& pool, int channels, int threads)
    : m_decode(std::move(decode)), m_frames(threads + 1) {
    for (int thread = 0; thread < threads; ++thread)
        m_threads.emplace_back([this, &pool, channels] { work(pool, channels); });
}

void ReadAhead::work(FramePool& pool, int channels) {
    const std::stop_token stop = m_stop.get_token();
    while (true) {
        std::unique_lock turn(m_turn);
        if (m_ended)
            return;
        std::unique_ptr<Decoded> decoded;
        std::exception_ptr error;
        try {
            decoded = m_decode(stop);
        } catch (...) {
            error = std::current_exception();
        }
        std::packaged_task<Frame()> convert([&] {
            if (error)
                std::rethrow_exception(error);
            return toFrame(*decoded, pool, channels);
        });
        const bool queued = (decoded || error) && m_frames.push(convert.get_future(), stop);
        m_ended = !queued || error;
        if (m_ended)
            m_frames.close();
        turn.unlock();
        if (queued)
            convert();
    }
}

std::optional<Frame> ReadAhead::read(const std::stop_token& stop) {
    if (auto frame = m_frames.pop(stop))
        return frame->get();
    throwIfStopped(stop);
    return std::nullopt;
}

} // namespace framerace::video
