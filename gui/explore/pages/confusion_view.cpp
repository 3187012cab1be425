#include "gui/explore/pages/confusion_view.h"

#include "engine/support/text.h"
#include "gui/explore/pages/class_colours.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr double keyWidth = 14; ///< Holds a class's dot.
constexpr double largestCell = 120;
constexpr double widestCell = 140;
constexpr int smallestDigits = 8; ///< In pixels.
constexpr std::size_t mostPlates = 16;

} // namespace

ConfusionView::ConfusionView() {
    setObjectName("confusion");
    setAccessibleName("Confusion matrix");
    setFont(scaledFont(font(), 0.85));
    setMinimumSize(120, 80);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ConfusionView::setConfusion(std::shared_ptr<const Confusion> confusion) {
    m_confusion = std::move(confusion);
    place();
    update();
}

int ConfusionView::shownClasses() const {
    return m_confusion ? std::min(m_confusion->classes.count(), mostClasses) : 0;
}

void ConfusionView::place() {
    const int count = shownClasses();
    if (count == 0)
        return;
    int names = 0;
    for (int index = 0; index < count; ++index)
        names = std::max(names, fontMetrics().horizontalAdvance(qs(m_confusion->classes.names[index])));
    const double left = std::min(names + 2, width() / 4) + keyWidth;
    const bool bars = m_confusion->cells.empty();
    const double top = bars ? 0 : fontMetrics().height() + 2;
    m_cell = {std::min((width() - left) / count, bars ? width() : widestCell),
              std::min((height() - top) / count, bars ? largestCell / 4 : largestCell)};
    m_grid = {QPointF(left, top), m_cell * count};
}

QRectF ConfusionView::cellRect(int truth, int given) const {
    const auto corner = [this](int y, int x) {
        return QPointF((m_grid.topLeft() + QPointF(x * m_cell.width(), y * m_cell.height())).toPoint());
    };
    return {corner(truth, given), corner(truth + 1, given + 1)};
}

std::optional<QPoint> ConfusionView::cellAt(const QPointF& point) const {
    const QPointF inside = point - m_grid.topLeft();
    if (!m_confusion || m_confusion->cells.empty() || !m_grid.contains(point))
        return std::nullopt;
    return QPoint(std::min(static_cast<int>(inside.x() / m_cell.width()), shownClasses() - 1),
                  std::min(static_cast<int>(inside.y() / m_cell.height()), shownClasses() - 1));
}

void ConfusionView::drawNames(QPainter& painter) const {
    const Classes& classes = m_confusion->classes;
    const QFontMetrics metrics = fontMetrics();
    // Where names would overlap, only every few are written.
    const int rowStep = static_cast<int>(std::ceil((metrics.ascent() - 1) / m_cell.height()));
    const int columnStep = static_cast<int>(std::ceil(
        std::min<double>(m_grid.left() - keyWidth, metrics.horizontalAdvance("888")) / m_cell.width()));
    const double radius = std::min(3.5, m_cell.height() / 2.4);
    for (int index = 0; index < shownClasses(); ++index) {
        const QString name = qs(classes.names[index]);
        const QRectF cell = cellRect(index, index);
        painter.setPen(Qt::NoPen);
        painter.setBrush(classColour(classes, classes.labels[index]));
        painter.drawEllipse(QPointF(m_grid.left() - keyWidth / 2, cell.center().y()), radius, radius);
        painter.setPen(palette().placeholderText().color());
        const QRectF beside(0, cell.top(), m_grid.left() - keyWidth, cell.height());
        if (index % rowStep == 0)
            painter.drawText(beside, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                             metrics.elidedText(name, Qt::ElideRight, qRound(beside.width())));
        if (!m_confusion->cells.empty() && index % columnStep == 0)
            painter.drawText(QRectF(cell.left(), 0, cell.width(), m_grid.top() - 2),
                             Qt::AlignCenter | Qt::TextDontClip,
                             metrics.elidedText(name, Qt::ElideRight, qRound(cell.width() * columnStep)));
    }
}

double ConfusionView::strengthOf(int truth, int given) const {
    // The root keeps a single mistake visible beside a full diagonal.
    return 0.15 + 0.85 * std::sqrt(1.0 * m_confusion->at(truth, given) / m_confusion->truths[truth]);
}

std::vector<ConfusionView::Number> ConfusionView::numbers() const {
    std::vector<Number> all;
    for (int truth = 0; truth < shownClasses(); ++truth)
        for (int given = 0; given < shownClasses(); ++given)
            if (m_confusion->at(truth, given) > 0)
                all.push_back({truth, given, cellRect(truth, given).adjusted(0, 0, -1, -1), font()});
    std::ranges::stable_sort(all, std::greater(), [this](const Number& number) {
        return std::pair(number.truth != number.given, m_confusion->at(number.truth, number.given));
    });
    // The largest font that fits, by the number of digits.
    std::map<qsizetype, std::optional<QFont>> fonts;
    const auto fontFor = [&](qsizetype digits) -> std::optional<QFont> {
        QFont tried = font();
        for (int pixels = fontInfo().pixelSize(); pixels >= smallestDigits; --pixels) {
            tried.setPixelSize(pixels);
            const QFontMetricsF metrics(tried);
            if (metrics.horizontalAdvance(QString(digits, '8')) < m_cell.width() &&
                metrics.capHeight() + 2 < m_cell.height())
                return tried;
        }
        return std::nullopt;
    };
    std::vector<Number> written;
    std::vector<QRectF> plates;
    for (Number& number : all) {
        const QString text = QString::number(m_confusion->at(number.truth, number.given));
        if (!fonts.contains(text.size()))
            fonts[text.size()] = fontFor(text.size());
        const std::optional<QFont>& fitting = fonts[text.size()];
        number.plated = !fitting;
        if (fitting) {
            number.font = *fitting;
        } else if (number.truth != number.given && plates.size() < mostPlates) {
            const QPointF centre = number.place.center();
            number.place.setSize(
                QSizeF(fontMetrics().horizontalAdvance(text) + 4, fontMetrics().capHeight() + 6));
            number.place.moveCenter(centre);
            number.place.moveRight(std::min<double>(number.place.right(), width()));
            number.place.moveBottom(std::min<double>(number.place.bottom(), height()));
        } else {
            continue;
        }
        if (std::ranges::any_of(plates, [&](const QRectF& plate) { return plate.intersects(number.place); }))
            continue;
        if (number.plated)
            plates.push_back(number.place);
        written.push_back(number);
    }
    return written;
}

void ConfusionView::drawCells(QPainter& painter) const {
    const double gap = m_cell.height() >= 7 ? 1 : 0;
    const QColor bad = toneColour(Tone::Bad, palette());
    for (int truth = 0; truth < shownClasses(); ++truth) {
        for (int given = 0; given < shownClasses(); ++given) {
            const QRectF cell = cellRect(truth, given).adjusted(0, 0, -gap, -gap);
            painter.fillRect(cell, palette().base());
            if (m_confusion->at(truth, given) > 0)
                painter.fillRect(cell, withAlpha(truth == given ? palette().highlight().color() : bad,
                                                 strengthOf(truth, given)));
        }
    }
    for (const auto& [truth, given, place, digits, plated] : numbers()) {
        if (plated)
            painter.fillRect(place, bad);
        painter.setFont(digits);
        painter.setPen(plated                            ? palette().base().color()
                       : strengthOf(truth, given) > 0.65 ? palette().highlightedText().color()
                                                         : palette().text().color());
        painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip,
                         QString::number(m_confusion->at(truth, given)));
    }
    painter.setFont(font());
}

