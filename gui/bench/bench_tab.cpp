#include "gui/bench/bench_tab.h"

#include "engine/bench/sweep.h"
#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "gui/bench/bench_exporter.h"
#include "gui/bench/results_view.h"
#include "gui/bench/sweep_form.h"
#include "gui/file_dialogs.h"
#include "gui/notice.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QMenu>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>

namespace framerace {

using namespace ui;

namespace {

constexpr int sidePanelWidth = 300;

QPushButton* button(const QString& name, const QString& text, const QString& tip = {}) {
    auto* made = new QPushButton(text);
    made->setObjectName(name);
    made->setToolTip(tip);
    return made;
}

} // namespace

BenchTab::BenchTab(const Catalog& catalog)
    : m_catalog(catalog), m_form(new SweepForm(defaultJob(catalog.all().at(0)))) {
    QMenu* runsMenu = makeRunsMenu();
    m_view = new ResultsView(makeWelcome(), runsMenu);
    m_exporter = std::make_unique<BenchExporter>(*m_view, m_settings);

    auto* rule = new QWidget;
    rule->setFixedWidth(1);
    rule->setBackgroundRole(QPalette::Mid);
    rule->setAutoFillBackground(true);
    setLayout(row({makeSidePanel(), rule, m_view}, 0));
    m_notice = new Notice(m_view, Qt::BottomEdge);
    m_notice->setObjectName("benchNotice");
    connectParts();
    checkForm();
}

BenchTab::~BenchTab() = default;

QWidget* BenchTab::makeSidePanel() {
    auto* scroller = new QScrollArea;
    scroller->setWidget(m_form);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    m_problem = new StatusLabel;
    m_problem->setObjectName("sweepProblem");
    m_activity = new ElidedLabel;
    m_progress = new QProgressBar;
    m_progress->setTextVisible(false);
    m_progress->setFixedHeight(6);
    m_useExploreJob = button("useExploreJob", "Use the set-up from Explore",
                             "Measure the algorithm, parameters and input that Explore shows");
    m_start = button("startSweep", "Run benchmark", "Ctrl+Return");
    m_start->setShortcut(Qt::CTRL | Qt::Key_Return);
    m_start->setDefault(true);
    m_start->setFont(scaledFont(font(), 1, true));
    m_resume = button("resumeSweep", "Resume", "Measure the settings that this run lacks");
    m_cancel = button("cancelSweep", "Cancel", "The finished settings are kept (Esc)");
    m_cancel->setShortcut(Qt::Key_Escape);

    QBoxLayout* foot = column({m_problem, m_activity, m_progress, m_useExploreJob});
    foot->addLayout(row({m_start, m_resume, m_cancel}));
    foot->setContentsMargins(panelMargin, 10, panelMargin, 10);
    QBoxLayout* layout = column({scroller, divider()}, 0);
    layout->addLayout(foot);
    auto* panel = new QWidget;
    panel->setLayout(layout);
    panel->setFixedWidth(sidePanelWidth);
    return panel;
}

QWidget* BenchTab::makeWelcome() {
    auto* title = new QLabel("Does the GPU pay off?");
    title->setFont(scaledFont(font(), 1.6, true));
    QLabel* text = secondaryLabel("Choose what to sweep and run the benchmark, or pick one under Presets.\n"
                                  "Each back end's answer is checked before it is timed.");
    QPushButton* recorded = button("showRecorded", "See a run recorded on a GPU server");
    connect(recorded, &QPushButton::clicked, m_openRecorded, &QAction::trigger);
    QPushButton* last = button("showLast", "Open the last run");
    last->setHidden(!QFileInfo::exists(SweepRunner::autosavePath()));
    connect(last, &QPushButton::clicked, this, [this] { openResults({SweepRunner::autosavePath()}); });
    title->setAlignment(Qt::AlignCenter);
    text->setAlignment(Qt::AlignCenter);

    QBoxLayout* layout = column({nullptr, title, text}, 14);
    layout->addLayout(row({nullptr, recorded, last, nullptr}));
    layout->addStretch(1);
    auto* welcome = new QWidget;
    welcome->setLayout(layout);
    welcome->setBackgroundRole(QPalette::Base);
    welcome->setAutoFillBackground(true);
    return welcome;
}

QMenu* BenchTab::makeRunsMenu() {
    auto* menu = new QMenu("Runs", this);
    const auto add = [&](const QString& name, const QString& text, const std::function<void()>& chosen) {
        QAction* action = menu->addAction(text);
        action->setObjectName(name);
        connect(action, &QAction::triggered, this, chosen);
        return action;
    };
    const auto ask = [this](bool overlay) {
        askToOpen(this, m_settings, "Open results", {"Results (*.json)"},
                  [this, overlay](const QString& path) { load({path}, overlay); });
    };
    add("openResults", "Open results…", [ask] { ask(false); });
    add("overlayResults", "Overlay results…", [ask] { ask(true); });
    add("openLastRun", "Open the last run", [this] { openResults({SweepRunner::autosavePath()}); });
    m_openRecorded = add("openRecorded", "Open a run recorded on a GPU server",
                         [this] { openResults({qs(dataPath("results/recorded-canny-sizes.json"))}); });
    menu->addSeparator();
    m_keepRuns = add("keepRuns", "Overlay each new run on the earlier ones", [] {});
    m_keepRuns->setCheckable(true);
    add("dropOverlays", "Remove overlays", [this] { m_view->dropOverlays(); });
    return menu;
}

void BenchTab::connectParts() {
    connect(m_form, &SweepForm::changed, this, &BenchTab::checkForm);
    connect(m_view, &ResultsView::runsChanged, this, &BenchTab::refreshControls);
    connect(m_exporter.get(), &BenchExporter::announced, m_notice, &Notice::announce);
    connect(m_useExploreJob, &QPushButton::clicked, this, [this] { m_form->setJob(*m_exploreJob); });
    connect(m_start, &QPushButton::clicked, this, &BenchTab::start);
    connect(m_resume, &QPushButton::clicked, this, &BenchTab::resume);
    connect(m_cancel, &QPushButton::clicked, &m_runner, &SweepRunner::cancel);

    connect(&m_runner, &SweepRunner::runningChanged, this, &BenchTab::refreshControls);
    connect(&m_runner, &SweepRunner::runningChanged, this, &BenchTab::runningChanged);
    connect(&m_runner, &SweepRunner::grown, this, &BenchTab::showRun);
    connect(&m_runner, &SweepRunner::failed, this, &BenchTab::complain);
    connect(&m_runner, &SweepRunner::progressed, this, [this](int done, int total, const QString& setting) {
        m_progress->setRange(0, total > 1 ? total : 0);
        m_progress->setValue(done);
        m_activity->setText((total > 1 ? QString("%1 of %2 · ").arg(done + 1).arg(total) : "") + setting);
    });
}

void BenchTab::setJob(const Job& job) {
    if (std::exchange(m_exploreJob, job) != job)
        m_form->setJob(job);
}

void BenchTab::setCameraFrame(const std::string& input, const Frame& frame, double frameRate) {
    m_cameraInput = input;
    m_cameraFrame = frame;
    m_cameraRate = frameRate;
}

void BenchTab::openPreset(const Preset& preset) {
    try {
        m_form->setSweep(preset.job, bench::planOf(preset));
    } catch (const InputError& error) {
        complain(qs(withLabels(explain(error), preset.job.algorithm.get())));
        return;
    }
    start();
}

Job BenchTab::job() const {
    return m_form->job();
}

Json BenchTab::sweepToJson() const {
    return bench::toJson(m_plan);
}

void BenchTab::openResults(const QStringList& paths) {
    load(paths, false);
}

bool BenchTab::isResultsFile(const QString& path) {
    return bench::looksLikeResults(path.toStdString());
}

QList<QAction*> BenchTab::exportActions() {
    return m_exporter->actions();
}

void BenchTab::checkForm() {
    try {
        m_plan = m_form->plan();
        m_formProblem.clear();
    } catch (const InputError& error) {
        m_formProblem = capitalised(qs(withLabels(explain(error), job().algorithm.get())));
    }
    refreshControls();
}

void BenchTab::refreshControls() {
    const bool running = m_runner.running();
    const Runs& runs = m_view->runs();
    Job own = m_form->job();
    if (m_exploreJob)
        own.framing.fit = m_exploreJob->framing.fit;
    m_problem->setStatus(Tone::Bad, m_formProblem);
    m_problem->setVisible(!m_formProblem.isEmpty());
    m_useExploreJob->setVisible(!running && m_exploreJob && own != *m_exploreJob);
    m_start->setEnabled(m_formProblem.isEmpty());
    m_start->setVisible(!running);
    m_resume->setVisible(!running && !runs.empty() && !runs[0].points.empty() && !runs[0].complete());
    for (QWidget* part : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        part->setVisible(running);
    m_view->setMeasuring(running);
}

void BenchTab::start() {
    try {
        bench::Results planned = bench::planResults(m_form->job(), m_form->plan());
        planned.name = "run " + std::to_string(++m_runsStarted);
        m_notice->hide();
        m_fresh = true;
        m_sweptInput = planned.job.input;
        m_sweptFrame = m_sweptInput == m_cameraInput ? std::optional(m_cameraFrame) : std::nullopt;
        planned.camera = m_sweptFrame.has_value();
        planned.frameRate = planned.camera ? m_cameraRate : 0;
        m_runner.start(planned, m_sweptFrame);
        if (m_view->runs().empty() || m_view->runs().front().points.empty())
            showRun(planned);
    } catch (const InputError& error) {
        complain(qs(withLabels(explain(error), job().algorithm.get())));
    }
}

void BenchTab::resume() {
    m_notice->hide();
    m_fresh = false;
    const bench::Results& run = m_view->runs().front();
    m_runner.start(run, run.job.input == m_sweptInput ? m_sweptFrame : std::nullopt);
}

/// Earlier runs stay until the new one has a point, so that a start that fails loses nothing.
void BenchTab::showRun(const bench::Results& run) {
    Runs runs{run};
    const bool fresh = std::exchange(m_fresh, false);
    for (const bench::Results& other : m_view->runs()) {
        const bool kept = fresh ? m_keepRuns->isChecked() : other.name != run.name;
        if (kept && !other.points.empty() && bench::whyNoOverlay(run, other).empty())
            bench::addRun(runs, other);
    }
    m_view->setRuns(std::move(runs));
}

void BenchTab::load(const QStringList& paths, bool overlay) {
    const auto read = [paths, &catalog = m_catalog](std::stop_token) {
        Runs runs;
        for (const QString& path : paths)
            runs.push_back(bench::loadResults(path.toStdString(), catalog));
        return runs;
    };
    const auto take = [this, overlay](const Runs& loaded) {
        Runs runs = overlay ? m_view->runs() : Runs();
        for (const bench::Results& run : loaded) {
            if (const std::string why = runs.empty() ? "" : bench::whyNoOverlay(runs[0], run); !why.empty()) {
                complain(qs(why));
                return;
            }
            bench::addRun(runs, run);
        }
        if (!overlay)
            m_runner.cancel();
        m_notice->hide();
        m_view->setRuns(std::move(runs));
    };
    m_loader.run(read, take, [this](const QString& message) { complain(message); });
}

void BenchTab::complain(const QString& message) {
    m_notice->announce(Tone::Bad, message);
}

} // namespace framerace
