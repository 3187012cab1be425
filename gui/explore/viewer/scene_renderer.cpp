#include "gui/explore/viewer/scene_renderer.h"

#include "engine/media/image_file.h"
#include "engine/run/maps.h"
#include "engine/support/match.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace framerace::ui {
namespace {

/// Below this zoom the picture is averaged; from it on, interpolation is smoother and much quicker.
constexpr double interpolatedZoom = 0.6;
/// From this zoom on, the picture's pixels show as squares.
constexpr double crispZoom = 4;
/// More boxes than this are drawn thin and without labels.
constexpr std::size_t crowd = 200;
/// Up to this many boxes get their whole label, even if it is wider than they are.
constexpr std::size_t handful = 4;
/// Among more, a label would hide more than it tells on a box narrower than this on the screen.
constexpr double smallestLabelled = 40;
constexpr double outsideRegionDimming = 0.45;
constexpr QRgb sharedColour = 0x8A93A3;
constexpr QRgb onlyOwnColour = 0xFF5A36;
constexpr QRgb onlyOtherColour = 0x35B8FF;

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

QList<QRgb> coverageTable(QRgb colour) {
    QList<QRgb> table;
    for (int alpha = 0; alpha < 256; ++alpha)
        table += qRgba(qRed(colour), qGreen(colour), qBlue(colour), alpha);
    return table;
}

/// A mask of where `values` is the higher of the two.
Image above(const Image& values, const Image& other) {
    Image mask(values.size(), 1);
    std::transform(values.data(), values.data() + values.bytes(), other.data(), mask.data(),
                   [](std::uint8_t a, std::uint8_t b) { return a > b ? 255 : 0; });
    return mask;
}

/// The boxes of `all` that `other` lacks. Scores do not count, since a peer may have none.
std::vector<Detection> without(std::vector<Detection> all, std::vector<Detection> other) {
    const auto key = [](const Detection& item) { return std::tuple(item.box, item.label, item.neighbours); };
    std::ranges::sort(all, {}, key);
    std::ranges::sort(other, {}, key);
    std::vector<Detection> rest;
    std::ranges::set_difference(all, other, std::back_inserter(rest), {}, key, key);
    return rest;
}

QImage placePicture(const RenderRequest& request, std::stop_token stop) {
    const Image& picture = request.display->frame.picture();
    const Placement& placement = request.placement;
    if (placement.scale < interpolatedZoom || placement.scale >= crispZoom * request.pixelRatio)
        return toQImage(resample(picture.view(), placement, Filter::Area, std::move(stop)))
            .convertToFormat(QImage::Format_RGB32);

    QImage canvas(placement.canvas.width, placement.canvas.height, QImage::Format_RGB32);
    if (canvas.isNull())
        throw std::bad_alloc();
    canvas.fill(Qt::black);
    const QTransform toCanvas(placement.scale, 0, 0, placement.scale, placement.x, placement.y);
    const QImage whole = toQImage(picture);
    const QRect visible = toCanvas.inverted().mapRect(canvas.rect()).adjusted(-2, -2, 2, 2) & whole.rect();
    QPainter painter(&canvas);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setTransform(toCanvas);
    painter.drawImage(visible.topLeft(), whole.copy(visible).convertToFormat(QImage::Format_RGB32));
    painter.end();
    return canvas;
}

/// Draws the layers of one side onto a copy of the picture. Coordinates are device pixels.
class Canvas {
public:
    Canvas(QImage& target, const RenderRequest& request, std::stop_token stop)
        : m_painter(&target), m_request(request), m_placement(request.placement), m_stop(std::move(stop)) {
        const Box& region = request.display->scene->result.input.region;
        m_placement.x += region.x * m_placement.scale;
        m_placement.y += region.y * m_placement.scale;
        m_region = place({0, 0, region.width, region.height}).toAlignedRect() & target.rect();
        shade(QRegion(target.rect()) - m_region, 1 - (1 - request.look.dimming) * (1 - outsideRegionDimming));
        m_painter.setFont(scaledFont(request.font, 0.9 * request.pixelRatio, true));
    }

    void drawOutput(const Output& output, const std::optional<ScalarMap>& map, const Inspection* inspection) {
        const auto* detections = std::get_if<Detections>(&output);
        dim(map ? nullptr : detections);
        m_painter.setOpacity(overlay().opacity);
        if (map)
            drawMap(*map);

        const bool candidates = inspection && inspection->boxes;
        if (candidates)
            drawBoxes(inspection->boxes->items, {}, true);
        const auto colour = candidates ? std::optional<QRgb>(0xFFFFFF) : std::nullopt;
        match(
            output,
            [&](const Mask& mask) {
                if (!map)
                    drawLayer(mask.pixels, Filter::Lines, coverageTable(overlay().colour));
            },
            [&](const Detections& found) {
                drawBoxes(found.items, colour, false);
                drawLabels(found, colour);
            },
            // These two are drawn as their map, and labels have no picture.
            [](const Picture&) {}, [](const Numbers&) {}, [](const Labels&) {});
    }

