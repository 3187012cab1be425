#pragma once

#include "engine/bench/figure.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFontComboBox;
class QFormLayout;
class QLineEdit;
class QListWidget;
class QSpinBox;

namespace framerace::ui {

class ResultsView;

/// Edits the figure of a ResultsView. The kind of chart, its baseline and its scales are chosen in the view.
class FigureForm : public QWidget {
public:
    explicit FigureForm(ResultsView& view);

private:
    struct AxisFields {
        QLineEdit* label = nullptr;
        QLineEdit* low = nullptr;
        QLineEdit* high = nullptr;
    };

    QFormLayout* makeSheetRows();
    QFormLayout* makePanelRows();
    AxisFields addAxisRows(QFormLayout& rows, const QString& name,
                           bench::AxisEdit bench::ChartOptions::*axis);
    QListWidget* makeSeriesList();
    void edit(const std::function<void(bench::FigureSpec&)>& change);
    void editPanel(const std::function<void(bench::ChartOptions&)>& change);

    void fill();
    void fillSheet();
    void fillSeries();

    ResultsView& m_view;
    bool m_filling = false;
    QComboBox* m_preset = nullptr;
    QDoubleSpinBox* m_width = nullptr;
    QDoubleSpinBox* m_height = nullptr;
    QFontComboBox* m_font = nullptr;
    QDoubleSpinBox* m_points = nullptr;
    QSpinBox* m_dpi = nullptr;
    QCheckBox* m_showsTitle = nullptr;
    QLineEdit* m_title = nullptr;
    QCheckBox* m_showsCaption = nullptr;

    QFormLayout* m_panelRows = nullptr;
    QComboBox* m_panel = nullptr;
    QAction* m_addPanel = nullptr;
    QAction* m_removePanel = nullptr;
    QSpinBox* m_columns = nullptr;
    QComboBox* m_runs = nullptr;
    QLineEdit* m_panelTitle = nullptr;
    AxisFields m_xAxis;
    AxisFields m_yAxis;
    QListWidget* m_series = nullptr;
};

} // namespace framerace::ui
