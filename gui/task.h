#pragma once

#include "gui/background.h"
#include "kernels/core/error.h"

#include <utility>

namespace framerace::ui {

/// One piece of background work at a time. Starting another cancels it, and a cancelled one never answers.
class Task : public QObject {
    Q_OBJECT
public:
    ~Task() override { m_stop.request_stop(); }

    /// Calls `work(stop)` on the thread, and then `done` with its value, or emits failed().
    template <typename Work, typename Done>
    void start(const Work& work, const Done& done) {
        m_stop.request_stop();
        m_stop = {};
        const std::stop_token stop = m_stop.get_token();
        m_background.run(
            [work, stop](const std::stop_token&) {
                throwIfStopped(stop);
                return work(stop);
            },
            [this, done, stop](const auto& value) { finish(stop, [&] { done(value); }); },
            [this, stop](const QString& message) { finish(stop, [&] { Q_EMIT failed(message); }); });
        setRunning(true);
    }

    /// For `work`: has `step` called on the window's thread, unless the work is cancelled by then.
    void report(const std::stop_token& stop, std::function<void()> step) {
        QMetaObject::invokeMethod(
            this,
            [stop, step = std::move(step)] {
                if (!stop.stop_requested())
                    step();
            },
            Qt::QueuedConnection);
    }

    void cancel() {
        m_stop.request_stop();
        setRunning(false);
    }
    bool running() const { return m_running; }

Q_SIGNALS:
    void runningChanged();
    void failed(const QString& message);

private:
    void setRunning(bool running) {
        if (std::exchange(m_running, running) != running)
            Q_EMIT runningChanged();
    }
    void finish(const std::stop_token& stop, const std::function<void()>& answer) {
        if (stop.stop_requested())
            return;
        m_running = false;
        answer();
        Q_EMIT runningChanged();
    }

    std::stop_source m_stop;
    bool m_running = false;
    Background m_background;
};

} // namespace framerace::ui
