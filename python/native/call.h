#pragma once

// What every call from Python goes through: it leaves the interpreter, can be interrupted, and borrows
// buffers.

#include "kernels/core/error.h"
#include "kernels/core/execution.h"
#include "kernels/cuda/devices.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

namespace framerace::python {

namespace nb = nanobind;

/// Runs `work` without the GIL. On the main thread, Ctrl-C triggers its stop token, and what Python's handler
/// raises is passed on. If that handler raises nothing, `work` is called again.
void runUnlocked(const std::function<void(const std::stop_token&)>& work);

/// Objects that keep their buffers from call to call. Each serves one thread at a time, so there are as many
/// as there have been calls at once. The GIL guards the pool.
template <typename Worker>
class Pool {
public:
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    /// Calls `work(worker, stop)` through runUnlocked(). If no worker is idle, `make(stop)` returns a new
    /// one.
    void run(const Execution& execution, const auto& make, const auto& work) {
        std::unique_ptr<Worker> worker;
        if (const auto idle = std::ranges::find(m_idle, execution, &Idle::execution); idle != m_idle.end()) {
            worker = std::move(idle->worker);
            m_idle.erase(idle);
        }
        // After an error the worker is dropped, which frees its memory for whatever the caller tries next.
        runUnlocked([&](const std::stop_token& stop) {
            if (!worker) {
                if (execution.target == Target::Cuda)
                    std::ranges::for_each(execution.gpus, cuda::createContext);
                worker = make(stop);
            }
            work(*worker, stop);
        });
        m_idle.push_back({execution, std::move(worker)});
    }

    /// The same for a worker that is made from the execution alone.
    void run(const Execution& execution, const auto& work) {
        run(
            execution, [&](const std::stop_token&) { return std::make_unique<Worker>(execution); }, work);
    }

    void clear() { m_idle.clear(); }

private:
    struct Idle {
        Execution execution;
        std::unique_ptr<Worker> worker;
    };
    std::vector<Idle> m_idle;
};

} // namespace framerace::python
