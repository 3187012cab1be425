#pragma once

#include "engine/bench/results.h"
#include "gui/bench/sweep_runner.h"

#include <QWidget>

class QLabel;
class QProgressBar;
class QPushButton;
class QStackedWidget;

namespace framerace {

namespace ui {
class BenchExporter;
class Notice;
class ResultsView;
class RunsMenu;
class Settings;
class StatusLabel;
class SweepForm;
} // namespace ui

/// The Benchmark tab: a sweep's set-up, and its verdict, chart and table as they grow.
class BenchTab : public QWidget {
    Q_OBJECT
public:
    BenchTab(const Catalog& catalog, ui::Settings& settings);
    ~BenchTab() override;

    /// The work that the next sweep measures. A sweep that is running keeps its own, and a preset's stays
    /// until this one changes.
    void setJob(const Job& job);
    /// Has the next run use this version of a user's algorithm, if the form holds another.
    void revise(const AlgorithmPtr& version);
    /// The latest picture of the camera that Explore holds open, which a sweep could not open again.
    void setCameraFrame(const std::string& input, const Frame& frame, double frameRate);
    /// The frame of a video or folder that Explore shows.
    void setShownFrame(const std::string& input, std::int64_t frame);
    /// Sets up and starts a preset whose `bench` is not null. A problem shows in the tab.
    void openPreset(const Preset& preset);

    /// Moves the set-up to the machine that `job` runs on, if that is another.
    void followHost(const Job& job);
    /// The set-up, for a Preset's `job` and `bench`. While the form has a mistake, the last sweep that had
    /// none.
    Job job() const;
    Json sweepToJson() const;

    /// Shows result files, overlaid, in place of what was shown, and the first one's set-up in the form.
    void openResults(const QStringList& paths);
    /// Shows the recorded GPU run that fits the job best.
    void openRecorded();

    QList<QAction*> exportActions();

Q_SIGNALS:
    /// While it is true, nothing else should use the processors.
    void runningChanged(bool running);

private:
    QWidget* makeSidePanel();
    QWidget* makeWelcome();
    QWidget* makeFigurePanel();
    void connectParts();

    void start();
    void resume();
    void showRun(const bench::Results& run);
    void showSetUp(const QString& path);
    void keepFigure();
    Job onOurHost(Job job) const;
    void checkForm();
    void refreshControls();
    void complain(const QString& message);

    std::optional<Job> m_exploreJob;
    std::string m_cameraInput;
    Frame m_cameraFrame;
    double m_cameraRate = 0;
    std::string m_sweptInput;
    std::optional<Frame> m_sweptFrame; ///< Kept for resuming.
    bench::Plan m_plan;
    QString m_formProblem;
    QString m_historyPath; ///< Of the run that was last measured or opened, if it is in the history.
    int m_runsStarted = 0;
    bool m_fresh = false; ///< The running sweep is not on show yet.

    ui::SweepForm* m_form;
    ui::ResultsView* m_view = nullptr;
    ui::Notice* m_notice = nullptr;
    ui::StatusLabel* m_problem = nullptr;
    QProgressBar* m_progress = nullptr;
    QLabel* m_activity = nullptr;
    QPushButton* m_useExploreJob = nullptr;
    QPushButton* m_start = nullptr;
    QPushButton* m_resume = nullptr;
    QPushButton* m_cancel = nullptr;
    QAction* m_copyCommand = nullptr;
    QStackedWidget* m_sidePanels = nullptr;
    ui::RunsMenu* m_runsMenu = nullptr;

    std::unique_ptr<ui::BenchExporter> m_exporter;

    ui::SweepRunner m_runner;
};

} // namespace framerace
