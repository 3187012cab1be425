#pragma once

#include "engine/bench/results.h"
#include "gui/bench/sweep_runner.h"
#include "gui/settings.h"

#include <QWidget>

class QLabel;
class QMenu;
class QProgressBar;
class QPushButton;

namespace framerace {

namespace ui {
class BenchExporter;
class Notice;
class ResultsView;
class StatusLabel;
class SweepForm;
} // namespace ui

/// The Benchmark tab: a sweep's set-up, and its verdict, chart and table as they grow.
class BenchTab : public QWidget {
    Q_OBJECT
public:
    explicit BenchTab(const Catalog& catalog);
    ~BenchTab() override;

    /// The work that the next sweep measures. A sweep that is running keeps its own, and a preset's stays
    /// until this one changes.
    void setJob(const Job& job);
    /// The latest picture of the camera that Explore holds open, which a sweep could not open again.
    void setCameraFrame(const std::string& input, const Frame& frame, double frameRate = 0);
    /// Sets up and starts a preset whose `bench` is not null. A problem shows in the tab.
    void openPreset(const Preset& preset);

    /// The set-up, for a Preset's `job` and `bench`. While the form has a mistake, the last sweep that had
    /// none.
    Job job() const;
    Json sweepToJson() const;

    /// Shows result files, overlaid, in place of what was shown.
    void openResults(const QStringList& paths);
    static bool isResultsFile(const QString& path);

    QList<QAction*> exportActions();

Q_SIGNALS:
    /// While it is true, nothing else should use the processors.
    void runningChanged(bool running);

private:
    QWidget* makeSidePanel();
    QWidget* makeWelcome();
    QMenu* makeRunsMenu();
    void connectParts();

    void start();
    void resume();
    void showRun(const bench::Results& run);
    void load(const QStringList& paths, bool overlay);
    void checkForm();
    void refreshControls();
    void complain(const QString& message);

    const Catalog& m_catalog;
    ui::Settings m_settings;
    std::optional<Job> m_exploreJob;
    std::string m_cameraInput;
    Frame m_cameraFrame;
    double m_cameraRate = 0;
    std::string m_sweptInput;
    std::optional<Frame> m_sweptFrame; ///< Kept for resuming.
    bench::Plan m_plan;
    QString m_formProblem;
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
    QAction* m_keepRuns = nullptr;
    QAction* m_openRecorded = nullptr;

    std::unique_ptr<ui::BenchExporter> m_exporter;
    ui::Background m_loader;
    ui::SweepRunner m_runner;
};

} // namespace framerace
