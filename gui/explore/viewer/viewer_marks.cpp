#include "gui/explore/viewer/viewer_marks.h"

#include "engine/run/maps.h"
#include "engine/support/match.h"
#include "engine/support/text.h"
#include "gui/widgets.h"

#include <QPainter>

namespace framerace::ui {
namespace {

constexpr double margin = 10;
constexpr double padding = 9;
constexpr double gap = 6;
constexpr double scaleWidth = 110;
constexpr double keyWidth = 10;

double chipHeight(const QPainter& painter) {
    return painter.fontMetrics().height() + 10;
}

void drawChip(QPainter& painter, const QRectF& rect) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(14, 16, 20, 215));
    painter.drawRoundedRect(rect, 6, 6);
}

/// Returns the width taken, with a gap.
double drawWords(QPainter& painter, const QRectF& rect, const QString& text) {
    painter.setPen(Qt::white);
    painter.drawText(rect, Qt::AlignVCenter | Qt::TextDontClip, text);
    return text.isEmpty() ? 0 : painter.fontMetrics().horizontalAdvance(text) + gap;
}

void drawKey(QPainter& painter, const QRectF& rect, const QList<QRgb>& colours) {
    QLinearGradient gradient(rect.topLeft(), rect.topRight());
    for (int i = 0; i < colours.size(); ++i)
        gradient.setColorAt(i / std::max(colours.size() - 1.0, 1.0), QColor(colours[i]));
    painter.setPen(Qt::NoPen);
    painter.setBrush(gradient);
    painter.drawRoundedRect(rect, 2.5, 2.5);
}

void drawSideName(QPainter& painter, const QRectF& side, Qt::Alignment edge, const QString& name) {
    const double room = side.width() - 2 * (margin + padding);
    const QString text = painter.fontMetrics().elidedText(name, Qt::ElideRight, static_cast<int>(room));
    if (text.size() < 2)
        return;
    QRectF chip(side.left() + margin, side.top() + margin,
                painter.fontMetrics().horizontalAdvance(text) + 2 * padding, chipHeight(painter));
    if (edge == Qt::AlignRight)
        chip.moveRight(side.right() - margin);
    drawChip(painter, chip);
    drawWords(painter, chip.translated(padding, 0), text);
}

bool contains(const Box& box, const QPoint& point) {
    return QRect(box.x, box.y, box.width, box.height).contains(point);
}

QString describeBox(const Detections& found, const QPoint& at) {
    const Detection* smallest = nullptr;
    for (const Detection& item : found.items) {
        if (contains(item.box, at) && (!smallest || item.box.size().area() < smallest->box.size().area()))
            smallest = &item;
    }
    if (!smallest)
        return {};
    const QString score =
        qIsNaN(smallest->score) ? QString() : QString(", score %1").arg(smallest->score, 0, 'f', 2);
    return qs(found.labels.at(smallest->label)) +
           QString(" %1×%2, %3%4")
               .arg(smallest->box.width)
               .arg(smallest->box.height)
               .arg(qs(counted(smallest->neighbours, "neighbour", "neighbours")))
               .arg(score);
}

/// Such as "200", or for colour "RGB 200 10 0".
QString valueAt(const Image& image, const QPoint& at) {
    const std::uint8_t* value = image.row(at.y()) + std::ptrdiff_t{at.x()} * image.channels();
    return image.channels() == 1 ? QString::number(value[0])
                                 : QString("RGB %1 %2 %3").arg(value[2]).arg(value[1]).arg(value[0]);
}

/// `side` is "A" or "B" in a comparison, and else empty.
QString describeOutput(const Result& result, const QPoint& at, const QString& side) {
    const QString name = side.isEmpty() ? "result " : side + ": ";
    const Size region = result.input.region.size();
    return match(
        result.output, [&](const Picture& picture) -> QString { return name + valueAt(picture.pixels, at); },
        [&](const Numbers& numbers) -> QString {
            if (!covers(numbers, region) || numbers.shape().area() == 1)
                return {};
            return name + qs(numbers.textAt(indexAt(numbers, region, at.x(), at.y())));
        },
        [&](const Mask& mask) -> QString {
            const bool set = mask.pixels.row(at.y())[at.x()] != 0;
            return side.isEmpty() ? (set ? "edge" : "") : name + (set ? "set" : "not set");
        },
        [&](const Detections& found) -> QString {
            const QString box = describeBox(found, at);
            return side.isEmpty() || box.isEmpty() ? box : name + box;
        },
        [](const Labels&) { return QString(); });
}

} // namespace

