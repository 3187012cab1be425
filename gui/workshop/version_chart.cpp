#include "gui/workshop/version_chart.h"

#include "gui/charts/custom_plot.h"
#include "gui/theme.h"
#include "gui/widgets.h"

namespace framerace::ui {

VersionChart::VersionChart() : LiveChart("Computing, ms"), m_cursor(new QCPItemStraightLine(&plot())) {
    setObjectName("versionChart");
    setToolTip(
        wrappedTip("The time of each saved version without copies, on the present input and parameters. A "
                   "cross is a wrong answer. Click to choose a version."));
    useLogarithmicValues();
    plot().xAxis->ticker()->setTickCount(8);
    plot().yAxis2->setRange(0, 1.04); // Wrong answers have no time, and line up along the top.
    m_cursor->setLayer("grid");
    connect(&plot(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* press) {
        clicked(std::clamp(qRound(plot().xAxis->pixelToCoord(press->position().x())), m_first, m_last));
    });
}

void VersionChart::setVersions(const Algorithm& algorithm, const custom::History& history,
                               const std::string& setting, int selected) {
    plot().clearGraphs();
    std::map<std::string, std::vector<std::pair<int, custom::VersionTime>>> byBackend;
    for (const custom::Version& version : history.versions())
        for (const auto& [backend, time] : version.timesAt(setting))
            byBackend[backend].emplace_back(version.number, time);
    // The reference is often so much slower that it would flatten the rest.
    if (byBackend.size() > 1)
        std::erase_if(byBackend,
                      [](const auto& entry) { return entry.first + ".cpp" == custom::referenceName; });
    for (const auto& [backend, times] : byBackend) {
        const QColor colour(backendColour(algorithm, backend));
        QCPGraph* right = plot().addGraph();
        right->setName(qs(backend));
        right->setPen(QPen(colour, 1.6));
        right->setScatterStyle({QCPScatterStyle::ssDisc, colour, 6});
        QCPGraph* wrong = plot().addGraph(plot().xAxis, plot().yAxis2);
        wrong->setName({});
        wrong->setLineStyle(QCPGraph::lsNone);
        wrong->setScatterStyle({QCPScatterStyle::ssCross, QPen(colour, 1.8), Qt::NoBrush, 8});
        for (const auto& [number, time] : times)
            (time.right ? right : wrong)->addData(number, time.right ? std::max(time.milliseconds, 1e-4) : 1);
    }
    m_first = history.versions().empty() ? 1 : history.versions().front().number;
    m_last = history.versions().empty() ? 1 : history.versions().back().number;
    m_cursor->point1->setCoords(selected, 1);
    m_cursor->point2->setCoords(selected, 2);
    showLegend();
    redrawSoon();
}

int VersionChart::pointCount() const {
    int count = 0;
    for (int index = 0; index < plot().graphCount(); index += 2)
        count += plot().graph(index)->dataCount();
    return count;
}

void VersionChart::prepare() {
    constexpr double leastSpan = 10; // So that two ticks are in sight.
    m_cursor->setPen(QPen(withAlpha(palette().highlight().color(), 0.22), 14));
    plot().yAxis->setRange(1, 1.1);
    plot().yAxis->rescale();
    const double room =
        std::max(std::sqrt(leastSpan * plot().yAxis->range().lower / plot().yAxis->range().upper), 1.5);
    plot().yAxis->setRange(plot().yAxis->range().lower / room, plot().yAxis->range().upper * room);
    plot().xAxis->setRange(m_first - 0.4, std::max(m_last, m_first + 4) + 0.4);
}

} // namespace framerace::ui
