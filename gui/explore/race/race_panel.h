#pragma once

#include "gui/explore/race/race_model.h"
#include "gui/explore/state/display_frame.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QPushButton;

namespace framerace::ui {

class LiveController;
class RollingChart;
class StatusLabel;
class TimeBars;

/// The race in figures: speedup, a bar for each back end, whether they agree, and how a stream keeps up.
/// It feeds the two rolling charts too.
class RacePanel : public QWidget {
public:
    RacePanel(LiveController& live, RollingChart& times, RollingChart& speedups);

    /// Called with a wrong back end when the user asks where its answer differs.
    std::function<void(const std::string& backend)> showDifference;

    const RaceModel& race() const { return m_race; }
    /// Call it when the frame has reached the screen.
    void countFrame(const DisplayFrame& display);

private:
    QWidget* makeStreamFigures();
    void begin();
    void add(const std::vector<TimedRun>& timedRuns);
    void refreshSoon();
    void showSpeedup();
    void showAgreement();
    void showVerdictOfReference();
    void showLink();
    void showStream();

    LiveController& m_live;
    RollingChart& m_times;
    RollingChart& m_speedups;
    RaceModel m_race;
    StreamMeter m_meter;
    Job m_job;
    std::optional<Speedup> m_warmSpeedup; ///< The latest one. It stays on show until another is as steady.
    int m_runs = 0;                       ///< Of the job's own back end; the charts' x axis.
    std::string m_shownInput;
    std::int64_t m_lastShown = 0; ///< DisplayFrame::serial
    std::int64_t m_unshown = 0;   ///< Frames of this input that were processed but never painted.
    QTimer m_refresh;

    QLabel* m_heading;
    QLabel* m_speedup;
    QLabel* m_baseline;
    TimeBars* m_bars;
    StatusLabel* m_agreement;
    QPushButton* m_where;
    QLabel* m_link;
    QWidget* m_stream = nullptr;
    QLabel* m_rate = nullptr;
    QLabel* m_latency = nullptr;
    QLabel* m_dropped = nullptr;
};

} // namespace framerace::ui
