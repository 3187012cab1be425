#include "gui/workshop/workshop_panel.h"

#include "engine/support/text.h"
#include "gui/notice.h"
#include "gui/widgets.h"
#include "gui/workshop/code_page.h"
#include "gui/workshop/output_page.h"
#include "gui/workshop/slowness_page.h"
#include "gui/workshop/tuning_page.h"
#include "gui/workshop/versions_page.h"
#include "gui/workshop/workshop_model.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QStackedWidget>
#include <QToolButton>

namespace framerace::ui {

WorkshopPanel::WorkshopPanel(WorkshopModel& model, Settings& settings)
    : m_model(model), m_pages(new QStackedWidget), m_charts(new QWidget), m_status(new StatusLabel) {
    setObjectName("workshop");
    m_status->setObjectName("buildStatus");
    m_status->setWordWrap(false);
    m_charts->setLayout(column({}));
    m_pages->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored); // No page may widen the window.
    m_pages->setMinimumHeight(120);
    QBoxLayout* bar = row({}, 2);
    auto* group = new QActionGroup(this);
    const auto addPage = [&](const QString& name, const QString& title, QWidget* page) {
        QAction* action =
            makeAction(this, name, title, {QKeySequence(QString("Alt+%1").arg(m_pages->count() + 1))});
        group->addAction(action)->setCheckable(true);
        action->setChecked(m_pages->addWidget(page) == 0);
        connect(action, &QAction::triggered, this, [this, page] { m_pages->setCurrentWidget(page); });
        bar->addWidget(toolButton(action, Qt::ToolButtonTextOnly));
        return action;
    };
    auto* output = new OutputPage(model);
    addPage("showCode", "Code", new CodePage(model, settings));
    QAction* printed = addPage("showOutput", "Output", output);
    addPage("showVersions", "Versions", new VersionsPage(model));
    addPage("showSlowness", "Why is it slow?", new SlownessPage(model));
    addPage("showTuning", "Tune", new TuningPage(model));
    addPage("showCharts", "Charts", m_charts);
    bar->addStretch(1);
    bar->addWidget(m_status);
    bar->setContentsMargins(8, 4, panelMargin, 4);
    QBoxLayout* all = column({divider(), m_pages}, 0);
    all->insertLayout(0, bar);
    setLayout(all);

    connect(output, &OutputPage::linesChanged, printed,
            [printed](qint64 lines) { printed->setText(lines > 0 ? "Output ●" : "Output"); });
    connect(&model, &WorkshopModel::buildChanged, this, &WorkshopPanel::showStatus);
    connect(&model, &WorkshopModel::folderChanged, this, &WorkshopPanel::showStatus);
    showStatus();
}

void WorkshopPanel::showStatus() {
    const std::vector<custom::Diagnostic> found = m_model.diagnostics();
    const auto errors = std::ranges::count(found, custom::Severity::Error, &custom::Diagnostic::severity);
    const QString running = QString("version %1").arg(m_model.runningVersion());
    if (m_model.waiting())
        m_status->setStatus(Tone::Neutral, "Compiles after the timing");
    else if (m_model.compiling() || m_model.runningVersion() == 0)
        m_status->setStatus(Tone::Neutral, "Compiling…");
    else if (errors > 0)
        m_status->setStatus(
            Tone::Bad, qs(counted(errors, "error", "errors")) +
                           (m_model.runningVersion() == m_model.savedVersion() ? " in " : "; still on ") +
                           running);
    else
        m_status->setStatus(Tone::Good, capitalised(running));
    m_status->setToolTip(
        wrappedTip(errors > 0 ? qs(found.front().file + ": " + found.front().text) : qs(m_model.folder())));
}

} // namespace framerace::ui
