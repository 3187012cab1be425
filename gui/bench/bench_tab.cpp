#include "gui/bench/bench_tab.h"

#include "engine/bench/sweep.h"
#include "engine/custom/workshop/trial.h"
#include "engine/model/preset.h"

#include "gui/bench/bench_exporter.h"
#include "gui/bench/figure_form.h"
#include "gui/bench/run_history.h"
#include "gui/bench/runs_menu.h"
#include "gui/bench/sweep_form.h"

#include "gui/notice.h"
#include "gui/tab_parts.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QProgressBar>
#include <QPushButton>
#include <QStackedWidget>

namespace framerace {

using namespace ui;

BenchTab::BenchTab(const Catalog& catalog, Settings& settings)
    : m_form(new SweepForm(defaultJob(catalog.all().at(0)))) {
    m_runsMenu = new RunsMenu(this, catalog, settings,
                              [this] { return bench::Results{.job = job(), .plan = m_plan}; });
    m_view = new ResultsView(makeWelcome(), m_runsMenu);
    m_runsMenu->attach(*m_view);
    m_copyCommand = makeAction(this, "copyBenchCommand", "Copy the set-up as command line");
    m_sidePanels = new QStackedWidget;
    m_sidePanels->addWidget(makeSidePanel());
    m_exporter = std::make_unique<BenchExporter>(*m_view, settings);

    setLayout(sideBySide(m_sidePanels, m_view));
    m_notice = new Notice(m_view, Qt::BottomEdge);
    m_notice->setObjectName("benchNotice");
    connectParts();
    checkForm();
}

BenchTab::~BenchTab() = default;

QWidget* BenchTab::makeSidePanel() {
    m_problem = new StatusLabel;
    m_problem->setObjectName("sweepProblem");
    m_activity = new ElidedLabel;
    m_progress = new QProgressBar;
    m_progress->setTextVisible(false);
    m_progress->setFixedHeight(6);
    m_useExploreJob = pushButton("useExploreJob", "Use the set-up from Explore",
                                 "Measure the algorithm, parameters and input that Explore shows");
    m_start = pushButton("startSweep", "Run benchmark", "Ctrl+Return");
    m_start->setShortcut(Qt::CTRL | Qt::Key_Return);
    m_start->setDefault(true);
    m_start->setFont(scaledFont(font(), 1, true));
    m_resume = pushButton("resumeSweep", "Resume", "Measure the rounds that this run lacks");
    m_cancel = pushButton("cancelSweep", "Cancel", "What has been measured is kept (Esc)");
    m_cancel->setShortcut(Qt::Key_Escape);

    QBoxLayout* foot = column({m_problem, m_activity, m_progress, m_useExploreJob});
    foot->addLayout(row({m_start, m_resume, m_cancel}));
    return sidePanel(m_form, foot);
}

QWidget* BenchTab::makeFigurePanel() {
    auto* menu = new QMenu(this);
    menu->addActions(m_exporter->actions());
    QPushButton* exporting = pushButton("exportFigure", "Export");
    exporting->setMenu(menu);
    QPushButton* done = pushButton("closeFigure", "Done", "Back to the sweep's set-up");
    connect(done, &QPushButton::clicked, m_view->editAction(), &QAction::toggle);
    QPushButton* reset = pushButton("resetFigure", "Reset", "Undo every change to the figure");
    connect(reset, &QPushButton::clicked, m_view, &ResultsView::resetFigure);
    return sidePanel(new FigureForm(*m_view), row({exporting, reset, done}));
}

QWidget* BenchTab::makeWelcome() {
    QPushButton* recorded = pushButton("showRecorded", "See a run recorded on a GPU server");
    connect(recorded, &QPushButton::clicked, this, &BenchTab::openRecorded);
    QPushButton* last = pushButton("showLast", "Open the last run");
    last->setHidden(!QFileInfo::exists(SweepRunner::autosavePath()));
    connect(last, &QPushButton::clicked, this,
            [this] { openResults({latestRuns(1).value(0, {SweepRunner::autosavePath()}).path}); });
    return welcomePage("Does the GPU pay off?",
                       "Choose what to sweep and run the benchmark, or pick one under Presets.\n"
                       "Each back end's answer is checked before it is timed.",
                       {recorded, last});
}

void BenchTab::connectParts() {
    connect(m_form, &SweepForm::changed, this, &BenchTab::checkForm);
    connect(m_view, &ResultsView::runsChanged, this, &BenchTab::refreshControls);
    connect(m_exporter.get(), &BenchExporter::announced, m_notice, &Notice::announce);
    connect(m_useExploreJob, &QPushButton::clicked, this, [this] { m_form->setJob(*m_exploreJob); });
    connect(m_runsMenu, &RunsMenu::failed, this, &BenchTab::complain);
    connect(m_runsMenu, &RunsMenu::opened, this, &BenchTab::showSetUp);
    connect(m_view, &ResultsView::figureEdited, this, &BenchTab::keepFigure);
    connect(&m_runner, &SweepRunner::runningChanged, this, &BenchTab::keepFigure);
    connect(m_view->editAction(), &QAction::toggled, this, [this](bool editing) {
        if (m_sidePanels->count() == 1) // Listing the fonts can wait until it is needed.
            m_sidePanels->addWidget(makeFigurePanel());
        m_sidePanels->setCurrentIndex(editing);
    });
    connect(m_copyCommand, &QAction::triggered, this, [this] {
        bench::Results planned{.job = job(), .plan = m_plan};
        planned.job.backend = "auto"; // The plan says which back ends race.
        QGuiApplication::clipboard()->setText(qs(bench::toCommandLine(planned.job, planned.plan)));
        m_notice->announce(Tone::Good, "Copied the command that runs this set-up");
    });
    connect(m_start, &QPushButton::clicked, this, &BenchTab::start);
    connect(m_resume, &QPushButton::clicked, this, &BenchTab::resume);
    connect(m_cancel, &QPushButton::clicked, &m_runner, &SweepRunner::cancel);

    connect(&m_runner, &SweepRunner::runningChanged, this, &BenchTab::refreshControls);
    connect(&m_runner, &SweepRunner::runningChanged, this, &BenchTab::runningChanged);
    connect(&m_runner, &SweepRunner::grown, this, &BenchTab::showRun);
    connect(&m_runner, &SweepRunner::failed, this, &BenchTab::complain);
    connect(&m_runner, &SweepRunner::progressed, this, [this](int done, int total, const QString& activity) {
        m_progress->setRange(0, total);
        m_progress->setValue(done);
        m_activity->setText(activity);
    });
}

void BenchTab::setJob(const Job& job) {
    if (std::exchange(m_exploreJob, job) != job)
        m_form->setJob(job);
}

void BenchTab::revise(const AlgorithmPtr& version) {
    if (m_exploreJob && m_exploreJob->algorithm->id == version->id)
        m_exploreJob = custom::withVersion(*m_exploreJob, version);
    if (job().algorithm->id != version->id)
        return;
    bench::Plan plan = m_plan;
    if (plan.backends.size() == job().algorithm->backends.size()) // Then a new contender races too.
        plan.backends.clear();
    m_form->setSweep(custom::withVersion(job(), version), plan);
}

void BenchTab::followHost(const Job& job) {
    if (!m_exploreJob || m_exploreJob->host == job.host)
        return;
    Job own = m_form->job();
    for (Job* moved : {&own, &*m_exploreJob}) {
        moved->host = job.host;
        moved->resources = job.resources;
    }
    m_form->setJob(own);
}

Job BenchTab::onOurHost(Job job) const {
    job.host = m_exploreJob ? m_exploreJob->host : nullptr;
    return job;
}

void BenchTab::setCameraFrame(const std::string& input, const Frame& frame, double frameRate) {
    m_cameraInput = input;
    m_cameraFrame = frame;
    m_cameraRate = frameRate;
}

void BenchTab::setShownFrame(const std::string& input, std::int64_t frame) {
    if (input == job().input)
        m_form->setShownFrame(static_cast<int>(frame));
}

void BenchTab::openPreset(const Preset& preset) {
    m_view->editAction()->setChecked(false);
    try {
        m_form->setSweep(onOurHost(preset.job), bench::planOf(preset));
    } catch (const InputError& error) {
        complain(explained(error, preset.job.algorithm.get()));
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
    m_runsMenu->load(paths, false);
}

void BenchTab::openRecorded() {
    m_runsMenu->openRecorded();
}

QList<QAction*> BenchTab::exportActions() {
    return m_exporter->actions() + QList{m_copyCommand};
}

void BenchTab::checkForm() {
    try {
        m_plan = m_form->plan();
        m_formProblem.clear();
    } catch (const InputError& error) {
        m_formProblem = capitalised(explained(error, job().algorithm.get()));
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
    m_copyCommand->setEnabled(m_formProblem.isEmpty());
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
        complain(explained(error, job().algorithm.get()));
    }
}

void BenchTab::resume() {
    m_notice->hide();
    m_fresh = false;
    bench::Results run = m_view->runs().front();
    run.job = onOurHost(run.job);
    m_runner.start(run, run.job.input == m_sweptInput ? m_sweptFrame : std::nullopt);
}

/// Earlier runs stay until the new one has a point, so that a start that fails loses nothing.
void BenchTab::showRun(const bench::Results& run) {
    m_historyPath = historyPathOf(run);
    const bool first = m_fresh || m_view->runs().empty() || m_view->runs().front().points.empty();
    m_view->setRuns(m_runsMenu->around(run, std::exchange(m_fresh, false)));
    if (first)
        m_runsMenu->overlayRecorded();
}

void BenchTab::showSetUp(const QString& path) {
    const bench::Results& run = m_view->runs().front();
    m_historyPath = path;
    m_runner.cancel();
    m_notice->hide();
    bench::Plan plan = run.plan;
    if (run.recorded) { // It was sampled sparingly, to keep its file small.
        plan.samples = 0;
        plan.timeCap = 0;
    }
    if (run.job.algorithm->runnable())
        m_form->setSweep(onOurHost(run.job), plan);
}

/// A run of the history keeps its figure without being asked.
void BenchTab::keepFigure() {
    const Runs& runs = m_view->runs();
    if (!m_runner.running() && !runs.empty() && runs[0].complete() && m_historyPath == historyPathOf(runs[0]))
        m_exporter->keepFigure(m_historyPath);
}

void BenchTab::complain(const QString& message) {
    m_notice->announce(Tone::Bad, message);
}

} // namespace framerace
