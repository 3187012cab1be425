#include "gui/charts/live_charts.h"

#include "engine/support/text.h"
#include "gui/charts/custom_plot.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QToolTip>

namespace framerace::ui {
namespace {

constexpr int redrawMs = 200;
constexpr int fewestRuns = 20;
constexpr int mostRuns = 300;
/// An unbroken line with more points than this has no markers.
constexpr int mostMarkers = 30;
/// Where a count of 0 is drawn on the funnel's logarithmic axis.
constexpr double funnelFloor = 0.5;

/// Round values on a logarithmic axis, written as 0.1, 30, 10k or 1M.
class CompactLogTicker : public QCPAxisTicker {
    QVector<double> createTickVector(double, const QCPRange& range) override {
        const double decades = std::log10(range.upper / range.lower);
        const int stride = static_cast<int>(decades / 4.5) + 1;
        const QVector<double> multiples = decades < 2 ? QVector<double>{1, 3} : QVector<double>{1};
        QVector<double> ticks;
        for (int power = qFloor(std::log10(range.lower) / stride) * stride;
             std::pow(10, power) <= range.upper; power += stride) {
            for (const double multiple : multiples)
                ticks += multiple * std::pow(10, power);
        }
        return ticks;
    }

    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        if (tick >= 1e6)
            return QString::number(tick / 1e6) + 'M';
        return tick >= 1e4 ? QString::number(tick / 1e3) + 'k' : QString::number(tick);
    }
};

class FactorTicker : public QCPAxisTicker {
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        return QString::number(tick) + "×";
    }
};

int valuesIn(const QCPGraph& graph) {
    return static_cast<int>(std::count_if(graph.data()->constBegin(), graph.data()->constEnd(),
                                          [](const QCPGraphData& point) { return !qIsNaN(point.value); }));
}

void makeLogarithmic(QCPAxis* axis) {
    axis->setScaleType(QCPAxis::stLogarithmic);
    axis->setTicker(QSharedPointer<CompactLogTicker>::create());
}

void useWholeTicks(QCPAxis* axis) {
    const auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
    ticker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    ticker->setTickCount(4);
    axis->setTicker(ticker);
}

} // namespace

LiveChart::LiveChart(const QString& title) : m_plot(new QCustomPlot), m_legend(secondaryLabel()) {
    setAccessibleName(title);
    m_legend->setTextFormat(Qt::RichText);
    m_legend->setFont(scaledFont(font(), 0.9));
    m_legend->setAlignment(Qt::AlignRight | Qt::AlignTop);
    m_legend->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_legend->setWordWrap(true);
    m_plot->setMinimumSize(100, 70);
    m_plot->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->setPlottingHint(QCP::phFastPolylines);
    m_plot->setPlottingHint(QCP::phCacheLabels, false); // Cached labels blur at a fractional scale.
    m_plot->axisRect()->setMinimumMargins({0, 7, 10, 0});
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setTickLabelFont(scaledFont(font(), 0.85));
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setPadding(0);
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    m_plot->xAxis->grid()->setVisible(false);
    m_plot->yAxis->setBasePen(Qt::NoPen);
    useWholeTicks(m_plot->xAxis);

    QLabel* name = heading(title);
    name->setAlignment(Qt::AlignTop); // The legend may take two lines.
    QBoxLayout* head = row({name, m_legend});
    head->setStretch(1, 1);
    QBoxLayout* all = column({m_plot}, 4);
    all->insertLayout(0, head);
    setLayout(all);
    m_redraw.setSingleShot(true);
    connect(&m_redraw, &QTimer::timeout, this, [this] {
        if (!isVisible())
            return;
        prepare();
        m_plot->setBufferDevicePixelRatio(devicePixelRatioF());
        m_plot->replot();
    });
    followPalette();
}

void LiveChart::showLegend() {
    QStringList entries;
    for (int i = 0; i < m_plot->graphCount(); ++i) {
        const QCPGraph* graph = m_plot->graph(i);
        if (graph->name().isEmpty())
            continue;
        entries +=
            QString("<span style='color:%1'>●</span>&nbsp;%2")
                .arg(graph->pen().color().name(), graph->name().toHtmlEscaped().replace(' ', "&nbsp;"));
    }
    m_legend->setText(entries.join("&nbsp; "));
}

void LiveChart::useLogarithmicValues() {
    makeLogarithmic(m_plot->yAxis);
}

void LiveChart::redrawSoon() {
    if (!m_redraw.isActive())
        m_redraw.start(redrawMs);
}

void LiveChart::followPalette() {
    m_plot->setBackground(palette().window());
    m_plot->xAxis->setBasePen(QPen(palette().mid().color(), 0));
    m_plot->yAxis->grid()->setPen(QPen(withAlpha(palette().mid().color(), 0.6), 0));
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis})
        axis->setTickLabelColor(palette().placeholderText().color());
    m_redraw.start(0);
}

void LiveChart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        followPalette();
}

void LiveChart::showEvent(QShowEvent*) {
    prepare();
    m_redraw.start(0);
}

