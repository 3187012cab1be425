#include "gui/explore/controls/remedy_panel.h"

#include "gui/explore/state/setup_model.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QPushButton>

namespace framerace::ui {

RemedyPanel::RemedyPanel(SetupModel& model) : m_model(model), m_buttons(column({})) {
    setObjectName("remedies");
    setLayout(m_buttons);
    hide();
}

void RemedyPanel::offerFor(const Message& message) {
    if (std::exchange(m_message, message) == message)
        return;
    while (const std::unique_ptr<QLayoutItem> item{m_buttons->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater(); // It may be in the middle of its own click.
    }
    for (const auto& [change, effect] : message.remedies) {
        if (!change.value || m_model.algorithm().findParam(change.id) == nullptr)
            continue;
        auto* button = new QPushButton(literal(qs(labelOf(change, &m_model.algorithm()))));
        button->setObjectName(qs(change.id + '=' + toText(*change.value)));
        button->setToolTip(wrappedTip("This " + qs(effect) + '.'));
        connect(button, &QPushButton::clicked, this,
                [this, id = change.id, value = *change.value] { m_model.setParam(id, value); });
        m_buttons->addWidget(button);
    }
    setVisible(m_buttons->count() > 0);
}

} // namespace framerace::ui
