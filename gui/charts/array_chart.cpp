#include "gui/charts/array_chart.h"

#include "gui/charts/custom_plot.h"

namespace framerace::ui {

ArrayChart::ArrayChart(const QString& title, const QColor& colour) : LiveChart(title) {
    QCPGraph* graph = plot().addGraph();
    graph->setLineStyle(QCPGraph::lsNone);
    graph->setAdaptiveSampling(false);
    graph->setScatterStyle({QCPScatterStyle::ssDisc, colour, 3});
    plot().setLocale(QLocale::English);
    plot().xAxis->setNumberPrecision(10);
    plot().yAxis->setNumberPrecision(10);
    // A fixed margin lines up charts that stand above each other.
    plot().axisRect()->setMinimumMargins({fontMetrics().horizontalAdvance("888,888,888"), 7, 30, 0});
}

void ArrayChart::setValues(std::span<const float> values) {
    constexpr std::size_t mostPoints = 400;
    const std::size_t points = std::min(values.size(), mostPoints);
    plot().graph()->data()->clear();
    for (std::size_t point = 0; point < points; ++point) {
        const std::size_t index = points == 1 ? 0 : point * (values.size() - 1) / (points - 1);
        plot().graph()->addData(static_cast<double>(index), values[index]);
    }
    redrawSoon();
}

void ArrayChart::prepare() {
    constexpr double room = 1.04;
    plot().rescaleAxes();
    plot().xAxis->scaleRange(room);
    plot().yAxis->scaleRange(room);
}

} // namespace framerace::ui
