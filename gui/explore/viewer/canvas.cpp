#include "gui/explore/viewer/canvas.h"

#include "engine/run/report.h"
#include "engine/support/text.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framerace::ui {
namespace {

/// More boxes than this are drawn thin and without labels.
constexpr std::size_t crowd = 200;
/// Up to this many boxes get their whole label, even if it is wider than they are.
constexpr std::size_t handful = 4;
constexpr double outsideRegionDimming = 0.45;
constexpr int tagPadding = 4;

QRgb heatColour(int value) {
    static const QColor stops[] = {0x2C115FU, 0x721F81U, 0xB73779U, 0xF1605DU, 0xFEB078U, 0xFCFDBFU};
    const double position = (value - 1) / 255.0 * (std::size(stops) - 1);
    const QColor& low = stops[static_cast<int>(position)];
    const QColor& high = stops[static_cast<int>(position) + 1];
    const auto mix = [share = position - std::floor(position)](int from, int to) {
        return qRound(std::lerp(from, to, share));
    };
    // Low values let the picture through, so that one can see what the high ones lie on.
    return qRgba(mix(low.red(), high.red()), mix(low.green(), high.green()), mix(low.blue(), high.blue()),
                 std::min(60 + value, 255));
}

QList<QRgb> coverageTable(QRgb colour) {
    QList<QRgb> table;
    for (int alpha = 0; alpha < 256; ++alpha)
        table += qRgba(qRed(colour), qGreen(colour), qBlue(colour), alpha);
    return table;
}

/// A mask of where `values` is the higher of the two, in any channel.
Image above(const Image& values, const Image& other) {
    Image mask(values.size(), 1);
    if (values.channels() == 1) {
        std::transform(values.data(), values.data() + values.bytes(), other.data(), mask.data(),
                       [](std::uint8_t a, std::uint8_t b) { return a > b ? 255 : 0; });
        return mask;
    }
    const std::uint8_t* a = values.data();
    const std::uint8_t* b = other.data();
    for (std::size_t pixel = 0; pixel < mask.bytes(); ++pixel, a += 3, b += 3)
        mask.data()[pixel] = a[0] > b[0] || a[1] > b[1] || a[2] > b[2] ? 255 : 0;
    return mask;
}

/// From the fullest to the shortest. A bare number would be taken for the object's own.
QStringList tagsOf(const Detections& found, std::size_t index) {
    const Detection& item = found.items[index];
    const QString name = qs(found.labels.at(item.label));
    if (found.tracks)
        return {QString("#%1").arg((*found.tracks)[index].id)};
    if (item.neighbours == 0)
        return {name};
    const QString neighbours = qs(counted(item.neighbours, "neighbour", "neighbours"));
    return {found.labels.size() > 1 ? name + " · " + neighbours : neighbours, neighbours};
}

} // namespace

QRgb outcomeColour(BoxOutcome outcome) {
    constexpr QRgb colours[] = {0x00E5A0, 0xFFC933, 0xFF4DA6, 0xB4BCC8};
    return colours[static_cast<int>(outcome)];
}

QList<QRgb> paletteTable(Palette palette) {
    QList<QRgb> table{palette == Palette::Heat ? qRgba(0, 0, 0, 0) : qRgb(0, 0, 0)};
    for (int value = 1; value < 256; ++value) {
        if (palette == Palette::Gray)
            table += qRgb(value, value, value);
        else if (palette == Palette::Heat)
            table += heatColour(value);
        else
            table += QColor::fromHsv((value - 1) * 360 / 255, 200, 255).rgb();
    }
    return table;
}

Canvas::Canvas(QImage& target, const RenderRequest& request, std::stop_token stop)
    : m_painter(&target), m_request(request), m_placement(request.placement), m_stop(std::move(stop)) {
    const Box& region = request.display->scene->result.input.region;
    m_placement.x += region.x * m_placement.scale;
    m_placement.y += region.y * m_placement.scale;
    m_region = QRectF(m_placement.x, m_placement.y, region.width * m_placement.scale,
                      region.height * m_placement.scale)
                   .toAlignedRect() &
               target.rect();
    shade(QRegion(target.rect()) - m_region, 1 - (1 - dimming()) * (1 - outsideRegionDimming));
    m_painter.setFont(scaledFont(request.font, 0.9 * request.pixelRatio, true));
}

double Canvas::dimming() const {
    return m_request.display->showsOnlyBoxes() ? m_request.look.boxDimming : m_request.look.dimming;
}

QRect Canvas::place(const Area& area) const {
    const double scale = m_placement.scale;
    return QRectF(m_placement.x + area.x * scale, m_placement.y + area.y * scale, area.width * scale,
                  area.height * scale)
        .toRect();
}

