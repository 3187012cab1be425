#include "gui/charts/page.h"

#include "gui/charts/custom_plot.h"

namespace framerace::charts {

namespace {

constexpr int captionType = 11;
constexpr int rowSpacing = 6;
constexpr QSizeF roomForAxes(90, 55);
constexpr double noStretch = 1e-6;

QFont sized(QFont font, int pixels) {
    font.setPixelSize(pixels);
    return font;
}

/// With line breaks in place of the spaces at which it would pass `width`.
QString broken(const QString& text, const QFontMetrics& metrics, int width) {
    constexpr int mostLines = 3;
    QStringList lines;
    for (const QString& word : text.split(' ')) {
        if (lines.isEmpty() ||
            (lines.size() < mostLines && metrics.horizontalAdvance(lines.back() + ' ' + word) > width))
            lines += word;
        else
            lines.back() += ' ' + word;
    }
    return lines.join('\n');
}

/// Wrapped text. QCPTextElement wraps too, but asks for the room of one long line.
class Paragraph : public QCPLayoutElement {
public:
    Paragraph(QCustomPlot* plot, QString text, const QFont& font, const QColor& colour)
        : QCPLayoutElement(plot), m_text(std::move(text)), m_font(font), m_colour(colour) {}

protected:
    void draw(QCPPainter* painter) override {
        painter->setFont(m_font);
        painter->setPen(m_colour);
        painter->drawText(rect(), wrapping, m_text);
    }

private:
    QString m_text;
    QFont m_font;
    QColor m_colour;
};

} // namespace

int heightOf(const QString& text, const QFont& font, int width) {
    return QFontMetrics(font).boundingRect(0, 0, width, 0, wrapping, text).height();
}

QColor mix(const QColor& from, const QColor& to, double share) {
    const auto channel = [&](int a, int b) { return qRound(a + (b - a) * share); };
    return {channel(from.red(), to.red()), channel(from.green(), to.green()),
            channel(from.blue(), to.blue())};
}

QColor ChartLook::tone(double strength) const {
    return mix(paper, ink, strength);
}

Page::Page(QCustomPlot& plot, const bench::Figure& figure, const ChartLook& look, QSize size)
    : m_plot(plot),
      m_look(look),
      m_size(size),
      m_plotSize(QSizeF(size) - roomForAxes - QSizeF(2 * look.margin, 2 * look.margin)),
      m_font(sized(look.font, bodyType)) {
    plot.clearItems();
    plot.clearPlottables();
    plot.plotLayout()->clear();
    plot.plotLayout()->setAutoMargins(QCP::msNone);
    plot.plotLayout()->setMargins(QMargins(0, 0, look.alignment.right(), look.alignment.bottom()) +
                                  look.margin);
    plot.plotLayout()->setRowSpacing(rowSpacing);
    plot.setAutoAddPlottableToLegend(false);
    plot.setBackground(look.paper);

    if (look.title && !figure.title.empty()) {
        QFont bold = m_font;
        bold.setBold(true);
        addParagraph(QString::fromStdString(figure.title), bold, look.ink);
    }
    if (!figure.valueLabel.empty() && !figure.series.empty())
        addParagraph(QString::fromStdString(figure.valueLabel), m_font, look.ink);
    addAxes();
    m_legendRow = plot.plotLayout()->rowCount();
    if (look.caption && !figure.caption.empty())
        addCaption(QString::fromStdString(figure.caption));
}

void Page::addParagraph(const QString& text, const QFont& font, const QColor& colour) {
    const int height = heightOf(text, font, m_size.width() - 2 * m_look.margin);
    auto* paragraph = new Paragraph(&m_plot, text, font, colour);
    paragraph->setMinimumSize(0, height);
    paragraph->setMaximumSize(QWIDGETSIZE_MAX, height);
    m_plot.plotLayout()->addElement(m_plot.plotLayout()->rowCount(), 0, paragraph);
    m_plotSize.rheight() -= height + rowSpacing;
}

void Page::addCaption(const QString& text) {
    const QFont font = sized(m_font, captionType);
    if (heightOf(text, font, m_size.width() - 2 * m_look.margin) <= m_size.height() / 4)
        addParagraph(text, font, m_look.tone(0.72));
}

void Page::style(QCPAxis* axis) const {
    axis->setLayer("axes");
    axis->setBasePen(QPen(m_look.tone(0.6), 1));
    axis->setTickPen(QPen(m_look.tone(0.6), 1));
    axis->setTickLength(0, 4);
    axis->setSubTicks(false);
    axis->setTickLabelFont(m_font);
    axis->setTickLabelColor(m_look.tone(0.85));
    axis->setLabelFont(m_font);
    axis->setLabelColor(m_look.ink);
    axis->setLabelPadding(8);
    axis->setPadding(0);
}

void Page::addAxes() {
    m_plotRow = new QCPLayoutGrid;
    m_plot.plotLayout()->addElement(m_plot.plotLayout()->rowCount(), 0, m_plotRow);
    m_axes = new QCPAxisRect(&m_plot);
    m_axes->setMinimumMargins({0, 8 + m_look.alignment.top(), 10, 0});
    m_plotRow->addElement(0, 0, m_axes);
    for (QCPAxis* each : m_axes->axes()) {
        style(each);
        each->setVisible(false);
        each->grid()->setLayer("grid");
        each->grid()->setPen(QPen(m_look.tone(0.1), 1));
        each->grid()->setZeroLinePen(Qt::NoPen);
    }
    axis(Qt::LeftEdge)->setPadding(m_look.alignment.left());
}

void Page::addColourBar(const QCPColorGradient& gradient, const AxisScale& scale, const std::string& suffix) {
    constexpr int barWidth = 12;
    constexpr int roomForBar = 60;
    auto* bar = new QCPColorScale(&m_plot);
    m_plotRow->addElement(0, 1, bar);
    bar->setBarWidth(barWidth);
    bar->setGradient(gradient);
    bar->setDataScaleType(scale.log ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    bar->setDataRange({scale.low, scale.high});
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (const bench::Tick& tick :
         scale.thinned(scale.roundTicks(6, suffix), m_plotSize.height(), QFontMetricsF(m_font), Qt::Vertical))
        ticker->addTick(tick.position, QString::fromStdString(tick.label));
    for (QCPAxis* side : bar->axis()->axisRect()->axes()) {
        style(side);
        side->setTicks(side == bar->axis());
    }
    bar->axis()->setTicker(ticker);
    auto* sameHeight = new QCPMarginGroup(&m_plot);
    m_axes->setMarginGroup(QCP::msTop | QCP::msBottom, sameHeight);
    bar->setMarginGroup(QCP::msTop | QCP::msBottom, sameHeight);
    sameHeight->setParent(bar);
    m_plotSize.rwidth() -= roomForBar;
}

QCPAxis* Page::axis(Qt::Edge edge) const {
    if (edge == Qt::BottomEdge)
        return m_axes->axis(QCPAxis::atBottom);
    return m_axes->axis(edge == Qt::LeftEdge ? QCPAxis::atLeft : QCPAxis::atRight);
}

void Page::setLegend(const std::vector<QCPAbstractPlottable*>& entries) {
    constexpr QSize icon(30, 14);
    constexpr int gap = 18;
    const int count = static_cast<int>(entries.size());
    const int room = m_size.width() - 2 * m_look.margin;
    const QFontMetrics metrics(m_font);
    int widest = 0;
    for (QCPAbstractPlottable* entry : entries) {
        entry->setName(broken(entry->name(), metrics, room - icon.width() - gap));
        widest = std::max(widest, metrics.size(0, entry->name()).width());
    }
    const int mostColumns = std::clamp(room / (widest + icon.width() + gap + rowSpacing), 1, count);
    const int rows =
        std::clamp((count + mostColumns - 1) / mostColumns, 1,
                   m_look.wholeLegend ? count : std::max(2, m_size.height() / 4 / metrics.height()));
    const int shown = std::min(count, rows * mostColumns);

    auto* strip = new QCPLayoutGrid;
    m_plot.plotLayout()->insertRow(m_legendRow);
    m_plot.plotLayout()->addElement(m_legendRow, 0, strip);
    m_plot.plotLayout()->setRowStretchFactor(m_legendRow, noStretch);
    auto* legend = new QCPLegend;
    strip->setColumnSpacing(0);
    strip->addElement(0, 1, legend);
    strip->expandTo(1, 3);
    strip->setColumnStretchFactor(1, noStretch);
    legend->setLayer("legend");
    legend->setBrush(Qt::NoBrush);
    legend->setBorderPen(Qt::NoPen);
    legend->setMargins({0, 2, 0, 4});
    legend->setFont(m_font);
    legend->setTextColor(m_look.ink);
    legend->setIconSize(icon);
    legend->setIconTextPadding(11); // A line overshoots its icon, and SVG does not clip it.
    legend->setRowSpacing(2);
    legend->setColumnSpacing(gap);
    legend->setWrap(rows);
    for (int index = 0; index < shown; ++index) {
        QCPAbstractPlottable* entry = entries[index];
        if (index == shown - 1 && shown < count) {
            entry = new QCPGraph(axis(Qt::BottomEdge), axis(Qt::LeftEdge));
            entry->setPen(Qt::NoPen);
            entry->setName(QStringLiteral("and %1 more").arg(count - index));
        }
        entry->addToLegend(legend);
    }
    m_plotSize.rheight() -= rows * (metrics.height() + 2) + 2 * rowSpacing;
}

void Page::setScale(Qt::Edge edge, const AxisScale& scale, std::vector<bench::Tick> ticks,
                    const std::string& label, const std::string& suffix) {
    std::erase_if(ticks, [&](const bench::Tick& tick) {
        return tick.position < scale.low || tick.position > scale.high;
    });
    constexpr double pixelsPerTickAcross = 70;
    constexpr double pixelsPerTickDown = 30;
    const bool across = edge == Qt::BottomEdge;
    const double length = across ? m_plotSize.width() : m_plotSize.height();
    const QFontMetricsF metrics(m_font);
    if (ticks.empty())
        ticks = scale.roundTicks(qRound(length / (across ? pixelsPerTickAcross : pixelsPerTickDown)), suffix);
    const double room = across && ticks.size() == 1 ? length : m_size.width() / 2.1;
    for (bench::Tick& tick : ticks)
        tick.label =
            metrics.elidedText(QString::fromStdString(tick.label), Qt::ElideMiddle, room).toStdString();

    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    double widest = 0;
    for (const bench::Tick& tick :
         scale.thinned(ticks, length, metrics, across ? Qt::Horizontal : Qt::Vertical)) {
        ticker->addTick(tick.position, QString::fromStdString(tick.label));
        widest = std::max(widest, metrics.horizontalAdvance(QString::fromStdString(tick.label)));
    }
    if (!across)
        m_plotSize.rwidth() -= std::max(0.0, widest - roomForAxes.width() / 2);

    QCPAxis* target = axis(edge);
    target->setVisible(true);
    target->setScaleType(scale.log ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    target->setRange(scale.low, scale.high);
    target->setTicker(ticker);
    target->setLabel(broken(QString::fromStdString(label), QFontMetrics(m_font), qRound(length)));
}

QCPItemText* Page::addText(const QString& text, const QPointF& position, Qt::Alignment alignment) {
    auto* item = new QCPItemText(&m_plot);
    item->setClipToAxisRect(false);
    item->position->setType(QCPItemPosition::ptPlotCoords);
    item->position->setAxisRect(m_axes);
    item->position->setAxes(axis(Qt::BottomEdge), axis(Qt::LeftEdge));
    item->position->setCoords(position);
    item->setPositionAlignment(alignment);
    item->setText(text);
    item->setFont(m_font);
    item->setColor(m_look.ink);
    return item;
}

} // namespace framerace::charts