void drawLegend(QPainter& painter, const QRectF& area, const QList<LegendEntry>& legend) {
    const QFontMetrics metrics = painter.fontMetrics();
    QRectF chip(area.left() + margin, area.bottom() - margin - chipHeight(painter), 0, chipHeight(painter));
    for (const LegendEntry& entry : legend) {
        const double key = entry.colours.size() > 1 ? scaleWidth : keyWidth;
        const double fixed = 2 * padding + key + gap +
                             (entry.before.isEmpty() ? 0 : metrics.horizontalAdvance(entry.before) + gap);
        const QString after = metrics.elidedText(entry.after, Qt::ElideMiddle,
                                                 static_cast<int>(area.width() - 2 * margin - fixed));
        chip.setWidth(fixed + metrics.horizontalAdvance(after));
        if (chip.right() > area.right() - margin && chip.left() > area.left() + margin)
            chip.moveTo(area.left() + margin, chip.top() - chip.height() - gap);
        drawChip(painter, chip);
        QRectF rest = chip.translated(padding, 0);
        rest.translate(drawWords(painter, rest, entry.before), 0);
        drawKey(painter, {rest.left(), rest.center().y() - keyWidth / 2, key, keyWidth}, entry.colours);
        drawWords(painter, rest.translated(key + gap, 0), after);
        chip.moveLeft(chip.right() + gap);
    }
}

void drawWipe(QPainter& painter, const QRectF& area, double x, const DisplayFrame& display) {
    constexpr double gripRadius = 13;
    const QPointF grip(x, area.center().y());
    painter.fillRect(QRectF(x - 1, area.top(), 2, area.height()), Qt::white);
    painter.setPen(QColor(0, 0, 0, 90));
    painter.setBrush(Qt::white);
    painter.drawEllipse(grip, gripRadius, gripRadius);
    painter.setPen(QPen(QColor(30, 34, 42), 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    for (const double side : {-1.0, 1.0})
        painter.drawPolyline(QPolygonF({{3 * side, -4}, {7 * side, 0}, {3 * side, 4}}).translated(grip));
    drawSideName(painter, {area.topLeft(), QPointF(x, area.bottom())}, Qt::AlignRight,
                 "A: " + display.ownName);
    drawSideName(painter, {QPointF(x, area.top()), area.bottomRight()}, Qt::AlignLeft,
                 "B: " + display.otherName);
}

void drawRegionOutline(QPainter& painter, const QRectF& region) {
    const QRectF outline = QRectF(region.toRect()).adjusted(-0.5, -0.5, 0.5, 0.5);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QColor(0, 0, 0, 160));
    painter.drawRect(outline);
    painter.setPen(QPen(Qt::white, 1, Qt::DashLine));
    painter.drawRect(outline);
}

QString describePixel(const DisplayFrame& display, const QPoint& pixel) {
    const Image& picture = display.frame.picture();
    if (!contains({0, 0, picture.width(), picture.height()}, pixel))
        return {};
    QStringList parts;
    if (display.scene && contains(display.scene->result.input.region, pixel)) {
        const Scene& scene = *display.scene;
        const QPoint at = pixel - QPoint(scene.result.input.region.x, scene.result.input.region.y);
        parts += describeOutput(scene.result, at, scene.comparison ? "A" : "");
        if (scene.comparison)
            parts += describeOutput(*scene.comparison, at, "B");
        if (scene.inspection && scene.inspection->map)
            parts += QString("view %1").arg(scene.inspection->map->values.row(at.y())[at.x()]);
    }
    parts += (picture.channels() == 1 ? "gray " : "") + valueAt(picture, pixel);
    parts += QString("x %1, y %2").arg(pixel.x()).arg(pixel.y());
    parts.removeAll(QString());
    return parts.join("  ·  ");
}

} // namespace framerace::ui
