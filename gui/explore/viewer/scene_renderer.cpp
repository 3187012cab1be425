#include "gui/explore/viewer/scene_renderer.h"

#include "engine/media/image_file.h"
#include "engine/run/maps.h"
#include "engine/run/steady.h"
#include "engine/support/match.h"
#include "engine/support/text.h"
#include "gui/explore/viewer/canvas.h"
#include "gui/widgets.h"

#include <algorithm>

namespace framerace::ui {
namespace {

/// Below this zoom the picture is averaged; from it on, interpolation is smoother and much quicker.
constexpr double interpolatedZoom = 0.6;
/// From this zoom on, the picture's pixels show as squares.
constexpr double crispZoom = 4;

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

/// Two back ends must agree to the pixel, but two settings may place one object a little differently.
std::optional<BoxDifference> boxDifferenceOf(const Scene& scene) {
    if (!scene.comparison || !std::holds_alternative<Detections>(scene.result.output))
        return std::nullopt;
    const std::vector<Detection>& own = std::get<Detections>(scene.result.output).items;
    const std::vector<Detection>& other = std::get<Detections>(scene.comparison->output).items;
    const bool exact = scene.comparison->backend != scene.result.backend;
    const std::vector<int> partners = pairByOverlap(own, other, exact ? 1 : defaultOverlap, exact);
    BoxDifference difference;
    std::vector<bool> shared(other.size());
    for (std::size_t index = 0; index < own.size(); ++index) {
        const int partner = partners[index];
        // Scores do not count, since a peer may have none.
        const bool both = partner >= 0 && (!exact || other[partner].neighbours == own[index].neighbours);
        (both ? difference.both : difference.onlyOwn).push_back(own[index].box);
        if (both)
            shared[partner] = true;
    }
    for (std::size_t index = 0; index < other.size(); ++index)
        if (!shared[index])
            difference.onlyOther.push_back(other[index].box);
    return difference;
}

QList<LegendEntry> labelLegend(const Detections& found, const char* pattern, Colour overlay) {
    QList<LegendEntry> legend;
    for (int label = 0; label < std::ssize(found.labels); ++label) {
        const qint64 count = std::ranges::count(found.items, label, &Detection::label);
        legend += {{labelColour(label, overlay)}, {}, qs(found.labels[label]) + QString(pattern).arg(count)};
    }
    return legend;
}

QList<LegendEntry> backdropLegend(const std::optional<ScalarMap>& map, const Inspection* inspection,
                                  Colour overlay) {
    QList<LegendEntry> legend;
    if (map && (!map->lowLabel.empty() || !map->highLabel.empty()))
        legend += {paletteTable(map->palette).mid(1), qs(map->lowLabel), qs(map->highLabel)};
    if (inspection && inspection->boxes)
        legend += labelLegend(*inspection->boxes, ": %L1 candidates", overlay);
    return legend;
}

QList<LegendEntry> tallyLegend(const Tally& tally, bool anyMarked) {
    QList<LegendEntry> legend{
        {{outcomeColour(BoxOutcome::Hit)}, {}, qs(counted(tally.hits, "hit", "hits"))},
        {{outcomeColour(BoxOutcome::Miss)}, {}, qs(counted(tally.misses, "miss", "misses"))},
        {{outcomeColour(BoxOutcome::FalseAlarm)},
         {},
         qs(counted(tally.falseAlarms, "false alarm", "false alarms"))}};
    if (anyMarked)
        legend += {{outcomeColour(BoxOutcome::Ignored)}, {}, "ignored"};
    return legend;
}

/// Returns the legend.
QList<LegendEntry> drawBoxes(Canvas& canvas, const Detections& found, bool overCandidates,
                             const RenderRequest& request) {
    if (overCandidates) {
        canvas.drawDetections(found, 0xFFFFFF);
        return {{{0xFFFFFF}, {}, "result"}};
    }
    const DisplayFrame& display = *request.display;
    const InputTruth* truth =
        request.truth && request.truth->input == display.input ? request.truth.get() : nullptr;
    if (truth && truth->entryOf(display.frame.index)) {
        const auto boxes =
            truth->boxesOf(display.frame.index, display.scene->result.input.decoded, display.framing);
        return tallyLegend(canvas.drawScored(found, boxes, truth->overlap),
                           std::ranges::count(boxes, TruthMark::None, &TrueBox::mark) < std::ssize(boxes));
    }
    canvas.drawDetections(found, {});
    QList<LegendEntry> legend = labelLegend(found, ": %L1", request.look.overlay.colour);
    if (truth)
        legend += {{outcomeColour(BoxOutcome::Ignored)}, {}, "no true boxes here, so not scored"};
    return legend;
}

/// Returns the legend.
QList<LegendEntry> drawSide(QImage& target, const Output& output, const std::optional<ScalarMap>& map,
                            const Inspection* inspection, const RenderRequest& request,
                            const std::stop_token& stop) {
    Canvas canvas(target, request, stop);
    canvas.drawBackdrop(map, inspection, std::get_if<Detections>(&output));
    QList<LegendEntry> legend = backdropLegend(map, inspection, request.look.overlay.colour);
    match(
        output,
        [&](const Mask& mask) {
            if (!map)
                canvas.drawMask(mask);
        },
        [&](const Detections& found) {
            legend += drawBoxes(canvas, found, inspection && inspection->boxes, request);
        },
        // These two are drawn as their map, and labels have no picture.
        [](const Picture&) {}, [](const Numbers&) {}, [](const Labels&) {});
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
        m_otherSummary = scene && scene->comparison ? qs(summarise(scene->comparison->output)) : QString();
        m_boxDifference = scene ? boxDifferenceOf(*scene) : std::nullopt;
        m_ownMap = scene ? mapOf(scene->result) : std::nullopt;
        m_otherMap = scene && scene->comparison ? mapOf(*scene->comparison) : std::nullopt;
    }
    m_last = request;
}

void SceneRenderer::drawDifference(Rendering& rendering, const std::stop_token& stop) const {
    const DisplayFrame& display = *rendering.request.display;
    const Scene& scene = *display.scene;
    const Inspection* inspection = scene.inspection ? &*scene.inspection : nullptr;
    const std::optional<ScalarMap> map = inspection ? inspection->map : std::nullopt;
    Canvas canvas(rendering.own, rendering.request, stop);
    canvas.drawBackdrop(map, inspection, nullptr);
    const auto drawMaps = [&] {
        if (m_ownMap && m_otherMap)
            canvas.drawDifference(m_ownMap->values, m_otherMap->values, false);
    };
    match(
        scene.result.output,
        [&](const Mask& mask) {
            canvas.drawDifference(mask.pixels, std::get<Mask>(scene.comparison->output).pixels, true);
        },
        [&](const Detections&) { canvas.drawDifference(m_boxDifference.value_or(BoxDifference())); },
        [&](const Picture&) { drawMaps(); }, [&](const Numbers&) { drawMaps(); }, [](const Labels&) {});
    if (m_ownMap && m_otherMap)
        rendering.legend = {{{onlyOwnColour}, {}, "brighter in A: " + display.ownName},
                            {{onlyOtherColour}, {}, "brighter in B: " + display.otherName}};
    else
        rendering.legend = {{{sharedColour}, {}, "both"},
                            {{onlyOwnColour}, {}, "only A: " + display.ownName},
                            {{onlyOtherColour}, {}, "only B: " + display.otherName}};
    rendering.legend += backdropLegend(map, inspection, rendering.request.look.overlay.colour);
}

Rendering SceneRenderer::render(const RenderRequest& request, std::stop_token stop) {
    adopt(request, stop);
    Rendering rendering{.request = request,
                        .own = m_picture,
                        .summary = m_summary,
                        .otherSummary = m_otherSummary,
                        .boxDifference = m_boxDifference};
    const DisplayFrame& display = *request.display;
    if (!display.scene || !display.frame.hasPicture())
        return rendering;
    const Scene& scene = *display.scene;
    if (scene.comparison && request.look.compareMode == CompareMode::Difference) {
        drawDifference(rendering, stop);
        return rendering;
    }
    const Inspection* inspection = scene.inspection ? &*scene.inspection : nullptr;
    const std::optional<ScalarMap>& map = inspection && inspection->map ? inspection->map : m_ownMap;
    rendering.legend = drawSide(rendering.own, scene.result.output, map, inspection, request, stop);
    if (scene.comparison) {
        rendering.other = m_picture;
        drawSide(rendering.other, scene.comparison->output, m_otherMap, nullptr, request, stop);
    }
    return rendering;
}

} // namespace framerace::ui
