#pragma once

#include "engine/media/frame_pool.h"
#include "engine/media/video_module/interface.h"
#include "engine/support/channel.h"

#include <future>
#include <thread>

namespace framerace::video {

/// Converts a frame into a buffer of the pool. It leaves the name to the caller.
Frame toFrame(const Decoded& decoded, FramePool& pool, int channels);

/// Takes frames from `decode`, one thread at a time, and converts several at once. They come out in order.
class ReadAhead {
public:
    using Decode = std::function<std::unique_ptr<Decoded>(const std::stop_token&)>;

    ReadAhead(Decode decode, FramePool& pool, int channels, int threads);
    ~ReadAhead() { m_stop.request_stop(); }
    ReadAhead(const ReadAhead&) = delete;
    ReadAhead& operator=(const ReadAhead&) = delete;

    /// Nothing at the end. Passes on what decoding or converting threw.
    std::optional<Frame> read(const std::stop_token& stop);

private:
    void work(FramePool& pool, int channels);

    Decode m_decode;
    std::mutex m_turn;
    bool m_ended = false;
    Channel<std::future<Frame>> m_frames;
    std::stop_source m_stop;
    std::vector<std::jthread> m_threads; // Last, so that they are joined first.
};

} // namespace framerace::video
