#include "gui/explore/remedy_panel.h"

#include "gui/explore/setup_model.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QRegularExpression>

namespace framerace::ui {
namespace {

/// The value that `word` suggests after the parameter's flag, if it is one and not just the next word.
std::optional<ParamValue> suggestion(const ParamSpec& spec, const QString& word) {
    if (spec.type() == ParamType::Flag)
        return true;
    const bool column = spec.type() == ParamType::Text && word.toInt() > 0;
    if (column || std::ranges::count(spec.choices, word.toStdString()) > 0)
        return word.toStdString();
    return std::nullopt;
}

} // namespace

RemedyPanel::RemedyPanel(SetupModel& model) : m_model(model), m_buttons(column({})) {
    setObjectName("remedies");
    setLayout(m_buttons);
    hide();
}

void RemedyPanel::offerFor(const std::string& message) {
    if (std::exchange(m_message, message) == message)
        return;
    while (const std::unique_ptr<QLayoutItem> item{m_buttons->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater(); // It may be in the middle of its own click.
    }
    static const QRegularExpression flag(R"(--([a-z-]+) ([\w-]+))");
    const std::vector<ParamSpec>& specs = m_model.algorithm().params;
    for (const QRegularExpressionMatch& match : flag.globalMatch(qs(message))) {
        const auto spec = std::ranges::find(specs, match.captured(1).toStdString(), &ParamSpec::id);
        auto value = spec == specs.end() ? std::nullopt : suggestion(*spec, match.captured(2));
        if (!value)
            continue;
        const bool on = spec->type() == ParamType::Flag;
        auto* button = new QPushButton(qs(spec->label) + (on ? "" : ": " + match.captured(2)));
        button->setObjectName(qs(spec->id + '=' + toText(*value)));
        button->setToolTip(wrappedTip(qs(spec->help)));
        // The columns that are already left out stay out.
        if (spec->id == "ignore-columns" && !m_model.job().params.text(spec->id).empty())
            value = m_model.job().params.text(spec->id) + ',' + toText(*value);
        connect(button, &QPushButton::clicked, this,
                [this, id = spec->id, value] { m_model.setParam(id, *value); });
        m_buttons->addWidget(button);
    }
    setVisible(m_buttons->count() > 0);
}

} // namespace framerace::ui
