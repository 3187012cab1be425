#pragma once

#include "gui/charts/sheet.h"

#include <QWidget>

namespace framerace::ui {

/// Shows a figure exactly as it is exported, with its size on paper.
class FigurePreview : public QWidget {
public:
    FigurePreview();

    void setFigure(const bench::PanelSet& contents, const bench::FigureSpec& spec);
    /// Shows why there is no figure.
    void setProblem(const QString& problem);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::optional<charts::Sheet> m_sheet;
    QImage m_picture;
    QSize m_drawnFor;
};

} // namespace framerace::ui
