#pragma once

#include "engine/bench/figure.h"

#include <QColor>
#include <QFont>
#include <QMargins>
#include <QRectF>

class QCustomPlot;

namespace framerace::charts {

struct ChartLook {
    QColor paper = Qt::white;
    QColor ink = QColor(0x1C1E21);
    QFont font;
    bool title = true;
    bool caption = true; ///< It is left out if it would crowd out the plot.
    int margin = 14;
    bool wholeLegend = false; ///< Otherwise a long one is cut short.
    QMargins alignment;       ///< Further room around the plot, which lines it up with others.

    bool dark() const { return paper.lightness() < ink.lightness(); }
    /// From the paper's colour at 0 to the ink's at 1.
    QColor tone(double strength) const;
};

/// A place in the plot's coordinates, and what to say when the pointer is there. A point has no extent.
struct HotSpot {
    QRectF area;
    QString text;
    int item = -1; ///< As in bench::Datum.
};

/// Replaces all that `plot` shows, laid out for `size`.
std::vector<HotSpot> drawFigure(QCustomPlot& plot, const bench::Figure& figure, const ChartLook& look,
                                QSize size);

/// From the darkest at 0 to the lightest at 1.
QColor heatColour(double share);

/// The room that the text takes on each side of the plot.
QMargins marginsOfPlot(const bench::Figure& figure, const ChartLook& look, QSize size);

} // namespace framerace::charts
