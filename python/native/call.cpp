#include "python/native/call.h"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <exception>

namespace framerace::python {

namespace {

// The handler may still run on another thread after a call has ended, so no source is ever deleted. One is
// replaced only when it has been triggered.
std::atomic<std::stop_source*> interruption = new std::stop_source;
struct sigaction pythonAction;

void onInterrupt(int number, siginfo_t* info, void* context) {
    // Python's handler only notes the signal. That comes first, so that the stopped call finds the note.
    if ((pythonAction.sa_flags & SA_SIGINFO) != 0)
        pythonAction.sa_sigaction(number, info, context);
    else
        pythonAction.sa_handler(number);
    interruption.load()->request_stop(); // It only sets a flag, because the kernels use no stop_callback.
}

/// A yes is remembered, which spares each call two system calls. A no is not, since a fork can overturn it.
bool onMainThread() {
    thread_local bool isMain = false;
    isMain = isMain || gettid() == getpid();
    return isMain;
}

/// Listens for Ctrl-C until the end of the scope, wherever Python would act on it. A thread that polled for
/// signals would cost every call more than a small picture takes.
class InterruptListener {
public:
    InterruptListener() {
        struct sigaction action {};
        if (!onMainThread() || sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN ||
            action.sa_handler == SIG_DFL || action.sa_sigaction == onInterrupt)
            return;
        if (interruption.load()->stop_requested())
            interruption = new std::stop_source;
        m_stop = interruption.load()->get_token();
        pythonAction = action;
        action.sa_sigaction = onInterrupt;
        action.sa_flags |= SA_SIGINFO;
        sigaction(SIGINT, &action, nullptr);
    }
    ~InterruptListener() {
        if (m_stop.stop_possible())
            sigaction(SIGINT, &pythonAction, nullptr);
    }
    InterruptListener(const InterruptListener&) = delete;
    InterruptListener& operator=(const InterruptListener&) = delete;

    const std::stop_token& stop() const { return m_stop; }

private:
    std::stop_token m_stop;
};

void retakeGil(PyThreadState* state) {
    try {
        PyEval_RestoreThread(state);
    } catch (const abi::__forced_unwind&) {
        // Before 3.14, Python ends a daemon thread here when the program exits. Unwinding would release
        // Python objects without the GIL, so the thread waits for the end, as in later versions.
        for (;;)
            pause();
    }
}

} // namespace

void runUnlocked(const std::function<void(const std::stop_token&)>& work) {
    for (;;) {
        if (PyErr_CheckSignals() != 0)
            throw nb::python_error();
        const InterruptListener listener;
        std::exception_ptr failure;
        PyThreadState* state = PyEval_SaveThread();
        try {
            work(listener.stop());
        } catch (...) {
            failure = std::current_exception();
        }
        retakeGil(state);
        try {
            if (failure)
                std::rethrow_exception(failure);
            return;
        } catch (const Cancelled&) { // The next round runs Python's handler.
        }
    }
}

} // namespace framerace::python
