#include "gui/explore/truth/box_editor.h"

#include "engine/run/report.h"

#include <QPainter>

#include <cmath>

namespace framerace::ui {
namespace {

// In pixels of the widget.
constexpr double edgeReach = 6;
constexpr double smallestBox = 4;
constexpr double handleSide = 7;
constexpr double ringGap = 7;

/// An unlabelled picture with more detections than this starts empty.
constexpr std::size_t mostOffered = 500;

QRectF rectOf(const Area& area) {
    return {area.x, area.y, area.width, area.height};
}

/// White on a dark line, so that it shows on any picture.
void strokeTwice(QPainter& painter, Qt::PenStyle style, double weight, const std::function<void()>& shape) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(QColor(0, 0, 0, 150), weight + 2));
    shape();
    painter.setPen(QPen(Qt::white, weight, style));
    shape();
}

} // namespace

BoxEditor::BoxEditor(TruthModel& truth, Viewer& viewer) : m_truth(truth), m_viewer(viewer) {
    viewer.setTool(this);
    connect(&viewer, &Viewer::shownChanged, this, &BoxEditor::refresh);
    connect(&truth, &TruthModel::changed, this, [this] {
        m_drag.reset();
        refresh();
    });
    setParent(&viewer);
}

void BoxEditor::setEditing(bool editing) {
    m_editing = editing;
    m_drag.reset();
    select(-1);
    refresh();
}

bool BoxEditor::active() const {
    return m_editing && m_display && m_display->scene && m_truth.applies() &&
           m_display->input == m_truth.truth()->input &&
           m_display->frame.index < std::ssize(m_truth.truth()->entries);
}

void BoxEditor::refresh() {
    const DisplayFramePtr last = std::exchange(m_display, m_truth.truth() ? m_viewer.shown() : nullptr);
    const bool samePicture = last && m_display && last->input == m_display->input &&
                             last->frame.index == m_display->frame.index &&
                             last->framing == m_display->framing;
    if (samePicture && m_drag && active())
        return; // The boxes must not change under the pointer.
    m_drag.reset();
    const std::size_t count = m_boxes.size();
    m_boxes.clear();
    if (active()) {
        const TruthEntry* entry = m_truth.truth()->entryOf(m_display->frame.index);
        m_offered = entry == nullptr;
        if (entry)
            m_boxes = entry->boxesOn(m_display->scene->result.input.decoded);
        else if (const auto* found = std::get_if<Detections>(&m_display->scene->result.output);
                 found && found->items.size() <= mostOffered)
            addDetections();
    }
    if (!samePicture || m_boxes.size() != count ||
        (hasSelection() && !countsFor(m_boxes[m_selected], m_truth.truth()->label)))
        select(-1);
    if (m_mistake && m_display && !samePicture && m_display->frame.index == m_mistake->frame)
        m_viewer.reveal(m_mistake->box);
    m_viewer.update();
}

void BoxEditor::select(int box) {
    if (std::exchange(m_selected, box) != box)
        Q_EMIT selectionChanged();
    m_viewer.update();
}

void BoxEditor::commit() {
    m_truth.setBoxes(m_display->frame.index, m_boxes);
}

void BoxEditor::addDetections() {
    const Result& result = m_display->scene->result;
    const auto* found = std::get_if<Detections>(&result.output);
    if (!found)
        return;
    const InputTruth& truth = *m_truth.truth();
    const std::vector<Detection> items = inFrame(*found, result.input.region).items;
    const PictureScore score =
        scorePicture(items, truth.boxesOf(m_display->frame.index, result.input.decoded, m_display->framing),
                     truth.overlap);
    for (std::size_t index = 0; index < items.size(); ++index)
        if (score.detections[index].outcome == BoxOutcome::FalseAlarm)
            m_boxes.push_back({decodedArea(rectOf(Area::of(items[index].box))), m_truth.labelForNew()});
}

void BoxEditor::keepDetections() {
    if (!active())
        return;
    const std::size_t before = m_boxes.size();
    if (!m_offered || m_boxes.empty())
        addDetections();
    if (m_offered || m_boxes.size() > before)
        commit();
}

