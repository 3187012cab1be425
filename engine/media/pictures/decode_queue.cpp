#include "engine/media/pictures/decode_queue.h"

#include <utility>

namespace framerace {

DecodeQueue::DecodeQueue(Work work, int threads, std::size_t budget)
    : m_work(std::move(work)), m_depth(std::size_t{2} * threads), m_budget(budget), m_due(m_work.first) {
    try {
        for (int thread = 0; thread < threads; ++thread)
            m_threads.emplace_back([this] { decodeFrames(); });
    } catch (const std::system_error&) {
        if (m_threads.empty())
            throw;
    }
}

DecodeQueue::~DecodeQueue() {
    m_stop.request_stop();
}

Frame DecodeQueue::take(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, stop, [&] { return !m_slots.empty() && m_slots.front().done; });
    throwIfStopped(stop);
    Slot slot = std::move(m_slots.front());
    m_slots.pop_front();
    m_bytes -= slot.bytes;
    ++m_due;
    m_changed.notify_all();
    if (slot.error)
        std::rethrow_exception(slot.error);
    return std::move(slot.frame);
}

void DecodeQueue::decodeFrames() {
    const std::stop_token stop = m_stop.get_token();
    std::unique_lock lock(m_mutex);
    const auto next = [&] { return m_due + std::ssize(m_slots); };
    const auto mayBegin = [&] {
        return next() == m_work.end || m_slots.empty() ||
               (m_slots.size() < m_depth && (m_slots.back().done || !m_work.followsPrevious(next())));
    };
    while (m_changed.wait(lock, stop, mayBegin) && !stop.stop_requested() && next() < m_work.end) {
        const std::int64_t index = next();
        Slot& slot = m_slots.emplace_back();
        lock.unlock();
        decodeOne(index, slot);
        lock.lock();
        m_bytes -= std::exchange(slot.bytes, slot.frame.picture().bytes());
        m_bytes += slot.bytes;
        slot.done = true;
        m_changed.notify_all();
    }
}

void DecodeQueue::decodeOne(std::int64_t index, Slot& slot) {
    const std::stop_token stop = m_stop.get_token();
    const Reserve reserve = [&](std::size_t bytes) {
        std::unique_lock lock(m_mutex);
        // The frame that is due never waits, so the queue cannot come to a halt.
        m_changed.wait(lock, stop, [&] { return index == m_due || m_bytes + bytes <= m_budget; });
        throwIfStopped(stop);
        m_bytes += bytes;
        slot.bytes += bytes;
    };
    try {
        slot.frame = m_work.decode(index, reserve, stop);
    } catch (...) {
        slot.error = std::current_exception();
    }
}

} // namespace framerace