void Canvas::shade(const QRegion& area, double amount) {
    for (const QRect& part : area)
        m_painter.fillRect(part, withAlpha(Qt::black, amount));
}

void Canvas::drawBackdrop(const std::optional<ScalarMap>& map, const Inspection* inspection,
                          const Detections* bright) {
    QRegion area(m_region);
    if (bright && !map && bright->items.size() <= crowd)
        for (const Detection& item : bright->items)
            area -= place(Area::of(item.box));
    shade(area, dimming());
    m_painter.setOpacity(overlay().opacity);
    if (map) {
        const bool mixable = map->palette != Palette::Cyclic && m_placement.scale < 1;
        const Filter mixing = map->palette == Palette::Gray ? Filter::Area : Filter::Peak;
        drawLayer(resample(map->values.view(), m_placement, mixable ? mixing : Filter::Nearest, m_stop),
                  paletteTable(map->palette));
    }
    if (inspection && inspection->boxes)
        for (const Detection& item : inspection->boxes->items)
            drawBox(place(Area::of(item.box)), labelColour(item.label, overlay().colour), Line::Thin);
}

void Canvas::drawMask(const Mask& mask) {
    drawLayer(resample(mask.pixels.view(), m_placement, Filter::Lines, m_stop),
              coverageTable(overlay().colour));
}

void Canvas::drawDetections(const Detections& found, std::optional<QRgb> colour) {
    const std::size_t count = found.items.size();
    const auto colourOf = [&](const Detection& item) {
        return colour.value_or(labelColour(item.label, overlay().colour));
    };
    for (std::size_t index = 0; index < count; ++index) {
        const bool bridged = found.tracks && (*found.tracks)[index].bridged;
        drawBox(place(Area::of(found.items[index].box)), colourOf(found.items[index]),
                count > crowd ? Line::Thin
                : bridged     ? Line::Dashed
                              : Line::Solid);
    }
    for (std::size_t index = 0; index < count && count <= crowd; ++index) {
        const QRect rect = place(Area::of(found.items[index].box));
        drawTag(rect, tagsOf(found, index),
                count <= handful || found.tracks ? m_painter.device()->width() : rect.width(),
                colourOf(found.items[index]));
    }
}

Tally Canvas::drawScored(const Detections& found, const std::vector<TrueBox>& truth, double overlap) {
    const Box& region = m_request.display->scene->result.input.region;
    const PictureScore score = scorePicture(inFrame(found, region).items, truth, overlap);
    const bool many = found.items.size() + truth.size() > crowd;
    std::vector<std::pair<QRect, BoxOutcome>> mistakes;
    // A true box is dashed and a detection solid. One that was hit is thin, and shows how close the hit is.
    for (std::size_t index = 0; index < truth.size(); ++index) {
        const Area& area = truth[index].area;
        const QRect rect = place({area.x - region.x, area.y - region.y, area.width, area.height});
        const BoxOutcome outcome = score.trueBoxes[index];
        drawBox(rect, outcome == BoxOutcome::Hit ? 0xFFFFFF : outcomeColour(outcome),
                outcome == BoxOutcome::Hit ? Line::Thin : Line::Dashed);
        if (outcome == BoxOutcome::Miss)
            mistakes.emplace_back(rect, outcome);
    }
    for (std::size_t index = 0; index < found.items.size(); ++index) {
        const QRect rect = place(Area::of(found.items[index].box));
        const BoxOutcome outcome = score.detections[index].outcome;
        drawBox(rect, outcomeColour(outcome), many ? Line::Thin : Line::Solid);
        if (outcome == BoxOutcome::FalseAlarm)
            mistakes.emplace_back(rect, outcome);
    }
    // The two often lie on one object, so their tags go on different sides.
    if (!many)
        for (const auto& [rect, outcome] : mistakes)
            drawTag(rect, {outcome == BoxOutcome::Miss ? "missed" : "false alarm"},
                    mistakes.size() <= 2 * handful ? m_painter.device()->width() : rect.width(),
                    outcomeColour(outcome), outcome == BoxOutcome::FalseAlarm);
    return score.tally;
}

void Canvas::drawDifference(const BoxDifference& difference) {
    m_painter.setOpacity(1);
    for (const auto& [boxes, colour] : {std::pair(&difference.both, sharedColour),
                                        {&difference.onlyOwn, onlyOwnColour},
                                        {&difference.onlyOther, onlyOtherColour}})
        for (const Box& box : *boxes)
            drawBox(place(Area::of(box)), colour, boxes->size() > crowd ? Line::Thin : Line::Solid);
}

