#pragma once

#include "engine/tune/run.h"
#include "gui/background.h"
#include "gui/theme.h"

namespace framerace::ui {

/// Runs a search, or the training of its best setting, off the window's thread. It does one at a time.
class SearchRunner : public QObject {
    Q_OBJECT
public:
    /// Where the latest search is kept, so that it can be resumed after the window has closed.
    static QString autosavePath();

    /// Does the steps that `results` lacks.
    void search(const tune::Results& results);
    void saveBest(const tune::Results& results, const Catalog& catalog, const QString& path);
    /// The work ends shortly after, and the steps that it had finished are still reported.
    void cancel() { m_stop.request_stop(); }
    bool running() const { return m_running; }

Q_SIGNALS:
    void runningChanged(bool running);
    void progressed(double share, const QString& text);
    void grown(const framerace::tune::Results& results);
    void announced(framerace::ui::Tone tone, const QString& text);

private:
    void start(const QString& activity, const AlgorithmPtr& algorithm,
               const std::function<void(const std::stop_token&)>& work);
    /// From the work's threads, one at a time. It passes on a few calls a second.
    void showProgress(double share, const std::function<std::string()>& text);
    void later(const std::function<void()>& news);

    bool m_running = false;
    std::stop_source m_stop;
    Clock::time_point m_lastProgress;
    Background m_background;
};

} // namespace framerace::ui
