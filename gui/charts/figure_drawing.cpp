#include "gui/charts/figure_drawing.h"

#include "engine/bench/wording.h"
#include "gui/charts/custom_plot.h"
#include "gui/charts/page.h"

namespace framerace::charts {

namespace {

using bench::Datum;
using bench::Figure;
using bench::Line;
using bench::Series;

constexpr std::array markers{QCPScatterStyle::ssCircle,
                             QCPScatterStyle::ssSquare,
                             QCPScatterStyle::ssTriangle,
                             QCPScatterStyle::ssDiamond,
                             QCPScatterStyle::ssTriangleInverted,
                             QCPScatterStyle::ssCross,
                             QCPScatterStyle::ssStar,
                             QCPScatterStyle::ssPlus};

/// Viridis, which lightens steadily and so survives gray print.
QCPColorGradient heatColours() {
    QCPColorGradient gradient;
    gradient.setColorStops(
        {{0, 0x440154}, {0.25, 0x3B528B}, {0.5, 0x21918C}, {0.75, 0x5EC962}, {1, 0xFDE725}});
    return gradient;
}

AxisScale scaleFor(std::vector<double> values, const bench::AxisSpan& span, bool log, bool fromZero) {
    values.insert(values.end(), span.covers.begin(), span.covers.end());
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    return AxisScale::around(values, log, fromZero).within(span);
}

AxisScale slotsFor(std::size_t count) {
    return {-0.5, static_cast<double>(count) - 0.5};
}

class Drawing {
public:
    Drawing(QCustomPlot& plot, const Figure& figure, const ChartLook& look, QSize size)
        : m_plot(plot),
          m_figure(figure),
          m_look(look),
          m_page(plot, figure, look, size),
          m_x(m_page.axis(Qt::BottomEdge)),
          m_y(m_page.axis(Qt::LeftEdge)) {}

    std::vector<HotSpot> draw() {
        if (m_figure.series.empty())
            drawMessage();
        else if (m_figure.kind == bench::ChartKind::Phases)
            drawBars();
        else if (m_figure.kind == bench::ChartKind::HeatMap)
            drawHeatMap();
        else
            drawCurves();
        return std::move(m_spots);
    }

private:
    void drawMessage() {
        m_x->setRange(-1, 1);
        m_y->setRange(-1, 1);
        m_page.addText(QString::fromStdString(m_figure.whyEmpty), {0, 0}, Qt::AlignCenter)
            ->setColor(m_look.tone(0.65));
    }

    void addSpot(const QRectF& area, const std::string& name, const Datum& datum) {
        using bench::formatNumber;
        const std::string interval =
            " (" + formatNumber(datum.y.low) + " to " + formatNumber(datum.y.high) + ")";
        const std::string number = m_figure.decimals
                                       ? QString::number(datum.y.value, 'f', *m_figure.decimals).toStdString()
                                       : formatNumber(datum.y.value);
        const std::string value = number + m_figure.unit + (datum.y.low < datum.y.high ? interval : "");
        m_spots.push_back(
            {area, QString::fromStdString(bench::phrase({name, datum.label, value}, "\n")), datum.item});
    }

    std::size_t pointCount() const { return m_figure.series.size() * m_figure.series[0].data.size(); }

    /// Then thin lines read better, and are drawn much faster.
    bool crowded() const {
        constexpr std::size_t mostPoints = 200;
        constexpr std::size_t mostPerCurve = 50;
        return pointCount() > mostPoints || m_figure.series[0].data.size() > mostPerCurve;
    }

    QColor colourOf(const Series& series) const {
        constexpr double deepestShade = 0.6;
        const QColor own = m_look.dark() ? mix(series.colour, Qt::white, 0.15) : QColor(series.colour);
        return mix(own, m_look.ink, deepestShade * series.shade);
    }

    /// Among categories the series stand side by side, as no line tells them apart.
    double dodge(std::size_t index) const {
        const auto count = static_cast<double>(m_figure.series.size());
        constexpr double slotShare = 0.8;
        return m_figure.categorical ? (static_cast<double>(index) - (count - 1) / 2) * slotShare / count : 0;
    }

    QCPGraph* addGraph(const Series& series, double shift, double bench::Estimate::*part) {
        auto* graph = new QCPGraph(m_x, m_y);
        graph->setAdaptiveSampling(false);
        graph->setPen(Qt::NoPen);
        for (const Datum& datum : series.data)
            graph->addData(datum.x + shift, datum.y.*part);
        return graph;
    }

