#pragma once

#include "gui/background.h"
#include "gui/explore/viewer/scene_renderer.h"

#include <QWidget>

namespace framerace::ui {

/// Draws over the picture, and may take the drags of the left button. Points are in the widget.
class ViewerTool {
public:
    virtual ~ViewerTool() = default;
    virtual void paint(QPainter& painter) = 0;
    /// Nothing if the tool leaves a drag from there to the viewer.
    virtual std::optional<Qt::CursorShape> cursorAt(const QPointF& point,
                                                    Qt::KeyboardModifiers modifiers) const = 0;
    virtual void press(const QPointF& point, Qt::KeyboardModifiers modifiers) = 0;
    virtual void move(const QPointF& point) = 0;
    virtual void release() = 0;
};

/// Shows frames with zoom, pan, a wipe and a region of interest. A SceneRenderer draws what is visible in
/// the background, and the window's thread only copies that to the screen. Until the answer to a zoom or pan
/// arrives, it stretches the last one.
class Viewer : public QWidget {
    Q_OBJECT
public:
    Viewer();

    void setFrame(const DisplayFramePtr& display);
    void setLook(const Look& look);
    void setTruth(std::shared_ptr<const InputTruth> truth);
    /// It must last as long as the viewer.
    void setTool(ViewerTool* tool) { m_tool = tool; }
    /// While on, a drag draws a region instead of panning.
    void setDrawingRegion(bool drawing);

    /// What is on the screen.
    const Rendering& rendering() const { return m_rendering; }
    DisplayFramePtr shown() const { return m_rendering.request.display; }
    /// True once the screen shows the latest frame, look and zoom.
    bool upToDate() const { return !m_working; }

    /// Device pixels per pixel of the picture.
    double zoom() const { return m_scale * devicePixelRatioF(); }
    void setZoom(double zoom);
    void fit();
    /// Where a point of the picture is in the widget.
    QPointF fromPicture(const QPointF& point) const { return m_origin + point * m_scale; }
    QPointF toPicture(const QPointF& point) const { return (point - m_origin) / m_scale; }
    /// Pans to the box unless it is in sight.
    void reveal(const Box& box);

Q_SIGNALS:
    /// Another frame has become the one shown.
    void shownChanged();
    /// The frame shown has been painted for the first time.
    void painted();
    void zoomChanged();
    void readOutChanged(const QString& text);
    void regionDrawn(const framerace::Box& region);
    void failed(const QString& message);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    enum class Drag { None, Pan, Wipe, Region, Tool };

    QSizeF pictureSize() const;
    QRectF fromPicture(const Box& box) const;
    QRectF visiblePicture() const;
    double wipePosition() const;
    double fittingScale() const;
    Box draggedRegion() const;
    Drag dragAt(const QMouseEvent* event) const;

    void zoomAbout(double scale, const QPointF& anchor);
    void setView(double scale, QPointF origin);
    void requestRendering();
    void finishRendering();
    void adopt(const Rendering& rendering);
    void drawRendered(QPainter& painter, const QImage& image) const;
    void updateReadOut();

    DisplayFramePtr m_latest;
    Look m_look;
    std::shared_ptr<const InputTruth> m_truth;
    ViewerTool* m_tool = nullptr;
    double m_scale = 1; ///< Widget pixels per pixel of the picture.
    QPointF m_origin;   ///< Of the picture in the widget; on a whole device pixel.
    bool m_fitted = true;
    double m_wipe = 0.5; ///< As a share of the visible picture's width.
    bool m_drawingRegion = false;

    Drag m_drag = Drag::None;
    QPointF m_dragStart; ///< In the picture.
    std::optional<QPointF> m_pointer;

    Rendering m_rendering;
    bool m_unpainted = false;
    bool m_working = false;
    bool m_outdated = false; ///< Something changed while the renderer was working.
    SceneRenderer m_renderer;
    Background m_background;
};

} // namespace framerace::ui