void Canvas::drawDifference(const Image& own, const Image& other, bool showShared) {
    m_painter.setOpacity(1);
    const Image onlyOwn = above(own, other);
    const Image onlyOther = above(other, own);
    const DifferenceLayers layers = resampleDifference(showShared ? own.view() : ImageView(), onlyOwn.view(),
                                                       onlyOther.view(), m_placement, m_stop);
    drawLayer(layers.shared, coverageTable(sharedColour));
    drawLayer(layers.onlyOwn, coverageTable(onlyOwnColour));
    drawLayer(layers.onlyOther, coverageTable(onlyOtherColour));
    circleIfFew(onlyOwn, onlyOwnColour);
    circleIfFew(onlyOther, onlyOtherColour);
}

void Canvas::circleIfFew(const Image& mask, QRgb colour) {
    constexpr std::size_t few = 16;
    constexpr double smallestRadius = 9;
    std::vector<QPointF> centres;
    for (int y = 0; y < mask.height(); ++y) {
        const std::uint8_t* row = mask.row(y);
        if (std::reduce(row, row + mask.width(), std::uint8_t{0}, std::bit_or()) == 0)
            continue;
        for (int x = 0; x < mask.width(); ++x)
            if (row[x] != 0)
                centres.emplace_back(m_placement.x + (x + 0.5) * m_placement.scale,
                                     m_placement.y + (y + 0.5) * m_placement.scale);
        if (centres.size() > few)
            return;
    }
    const double radius = smallestRadius * m_request.pixelRatio + m_placement.scale;
    m_painter.save();
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.setPen(QPen(QColor(colour), 2 * m_request.pixelRatio));
    for (const QPointF& centre : centres)
        m_painter.drawEllipse(centre, radius, radius);
    m_painter.restore();
}

void Canvas::drawLayer(Image placed, const QList<QRgb>& table) {
    QImage layer(placed.data(), placed.width(), placed.height(), static_cast<qsizetype>(placed.stride()),
                 placed.channels() == 3 ? QImage::Format_BGR888 : QImage::Format_Indexed8);
    if (placed.channels() == 1)
        layer.setColorTable(table);
    if (!m_region.isEmpty())
        m_painter.drawImage(m_region.topLeft(), layer, m_region);
}

void Canvas::drawBox(const QRect& rect, QRgb colour, Line line) {
    throwIfStopped(m_stop);
    const int weight = qRound((line == Line::Thin ? 1 : 2) * m_request.pixelRatio);
    if (line != Line::Thin)
        drawOutline(rect.adjusted(-1, -1, 1, 1), weight + 2, withAlpha(Qt::black, 0.45));
    if (line != Line::Dashed)
        return drawOutline(rect, weight, withAlpha(QColor(colour), line == Line::Thin ? 0.7 : 1));
    const double inset = weight / 2.0;
    QPen pen(QColor(colour), weight, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin);
    pen.setDashPattern({3, 1.5});
    m_painter.setPen(pen);
    // Cut to the canvas, since zoomed in a side can have millions of dashes.
    const QRect nearby = m_painter.viewport().adjusted(-2 * weight, -2 * weight, 2 * weight, 2 * weight);
    if (rect.intersects(nearby))
        m_painter.drawRect(QRectF(rect & nearby).adjusted(inset, inset, -inset, -inset));
}

/// Four fills are much quicker than a stroke, which counts with 100,000 candidates.
void Canvas::drawOutline(const QRect& rect, int weight, const QColor& colour) {
    const int side = std::max(rect.height() - 2 * weight, 0);
    m_painter.fillRect(rect.x(), rect.y(), rect.width(), weight, colour);
    m_painter.fillRect(rect.x(), rect.bottom() + 1 - weight, rect.width(), weight, colour);
    m_painter.fillRect(rect.x(), rect.y() + weight, weight, side, colour);
    m_painter.fillRect(rect.right() + 1 - weight, rect.y() + weight, weight, side, colour);
}

void Canvas::drawTag(const QRect& box, const QStringList& texts, int room, QRgb colour, bool below) {
    const QFontMetrics metrics = m_painter.fontMetrics();
    for (const QString& text : texts) {
        QRect tag(box.x(), 0, metrics.horizontalAdvance(text) + qRound(2 * tagPadding * m_request.pixelRatio),
                  metrics.height() + 2);
        if (tag.width() > room)
            continue;
        tag.moveTop(box.y() >= tag.height() || box.y() < 0 ? box.y() - tag.height() : box.y());
        if (below && box.bottom() + tag.height() <= m_painter.viewport().bottom())
            tag.moveTop(box.bottom() + 1);
        if (const int edge = m_painter.viewport().right(); box.x() < edge && tag.right() > edge)
            tag.moveRight(edge);
        m_painter.fillRect(tag, QColor(colour));
        m_painter.setPen(qGray(colour) > 110 ? Qt::black : Qt::white);
        m_painter.drawText(tag, Qt::AlignCenter, text);
        return;
    }
}

} // namespace framerace::ui