    void addBand(const Series& series, QColor colour) {
        QCPGraph* lower = addGraph(series, 0, &bench::Estimate::low);
        QCPGraph* upper = addGraph(series, 0, &bench::Estimate::high);
        colour.setAlphaF(0.2F);
        upper->setBrush(colour);
        upper->setChannelFillGraph(lower);
    }

    /// A band needs two neighbours with intervals; a point without any gets whiskers.
    void addWhiskers(const Series& series, QCPGraph* graph, bool joined) {
        auto* bars = new QCPErrorBars(m_x, m_y);
        bars->setDataPlottable(graph);
        bars->setPen(QPen(colourOf(series), 1.2));
        bars->setAntialiased(true);
        bars->setSymbolGap(0);
        const auto known = [&](std::size_t index) {
            return index < series.data.size() && series.data[index].y.hasInterval();
        };
        for (std::size_t index = 0; index < series.data.size(); ++index) {
            const bench::Estimate& y = series.data[index].y;
            if (y.low < y.high && !(joined && (known(index - 1) || known(index + 1))))
                bars->addData(y.value - y.low, y.high - y.value);
            else
                bars->addData(bench::noValue, bench::noValue);
        }
    }

    /// A few separate points have room for their values.
    void annotate(const Series& series, const Datum& datum, const QPointF& place) {
        constexpr double pixelsPerValue = 75;
        addSpot({place, QSizeF(0, 0)}, series.name, datum);
        if (!m_figure.yAxis.holds(place.y()) || !m_figure.categorical ||
            m_page.plotSize().width() < pixelsPerValue * pointCount())
            return;
        const std::string value = m_figure.kind == bench::ChartKind::Speedup
                                      ? bench::formatFactor(datum.y.value)
                                      : bench::formatNumber(datum.y.value);
        m_page.addText(QString::fromStdString(value), place, Qt::AlignLeft | Qt::AlignVCenter)
            ->setPadding({9, 0, 0, 0});
    }

