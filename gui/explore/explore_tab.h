#pragma once

#include <QVariantMap>
#include <QWidget>

class QBoxLayout;
class QLabel;
class QSplitter;
class QTimer;

namespace framerace::ui {

class ComparisonPanel;
class CountChart;
class FunnelChart;
class Hardware;
class HostModel;
class LiveController;
class Notice;
class OverlayPanel;
class ParamPanel;
class RacePanel;
class ReadingBar;
class RemedyPanel;
class Settings;
class SetupModel;
class ResultStack;
class ThumbnailStrip;
class TransportBar;
class TruthFiles;
class TruthModel;
class TruthPanel;
class Viewer;
class WorkBar;
class WorkshopModel;
class WorkshopPanel;
struct DisplayFrame;

/// Lays out the panels around the viewer and passes each frame on to them.
class ExploreTab : public QWidget {
public:
    ExploreTab(SetupModel& model, LiveController& live, TruthModel& truth, WorkshopModel& workshop,
               const Hardware& hardware, HostModel& hosts, Settings& settings);

    ResultStack& stack() const { return *m_stack; }
    Viewer& viewer() const { return *m_viewer; }
    TransportBar& transport() const { return *m_transport; }
    TruthFiles& truthFiles() const { return *m_truthFiles; }
    /// Offered where there is no GPU.
    QAction* recordedRunAction() const { return m_recordedRun; }
    /// Where the dividers are, as entries for Settings.
    QVariantMap layoutSettings() const;

private:
    QWidget* makeCentre(TruthModel& truth, const Hardware& hardware, QWidget* charts);
    QWidget* makeResults(const Hardware& hardware);
    QLayout* makeStatusLine();
    void showWorkshop(WorkshopModel& workshop, Settings& settings);
    void countObjects(const DisplayFrame& display);
    void showFrame();
    void showStatus();

    SetupModel& m_model;
    LiveController& m_live;
    QAction* m_recordedRun;
    ResultStack* m_stack;
    Viewer* m_viewer;
    ParamPanel* m_params;
    RemedyPanel* m_remedies;
    WorkBar* m_work;
    Notice* m_notice;
    TransportBar* m_transport;
    ThumbnailStrip* m_thumbnails;
    ReadingBar* m_reading;
    RacePanel* m_race = nullptr;
    FunnelChart* m_funnel;
    QWidget* m_funnelSection = nullptr;
    ComparisonPanel* m_comparison;
    CountChart* m_counts;
    QBoxLayout* m_charts = nullptr;
    OverlayPanel* m_overlay;
    TruthFiles* m_truthFiles;
    TruthPanel* m_truthPanel;
    std::string m_countedInput;
    QLabel* m_summary;
    QLabel* m_source;
    QLabel* m_readOut;
    QSplitter* m_columns;
    QSplitter* m_rows;
    WorkshopPanel* m_workshop = nullptr; ///< Made on first use.
    QByteArray
        m_otherRows; ///< The state of m_rows for the one of the charts and the workshop that is hidden.
    QTimer* m_slow;  ///< Runs out when a set-up has kept the user waiting.
};

} // namespace framerace::ui