void BoxEditor::deleteSelected() {
    if (!active() || !hasSelection())
        return;
    m_boxes.erase(m_boxes.begin() + m_selected);
    select(-1);
    commit();
}

void BoxEditor::relabelSelected(const std::string& label) {
    if (active() && hasSelection() && std::exchange(m_boxes[m_selected].label, label) != label)
        commit();
}

void BoxEditor::toggleIgnored() {
    if (!active() || !hasSelection())
        return;
    TruthMark& mark = m_boxes[m_selected].mark;
    mark = mark == TruthMark::None ? TruthMark::Ignore : TruthMark::None;
    commit();
}

void BoxEditor::pointOut(const std::optional<Mistake>& mistake) {
    m_mistake = mistake;
    if (mistake && m_display && m_display->frame.index == mistake->frame)
        m_viewer.reveal(mistake->box);
    m_viewer.update();
}

QRectF BoxEditor::framedRect(int box) const {
    return rectOf(
        framedBoxes({m_boxes[box]}, m_display->scene->result.input.decoded, m_display->framing)[0].area);
}

QRectF BoxEditor::onScreen(const QRectF& framed) const {
    return {m_viewer.fromPicture(framed.topLeft()), m_viewer.fromPicture(framed.bottomRight())};
}

Area BoxEditor::decodedArea(const QRectF& framed) const {
    const Area area = unframed({framed.x(), framed.y(), framed.width(), framed.height()},
                               m_display->scene->result.input.decoded, m_display->framing);
    const auto whole = [](double value) { return std::round(value) + 0.0; }; // Never -0.
    return {whole(area.x), whole(area.y), std::max(whole(area.width), 1.0),
            std::max(whole(area.height), 1.0)};
}

/// The selected box's edges come first, and then the smallest box, so that one within another can be reached.
BoxEditor::Grip BoxEditor::gripAt(const QPointF& point) const {
    Grip best;
    double smallest = INFINITY;
    for (int box = 0; box < std::ssize(m_boxes); ++box) {
        const QRectF rect = onScreen(framedRect(box));
        if (!countsFor(m_boxes[box], m_truth.truth()->label) ||
            !rect.adjusted(-edgeReach, -edgeReach, edgeReach, edgeReach).contains(point))
            continue;
        const double inside = std::min({edgeReach, rect.width() / 4, rect.height() / 4});
        Grip grip{box, {}};
        grip.edges.setFlag(Qt::LeftEdge, point.x() < rect.left() + inside);
        grip.edges.setFlag(Qt::RightEdge, point.x() > rect.right() - inside);
        grip.edges.setFlag(Qt::TopEdge, point.y() < rect.top() + inside);
        grip.edges.setFlag(Qt::BottomEdge, point.y() > rect.bottom() - inside);
        if (box == m_selected && grip.edges)
            return grip;
        if (const double area = rect.width() * rect.height(); area < smallest) {
            smallest = area;
            best = grip;
        }
    }
    return best;
}

std::optional<Qt::CursorShape> BoxEditor::cursorAt(const QPointF& point,
                                                   Qt::KeyboardModifiers modifiers) const {
    if (!active())
        return std::nullopt;
    const auto [box, edges] = modifiers.testFlag(Qt::ControlModifier) ? Grip() : gripAt(point);
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (across && down)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return box < 0  ? Qt::CrossCursor
           : across ? Qt::SizeHorCursor
           : down   ? Qt::SizeVerCursor
                    : Qt::SizeAllCursor;
}

void BoxEditor::press(const QPointF& point, Qt::KeyboardModifiers modifiers) {
    const Grip grip = modifiers.testFlag(Qt::ControlModifier) ? Grip() : gripAt(point);
    const QPointF from = m_viewer.toPicture(point);
    const QRectF start = grip.box < 0 ? QRectF(from, from) : framedRect(grip.box);
    m_drag = {grip, from, start, start};
    select(grip.box);
}

