#pragma once

#include "engine/bench/results.h"
#include "engine/run/input.h"
#include "gui/background.h"

namespace framerace::ui {

/// Runs one sweep at a time off the window's thread, and saves it as it grows.
class SweepRunner : public QObject {
    Q_OBJECT
public:
    /// Where the latest sweep is kept, besides its place in the history.
    static QString autosavePath();

    /// Measures what `results` lacks, in place of any sweep that is running. `frame` is as for runSweep().
    void start(bench::Results results, const std::optional<Frame>& frame);
    /// Takes effect at once. The thread winds down by itself, and what it still reports is dropped.
    void cancel();
    bool running() const { return m_running; }

Q_SIGNALS:
    void runningChanged(bool running);
    void progressed(int done, int total, const QString& activity);
    void grown(const framerace::bench::Results& results);
    void failed(const QString& message);

private:
    void measure(bench::Results results, const std::optional<Frame>& frame, const std::stop_token& stop);
    void tell(const std::stop_token& stop, const std::function<void()>& news);
    void setRunning(bool running);

    bool m_running = false;
    std::stop_source m_stop;
    Background m_background;
};

} // namespace framerace::ui
