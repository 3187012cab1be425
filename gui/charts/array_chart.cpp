#include "gui/charts/array_chart.h"

#include "gui/charts/custom_plot.h"

#include <QToolTip>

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
    connect(&plot(), &QCustomPlot::mouseMove, this, [this, graph](const QMouseEvent* move) {
        if (!describe || graph->dataCount() == 0)
            return;
        const auto distance = [&](const QCPGraphData& point) {
            return (graph->coordsToPixels(point.key, point.value) - move->position()).manhattanLength();
        };
        const QCPGraphData& nearest = *std::min_element(
            graph->data()->constBegin(), graph->data()->constEnd(),
            [&](const QCPGraphData& a, const QCPGraphData& b) { return distance(a) < distance(b); });
        QToolTip::showText(move->globalPosition().toPoint(), describe(static_cast<std::size_t>(nearest.key)),
                           this);
    });
}

void ArrayChart::setValues(std::size_t count, const std::function<double(std::size_t)>& valueAt) {
    std::vector<std::pair<std::size_t, double>> points(std::min(count, mostPoints));
    for (std::size_t point = 0; point < points.size(); ++point) {
        const std::size_t index = points.size() == 1 ? 0 : point * (count - 1) / (points.size() - 1);
        points[point] = {index, valueAt(index)};
    }
    setPoints(points);
}

void ArrayChart::setPoints(const std::vector<std::pair<std::size_t, double>>& points) {
    plot().graph()->data()->clear();
    for (const auto& [index, value] : points)
        if (std::isfinite(value))
            plot().graph()->addData(static_cast<double>(index), value);
    redrawSoon();
}

void ArrayChart::prepare() {
    constexpr double room = 1.04;
    plot().rescaleAxes();
    plot().xAxis->scaleRange(room);
    plot().yAxis->scaleRange(room);
}

} // namespace framerace::ui
