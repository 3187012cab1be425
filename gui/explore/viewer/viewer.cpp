#include "gui/explore/viewer/viewer.h"

#include "gui/explore/viewer/viewer_marks.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace framerace::ui {
namespace {

constexpr double fitMargin = 12;
constexpr double largestScale = 64;
constexpr double zoomPerNotch = 1.25;
constexpr double wipeReach = 14;
constexpr double smallestDrag = 4;

/// Centres a picture that is smaller than the widget, and keeps a larger one from leaving it.
double confine(double origin, double picture, double widget) {
    if (picture <= widget)
        return (widget - picture) / 2;
    return std::clamp(origin, widget - picture - fitMargin, fitMargin);
}

} // namespace

Viewer::Viewer() {
    setMouseTracking(true);
    setFocusPolicy(Qt::ClickFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(240, 160);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setAccessibleName("Picture with overlay");
}

void Viewer::setFrame(const DisplayFramePtr& display) {
    const bool alike = m_latest && m_latest->input == display->input &&
                       m_latest->frame.picture().size() == display->frame.picture().size();
    m_background.discard(std::exchange(m_latest, display));
    if (alike)
        requestRendering();
    else
        fit();
}

void Viewer::setLook(const Look& look) {
    m_look = look;
    requestRendering();
}

void Viewer::setTruth(std::shared_ptr<const InputTruth> truth) {
    m_background.discard(std::exchange(m_truth, std::move(truth)));
    requestRendering();
}

void Viewer::reveal(const Box& box) {
    if (const QRectF placed = fromPicture(box); !QRectF(rect()).contains(placed))
        setView(m_scale, m_origin + QRectF(rect()).center() - placed.center());
}

void Viewer::setDrawingRegion(bool drawing) {
    m_drawingRegion = drawing;
    setCursor(drawing ? Qt::CrossCursor : Qt::ArrowCursor);
}

void Viewer::setZoom(double zoom) {
    zoomAbout(zoom / devicePixelRatioF(), QRectF(rect()).center());
}

void Viewer::fit() {
    m_fitted = true;
    if (m_latest)
        setView(fittingScale(), {});
}

QSizeF Viewer::pictureSize() const {
    return m_latest ? QSizeF(m_latest->frame.picture().width(), m_latest->frame.picture().height())
                    : QSizeF();
}

QRectF Viewer::fromPicture(const Box& box) const {
    return {fromPicture(QPointF(box.x, box.y)), QSizeF(box.width, box.height) * m_scale};
}

QRectF Viewer::visiblePicture() const {
    return QRectF(m_origin, pictureSize() * m_scale) & QRectF(rect());
}

double Viewer::wipePosition() const {
    return std::round(visiblePicture().left() + m_wipe * visiblePicture().width());
}

double Viewer::fittingScale() const {
    return std::min({std::max(width() - 2 * fitMargin, 1.0) / pictureSize().width(),
                     std::max(height() - 2 * fitMargin, 1.0) / pictureSize().height(), largestScale});
}

void Viewer::zoomAbout(double scale, const QPointF& anchor) {
    if (!m_latest)
        return;
    m_fitted = false;
    scale = std::clamp(scale, std::min(fittingScale() / 2, 1 / devicePixelRatioF()), largestScale);
    setView(scale, anchor - toPicture(anchor) * scale);
}

void Viewer::setView(double scale, QPointF origin) {
    const double ratio = devicePixelRatioF();
    const QSizeF extent = pictureSize() * scale;
    m_scale = scale;
    m_origin = {std::round(confine(origin.x(), extent.width(), width()) * ratio) / ratio,
                std::round(confine(origin.y(), extent.height(), height()) * ratio) / ratio};
    requestRendering();
    update();
    Q_EMIT zoomChanged();
}

void Viewer::requestRendering() {
    m_outdated = m_working;
    if (m_working || !m_latest)
        return;
    const double ratio = devicePixelRatioF();
    const QRectF visible = visiblePicture();
    const Size canvas{std::max(qRound(visible.width() * ratio), 1),
                      std::max(qRound(visible.height() * ratio), 1)};
    const QPointF corner = (m_origin - visible.topLeft()) * ratio;
    const RenderRequest request{
        m_latest, m_look, {canvas, zoom(), std::round(corner.x()), std::round(corner.y())},
        ratio,    font(), m_truth};
    m_working = true;
    m_background.run([this, request](std::stop_token stop) { return m_renderer.render(request, stop); },
                     [this](const Rendering& rendering) { adopt(rendering); },
                     [this](const QString& message) {
                         finishRendering();
                         Q_EMIT failed("Cannot draw the picture: " + message);
                     });
}

void Viewer::finishRendering() {
    m_working = false;
    if (m_outdated)
        requestRendering();
}

void Viewer::adopt(const Rendering& rendering) {
    DisplayFramePtr previous = shown();
    const bool another = previous != rendering.request.display;
    m_rendering = rendering;
    finishRendering();
    m_background.discard(std::move(previous));
    update();
    if (another) {
        m_unpainted = true;
        updateReadOut();
        Q_EMIT shownChanged();
    }
}

void Viewer::drawRendered(QPainter& painter, const QImage& image) const {
    const Placement& placement = m_rendering.request.placement;
    const QPointF corner = fromPicture(QPointF(-placement.x, -placement.y) / placement.scale);
    painter.drawImage(QRectF(corner, QSizeF(image.size()) * m_scale / placement.scale), image);
}

void Viewer::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().dark());
    const DisplayFramePtr display = shown();
    if (!display || !display->frame.hasPicture())
        return;
    if (m_rendering.request.pixelRatio != devicePixelRatioF() && !m_working) // Moved to another screen.
        QMetaObject::invokeMethod(
            this, [this] { setView(m_scale, m_origin); }, Qt::QueuedConnection);
    // The view is already fitted to a picture of another size, which is about to be rendered.
    if (display->frame.picture().size() != m_latest->frame.picture().size())
        return;
    drawRendered(painter, m_rendering.own);
    if (!m_rendering.other.isNull()) {
        painter.setClipRect(QRectF(wipePosition(), 0, width(), height()));
        drawRendered(painter, m_rendering.other);
        painter.setClipping(false);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF nearby = rect().adjusted(-2, -2, 2, 2);
    if (m_drag == Drag::Region)
        drawRegionOutline(painter, fromPicture(draggedRegion()) & nearby);
    else if (display->scene && display->scene->result.input.region.size() != display->frame.picture().size())
        drawRegionOutline(painter, fromPicture(display->scene->result.input.region) & nearby);
    if (m_tool)
        m_tool->paint(painter);
    if (!m_rendering.other.isNull())
        drawWipe(painter, visiblePicture(), wipePosition(), *display);
    drawLegend(painter, QRectF(rect()).adjusted(fitMargin, 0, -fitMargin, -fitMargin), m_rendering.legend);
    if (std::exchange(m_unpainted, false))
        Q_EMIT painted();
}

