#pragma once

#include "engine/bench/panels.h"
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

class FigurePreview;
class StatusLabel;

using Runs = std::vector<bench::Results>;

/// The verdict, figure and table of one or more runs.
class ResultsView : public QWidget {
    Q_OBJECT
public:
    /// `welcome` is shown while there are no runs; `menu` gets a button beside the chart's controls.
    ResultsView(QWidget* welcome, QMenu* menu);

    /// Keeps the figure while the first run is of the same experiment, so that it is drawn from the newer
    /// data. A run that cannot share a chart with the first gets a panel of its own.
    void setRuns(Runs runs);
    /// The same with the figure that is saved with the first run. Without one, only the size and the type
    /// stay.
    void openRuns(Runs runs);
    void dropOverlays();
    /// While the first run grows, it stays the first.
    void setMeasuring(bool measuring);
    /// The one whose verdict and table are shown comes first.
    const Runs& runs() const { return *m_runs; }

    const bench::FigureSpec& figure() const { return m_figure; }
    void setFigure(const bench::FigureSpec& figure);
    void resetFigure();
    /// The runs, the first of them with the figure if the user has changed that.
    Runs runsToSave() const;
    /// The panel that the controls change, and how it was last drawn.
    int panel() const { return m_panel; }
    void setPanel(int panel);
    const bench::Figure& drawn() const;
    /// While it is checked, the figure is shown as it is exported.
    QAction* editAction() const { return m_edit; }

Q_SIGNALS:
    void runsChanged();
    /// The user has changed the figure, and it can be drawn.
    void figureEdited();
    /// The latest runs and figure are on show.
    void presented();

private:
    struct Presentation;

    QLayout* makeControls(QMenu* menu);
    QWidget* makeDetails();
    void editPanel(const std::function<void(bench::ChartOptions&)>& change);
    void fitFigureToRuns();
    void listChoices();
    void bringToFront(int index);
    void present();
    void display(const Presentation& presentation);
    void fitColumns();

    std::shared_ptr<const Runs> m_runs = std::make_shared<Runs>();
    bench::FigureSpec m_figure;
    int m_panel = 0;
    bool m_edited = false; ///< Until then, the kind of chart follows the runs.
    bool m_editUnreported = false;
    int m_presentations = 0;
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
    QCheckBox* m_overReference = nullptr;
    QAction* m_edit = nullptr;
    QAction* m_showFacts = nullptr;
    charts::ChartView* m_chart;
    FigurePreview* m_preview;
    QStackedWidget* m_drawings;
    QTableView* m_table = nullptr;
    QPlainTextEdit* m_facts = nullptr;
    Background m_presenter;
};

} // namespace framerace::ui