    void drawDifference(const Output& own, const Output& other) {
        dim(nullptr);
        match(
            own,
            [&](const Mask& mask) {
                const Image& theirs = std::get<Mask>(other).pixels;
                drawLayer(mask.pixels, Filter::Lines, coverageTable(sharedColour));
                drawLayer(above(mask.pixels, theirs), Filter::Peak, coverageTable(onlyOwnColour));
                drawLayer(above(theirs, mask.pixels), Filter::Peak, coverageTable(onlyOtherColour));
            },
            [&](const Detections& found) {
                const std::vector<Detection>& theirs = std::get<Detections>(other).items;
                drawBoxes(found.items, sharedColour, false);
                drawBoxes(without(found.items, theirs), onlyOwnColour, false);
                drawBoxes(without(theirs, found.items), onlyOtherColour, false);
            },
            // These two are compared by their maps, and labels have no picture.
            [](const Picture&) {}, [](const Numbers&) {}, [](const Labels&) {});
    }

    void drawDifference(const Image& own, const Image& other) {
        dim(nullptr);
        drawLayer(above(own, other), Filter::Peak, coverageTable(onlyOwnColour));
        drawLayer(above(other, own), Filter::Peak, coverageTable(onlyOtherColour));
    }

private:
    const OverlayStyle& overlay() const { return m_request.look.overlay; }

    QRectF place(const Box& box) const {
        const double scale = m_placement.scale;
        return {m_placement.x + box.x * scale, m_placement.y + box.y * scale, box.width * scale,
                box.height * scale};
    }

    void shade(const QRegion& area, double amount) {
        for (const QRect& part : area)
            m_painter.fillRect(part, withAlpha(Qt::black, amount));
    }

    /// What a detector found stays bright.
    void dim(const Detections* found) {
        QRegion area(m_region);
        if (found && found->items.size() <= crowd) {
            for (const Detection& item : found->items)
                area -= place(item.box).toRect();
        }
        shade(area, m_request.look.dimming);
    }

    void drawLayer(const Image& values, Filter filter, const QList<QRgb>& table) {
        Image placed = resample(values.view(), m_placement, filter, m_stop);
        QImage layer(placed.data(), placed.width(), placed.height(), placed.width(), QImage::Format_Indexed8);
        layer.setColorTable(table);
        if (!m_region.isEmpty())
            m_painter.drawImage(m_region.topLeft(), layer, m_region);
    }

    void drawMap(const ScalarMap& map) {
        const bool mixable = map.palette != Palette::Cyclic && m_placement.scale < 1;
        const Filter mixing = map.palette == Palette::Gray ? Filter::Area : Filter::Peak;
        drawLayer(map.values, mixable ? mixing : Filter::Nearest, paletteTable(map.palette));
    }

    QColor colourOf(const Detection& item, std::optional<QRgb> colour) const {
        return {colour.value_or(labelColour(item.label, overlay().colour))};
    }

    void drawBoxes(const std::vector<Detection>& items, std::optional<QRgb> colour, bool thin) {
        thin = thin || items.size() > crowd;
        const int weight = qRound((thin ? 1 : 2) * m_request.pixelRatio);
        for (const Detection& item : items) {
            throwIfStopped(m_stop);
            const QRect rect = place(item.box).toRect();
            if (!thin)
                drawOutline(rect.adjusted(-1, -1, 1, 1), weight + 2, withAlpha(Qt::black, 0.35));
            drawOutline(rect, weight, withAlpha(colourOf(item, colour), thin ? 0.7 : 1));
        }
    }

    /// Four fills are much quicker than a stroke, which counts with 100,000 candidates.
    void drawOutline(const QRect& rect, int weight, const QColor& colour) {
        const int side = std::max(rect.height() - 2 * weight, 0);
        m_painter.fillRect(rect.x(), rect.y(), rect.width(), weight, colour);
        m_painter.fillRect(rect.x(), rect.bottom() + 1 - weight, rect.width(), weight, colour);
        m_painter.fillRect(rect.x(), rect.y() + weight, weight, side, colour);
        m_painter.fillRect(rect.right() + 1 - weight, rect.y() + weight, weight, side, colour);
    }

    void drawLabels(const Detections& found, std::optional<QRgb> colour) {
        if (found.items.size() > crowd)
            return;
        const QFontMetrics metrics = m_painter.fontMetrics();
        const int padding = qRound(4 * m_request.pixelRatio);
        const bool few = found.items.size() <= handful;
        for (const Detection& item : found.items) {
            const QRect rect = place(item.box).toRect();
            const QString text = labelText(found, item, metrics,
                                           few ? m_painter.device()->width() : rect.width() - 2 * padding);
            if (!few && (text.isEmpty() || rect.width() < smallestLabelled * m_request.pixelRatio))
                continue;
            QRect tag(rect.x(), 0, metrics.horizontalAdvance(text) + 2 * padding, metrics.height() + 2);
            tag.moveTop(rect.y() >= tag.height() || rect.y() < 0 ? rect.y() - tag.height() : rect.y());
            const QColor fill = colourOf(item, colour);
            m_painter.fillRect(tag, fill);
            m_painter.setPen(qGray(fill.rgb()) > 110 ? Qt::black : Qt::white);
            m_painter.drawText(tag, Qt::AlignCenter, text);
        }
    }