RollingChart::RollingChart(const QString& title, Scale scale) : LiveChart(title), m_scale(scale) {
    setToolTip("One step for each frame or change of the set-up");
    if (scale == Scale::Logarithmic) {
        makeLogarithmic(plot().yAxis);
    } else {
        plot().yAxis->setTicker(QSharedPointer<FactorTicker>::create());
        plot().yAxis->ticker()->setTickCount(3);
    }
}

void RollingChart::add(const QString& series, const QColor& colour, int run, double value) {
    if (value <= 0)
        return;
    QCPGraph* graph = nullptr;
    for (int i = 0; i < plot().graphCount(); ++i) {
        plot().graph(i)->data()->removeBefore(run - mostRuns);
        if (plot().graph(i)->name() == series)
            graph = plot().graph(i);
    }
    if (!graph) {
        graph = plot().addGraph();
        graph->setName(series);
        graph->setPen(QPen(colour, 1.6, Qt::SolidLine, Qt::RoundCap));
        showLegend();
    }
    graph->data()->removeAfter(run - 0.5);
    if (!graph->data()->isEmpty() && std::prev(graph->data()->constEnd())->key < run - 1)
        graph->addData(run - 1, qQNaN());
    graph->addData(run, value);
    // Between two gaps, only its marker shows a value.
    const bool marked = graph->dataCount() <= mostMarkers || valuesIn(*graph) < graph->dataCount();
    graph->setScatterStyle({marked ? QCPScatterStyle::ssDisc : QCPScatterStyle::ssNone, 3.5});
    m_lastRun = run;
    redrawSoon();
}

void RollingChart::clear() {
    plot().clearGraphs();
    m_lastRun = 0;
    showLegend();
    redrawSoon();
}

int RollingChart::pointCount() const {
    int count = 0;
    for (int i = 0; i < plot().graphCount(); ++i)
        count += valuesIn(*plot().graph(i));
    return count;
}

void RollingChart::prepare() {
    plot().xAxis->setRange(std::max(m_lastRun - mostRuns, 0), std::max(m_lastRun, fewestRuns) + 0.5);
    std::optional<QCPRange> values;
    for (int i = 0; i < plot().graphCount(); ++i) {
        bool found = false;
        const QCPRange range = plot().graph(i)->getValueRange(found);
        if (found)
            values = values.value_or(range).expanded(range);
    }
    const QCPRange range = values.value_or(QCPRange(1, 10));
    if (m_scale == Scale::Logarithmic)
        plot().yAxis->setRange(range.lower / 3.2, range.upper * 3.2); // At least a decade, for two ticks.
    else
        plot().yAxis->setRange(0, std::max(range.upper, 1.0) * 1.2);
}

FunnelChart::FunnelChart() : LiveChart("Windows left per stage") {
    setObjectName("funnel");
    plot().setMinimumHeight(120);
    plot().setAttribute(Qt::WA_TransparentForMouseEvents);
    makeLogarithmic(plot().yAxis);
}

void FunnelChart::setFunnels(const std::vector<Funnel>& funnels, Colour overlay) {
    m_funnels = funnels;
    m_overlay = overlay;
    redrawSoon();
}

void FunnelChart::addGraphs() {
    for (int label = 0; label < std::ssize(m_funnels); ++label) {
        QColor colour(labelColour(label, m_overlay));
        if (currentTheme() == Theme::Light) // These colours are made for a dimmed picture.
            colour = colour.darker(135);
        QCPGraph* graph = plot().addGraph();
        graph->setLineStyle(QCPGraph::lsStepLeft);
        graph->setPen(QPen(colour, 1.6));
        graph->setBrush(withAlpha(colour, 0.18));
        const std::vector<std::int64_t>& survivors = m_funnels[label].survivors;
        for (std::size_t stage = 0; !survivors.empty() && stage <= survivors.size(); ++stage) {
            const auto count = static_cast<double>(survivors[std::min(stage, survivors.size() - 1)]);
            graph->addData(static_cast<double>(stage) - 0.5, std::max(count, funnelFloor));
        }
    }
}

void FunnelChart::prepare() {
    plot().clearGraphs();
    addGraphs();
    double steps = 1;
    double most = 10;
    for (const Funnel& funnel : m_funnels) {
        steps = std::max(steps, static_cast<double>(funnel.survivors.size()));
        for (const std::int64_t count : funnel.survivors)
            most = std::max(most, static_cast<double>(count));
    }
    plot().xAxis->setRange(-0.5, steps - 0.5);
    plot().yAxis->setRange(funnelFloor, 2 * most);
}

bool FunnelChart::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return LiveChart::event(event);
    const QPoint pointer = static_cast<QHelpEvent*>(event)->globalPos();
    const int stage = std::max(qRound(plot().xAxis->pixelToCoord(plot().mapFromGlobal(pointer).x())), 0);
    QString text =
        stage == 0 ? "Windows tried" : ui::qs("Windows left after " + counted(stage, "stage", "stages"));
    for (const Funnel& funnel : m_funnels) {
        if (stage < std::ssize(funnel.survivors))
            text += '\n' + qs(funnel.label) + QString(": %L1").arg(funnel.survivors[stage]);
    }
    QToolTip::showText(pointer, wrappedTip(text), this);
    return true;
}

} // namespace framerace::ui