    QCPGraph* addCurve(const Series& series, double shift) {
        const QColor colour = colourOf(series);
        const bool joined = !m_figure.categorical && series.line != Line::None;
        if (joined)
            addBand(series, colour);
        QCPGraph* graph = addGraph(series, shift, &bench::Estimate::value);
        addWhiskers(series, graph, joined);

        const double width = series.line == Line::Solid ? 2.2 : 1.6;
        QPen pen(colour, crowded() ? 1 : width, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
        if (series.line == Line::Dashed)
            pen.setDashPattern({4, 2.5});
        else if (series.line == Line::Dotted)
            pen.setDashPattern({1, 2});
        else if (series.rhythm > 0) // A long dash, and one dot more for each further rhythm.
            pen.setDashPattern(QList<qreal>{7, 1} + QList<qreal>(2 * qsizetype{(series.rhythm - 1) % 5}, 1));
        graph->setPen(pen);
        graph->setLineStyle(joined ? QCPGraph::lsLine : QCPGraph::lsNone);
        const bool filled = series.line == Line::Solid || series.line == Line::None;
        graph->setScatterStyle({markers[series.marker % markers.size()], QPen(colour, 1.4),
                                filled ? colour : m_look.paper, crowded() ? 3 : 7.5});
        graph->setName(QString::fromStdString(series.name));
        for (const Datum& datum : series.data)
            if (datum.y.known())
                annotate(series, datum, {datum.x + shift, datum.y.value});
        return graph;
    }

    void addGuide(double level) {
        auto* line = new QCPItemStraightLine(&m_plot);
        line->setLayer("grid");
        line->point1->setCoords(1, level);
        line->point2->setCoords(2, level);
        line->setPen(QPen(m_look.tone(0.75), 1.2));
    }

    /// Its label is an entry of the legend, where it can cover nothing.
    QCPGraph* addBreakEven(const bench::BreakEvenMark& even) {
        const auto curve = std::ranges::find(m_figure.series, even.series, &Series::id);
        const QColor colour = m_figure.breakEvens.size() > 1 ? colourOf(*curve) : m_look.ink;
        auto* ring = new QCPGraph(m_x, m_y);
        ring->addData(even.position, *m_figure.guide);
        ring->setLineStyle(QCPGraph::lsNone);
        ring->setScatterStyle({QCPScatterStyle::ssCircle, QPen(colour, 1.6), Qt::NoBrush, 12});
        ring->setName(QString::fromStdString(even.label));
        m_spots.push_back({{even.position, *m_figure.guide, 0, 0}, ring->name()});
        return ring;
    }

    QCPGraph* addMark(const bench::Mark& mark) {
        auto* ring = new QCPGraph(m_x, m_y);
        ring->addData(mark.x, mark.y);
        ring->setLineStyle(QCPGraph::lsNone);
        ring->setScatterStyle({QCPScatterStyle::ssCircle,
                               QPen(m_look.ink, 1.6, mark.solid ? Qt::SolidLine : Qt::DotLine), Qt::NoBrush,
                               12.5});
        ring->setName(QString::fromStdString(mark.label));
        return ring;
    }

    /// The graph holds no points, and only gives the line its entry in the legend.
    QCPGraph* addLimit(const bench::Tick& limit) {
        auto* entry = new QCPGraph(m_x, m_y);
        entry->setPen(QPen(m_look.tone(0.75), 1.2, Qt::DashLine));
        entry->setName(QString::fromStdString(limit.label));
        auto* line = new QCPItemStraightLine(&m_plot);
        line->point1->setCoords(limit.position, 1);
        line->point2->setCoords(limit.position, 2);
        line->setPen(entry->pen());
        return entry;
    }

    void drawCurves() {
        std::vector<double> xs;
        std::vector<double> ys;
        for (const Series& series : m_figure.series) {
            for (const Datum& datum : series.data) {
                xs.push_back(datum.x);
                if (datum.y.known())
                    ys.insert(ys.end(), {datum.y.value, datum.y.low, datum.y.high});
            }
        }
        if (m_figure.guide) {
            ys.push_back(*m_figure.guide);
            addGuide(*m_figure.guide);
        }
        std::vector<QCPAbstractPlottable*> entries(m_figure.series.size());
        for (std::size_t index = entries.size(); index-- > 0;) // The headline comes first, and lies on top.
            entries[index] = addCurve(m_figure.series[index], dodge(index));
        for (const bench::BreakEvenMark& even : m_figure.breakEvens)
            entries.push_back(addBreakEven(even));
        for (const bench::Mark& mark : m_figure.marks)
            entries.push_back(addMark(mark));
        if (m_figure.limit) {
            xs.push_back(m_figure.limit->position);
            entries.push_back(addLimit(*m_figure.limit));
        }
        m_page.setLegend(entries);

        const AxisScale across = m_figure.categorical ? slotsFor(m_figure.ticks.size())
                                                      : scaleFor(xs, m_figure.xAxis, m_figure.logX, false);
        m_page.setScale(Qt::LeftEdge, scaleFor(ys, m_figure.yAxis, m_figure.logY, m_figure.fromZero), {},
                        m_figure.yLabel, m_figure.kind == bench::ChartKind::Speedup ? m_figure.unit : "");
        m_page.setScale(Qt::BottomEdge, across, m_figure.ticks, m_figure.xLabel);
        m_x->grid()->setVisible(!m_figure.categorical);
    }

    void drawBars() {
        constexpr double thickness = 0.68;
        constexpr double fewestRows = 5;
        std::vector<double> ends(m_figure.ticks.size());
        std::vector<QCPAbstractPlottable*> entries;
        QCPBars* below = nullptr;
        for (const Series& phase : m_figure.series) {
            auto* bars = new QCPBars(m_y, m_x);
            bars->setName(QString::fromStdString(phase.name));
            bars->setBrush(QColor(phase.colour));
            bars->setPen(crowded() ? Qt::NoPen : QPen(m_look.tone(0.8), 0.6));
            bars->setWidth(thickness);
            bars->setStackingGap(0);
            bars->moveAbove(std::exchange(below, bars));
            for (std::size_t row = 0; row < ends.size(); ++row) {
                const Datum& datum = phase.data[row];
                if (!datum.y.known())
                    continue;
                bars->addData(datum.x, datum.y.value);
                addSpot({ends[row], datum.x - thickness / 2, datum.y.value, thickness}, phase.name, datum);
                ends[row] += datum.y.value;
            }
            entries.push_back(bars);
        }
        if (!m_figure.series.front().name.empty())
            m_page.setLegend(entries);

        AxisScale rows{-0.5, m_figure.ticks.back().position + 0.5};
        const double spare = std::max(0.0, fewestRows - static_cast<double>(ends.size())) / 2;
        rows = {rows.low - spare, rows.high + spare};
        m_page.setScale(Qt::LeftEdge, rows, m_figure.ticks, m_figure.xLabel);
        m_page.setScale(Qt::RightEdge, rows, m_figure.totals, "");
        const double longest = *std::max_element(ends.begin(), ends.end());
        m_page.setScale(Qt::BottomEdge,
                        AxisScale{0, longest > 0 ? 1.005 * longest : 1}.within(m_figure.xAxis), {},
                        m_figure.yLabel);
        for (QCPAxis* side : {m_y, m_page.axis(Qt::RightEdge)}) {
            side->setRangeReversed(true);
            side->setBasePen(Qt::NoPen);
            side->setTickPen(Qt::NoPen);
            side->grid()->setVisible(false);
        }
    }

    QCPItemRect* addCell(const QRectF& area, const QColor& colour) {
        auto* cell = new QCPItemRect(&m_plot);
        cell->topLeft->setCoords(area.topLeft());
        cell->bottomRight->setCoords(area.bottomRight());
        cell->setBrush(colour);
        cell->setPen(QPen(m_look.paper, 1));
        return cell;
    }

    void drawHeatMap() {
        // A scale of speedups always holds 1×, so that small differences between large ones do not look
        // dramatic.
        const bool factors = m_figure.unit == "×";
        AxisScale heat = factors ? AxisScale{1, 1.1, true} : AxisScale{INFINITY, -INFINITY};
        std::vector<bench::Tick> rows;
        for (const Series& row : m_figure.series) {
            rows.push_back({static_cast<double>(rows.size()), row.name});
            for (const Datum& datum : row.data)
                if (datum.y.known())
                    heat = {std::min(heat.low, datum.y.value), std::max(heat.high, datum.y.value), factors};
        }
        heat.low = std::max(heat.low, m_figure.heatFloor.value_or(heat.low));
        if (!(heat.low < heat.high))
            heat = AxisScale::around({std::isfinite(heat.low) ? heat.low : 0}, false, false);
        QCPColorGradient colours = heatColours();
        m_page.addColourBar(colours, heat, m_figure.unit);
        m_page.setScale(Qt::LeftEdge, slotsFor(rows.size()), rows, m_figure.yLabel);
        m_page.setScale(Qt::BottomEdge, slotsFor(m_figure.ticks.size()), m_figure.ticks, m_figure.xLabel);
        m_x->grid()->setVisible(false);
        m_y->grid()->setVisible(false);

        const QFontMetricsF metrics(m_page.font());
        const bool roomy =
            m_page.plotSize().width() >
                metrics.horizontalAdvance(factors ? "0.88× " : "88.8 ") * m_figure.ticks.size() &&
            m_page.plotSize().height() > metrics.height() * rows.size();
        for (std::size_t row = 0; row < rows.size(); ++row) {
            for (const Datum& datum : m_figure.series[row].data) {
                if (!datum.y.known())
                    continue;
                const QRectF area(datum.x - 0.5, rows[row].position - 0.5, 1, 1);
                const double share = heat.share(datum.y.value);
                addCell(area, QColor(colours.color(share, {0, 1})));
                addSpot(area, "", datum);
                if (roomy)
                    m_page
                        .addText(QString::fromStdString(factors ? bench::formatFactor(datum.y.value)
                                                                : bench::formatNumber(datum.y.value)),
                                 area.center(), Qt::AlignCenter)
                        ->setColor(share < 0.5 ? Qt::white : Qt::black);
            }
        }
        for (const bench::Mark& mark : m_figure.marks)
            addCell({mark.x - 0.5, mark.y - 0.5, 1, 1}, Qt::transparent)
                ->setPen(QPen(QColor(0xD7191C), 2.5, mark.solid ? Qt::SolidLine : Qt::DotLine, Qt::RoundCap,
                              Qt::MiterJoin));
    }

    QCustomPlot& m_plot;
    const Figure& m_figure;
    const ChartLook& m_look;
    Page m_page;
    QCPAxis* m_x;
    QCPAxis* m_y;
    std::vector<HotSpot> m_spots;
};

} // namespace

std::vector<HotSpot> drawFigure(QCustomPlot& plot, const Figure& figure, const ChartLook& look, QSize size) {
    return Drawing(plot, figure, look, size).draw();
}

QColor heatColour(double share) {
    return heatColours().color(share, {0, 1});
}

QMargins marginsOfPlot(const Figure& figure, const ChartLook& look, QSize size) {
    QCustomPlot plot;
    drawFigure(plot, figure, look, size);
    plot.setViewport({{}, size});
    for (const auto phase :
         {QCPLayoutElement::upPreparation, QCPLayoutElement::upMargins, QCPLayoutElement::upLayout})
        plot.plotLayout()->update(phase);
    const QRect area = plot.xAxis->axisRect()->rect();
    return {area.left(), area.top(), size.width() - 1 - area.right(), size.height() - 1 - area.bottom()};
}

} // namespace framerace::charts
