#include "gui/charts/chart_view.h"

#include "gui/charts/custom_plot.h"
#include <QToolTip>

namespace framerace::charts {

ChartView::ChartView() : m_plot(new QCustomPlot(this)) {
    m_plot->setFocusPolicy(Qt::NoFocus);
    // Cached labels are blurred at fractional scales.
    m_plot->setPlottingHint(QCP::phCacheLabels, false);
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](QMouseEvent* move) {
        const HotSpot* spot = spotAt(move->position());
        m_plot->setCursor(spot && spot->item >= 0 ? Qt::PointingHandCursor : Qt::ArrowCursor);
        const QString text = textAt(move->position());
        QToolTip::showText(move->globalPosition().toPoint(),
                           text.isEmpty() ? text : "<p style='white-space:pre'>" + text.toHtmlEscaped(),
                           this);
    });
    connect(m_plot, &QCustomPlot::mousePress, this, [this](QMouseEvent* press) {
        const HotSpot* spot = spotAt(press->position());
        if (clicked && spot && spot->item >= 0 && press->button() == Qt::LeftButton)
            clicked(spot->item);
    });
}

void ChartView::setFigure(bench::Figure figure) {
    m_figure = std::move(figure);
    setAccessibleName(QString::fromStdString(m_figure.title));
    setAccessibleDescription(QString::fromStdString(m_figure.caption));
    redraw();
}

void ChartView::redraw() {
    const ChartLook look{.paper = palette().color(QPalette::Active, QPalette::Base),
                         .ink = palette().color(QPalette::Active, QPalette::Text),
                         .font = font(),
                         .title = false};
    m_spots = drawFigure(*m_plot, m_figure, look, size());
    m_plot->setBufferDevicePixelRatio(devicePixelRatioF());
    if (m_plot->size() == size())
        m_plot->replot(QCustomPlot::rpQueuedRefresh);
    m_plot->resize(size());
}

bool ChartView::event(QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::Resize || type == QEvent::PaletteChange || type == QEvent::FontChange ||
        type == QEvent::ScreenChangeInternal)
        redraw();
    return QWidget::event(event);
}

QString ChartView::textAt(const QPointF& position) const {
    const HotSpot* spot = spotAt(position);
    return spot ? spot->text : QString();
}

QPointF ChartView::positionOf(int item) const {
    const auto spot = std::ranges::find(m_spots, item, &HotSpot::item);
    return spot == m_spots.end() ? QPointF() : pixelsOf(*spot).center();
}

QRectF ChartView::pixelsOf(const HotSpot& spot) const {
    const auto pixelOf = [&](const QPointF& point) {
        return QPointF(m_plot->xAxis->coordToPixel(point.x()), m_plot->yAxis->coordToPixel(point.y()));
    };
    return QRectF(pixelOf(spot.area.topLeft()), pixelOf(spot.area.bottomRight())).normalized();
}

const HotSpot* ChartView::spotAt(const QPointF& position) const {
    constexpr double reach = 16;
    const HotSpot* found = nullptr;
    double nearest = reach;
    for (const HotSpot& spot : m_spots) {
        const QRectF area = pixelsOf(spot);
        const double distance = QLineF(position, {std::clamp(position.x(), area.left(), area.right()),
                                                  std::clamp(position.y(), area.top(), area.bottom())})
                                    .length();
        if (distance < nearest && (distance == 0 || spot.area.isNull())) {
            nearest = distance;
            found = &spot;
        }
    }
    return found;
}

} // namespace framerace::charts
