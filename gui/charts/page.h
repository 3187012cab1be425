#pragma once

#include "gui/charts/axis_scale.h"
#include "gui/charts/figure_drawing.h"

class QCPAbstractPlottable;
class QCPAxis;
class QCPAxisRect;
class QCPItemText;
class QCPLegend;

namespace framerace::charts {

QColor mix(const QColor& from, const QColor& to, double share);

/// What surrounds the data of every kind of chart: from the top, title, axes, legend and caption.
class Page {
public:
    /// Empties the plot and sets up all but the legend's entries and the axes' scales.
    Page(QCustomPlot& plot, const bench::Figure& figure, const ChartLook& look, QSize size);

    QCPAxis* axis(Qt::Edge edge) const;
    /// Roughly, as the axes' labels are not laid out yet.
    QSizeF plotSize() const { return m_plotSize; }
    const QFont& font() const { return m_font; }

    /// As many as fit are shown. Call it once, before setScale().
    void setLegend(const std::vector<QCPAbstractPlottable*>& entries);
    /// With no `ticks`, round numbers followed by `suffix`.
    void setScale(Qt::Edge edge, const AxisScale& scale, std::vector<bench::Tick> ticks,
                  const std::string& label, const std::string& suffix = {});
    QCPItemText* addText(const QString& text, const QPointF& position, Qt::Alignment alignment);

private:
    void addParagraph(const QString& text, const QFont& font, const QColor& colour);
    void addCaption(const QString& text);
    void addAxes();

    QCustomPlot& m_plot;
    const ChartLook& m_look;
    QSize m_size;
    QSizeF m_plotSize;
    QFont m_font;
    QCPAxisRect* m_axes = nullptr;
    int m_legendRow = 0;
};

} // namespace framerace::charts
