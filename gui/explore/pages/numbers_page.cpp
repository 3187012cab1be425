#include "gui/explore/pages/numbers_page.h"

#include "engine/model/operand.h"
#include "gui/charts/array_chart.h"
#include "gui/widgets.h"

#include <QBoxLayout>

namespace framerace::ui {

NumbersPage::NumbersPage()
    : m_value(new QLabel),
      m_about(secondaryLabel({}, true)),
      m_input(new ArrayChart("Input, by index", QColor(0x8A93A3))),
      m_result(new ArrayChart("Result, by index", QColor(0x3B82F6))) {
    m_value->setObjectName("numbersValue");
    m_value->setFont(scaledFont(font(), 1.8, true));
    m_value->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QBoxLayout* all = column({m_input, m_result}, panelMargin);
    all->insertLayout(0, column({m_value, m_about}, 2));
    all->setStretch(1, 1);
    all->setStretch(2, 1);
    all->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    setLayout(all);
}

void NumbersPage::setFrame(const DisplayFramePtr& display) {
    if (!display)
        return;
    const Result& result = display->scene->result;
    const auto& numbers = std::get<Numbers>(result.output);
    m_value->setText(qs(numbers.textAt(numbers.shape().area() - 1)));
    const QString exactness = numbers.tolerance > 0
                                  ? QString("within one part in %L1 of a sum in double precision")
                                        .arg(qRound(1 / numbers.tolerance))
                                  : "the same on every back end";
    m_about->setText(QString("The %1, from %2; %3")
                         .arg(qs(numbers.headline), qs(result.input.data->description), exactness));
    m_input->setValues(result.input.data.array().numbers.view().values());

    const auto* floats = std::get_if<Matrix<float>>(&numbers.values);
    m_result->setVisible(floats && floats->size() > 1);
    if (floats)
        m_result->setValues(floats->view().values());
}

} // namespace framerace::ui
