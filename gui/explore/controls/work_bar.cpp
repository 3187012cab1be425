#include "gui/explore/controls/work_bar.h"

#include "gui/explore/state/live_controller.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QProgressBar>
#include <QToolButton>

namespace framerace::ui {

WorkBar::WorkBar(LiveController& live)
    : m_live(live), m_share(secondaryLabel()), m_progress(new QProgressBar) {
    QAction* cancel = makeAction(this, "cancelWork", "Cancel", {}, symbol("close"));
    connect(cancel, &QAction::triggered, &live, &LiveController::cancel);
    m_progress->setObjectName("workProgress");
    m_progress->setAccessibleName("Progress");
    m_progress->setTextVisible(false);
    m_progress->setFixedSize(120, 6);
    setLayout(row({nullptr, m_share, m_progress, toolButton(cancel, Qt::ToolButtonTextBesideIcon)}, 8));
    setContentsMargins(0, 0, 10, 0);
    hide();
}

void WorkBar::sync(bool waiting) {
    std::optional<int> percent = m_live.percentDone();
    if (percent == 100) // What follows the training cannot tell how far it is.
        percent.reset();
    m_progress->setRange(0, percent ? 100 : 0);
    m_progress->setValue(percent.value_or(0));
    m_share->setText(percent ? QString("Working, %1 %").arg(*percent) : QString("Working…"));
    setVisible(waiting);
}

} // namespace framerace::ui