void Viewer::resizeEvent(QResizeEvent*) {
    if (m_fitted)
        fit();
    else
        setView(m_scale, m_origin);
}

void Viewer::wheelEvent(QWheelEvent* event) {
    const double notches = event->angleDelta().y() / double{QWheelEvent::DefaultDeltasPerStep};
    zoomAbout(m_scale * std::pow(zoomPerNotch, notches), event->position());
}

Viewer::Drag Viewer::dragAt(const QMouseEvent* event) const {
    if (m_drawingRegion || event->modifiers().testFlag(Qt::ShiftModifier))
        return Drag::Region;
    if (!m_rendering.other.isNull() && std::abs(event->position().x() - wipePosition()) <= wipeReach)
        return Drag::Wipe;
    return m_tool && m_tool->cursorAt(event->position(), event->modifiers()) ? Drag::Tool : Drag::Pan;
}

Box Viewer::draggedRegion() const {
    const QRectF dragged = QRectF(m_dragStart, toPicture(m_pointer.value_or(QPointF()))).normalized();
    const QRectF inside = dragged & QRectF({}, pictureSize());
    const QPoint from = inside.topLeft().toPoint();
    const QPoint to = inside.bottomRight().toPoint();
    return {from.x(), from.y(), to.x() - from.x(), to.y() - from.y()};
}

void Viewer::mousePressEvent(QMouseEvent* event) {
    if (!m_latest || event->button() == Qt::RightButton || m_drag == Drag::Tool)
        return;
    m_drag = event->button() == Qt::LeftButton ? dragAt(event) : Drag::Pan;
    m_pointer = event->position();
    m_dragStart = toPicture(event->position());
    if (m_drag == Drag::Tool)
        m_tool->press(event->position(), event->modifiers());
}

void Viewer::mouseMoveEvent(QMouseEvent* event) {
    m_pointer = event->position();
    if (m_drag == Drag::Pan) {
        setCursor(Qt::ClosedHandCursor);
        setView(m_scale, event->position() - m_dragStart * m_scale);
    } else if (m_drag == Drag::Tool) {
        m_tool->move(event->position());
    } else if (m_drag == Drag::None) {
        const Drag offered = dragAt(event);
        setCursor(offered == Drag::Region ? Qt::CrossCursor
                  : offered == Drag::Wipe ? Qt::SplitHCursor
                  : offered == Drag::Tool
                      ? m_tool->cursorAt(event->position(), event->modifiers()).value_or(Qt::ArrowCursor)
                      : Qt::ArrowCursor);
    } else {
        if (m_drag == Drag::Wipe)
            m_wipe =
                std::clamp((m_pointer->x() - visiblePicture().left()) / visiblePicture().width(), 0.0, 1.0);
        update();
    }
    updateReadOut();
}

void Viewer::mouseReleaseEvent(QMouseEvent* event) {
    m_pointer = event->position();
    if (m_drag == Drag::Tool)
        m_tool->release();
    const bool drawn = std::exchange(m_drag, Drag::None) == Drag::Region;
    setDrawingRegion(m_drawingRegion);
    update();
    const Box region = draggedRegion();
    if (drawn && std::min(region.width, region.height) * m_scale >= smallestDrag)
        Q_EMIT regionDrawn(region);
}

void Viewer::mouseDoubleClickEvent(QMouseEvent* event) {
    if (dragAt(event) == Drag::Tool)
        mousePressEvent(event);
    else if (m_fitted)
        zoomAbout(1 / devicePixelRatioF(), event->position());
    else
        fit();
}

void Viewer::leaveEvent(QEvent*) {
    m_pointer.reset();
    updateReadOut();
}

void Viewer::updateReadOut() {
    QString text;
    if (m_pointer && shown() && visiblePicture().contains(*m_pointer)) {
        const QPointF point = toPicture(*m_pointer);
        text = describePixel(*shown(), {static_cast<int>(point.x()), static_cast<int>(point.y())});
    }
    Q_EMIT readOutChanged(text);
}

} // namespace framerace::ui
