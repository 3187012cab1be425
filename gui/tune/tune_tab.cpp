#include "gui/tune/tune_tab.h"

#include "engine/bench/wording.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/truth/truth_files.h"
#include "gui/explore/truth/truth_model.h"
#include "gui/file_dialogs.h"
#include "gui/notice.h"
#include "gui/tab_parts.h"
#include "gui/tune/search_exporter.h"
#include "gui/tune/search_form.h"
#include "gui/tune/search_view.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QProgressBar>
#include <QPushButton>

namespace framerace::ui {
namespace {

constexpr int progressSteps = 1000;

} // namespace

TuneTab::TuneTab(SetupModel& model, TruthModel& truth, TruthFiles& truthFiles, Settings& settings)
    : m_model(model), m_truth(truth), m_truthFiles(truthFiles), m_settings(settings) {
    m_saveBest = pushButton("saveBest", {});
    m_view = new SearchView(makeWelcome(), m_saveBest);
    m_exporter = std::make_unique<SearchExporter>(*m_view, settings);
    setLayout(sideBySide(makeSidePanel(), m_view));
    m_notice = new Notice(m_view, Qt::BottomEdge);
    m_notice->setObjectName("tuneNotice");
    connectParts();
}

TuneTab::~TuneTab() = default;

QWidget* TuneTab::makeWork() {
    m_algorithm = comboBox("tunedAlgorithm");
    m_algorithm->setAccessibleName("Algorithm");
    m_algorithm->setPlaceholderText("Choose what to tune");
    m_work = secondaryLabel({}, true);
    m_work->setToolTip("The input, the other parameters, the back end and the GPUs are chosen in Explore.");

    m_truthName = secondaryLabel({}, true);
    m_truthName->setObjectName("tunedTruth");
    QPushButton* file = pushButton("chooseTruthFile", "Open file…");
    QPushButton* folder = pushButton("chooseTruthFolder", "Open folder…");
    connect(file, &QPushButton::clicked, this, [this] { m_truthFiles.chooseFile(); });
    connect(folder, &QPushButton::clicked, this, [this] { m_truthFiles.chooseFolder(); });
    QBoxLayout* truth = column({heading("True boxes"), m_truthName});
    truth->addLayout(row({file, folder}));
    m_truthPart = new QWidget;
    m_truthPart->setLayout(truth);

    m_form = new SearchForm;
    QBoxLayout* layout = column({m_truthPart, m_form, nullptr}, 16);
    layout->insertLayout(0, column({m_algorithm, m_work}));
    layout->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    auto* work = new QWidget;
    work->setLayout(layout);
    return work;
}

QWidget* TuneTab::makeSidePanel() {
    m_problem = new StatusLabel;
    m_problem->setObjectName("searchProblem");
    m_activity = new ElidedLabel;
    m_activity->setObjectName("searchActivity");
    m_progress = new QProgressBar;
    m_progress->setRange(0, progressSteps);
    m_progress->setFixedHeight(6);
    m_progress->setTextVisible(false);
    m_start = pushButton("startSearch", "Search", "Ctrl+Return");
    m_start->setFont(scaledFont(font(), 1, true));
    m_start->setDefault(true);
    m_resume = pushButton("resumeSearch", "Resume", "Go on with the search that is shown");
    m_cancel = pushButton("cancelSearch", "Cancel", "What is finished is kept (Esc)");
    m_cancel->setShortcut(Qt::Key_Escape);
    QBoxLayout* foot = column({m_problem, m_activity, m_progress});
    foot->addLayout(row({m_start, m_resume, m_cancel}));
    return sidePanel(makeWork(), foot);
}

QWidget* TuneTab::makeWelcome() {
    QPushButton* last = pushButton("showLastSearch", "Open the last search");
    last->setHidden(!QFileInfo::exists(SearchRunner::autosavePath()));
    connect(last, &QPushButton::clicked, this, [this] { openResults(SearchRunner::autosavePath()); });
    return welcomePage("Which setting makes the fewest mistakes?",
                       "A search scores a detector against true boxes, or cross-validates a classifier.\n"
                       "Click a point of the results to try its setting in Explore.",
                       {last});
}

void TuneTab::connectParts() {
    connect(&m_model, &SetupModel::changed, this, &TuneTab::followExplore);
    connect(&m_truth, &TruthModel::changed, this, &TuneTab::followExplore);
    connect(m_algorithm, &QComboBox::activated, this,
            [this] { m_model.setAlgorithm(m_algorithm->currentData().toString().toStdString()); });
    connect(m_form, &SearchForm::changed, this, &TuneTab::refreshControls);
    connect(m_form, &SearchForm::goalChanged, this, [this] {
        if (m_view->results())
            showResults(*m_view->results());
    });
    connect(m_view, &SearchView::pointChosen, this, &TuneTab::apply);
    connect(m_exporter.get(), &SearchExporter::announced, m_notice, &Notice::announce);

    connect(m_start, &QPushButton::clicked, this, &TuneTab::start);
    connect(m_resume, &QPushButton::clicked, this, [this] { run(*m_view->results()); });
    connect(m_cancel, &QPushButton::clicked, &m_runner, &SearchRunner::cancel);
    connect(m_saveBest, &QPushButton::clicked, this, &TuneTab::saveBest);
    connect(&m_runner, &SearchRunner::runningChanged, this, &TuneTab::refreshControls);
    connect(&m_runner, &SearchRunner::runningChanged, this, &TuneTab::runningChanged);
    connect(&m_runner, &SearchRunner::grown, this, &TuneTab::showResults);
    connect(&m_runner, &SearchRunner::announced, m_notice, &Notice::announce);
    connect(&m_runner, &SearchRunner::progressed, this, [this](double share, const QString& text) {
        m_progress->setValue(qRound(share * progressSteps));
        m_activity->setText(text);
    });
}

void TuneTab::showEvent(QShowEvent* /*event*/) {
    followExplore();
}

void TuneTab::followExplore() {
    if (!isVisible())
        return;
    const Catalog& catalog = m_model.catalog();
    m_job = tune::tunableJob(m_model.job(), catalog);
    m_algorithm->clear();
    for (const std::string& id : tune::tunableIn(catalog))
        addChoice(m_algorithm, qs(catalog.get(id)->title), qs(id));
    m_algorithm->setCurrentIndex(m_job ? m_algorithm->findData(qs(m_job->algorithm->id)) : -1);
    m_work->setText(m_job ? describeWork(*m_job)
                          : qs(m_model.algorithm().title) + " has no true answers to be scored against.");
    m_form->setVisible(m_job.has_value());
    m_truthPart->setVisible(m_job && tune::isDetector(*m_job->algorithm));
    if (m_job)
        m_form->setJob(*m_job);
    if (const auto& truth = m_truth.truth(); m_truth.applies())
        m_truthName->setText(qs(bench::phrase(
            {m_truth.path().isEmpty() ? "Not saved yet" : QFileInfo(m_truth.path()).fileName().toStdString(),
             truth->label, "overlap " + bench::formatShort(truth->overlap)},
            " · ")));
    else
        m_truthName->setText("There are none yet. Open them, or draw them in Explore.");
    refreshControls();
}

tune::Search TuneTab::search() const {
    tune::Search search = m_form->search();
    if (tune::isDetector(*m_job->algorithm) && m_truth.applies()) {
        search.truth = m_truth.unsaved() ? "unsaved" : m_truth.path().toStdString();
        search.label = m_truth.truth()->label;
        search.overlap = m_truth.truth()->overlap;
    }
    return checked(search, *m_job->algorithm);
}

void TuneTab::refreshControls() {
    QString problem;
    try {
        m_start->setText(m_job ? "Search " + qs(counted(static_cast<std::int64_t>(search().settingCount()),
                                                        "setting", "settings"))
                               : "Search");
    } catch (const InputError& error) {
        m_start->setText("Search");
        problem = capitalised(explained(error, m_job->algorithm.get()));
    }
    const bool running = m_runner.running();
    const SearchView::ResultsPtr& results = m_view->results();
    m_problem->setStatus(Tone::Bad, problem);
    m_problem->setVisible(!problem.isEmpty());
    m_start->setShortcut(Qt::CTRL | Qt::Key_Return); // A new text clears it.
    m_start->setEnabled(m_job && problem.isEmpty());
    m_start->setVisible(!running);
    m_resume->setVisible(!running && results && results->stepsDone > 0 && !results->complete());
    m_activity->setVisible(running);
    m_progress->setVisible(running);
    m_cancel->setVisible(running);
    m_saveBest->setEnabled(!running && results && results->best() != nullptr);
    m_saveBest->setText(results && savesModel(*results) ? "Train and save the best…"
                                                        : "Save the best as preset…");
}

void TuneTab::start() {
    if (tune::isDetector(*m_job->algorithm) && m_truth.unsaved()) // A search reads them from their file.
        return m_truthFiles.save([this] { m_start->click(); });
    const tune::Results planned{*m_job, search()};
    if (!m_view->results() || m_view->results()->points.empty()) // Others stay until this one has a point.
        showResults(planned);
    run(planned);
}

void TuneTab::run(const tune::Results& results) {
    m_notice->hide();
    tune::Results placed = results;
    placed.job.host = m_model.job().host;
    m_runner.search(placed);
}

void TuneTab::showResults(tune::Results results) {
    if (m_job && m_job->algorithm == results.job.algorithm)
        results.search.goal = m_form->goal();
    m_view->setResults(std::move(results));
    refreshControls();
}

void TuneTab::openResults(const QString& path) {
    if (m_runner.running())
        return m_notice->announce(Tone::Bad, "A search is running. Cancel it before you open another.");
    m_loader.run([path, &catalog = m_model.catalog()](
                     const std::stop_token&) { return tune::loadResults(path.toStdString(), catalog); },
                 [this](const tune::Results& results) {
                     m_notice->hide();
                     if (results.job.algorithm->tuning && results.job.algorithm != m_model.job().algorithm)
                         m_model.setAlgorithm(results.job.algorithm->id);
                     if (m_job && m_job->algorithm == results.job.algorithm)
                         m_form->setSearch(results.search);
                     showResults(results);
                 },
                 [this](const QString& message) { m_notice->announce(Tone::Bad, message); });
}

/// Explore keeps its own back end and hardware, which a result file from another machine knows nothing of.
void TuneTab::apply(const Job& job, const QString& setting) {
    if (!job.algorithm->runnable())
        return m_notice->announce(Tone::Bad,
                                  "This program does not have the algorithm as the search used it.");
    if (job.algorithm != m_model.job().algorithm)
        m_model.setAlgorithm(job.algorithm->id);
    Setup setup = m_model.setup();
    setup.job.params = job.params;
    setup.job.input = job.input;
    setup.job.framing = job.framing;
    setup.job.reading = job.reading;
    m_model.load(setup);
    if (const tune::Search& search = m_view->results()->search;
        !search.truth.empty() && !m_truth.applies() && !m_truth.unsaved())
        m_truth.load(qs(search.truth), search.label, search.overlap);
    m_notice->announce(Tone::Good, "Explore now shows " + setting);
}

void TuneTab::saveBest() {
    const SearchView::ResultsPtr results = m_view->results();
    const bool model = savesModel(*results);
    askToSave(this, m_settings, model ? "Save model" : "Save preset",
              {model ? "LIBSVM models (*.model)" : "Presets (*.json)"},
              QFileInfo(qs(results->job.input)).completeBaseName().remove("sample:") + "-best",
              [this, results](const QString& path) { m_runner.saveBest(*results, m_model.catalog(), path); });
}

QList<QAction*> TuneTab::exportActions() {
    return m_exporter->actions();
}

} // namespace framerace::ui
