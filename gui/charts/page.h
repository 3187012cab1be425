#pragma once

#include "gui/charts/axis_scale.h"
#include "gui/charts/figure_drawing.h"

class QCPAbstractPlottable;
class QCPAxis;
class QCPAxisRect;
class QCPColorGradient;
class QCPItemText;
class QCPLayoutGrid;

namespace framerace::charts {

// In pixels at 96 DPI. Sizes in points would differ between the screen, SVG and PDF.
inline constexpr int titleType = 16;
inline constexpr int bodyType = 13;

inline constexpr int wrapping = Qt::AlignLeft | Qt::AlignTop | Qt::TextWordWrap | Qt::TextDontClip;

/// Of wrapped text.
int heightOf(const QString& text, const QFont& font, int width);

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
    /// Beside the plot, in place of a legend. Call it before setScale().
    void addColourBar(const QCPColorGradient& gradient, const AxisScale& scale, const std::string& suffix);
    /// With no `ticks`, round numbers followed by `suffix`.
    void setScale(Qt::Edge edge, const AxisScale& scale, std::vector<bench::Tick> ticks,
                  const std::string& label, const std::string& suffix = {});
    QCPItemText* addText(const QString& text, const QPointF& position, Qt::Alignment alignment);

private:
    void addParagraph(const QString& text, const QFont& font, const QColor& colour);
    void addCaption(const QString& text);
    void addAxes();
    void style(QCPAxis* axis) const;

    QCustomPlot& m_plot;
    const ChartLook& m_look;
    QSize m_size;
    QSizeF m_plotSize;
    QFont m_font;
    QCPLayoutGrid* m_plotRow = nullptr;
    QCPAxisRect* m_axes = nullptr;
    int m_legendRow = 0;
};

} // namespace framerace::charts
