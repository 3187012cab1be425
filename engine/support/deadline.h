#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace framerace {

/// Returns early, and throws nothing, if `stop` is triggered.
inline void sleepFor(std::chrono::duration<double, std::milli> time, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

/// A token that is triggered with `outer`, or when the time is up if there is a limit.
class Deadline {
public:
    using Milliseconds = std::chrono::duration<double, std::milli>;

    Deadline(const std::stop_token& outer, std::optional<Milliseconds> limit)
        : m_link(outer, [this] { m_source.request_stop(); }) {
        if (limit)
            m_timer = std::jthread([this, limit](const std::stop_token& done) {
                sleepFor(*limit, done);
                m_source.request_stop();
            });
    }

    std::stop_token token() const { return m_source.get_token(); }

private:
    std::stop_source m_source;
    std::stop_callback<std::function<void()>> m_link;
    std::jthread m_timer;
};

} // namespace framerace
