#pragma once

#include <QWidget>

class QStackedWidget;

namespace framerace::ui {

class Settings;
class StatusLabel;
class WorkshopModel;

/// What lies under the picture for a user's own algorithm: its code, and the tools for making it faster.
class WorkshopPanel : public QWidget {
public:
    WorkshopPanel(WorkshopModel& model, Settings& settings);

    /// Where the live charts go while the panel is on show.
    QWidget* chartsPlace() const { return m_charts; }

private:
    void showStatus();

    WorkshopModel& m_model;
    QStackedWidget* m_pages;
    QWidget* m_charts;
    StatusLabel* m_status;
};

} // namespace framerace::ui