void BoxEditor::move(const QPointF& point) {
    if (!m_drag)
        return;
    auto& [grip, from, start, now, moved] = *m_drag;
    moved = moved || (point - m_viewer.fromPicture(from)).manhattanLength() >= smallestBox;
    if (!moved)
        return;
    const QPointF step = m_viewer.toPicture(point) - from;
    const QRectF picture(0, 0, m_display->frame.picture().width(), m_display->frame.picture().height());
    if (grip.box >= 0 && !grip.edges) {
        now = start.translated(step);
        now.moveCenter({std::clamp(now.center().x(), 0.0, picture.right()),
                        std::clamp(now.center().y(), 0.0, picture.bottom())});
    } else {
        const Qt::Edges edges = grip.box < 0 ? Qt::RightEdge | Qt::BottomEdge : grip.edges;
        const auto along = [&](Qt::Edge edge, double distance) {
            return edges.testFlag(edge) ? distance : 0;
        };
        now = start
                  .adjusted(along(Qt::LeftEdge, step.x()), along(Qt::TopEdge, step.y()),
                            along(Qt::RightEdge, step.x()), along(Qt::BottomEdge, step.y()))
                  .normalized() &
              picture;
    }
    m_viewer.update();
}

void BoxEditor::release() {
    const std::optional<Drag> drag = std::exchange(m_drag, {});
    if (!drag)
        return;
    const QSizeF size = onScreen(drag->now).size();
    const bool carried = drag->grip.box >= 0 && !drag->grip.edges;
    if (!drag->moved || (!carried && std::min(size.width(), size.height()) < smallestBox))
        return refresh();
    if (drag->grip.box < 0) {
        m_boxes.push_back({.label = m_truth.labelForNew()});
        select(static_cast<int>(m_boxes.size()) - 1);
    }
    m_boxes[m_selected].area = decodedArea(drag->now);
    commit();
}

void BoxEditor::paint(QPainter& painter) {
    if (m_mistake && m_display && m_truth.applies() && m_display->frame.index == m_mistake->frame) {
        // It goes round the box's tag too.
        const QRectF box = onScreen(rectOf(Area::of(m_mistake->box)));
        const QFontMetrics metrics = painter.fontMetrics();
        const double tagWidth =
            metrics.horizontalAdvance(m_mistake->outcome == BoxOutcome::Miss ? "missed" : "false alarm") *
                1.05 +
            8;
        const double across = ringGap + std::max(tagWidth - box.width(), 0.0);
        const double down = ringGap + metrics.height();
        const QRectF ring = box.adjusted(-ringGap, -down, across, down);
        strokeTwice(painter, Qt::SolidLine, 2, [&] { painter.drawRoundedRect(ring, ringGap, ringGap); });
    }
    if (!active())
        return;
    for (int box = m_drag && m_drag->grip.box < 0 ? -1 : 0; box < std::ssize(m_boxes); ++box) {
        if (box >= 0 && !countsFor(m_boxes[box], m_truth.truth()->label))
            continue;
        const QRectF rect = onScreen(m_drag && m_drag->grip.box == box ? m_drag->now : framedRect(box));
        const bool settled = box < 0 || (!m_offered && m_boxes[box].mark == TruthMark::None);
        strokeTwice(painter, settled ? Qt::SolidLine : Qt::DotLine, 1.5, [&] { painter.drawRect(rect); });
        if (box < 0 || box != m_selected)
            continue;
        painter.setPen(Qt::black);
        painter.setBrush(Qt::white);
        for (const QPointF& corner : {rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()})
            painter.drawRect(
                QRectF(corner - QPointF(handleSide, handleSide) / 2, QSizeF(handleSide, handleSide)));
        if (const QString label = QString::fromStdString(m_boxes[box].label); !label.isEmpty()) {
            const QRectF tag(rect.bottomLeft() + QPointF(0, handleSide),
                             painter.fontMetrics().size(Qt::TextSingleLine, label) + QSize(8, 0));
            painter.drawRect(tag);
            painter.drawText(tag, Qt::AlignCenter | Qt::TextSingleLine, label);
        }
    }
}

} // namespace framerace::ui
