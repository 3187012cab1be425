#include "gui/explore/pages/numbers_page.h"

#include "engine/model/operand.h"
#include "gui/charts/array_chart.h"
#include "gui/widgets.h"

#include <QBoxLayout>

#include <cmath>

namespace framerace::ui {
namespace {

/// For each stretch of the arrays, the place where they differ most, so that a lone difference is not missed.
std::vector<std::pair<std::size_t, double>> largestDifferences(const Numbers& a, const Numbers& b,
                                                               const std::stop_token& stop) {
    const std::size_t count = std::min(a.shape().area(), b.shape().area());
    std::vector<std::pair<std::size_t, double>> points(std::min(count, ArrayChart::mostPoints));
    for (std::size_t point = 0; point < points.size(); ++point) {
        throwIfStopped(stop);
        points[point] = {point * count / points.size(), 0};
        for (std::size_t index = points[point].first; index < (point + 1) * count / points.size(); ++index)
            if (const double difference = a.at(index) - b.at(index);
                std::abs(difference) > std::abs(points[point].second))
                points[point] = {index, difference};
    }
    return points;
}

QString numbersAt(const Scene& scene, std::size_t index) {
    const auto valueOf = [index](const Result& result) -> QString {
        const auto& numbers = std::get<Numbers>(result.output);
        return std::cmp_less(index, numbers.shape().area()) ? qs(numbers.textAt(index)) : "none";
    };
    return QString("Index %L1\n").arg(index) +
           (scene.comparison ? "A: " + valueOf(scene.result) + "\nB: " + valueOf(*scene.comparison)
                             : valueOf(scene.result));
}

} // namespace

NumbersPage::NumbersPage()
    : m_value(new QLabel),
      m_about(secondaryLabel({}, true)),
      m_input(new ArrayChart("Input, by index", QColor(0x8A93A3))),
      m_result(new ArrayChart("Result, by index", QColor(0x3B82F6))),
      m_difference(new ArrayChart("A minus B, by index", QColor(0xE5568C))) {
    m_value->setObjectName("numbersValue");
    m_value->setFont(scaledFont(font(), 1.8, true));
    m_value->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_result->setObjectName("numbersResult");
    m_difference->setObjectName("numbersDifference");
    QBoxLayout* all = column({m_input, m_result, m_difference}, panelMargin);
    all->insertLayout(0, column({m_value, m_about}, 2));
    for (const int chart : {1, 2, 3})
        all->setStretch(chart, 1);
    all->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    setLayout(all);
    m_difference->hide();
}

void NumbersPage::setFrame(const DisplayFramePtr& display) {
    m_result->describe = m_difference->describe = nullptr;
    if (!display)
        return m_differ.cancel();
    const std::shared_ptr<const Scene>& scene = display->scene;
    const Result& result = scene->result;
    const auto& numbers = std::get<Numbers>(result.output);
    const std::size_t count = numbers.shape().area();
    m_value->setText(qs(numbers.textAt(count - 1)));
    const std::optional<std::string>& tolerance = display->algorithm->tolerance;
    m_about->setText(QString("The %1, from %2; %3")
                         .arg(qs(numbers.headline), qs(result.input.describe()),
                              tolerance && numbers.tolerance > 0
                                  ? "the back ends must agree " + qs(*tolerance)
                                  : "the back ends must agree exactly"));
    const bool compares = scene->comparison && count > 1;
    m_input->setVisible(result.input.data && !compares);
    if (result.input.data) {
        const auto given = result.input.data.array().numbers.view().values();
        m_input->setValues(given.size(), [given](std::size_t index) { return given[index]; });
    }
    m_result->setVisible(count > 1);
    m_result->setValues(count, [&](std::size_t index) { return numbers.at(index); });
    m_result->describe =
        m_difference->describe = [scene](std::size_t index) { return numbersAt(*scene, index); };
    m_difference->setVisible(compares);
    if (compares)
        showDifference(scene);
}

void NumbersPage::showDifference(const std::shared_ptr<const Scene>& scene) {
    m_differ.start(
        [scene](const std::stop_token& stop) {
            return largestDifferences(std::get<Numbers>(scene->result.output),
                                      std::get<Numbers>(scene->comparison->output), stop);
        },
        [this](const auto& points) { m_difference->setPoints(points); });
}

} // namespace framerace::ui
