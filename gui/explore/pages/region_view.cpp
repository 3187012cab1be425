#include "gui/explore/pages/region_view.h"

#include "engine/data/problem.h"
#include "gui/explore/pages/class_colours.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QPainter>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr double tickGap = 4;

const Problem& problemOf(const Scene& scene) {
    return scene.result.input.data.problem();
}

/// 1, 2 or 5 times a power of ten, for at most `count` steps over `range`.
double roundStep(double range, double count) {
    const double power = std::pow(10, std::floor(std::log10(range / count)));
    for (const double digit : {1, 2, 5})
        if (range / (digit * power) <= count)
            return digit * power;
    return 10 * power;
}

} // namespace

RegionView::RegionView() {
    setObjectName("regions");
    setAccessibleName("Decision regions");
    setFont(scaledFont(font(), 0.85));
    setMinimumSize(120, 80);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void RegionView::setScene(std::shared_ptr<const Scene> scene) {
    m_scene = std::move(scene);
    m_query = -1;
    update();
    if (!m_scene || !m_scene->regions)
        return;
    const Matrix<int>& labels = m_scene->regions->labels;
    const Classes& classes = problemOf(*m_scene).encoding.classes;
    m_regions = QImage(labels.columns(), labels.rows(), QImage::Format_RGB32);
    std::transform(labels.data(), labels.data() + labels.size(), reinterpret_cast<QRgb*>(m_regions.bits()),
                   [&](int label) { return classColour(classes, label).rgb(); });
}

void RegionView::setQuery(int query) {
    m_query = query;
    update();
}

QRectF RegionView::plot() const {
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("88888") + tickGap, 0, 0,
                                   -fontMetrics().height() - 2);
}

/// In the file's own units, whatever the scaling.
void RegionView::drawTicks(QPainter& painter, const RegionMap::Axis& axis, Qt::Orientation along) const {
    const Feature& feature = problemOf(*m_scene).encoding.feature(axis.feature);
    const double low = axis.low * feature.divisor + feature.offset;
    const double range = (axis.high - axis.low) * feature.divisor;
    const QRectF area = plot();
    const bool across = along == Qt::Horizontal;
    const int most = std::max(3, qRound(across ? area.width() / 56 : area.height() / 32));
    const double step = roundStep(range, most);
    for (int tick = 0; tick <= most; ++tick) {
        const double value = (std::ceil(low / step) + tick) * step;
        const double share = (value - low) / range;
        if (!(share > 0.03 && share < 0.97))
            continue;
        const QString text = QString::number(value, 'g', 5);
        if (across)
            painter.drawText(QRectF(area.left() + share * area.width(), area.bottom() + 2, 0, 0),
                             Qt::AlignHCenter | Qt::AlignTop | Qt::TextDontClip, text);
        else
            painter.drawText(QRectF(area.left() - tickGap, area.bottom() - share * area.height(), 0, 0),
                             Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, text);
    }
}

void RegionView::paintEvent(QPaintEvent*) {
    if (!m_scene)
        return;
    QPainter painter(this);
    painter.setPen(palette().placeholderText().color());
    if (!m_scene->regions) {
        painter.drawText(
            rect(), Qt::AlignCenter | Qt::TextWordWrap,
            problemOf(*m_scene).dimensions() < 2
                ? QString("A map needs two features.")
                : QString("These two features gave no map within %1 s.").arg(longestMapTime.count()));
        return;
    }
    const RegionMap& map = *m_scene->regions;
    const Problem& problem = problemOf(*m_scene);
    drawTicks(painter, map.x, Qt::Horizontal);
    drawTicks(painter, map.y, Qt::Vertical);
    const QRectF area = plot();
    const bool dark = currentTheme() == Theme::Dark;
    painter.setClipRect(area);
    painter.fillRect(area, palette().base());
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter.setOpacity(dark ? 0.55 : 0.36);
    painter.drawImage(area, m_regions);
    painter.setOpacity(1);

    const auto at = [&](double x, double y) {
        return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height());
    };
    const double radius = map.points.size() > 400 ? 2 : 2.8;
    painter.setPen(Qt::NoPen);
    for (const RegionMap::Point& point : map.points) {
        painter.setBrush(classColour(problem.encoding.classes, point.label).lighter(dark ? 118 : 92));
        painter.drawEllipse(at(point.x, point.y), radius, radius);
    }
    if (m_query < 0)
        return;
    const auto share = [&](const RegionMap::Axis& axis) {
        return std::clamp(axis.share(problem.queries.at(m_query, axis.feature)), 0.0F, 1.0F);
    };
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(palette().base(), 4), QPen(palette().text(), 1.6)}) {
        painter.setPen(pen);
        painter.drawEllipse(at(share(map.x), share(map.y)), 6, 6);
    }
}

} // namespace framerace::ui
