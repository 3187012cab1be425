#pragma once

#include "gui/charts/figure_drawing.h"

#include <QWidget>

#include <functional>

namespace framerace::charts {

/// Shows a figure in the widget's palette, with the values of a point while the pointer is near it.
class ChartView : public QWidget {
public:
    ChartView();

    void setFigure(bench::Figure figure);
    const bench::Figure& figure() const { return m_figure; }

    /// What hovering at a position in the widget shows; plain text, empty far from any point.
    QString textAt(const QPointF& position) const;

    /// Gets the bench::Datum::item of a point that is clicked. May be unset.
    std::function<void(int item)> clicked;
    /// Where the point with this item lies in the widget; null if there is none.
    QPointF positionOf(int item) const;

    QSize minimumSizeHint() const override { return {360, 240}; }

protected:
    bool event(QEvent* event) override;

private:
    void redraw();
    QRectF pixelsOf(const HotSpot& spot) const;
    /// Null far from any point.
    const HotSpot* spotAt(const QPointF& position) const;

    QCustomPlot* m_plot;
    bench::Figure m_figure;
    std::vector<HotSpot> m_spots;
};

} // namespace framerace::charts
