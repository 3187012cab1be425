#pragma once

#include "engine/custom/workshop/macro_search.h"
#include "gui/task.h"

#include <QWidget>

class QComboBox;
class QPushButton;
class QTableWidget;

namespace framerace::ui {

class StatusLabel;
class WorkshopModel;

/// Tries every combination of the tuning macros, and shows their times as a heat map.
class TuningPage : public QWidget {
public:
    explicit TuningPage(WorkshopModel& model);

protected:
    void showEvent(QShowEvent* event) override;

private:
    Job chosenJob() const;
    void listContenders();
    void plan();
    void start();
    void layOut();
    void colour();
    void sync();
    const custom::Combination* selected() const;
    QString describe(const custom::Combination& combination) const;
    void adopt();

    WorkshopModel& m_model;
    AlgorithmPtr m_listed;
    std::optional<custom::MacroSearch> m_search;
    bool m_begun = false;
    QString m_problem;
    QComboBox* m_contender;
    QPushButton* m_start;
    QPushButton* m_adopt;
    StatusLabel* m_status;
    QTableWidget* m_map;
    Task m_task;
};

} // namespace framerace::ui