void ConfusionView::drawBars(QPainter& painter) const {
    const Classes& classes = m_confusion->classes;
    const int most = std::ranges::max(m_confusion->givens);
    const double room = m_grid.width() - fontMetrics().horizontalAdvance(QString("%L1").arg(most)) - 8;
    painter.setPen(palette().text().color());
    for (int index = 0; index < shownClasses(); ++index) {
        const int count = m_confusion->givens[index];
        QRectF bar = cellRect(index, 0).adjusted(0, m_cell.height() / 8, 0, -m_cell.height() / 8);
        bar.setWidth(room * count / most);
        painter.fillRect(bar, classColour(classes, classes.labels[index]));
        if (fontMetrics().ascent() <= m_cell.height())
            painter.drawText(QRectF(bar.topRight() + QPointF(6, 0), QSizeF(width(), bar.height())),
                             Qt::AlignVCenter | Qt::TextDontClip, QString("%L1").arg(count));
    }
}

void ConfusionView::paintEvent(QPaintEvent*) {
    if (shownClasses() == 0 || m_cell.isEmpty())
        return;
    QPainter painter(this);
    if (m_confusion->cells.empty())
        drawBars(painter);
    else
        drawCells(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    drawNames(painter);
}

void ConfusionView::resizeEvent(QResizeEvent*) {
    place();
}

void ConfusionView::mousePressEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position()); cell && m_confusion->at(cell->y(), cell->x()) > 0)
        Q_EMIT cellChosen(m_confusion->classes.labels[cell->y()], m_confusion->classes.labels[cell->x()]);
}

bool ConfusionView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString tip;
    if (const auto cell = cellAt(help->pos())) {
        const int count = m_confusion->at(cell->y(), cell->x());
        tip = wrappedTip(QString("%L1 of %2 of class %3 labelled %4%5")
                             .arg(count)
                             .arg(qs(counted(m_confusion->truths[cell->y()], "query", "queries")),
                                  qs(m_confusion->classes.names[cell->y()]),
                                  qs(m_confusion->classes.names[cell->x()]),
                                  count > 0 ? "; click to see" : ""));
    }
    QToolTip::showText(help->globalPos(), tip, this);
    return true;
}

} // namespace framerace::ui
