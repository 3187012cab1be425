#pragma once

#include <functional>
#include <memory>
#include <stop_token>

namespace framerace {

/// The number of threads this process may run at once.
int availableThreads();

/// A fixed share of oneTBB's threads.
class ThreadPool {
public:
    /// 0, or more than there are, takes every available thread.
    explicit ThreadPool(int threads = 0);
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    int threads() const { return m_threads; }

    /// Calls `body(task, worker)` for each task in [0, count), handing tasks out in rising order.
    /// `worker` is in [0, threads()) and no two running calls share one, so it can index scratch memory.
    /// Throws Cancelled if `stop` is triggered, and passes on what `body` throws.
    void forEach(int count, const std::function<void(int task, int worker)>& body, std::stop_token stop = {});

private:
    struct Arena;
    int m_threads;
    std::unique_ptr<Arena> m_arena;
};

} // namespace framerace
