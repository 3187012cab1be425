#pragma once

#include "engine/bench/figure.h"
#include "gui/background.h"
#include "gui/bench/table_model.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QMenu;
class QPlainTextEdit;
class QStackedWidget;
class QTableView;

namespace framerace::charts {
class ChartView;
}

namespace framerace::ui {

class StatusLabel;

using Runs = std::vector<bench::Results>;

/// The verdict, chart and table of one or more runs that can share a chart.
class ResultsView : public QWidget {
    Q_OBJECT
public:
    /// `welcome` is shown while there are no runs; `menu` gets a button beside the chart's controls.
    ResultsView(QWidget* welcome, QMenu* menu);

    void setRuns(Runs runs);
    void dropOverlays();
    /// While the first run grows, it stays the first.
    void setMeasuring(bool measuring);
    /// The one whose verdict and table are shown comes first.
    const Runs& runs() const { return *m_runs; }
    bench::ChartOptions chartOptions() const;

Q_SIGNALS:
    void runsChanged();

private:
    struct Presentation;

    QLayout* makeControls(QMenu* menu);
    QWidget* makeDetails();
    void listChoices(const QString& baseline);
    void bringToFront(int index);
    void present();
    void display(const Presentation& presentation);
    void fitColumns();

    std::shared_ptr<const Runs> m_runs = std::make_shared<Runs>();
    std::optional<bool> m_logX; ///< Set once the user chooses.
    std::optional<bool> m_logY;
    TableModel m_model;

    QStackedWidget* m_pages;
    QLabel* m_title;
    QLabel* m_verdict;
    QLabel* m_advice;
    StatusLabel* m_notes;
    QComboBox* m_kind = nullptr;
    QComboBox* m_baseline = nullptr;
    QComboBox* m_run = nullptr;
    QCheckBox* m_logXBox = nullptr;
    QCheckBox* m_logYBox = nullptr;
    QAction* m_showFacts = nullptr;
    charts::ChartView* m_chart;
    QTableView* m_table = nullptr;
    QPlainTextEdit* m_facts = nullptr;
    Background m_presenter;
};

} // namespace framerace::ui
