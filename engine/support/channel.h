#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

namespace framerace {

/// A bounded queue between threads. With push() it loses nothing; with a capacity of 1 and replace() it is a
/// mailbox in which the newest wins.
template <typename T>
class Channel {
public:
    explicit Channel(std::size_t capacity = 1) : m_capacity(capacity) {}

    /// Waits for room. Returns false, dropping the item, if the channel is closed or `stop` is triggered.
    bool push(T item, std::stop_token stop = {}) {
        std::unique_lock lock(m_mutex);
        if (!m_changed.wait(lock, stop, [&] { return m_closed || m_items.size() < m_capacity; }) || m_closed)
            return false;
        m_items.push_back(std::move(item));
        m_changed.notify_all();
        return true;
    }

    /// Never waits: if the channel is full, the oldest item makes room and is returned.
    std::optional<T> replace(T item) {
        const std::scoped_lock lock(m_mutex);
        m_items.push_back(std::move(item));
        m_changed.notify_all();
        return m_items.size() > m_capacity ? takeOldest() : std::nullopt;
    }

    /// Waits for an item. Gives nothing if `stop` is triggered, or once the channel is closed and empty.
    std::optional<T> pop(std::stop_token stop = {}) {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [&] { return m_closed || !m_items.empty(); });
        m_changed.notify_all();
        return m_items.empty() || stop.stop_requested() ? std::nullopt : takeOldest();
    }

    void close() {
        const std::scoped_lock lock(m_mutex);
        m_closed = true;
        m_changed.notify_all();
    }

private:
    std::optional<T> takeOldest() {
        std::optional<T> item = std::move(m_items.front());
        m_items.pop_front();
        return item;
    }

    std::size_t m_capacity;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<T> m_items;
    bool m_closed = false;
};

} // namespace framerace
