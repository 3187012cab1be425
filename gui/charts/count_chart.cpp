#include "gui/charts/count_chart.h"

#include "gui/charts/custom_plot.h"

namespace framerace::ui {
namespace {

constexpr double countedSeconds = 30;
constexpr double fewestSeconds = 5;

} // namespace

CountChart::CountChart() : LiveChart("Objects") {
    setObjectName("counts");
    setToolTip("The number of objects in each frame shown, over the time of the video or camera");
    const auto wholeTicks = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeTicks->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    wholeTicks->setTickCount(3);
    plot().yAxis->setTicker(wholeTicks);
    const auto clock = QSharedPointer<QCPAxisTickerTime>::create();
    clock->setTimeFormat("%m:%s");
    clock->setFieldWidth(QCPAxisTickerTime::tuMinutes, 1);
    clock->setTickCount(3);
    plot().xAxis->setTicker(clock);
}

void CountChart::add(double seconds, int found, std::optional<int> followed) {
    if (const int wanted = followed ? 2 : 1; plot().graphCount() != wanted) {
        if (plot().graphCount() > wanted)
            plot().removeGraph(1);
        for (int series = plot().graphCount(); series < wanted; ++series) {
            QCPGraph* graph = plot().addGraph();
            graph->setName(series == 0 ? "found" : "followed");
            graph->setLineStyle(QCPGraph::lsStepLeft);
        }
        // The result stands out, and what it was made from stays behind it.
        plot().graph(0)->setPen(QPen(QColor(138, 147, 163, 110), 1));
        plot().graph(wanted - 1)->setPen(QPen(QColor(0x00B884), 1.6));
        showLegend();
    }
    for (int series = 0; series < plot().graphCount(); ++series) {
        QCPGraph* graph = plot().graph(series);
        graph->data()->removeAfter(std::nextafter(seconds, -1.0));
        graph->data()->removeBefore(seconds - countedSeconds);
        graph->addData(seconds, series == 0 ? found : followed.value_or(0));
    }
    m_latest = seconds;
    redrawSoon();
}

void CountChart::clear() {
    plot().clearGraphs();
    m_latest = 0;
    showLegend();
    redrawSoon();
}

int CountChart::pointCount() const {
    return plot().graphCount() > 0 ? plot().graph()->dataCount() : 0;
}

void CountChart::prepare() {
    double most = 2;
    for (int series = 0; series < plot().graphCount(); ++series)
        for (const QCPGraphData& point : *plot().graph(series)->data())
            most = std::max(most, point.value);
    plot().xAxis->setRange(std::max(m_latest - countedSeconds, 0.0), std::max(m_latest, fewestSeconds));
    plot().yAxis->setRange(-0.04 * most, 1.1 * most);
}

} // namespace framerace::ui
