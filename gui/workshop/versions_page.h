#pragma once

#include "gui/task.h"

#include <QTimer>
#include <QWidget>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace framerace::ui {

class VersionChart;
class WorkshopModel;

/// The saved versions: their times, their changes, and the ways back to one.
class VersionsPage : public QWidget {
public:
    explicit VersionsPage(WorkshopModel& model);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void select(int number);
    void refresh();
    void showChanges();
    void compare();
    void bringBack();
    void timeAll();

    WorkshopModel& m_model;
    int m_selected = 0; ///< 0 follows the latest.
    std::pair<int, int> m_diffed;
    VersionChart* m_chart;
    QComboBox* m_list;
    QLabel* m_times;
    QPlainTextEdit* m_changes;
    QPushButton* m_compare;
    QPushButton* m_bringBack;
    QPushButton* m_timeAll;
    QTimer m_refresh;
    Task m_differ;
    Task m_timer;
};

} // namespace framerace::ui
