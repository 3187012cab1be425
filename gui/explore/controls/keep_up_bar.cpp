#include "gui/explore/controls/keep_up_bar.h"

#include "engine/run/keep_up.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace framerace::ui {

KeepUpBar::KeepUpBar(SetupModel& model, LiveController& live)
    : m_model(model), m_live(live), m_text(new StatusLabel) {
    setObjectName("keepUp");
    m_text->setObjectName("keepUpText");
    QBoxLayout* bar = row({m_text});
    bar->setStretch(0, 1);
    bar->setContentsMargins(panelMargin, 0, 10, 7);
    for (std::size_t index = 0; index < 2; ++index) {
        auto* button = m_buttons.emplace_back(new QPushButton);
        bar->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, index] {
            const auto [id, value] = m_advice.remedies.at(index).change;
            if (value && m_model.algorithm().findParam(id))
                m_model.setParam(id, *value);
            else if (value)
                m_model.setMaxSide(std::get<int>(*value), m_decoded);
        });
    }
    QAction* dismiss = makeAction(this, "dismissKeepUp", "Keep these settings", {}, symbol("close"));
    bar->addWidget(toolButton(dismiss));
    setLayout(bar);
    connect(dismiss, &QAction::triggered, this, [this] {
        m_dismissedFor = m_model.job().input;
        hide();
    });
    connect(&live, &LiveController::setupSent, this, [this] {
        m_times.clear();
        hide();
    });
    connect(&live, &LiveController::frameReady, this, [this](const DisplayFramePtr& display) {
        m_working = display->frame.picture().size();
        m_decoded = display->scene ? display->scene->result.input.decoded : m_working;
    });
    connect(&live, &LiveController::runsTimed, this, &KeepUpBar::watch);
    hide();
}

void KeepUpBar::watch(const std::vector<TimedRun>& runs) {
    constexpr std::size_t enough = 4;
    const SourceStatus& source = m_live.source();
    if (source.info.kind != SourceKind::Camera || !source.playing || !isHidden() ||
        m_dismissedFor == m_live.sent().job.input)
        return;
    for (const TimedRun& run : runs)
        if (!run.rival)
            m_times.push_back(run.times.endToEnd);
    while (m_times.size() > enough)
        m_times.pop_front();
    // The fastest, so that one stall says nothing.
    if (m_times.size() == enough)
        offer(adviceToKeepUp(m_live.sent().job, m_working, std::ranges::min(m_times), source.info.fps));
}

void KeepUpBar::offer(const Message& advice) {
    if (advice.empty())
        return;
    m_advice = advice;
    const Algorithm* algorithm = m_live.sent().job.algorithm.get();
    m_text->setStatus(Tone::Neutral, capitalised(qs(withLabels(advice, algorithm, Remedies::AsButtons))) +
                                         (advice.remedies.empty() ? "." : ". Try:"));
    for (std::size_t index = 0; index < m_buttons.size(); ++index) {
        m_buttons[index]->setVisible(index < advice.remedies.size());
        if (index >= advice.remedies.size())
            continue;
        const auto& [change, effect] = advice.remedies[index];
        m_buttons[index]->setObjectName(qs("keepUp:" + change.id));
        m_buttons[index]->setText(literal(qs(labelOf(change, algorithm))));
        m_buttons[index]->setToolTip(wrappedTip("This " + qs(effect) + '.'));
    }
    show();
}

} // namespace framerace::ui
