#include "engine/algorithms/svm/model_cache.h"

#include <algorithm>

namespace framerace {

bool ModelCache::Key::operator==(const Key& other) const {
    return problem.lock() == other.problem.lock() && params == other.params && source == other.source;
}

std::shared_ptr<const svm::Training>
ModelCache::get(const Key& key, const std::function<svm::Training()>& make, const std::stop_token& stop) {
    constexpr std::size_t capacity = 4;
    std::unique_lock lock(m_mutex);
    if (!m_finished.wait(lock, stop, [&] { return std::ranges::count(m_making, key) == 0; }))
        throw Cancelled();
    m_made.remove_if([](const auto& made) { return made.first.problem.expired(); });
    for (const auto& [known, training] : m_made)
        if (known == key)
            return training;

    const auto claim = m_making.insert(m_making.end(), key);
    const auto release = [&] {
        lock.lock();
        m_making.erase(claim);
        m_finished.notify_all();
    };
    lock.unlock();
    std::shared_ptr<const svm::Training> training;
    try {
        training = std::make_shared<svm::Training>(make());
    } catch (...) {
        release();
        throw;
    }
    release();
    m_made.emplace_front(key, training);
    if (m_made.size() > capacity)
        m_made.pop_back();
    return training;
}

} // namespace framerace
