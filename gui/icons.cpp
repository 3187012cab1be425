#include "gui/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QSvgRenderer>

#include <functional>

namespace framerace::ui {
namespace {

constexpr double iconSide = 16;

/// Paints an icon afresh for each size, so it is sharp at any scale and needs no image plug-in.
class PaintedIcon : public QIconEngine {
public:
    /// Draws into a square of side `iconSide`.
    using Draw = std::function<void(QPainter&, const QColor&)>;

    PaintedIcon(QString name, const QColor& colour, Draw draw)
        : m_name(std::move(name)), m_colour(colour), m_draw(std::move(draw)) {}

    QIconEngine* clone() const override { return new PaintedIcon(m_name, m_colour, m_draw); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const double ratio = painter->device()->devicePixelRatio();
        QPixmap picture = pixmap(rect.size() * ratio, mode, state);
        picture.setDevicePixelRatio(ratio);
        painter->drawPixmap(rect.topLeft(), picture);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        const QColor colour = colourFor(mode, state);
        const QString key = QString("framerace/%1/%2/%3").arg(m_name, colour.name()).arg(size.width());
        QPixmap picture;
        if (size.isEmpty() || QPixmapCache::find(key, &picture))
            return picture;
        picture = QPixmap(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.scale(size.width() / iconSide, size.height() / iconSide);
        m_draw(painter, colour);
        painter.end();
        QPixmapCache::insert(key, picture);
        return picture;
    }

private:
    QColor colourFor(QIcon::Mode mode, QIcon::State state) const {
        const QPalette palette = QGuiApplication::palette();
        if (mode == QIcon::Disabled)
            return palette.color(QPalette::Disabled, QPalette::Text);
        if (m_colour.isValid())
            return m_colour;
        return palette.color(state == QIcon::On ? QPalette::Highlight : QPalette::Text);
    }

    QString m_name;
    QColor m_colour;
    Draw m_draw;
};

QSvgRenderer& symbolSheet() {
    static auto* const sheet = new QSvgRenderer(QString(":/icons/symbols.svg"));
    return *sheet;
}

} // namespace

QIcon symbol(const QString& id, const QColor& colour) {
    return QIcon(new PaintedIcon(id, colour, [id](QPainter& painter, const QColor& ink) {
        symbolSheet().render(&painter, id, symbolSheet().boundsOnElement(id));
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(QRectF(0, 0, iconSide, iconSide), ink);
    }));
}

QIcon swatch(const QColor& colour) {
    return QIcon(new PaintedIcon("swatch", colour, [](QPainter& painter, const QColor& ink) {
        painter.setPen(QPen(QColor(0, 0, 0, 70), 1));
        painter.setBrush(ink);
        painter.drawEllipse(QRectF(1.5, 1.5, iconSide - 3, iconSide - 3));
    }));
}

QIcon applicationIcon() {
    return QIcon(new PaintedIcon("application", Qt::black, [](QPainter& painter, const QColor&) {
        QSvgRenderer(QString(":/icons/framerace.svg")).render(&painter, QRectF(0, 0, iconSide, iconSide));
    }));
}

} // namespace framerace::ui
