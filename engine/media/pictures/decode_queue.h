#pragma once

#include "engine/model/frame.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace framerace {

/// Decodes a range of frames on many threads, and gives them in order. The frames under way hold no more
/// memory than a budget, beside the one that is due next.
class DecodeQueue {
public:
    /// Waits until there is room for so many more bytes. Throws Cancelled.
    using Reserve = std::function<void(std::size_t bytes)>;

    struct Work {
        std::int64_t first = 0;
        std::int64_t end = 0;
        std::function<Frame(std::int64_t index, const Reserve& reserve, const std::stop_token& stop)> decode;
        /// True for a frame that must not be begun before the one in front of it is done.
        std::function<bool(std::int64_t index)> followsPrevious;
    };

    DecodeQueue(Work work, int threads, std::size_t budget);
    ~DecodeQueue();
    DecodeQueue(const DecodeQueue&) = delete;
    DecodeQueue& operator=(const DecodeQueue&) = delete;

    /// The next frame, of which there must be one. Throws what decoding it threw; the frame is then behind
    /// us, unless `stop` was triggered.
    Frame take(const std::stop_token& stop);

private:
    struct Slot {
        bool done = false;
        std::size_t bytes = 0;
        Frame frame;
        std::exception_ptr error;
    };

    void decodeFrames();
    void decodeOne(std::int64_t index, Slot& slot);

    Work m_work;
    std::size_t m_depth;
    std::size_t m_budget;
    std::stop_source m_stop;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Slot> m_slots; ///< For the frames from m_due on that have been begun.
    std::int64_t m_due;
    std::size_t m_bytes = 0;

    std::vector<std::jthread> m_threads; // Last, so that they are joined first.
};

} // namespace framerace
