#include "gui/notice.h"

#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QEvent>
#include <QPainter>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int lifetimeMs = 5000;
constexpr int widest = 640;
constexpr int symbolSize = 16;
constexpr int symbolWidth = symbolSize + 8;
constexpr int padding = 12;

} // namespace

StatusLabel::StatusLabel() {
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setMinimumWidth(1);
    setContentsMargins(symbolWidth, 1, 0, 1);
}

void StatusLabel::setStatus(Tone tone, const QString& text) {
    if (std::exchange(m_tone, tone) != tone)
        update();
    setText(text);
}

void StatusLabel::paintEvent(QPaintEvent* event) {
    QLabel::paintEvent(event);
    QPainter painter(this);
    const char* id = m_tone == Tone::Bad ? "warning" : m_tone == Tone::Good ? "check" : "info";
    symbol(id, toneColour(m_tone, palette()))
        .paint(&painter, 0, (height() - symbolSize) / 2, symbolSize, symbolSize);
}

Notice::Notice(QWidget* parent, Qt::Edge edge) : QWidget(parent), m_edge(edge), m_label(new StatusLabel) {
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QAction* dismiss = makeAction(this, "dismiss", "Dismiss", {}, symbol("close"));
    m_close = toolButton(dismiss);
    setLayout(row({m_label, m_close}));
    layout()->setContentsMargins(padding, 8, padding, 8);
    setCursor(Qt::ArrowCursor);
    m_expiry.setSingleShot(true);
    connect(dismiss, &QAction::triggered, this, &QWidget::hide);
    connect(&m_expiry, &QTimer::timeout, this, &QWidget::hide);
    parent->installEventFilter(this);
    hide();
}

void Notice::setState(Tone tone, const QString& text) {
    if (text != this->text())
        present(tone, text, false);
}

void Notice::announce(Tone tone, const QString& text) {
    present(tone, text, true);
    if (tone != Tone::Bad)
        m_expiry.start(lifetimeMs);
}

QString Notice::text() const {
    return isHidden() ? QString() : m_label->text();
}

void Notice::present(Tone tone, const QString& text, bool dismissible) {
    m_expiry.stop();
    m_label->setStatus(tone, text);
    m_close->setVisible(dismissible);
    place();
    setVisible(!text.isEmpty());
    raise();
    update();
    placeWindowNotices();
}

void Notice::place() {
    const QSize room = parentWidget()->size();
    const int extras =
        symbolWidth + 3 * padding + (m_close->isHidden() ? 0 : m_close->sizeHint().width() + 6);
    const int wanted = fontMetrics().size(0, m_label->text()).width() + extras;
    const int across = std::min({wanted, widest, room.width() - 2 * panelMargin});
    const int down = layout()->totalHeightForWidth(across);
    setGeometry((room.width() - across) / 2,
                m_edge == Qt::TopEdge ? panelMargin : room.height() - down - 3 * panelMargin, across, down);
    if (!parentWidget()->isWindow())
        return;
    for (const Notice* other : window()->findChildren<Notice*>()) {
        const QRect taken(other->mapTo(window(), QPoint()), other->size());
        if (other != this && other->isVisible() && taken.intersects(geometry()))
            move(std::clamp(taken.x() + (taken.width() - across) / 2, 0, room.width() - across),
                 taken.top() - down - padding);
    }
}

void Notice::placeWindowNotices() {
    for (Notice* notice : window()->findChildren<Notice*>(Qt::FindDirectChildrenOnly))
        notice->place();
}

void Notice::showEvent(QShowEvent*) {
    placeWindowNotices();
}

void Notice::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(withAlpha(toneColour(tone(), palette()), 0.7));
    painter.setBrush(palette().button());
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
}

bool Notice::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Resize)
        place();
    return false;
}

} // namespace framerace::ui
