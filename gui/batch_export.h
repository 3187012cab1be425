#pragma once

#include "engine/run/export.h"
#include "gui/background.h"
#include "gui/theme.h"

#include <QWidget>

class QLabel;
class QProgressBar;

namespace framerace::ui {

/// Runs a job on every frame of its input in the background, and writes the results. As a widget it shows the
/// progress, the time left and a Cancel button, and it is hidden while no export runs.
class BatchExport : public QWidget {
    Q_OBJECT
public:
    struct Request {
        Job job;
        QString path; ///< It ends in "/" for a picture of each frame.
        OverlayStyle style;
        ExportOptions options;
    };

    BatchExport();
    ~BatchExport() override;

    void start(const Request& request);
    bool running() const { return !isHidden(); }

Q_SIGNALS:
    void finished(framerace::ui::Tone tone, const QString& message);

private:
    struct Outcome;
    Outcome run(Request request, const std::stop_token& cancel);
    void showProgress(qint64 done, qint64 total);
    void finish(const Request& request, const Outcome& outcome);
    void offerToOverwrite(Request request, const QString& reason);

    QLabel* m_count;
    QProgressBar* m_progress;
    /// The first report of progress. The time left goes by the pace since then, which leaves out the
    /// start-up.
    std::optional<std::pair<Clock::time_point, qint64>> m_firstReport;
    std::stop_source m_cancel;
    Background m_background;
};

/// Such as "about 40 s left" or "about 3 min left".
QString timeLeftText(double seconds);

} // namespace framerace::ui
