#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

namespace framerace::worker {

/// The values that were used last, within a limit on their weight. The two newest always stay. Any thread may
/// use it.
template <typename Key, typename Value>
class Recent {
public:
    explicit Recent(std::size_t mostWeight) : m_mostWeight(mostWeight) {}

    std::optional<Value> find(const Key& key) {
        const std::scoped_lock lock(m_mutex);
        const auto found = std::ranges::find(m_entries, key, &Entry::key);
        if (found == m_entries.end())
            return std::nullopt;
        m_entries.splice(m_entries.begin(), m_entries, found);
        return found->value;
    }

    /// Returns the value that the key now has, which is an earlier one if there was one.
    Value keep(Key key, Value value, std::size_t weight = 1) {
        std::list<Entry> dropped; // They are freed after the lock.
        const std::scoped_lock lock(m_mutex);
        if (const auto found = std::ranges::find(m_entries, key, &Entry::key); found != m_entries.end())
            return found->value;
        m_entries.push_front({std::move(key), std::move(value), weight});
        m_weight += weight;
        while (m_weight > m_mostWeight && m_entries.size() > 2) {
            m_weight -= m_entries.back().weight;
            dropped.splice(dropped.end(), m_entries, std::prev(m_entries.end()));
        }
        return m_entries.front().value;
    }

    void forgetIf(const auto& isStale) {
        const std::scoped_lock lock(m_mutex);
        std::erase_if(m_entries, [&](const Entry& entry) {
            const bool stale = isStale(entry.key);
            m_weight -= stale ? entry.weight : 0;
            return stale;
        });
    }

private:
    struct Entry {
        Key key;
        Value value;
        std::size_t weight;
    };

    std::mutex m_mutex;
    std::list<Entry> m_entries;
    std::size_t m_weight = 0;
    std::size_t m_mostWeight;
};

} // namespace framerace::worker