    /// The model's name and the neighbours, or as much of that as fits on the box.
    static QString labelText(const Detections& found, const Detection& item, const QFontMetrics& metrics,
                             int room) {
        const QString count = item.neighbours > 0 ? QString::number(item.neighbours) : QString();
        const QString tail = count.isEmpty() ? count : " · " + count;
        const int nameRoom = room - metrics.horizontalAdvance(tail);
        const QString name = qs(found.labels.at(item.label));
        if (nameRoom >= std::min(metrics.horizontalAdvance(name), 7 * metrics.averageCharWidth()))
            return metrics.elidedText(name, Qt::ElideRight, nameRoom + 1) + tail;
        return metrics.horizontalAdvance(count) <= room ? count : QString();
    }

    QPainter m_painter;
    const RenderRequest& m_request;
    Placement m_placement; ///< Of the region of interest, to which outputs are relative.
    QRect m_region;
    std::stop_token m_stop;
};

QList<LegendEntry> outputLegend(const Scene& scene, const std::optional<ScalarMap>& map,
                                const OverlayStyle& overlay) {
    QList<LegendEntry> legend;
    const Inspection* inspection = scene.inspection ? &*scene.inspection : nullptr;
    if (map && (!map->lowLabel.empty() || !map->highLabel.empty()))
        legend += {paletteTable(map->palette).mid(1), qs(map->lowLabel), qs(map->highLabel)};
    const bool candidates = inspection && inspection->boxes;
    const auto* found = candidates ? &*inspection->boxes : std::get_if<Detections>(&scene.result.output);
    for (int label = 0; found && label < std::ssize(found->labels); ++label) {
        const qint64 count = std::ranges::count(found->items, label, &Detection::label);
        legend += {{labelColour(label, overlay.colour)},
                   {},
                   qs(found->labels[label]) + QString(candidates ? ": %L1 candidates" : ": %L1").arg(count)};
    }
    if (candidates)
        legend += {{0xFFFFFF}, {}, "result"};
    return legend;
}

} // namespace

void SceneRenderer::adopt(const RenderRequest& request, std::stop_token stop) {
    const DisplayFrame& display = *request.display;
    // m_last keeps its pixels alive, so the same address means the same picture.
    if (!display.frame.hasPicture()) {
        m_picture = {};
    } else if (!m_last.display || m_last.display->frame.picture().data() != display.frame.picture().data() ||
               m_last.placement != request.placement || m_last.pixelRatio != request.pixelRatio) {
        m_picture = placePicture(request, std::move(stop));
    }
    if (const Scene* scene = display.scene.get(); m_last.display != request.display) {
        m_summary = scene ? qs(summarise(scene->result.output)) : QString();
        m_ownMap = scene ? mapOf(scene->result) : std::nullopt;
        m_otherMap = scene && scene->comparison ? mapOf(*scene->comparison) : std::nullopt;
    }
    m_last = request;
}

Rendering SceneRenderer::render(const RenderRequest& request, std::stop_token stop) {
    adopt(request, stop);
    Rendering rendering{.request = request, .own = m_picture, .summary = m_summary};
    const DisplayFrame& display = *request.display;
    if (!display.scene || !display.frame.hasPicture())
        return rendering;
    const Scene& scene = *display.scene;
    if (scene.comparison && request.look.compareMode == CompareMode::Difference) {
        if (m_ownMap && m_otherMap) {
            Canvas(rendering.own, request, stop).drawDifference(m_ownMap->values, m_otherMap->values);
            rendering.legend = {{{onlyOwnColour}, {}, "brighter in A: " + display.ownName},
                                {{onlyOtherColour}, {}, "brighter in B: " + display.otherName}};
            return rendering;
        }
        Canvas(rendering.own, request, stop).drawDifference(scene.result.output, scene.comparison->output);
        rendering.legend = {{{sharedColour}, {}, "both"},
                            {{onlyOwnColour}, {}, "only A: " + display.ownName},
                            {{onlyOtherColour}, {}, "only B: " + display.otherName}};
        return rendering;
    }
    const Inspection* inspection = scene.inspection ? &*scene.inspection : nullptr;
    const std::optional<ScalarMap>& map = inspection && inspection->map ? inspection->map : m_ownMap;
    Canvas(rendering.own, request, stop).drawOutput(scene.result.output, map, inspection);
    if (scene.comparison) {
        rendering.other = m_picture;
        Canvas(rendering.other, request, stop).drawOutput(scene.comparison->output, m_otherMap, nullptr);
    }
    rendering.legend = outputLegend(scene, map, request.look.overlay);
    return rendering;
}

} // namespace framerace::ui
