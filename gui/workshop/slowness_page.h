#pragma once

#include "engine/custom/workshop/host_tools.h"
#include "gui/task.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QPushButton;
class QTableWidget;

namespace framerace::ui {

class StatusLabel;
class WorkshopModel;

/// "Why is it slow?": what each kernel needs, how near each contender comes to the memory's speed, and
/// NVIDIA's tools.
class SlownessPage : public QWidget {
public:
    explicit SlownessPage(WorkshopModel& model);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void askTheMachine();
    void refresh();
    void showAdvice();
    void run(custom::Tool tool);

    WorkshopModel& m_model;
    std::optional<std::pair<std::shared_ptr<Host>, std::vector<int>>> m_asked; ///< The host, and its GPUs.
    custom::MemorySpeeds m_speeds;
    std::optional<std::vector<custom::Tool>> m_installed;
    std::string m_backend; ///< Of the chosen row.
    QTableWidget* m_table;
    QLabel* m_advice;
    std::map<custom::Tool, QPushButton*> m_buttons;
    QPushButton* m_close;
    StatusLabel* m_verdict;
    QWidget* m_figures;
    QPlainTextEdit* m_report;
    QTimer m_refresh;
    Task m_asker;
    Task m_tool;
};

} // namespace framerace::ui
