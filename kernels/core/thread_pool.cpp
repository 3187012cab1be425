#include "kernels/core/thread_pool.h"

#include "kernels/core/error.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace framerace {

int availableThreads() {
    return tbb::info::default_concurrency();
}

struct ThreadPool::Arena : tbb::task_arena {
    using tbb::task_arena::task_arena;
};

ThreadPool::ThreadPool(int threads)
    : m_threads(threads > 0 ? std::min(threads, availableThreads()) : availableThreads()),
      m_arena(std::make_unique<Arena>(m_threads)) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::forEach(int count, const std::function<void(int, int)>& body, std::stop_token stop) {
    std::atomic<int> next = 0;
    const auto work = [&](int worker) {
        for (int task = next++; task < count && !stop.stop_requested(); task = next++)
            body(task, worker);
    };
    const int workers = std::min(m_threads, count);
    if (workers <= 1)
        work(0);
    else
        m_arena->execute([&] { tbb::parallel_for(0, workers, work, tbb::simple_partitioner()); });
    throwIfStopped(stop);
}

} // namespace framerace
