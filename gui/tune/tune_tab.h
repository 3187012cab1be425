#pragma once

#include "gui/tune/search_runner.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;

namespace framerace::ui {

class Notice;
class SearchExporter;
class SearchForm;
class SearchView;
class Settings;
class SetupModel;
class StatusLabel;
class TruthFiles;
class TruthModel;

/// The Tune tab: a search's set-up, and its verdict, charts and table as they grow. The job and the true
/// boxes are those of Explore.
class TuneTab : public QWidget {
    Q_OBJECT
public:
    TuneTab(SetupModel& model, TruthModel& truth, TruthFiles& truthFiles, Settings& settings);
    ~TuneTab() override;

    /// Shows a search's result file. A problem shows in the tab.
    void openResults(const QString& path);
    QList<QAction*> exportActions();

Q_SIGNALS:
    /// While it is true, nothing else should use the processors.
    void runningChanged(bool running);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeSidePanel();
    QWidget* makeWork();
    QWidget* makeWelcome();
    void connectParts();

    void followExplore();
    /// Throws InputError.
    tune::Search search() const;
    void refreshControls();
    void start();
    void run(const tune::Results& results);
    void showResults(tune::Results results);
    void apply(const Job& job, const QString& setting);
    void saveBest();

    SetupModel& m_model;
    TruthModel& m_truth;
    TruthFiles& m_truthFiles;
    Settings& m_settings;
    std::optional<Job> m_job; ///< Unset while Explore shows an algorithm that cannot be tuned.

    QComboBox* m_algorithm = nullptr;
    QLabel* m_work = nullptr;
    QWidget* m_truthPart = nullptr;
    QLabel* m_truthName = nullptr;
    SearchForm* m_form = nullptr;
    SearchView* m_view = nullptr;
    Notice* m_notice = nullptr;
    StatusLabel* m_problem = nullptr;
    QLabel* m_activity = nullptr;
    QProgressBar* m_progress = nullptr;
    QPushButton* m_start = nullptr;
    QPushButton* m_resume = nullptr;
    QPushButton* m_cancel = nullptr;
    QPushButton* m_saveBest = nullptr;

    std::unique_ptr<SearchExporter> m_exporter;
    Background m_loader;
    SearchRunner m_runner;
};

} // namespace framerace::ui
