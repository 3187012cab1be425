#include "gui/main_window.h"

#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "gui/batch_export.h"
#include "gui/bench/bench_tab.h"
#include "gui/explore/controls/transport_bar.h"
#include "gui/explore/explore_tab.h"
#include "gui/explore/state/saved_work.h"
#include "gui/explore/truth/truth_files.h"
#include "gui/explore/viewer/viewer.h"
#include "gui/exporter.h"
#include "gui/file_dialogs.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/open_menus.h"
#include "gui/shortcuts.h"
#include "gui/tune/tune_tab.h"
#include "gui/widgets.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QDropEvent>
#include <QFileInfo>
#include <QMenu>
#include <QScreen>
#include <QStackedWidget>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr QSize preferredSize(1440, 900);

std::vector<Algorithm> copiesOf(const Catalog& catalog) {
    std::vector<Algorithm> copies;
    for (const AlgorithmPtr& algorithm : catalog.all())
        copies.push_back(*algorithm);
    return copies;
}

} // namespace

MainWindow::MainWindow(const Catalog& catalog)
    : m_catalog(copiesOf(catalog)),
      m_model(m_catalog),
      m_hardware(m_model),
      m_hosts(m_model, m_settings),
      m_live(m_model, m_hardware),
      m_truth(m_model, m_live),
      m_workshop(m_catalog, m_model, m_live, m_hardware),
      m_kernels(m_catalog, m_settings, this),
      m_opener(m_model, m_live, m_kernels, m_settings) {
    restoreSettings();
    setWindowTitle("Framerace");
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    m_explore = new ExploreTab(m_model, m_live, m_truth, m_workshop, m_hardware, m_hosts, m_settings);
    m_exporter = new Exporter(m_explore, m_model, m_live, m_explore->stack(), m_settings);
    m_explore->transport().setRecordAction(m_exporter->recordAction());
    m_tabs = new QStackedWidget;
    m_tabs->addWidget(m_explore);
    setLayout(column({makeHeader(), divider(), m_tabs}, 0));
    m_notice = new Notice(this, Qt::BottomEdge);
    m_notice->setObjectName("notice");
    connectParts();
    arbitrateInput(this);
    m_explore->setFocus();
}

MainWindow::~MainWindow() {
    // The widgets refer to the members, which QWidget's destructor would outlive.
    m_live.disconnect();
    m_truth.disconnect();
    m_workshop.disconnect();
    m_tabs->disconnect();
    delete &m_exporter->batch();
    delete m_exporter;
    while (auto* child = findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly))
        delete child;
}

QWidget* MainWindow::makeHeader() {
    QAction* save = makeAction(this, "savePreset", "Save set-up as preset…", {QKeySequence("Ctrl+S")});
    QAction* theme =
        makeAction(this, "theme", "Light or dark theme", {QKeySequence("Ctrl+T")}, symbol("theme"));
    QAction* help = makeAction(this, "shortcuts", "Shortcuts", {Qt::Key_F1}, symbol("help"));
    connect(save, &QAction::triggered, this, &MainWindow::savePreset);
    connect(help, &QAction::triggered, this, [this] { showShortcuts(this); });
    connect(theme, &QAction::triggered, this,
            [] { applyTheme(currentTheme() == Theme::Dark ? Theme::Light : Theme::Dark); });
    connect(makeAction(this, "fullScreen", "Full screen", {Qt::Key_F11}), &QAction::triggered, this,
            [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); });
    connect(makeAction(this, "quit", "Quit", {QKeySequence("Ctrl+Q")}), &QAction::triggered, this,
            &QWidget::close);

    QBoxLayout* bar = row({});
    bar->addLayout(row({new OpenMenus(m_model.catalog(), m_opener, m_settings, save), nullptr}), 1);
    bar->addWidget(makeTabSwitch());
    bar->addLayout(
        row({nullptr, &m_exporter->batch(), makeExportButton(), toolButton(theme), toolButton(help)}, 2), 1);
    bar->setContentsMargins(8, 7, 8, 7);
    auto* header = new QWidget;
    header->setLayout(bar);
    return header;
}

QWidget* MainWindow::makeTabSwitch() {
    auto* tabs = new QWidget;
    tabs->setLayout(row({}, 2));
    auto* group = new QActionGroup(this);
    QAction* explore = makeAction(this, "explore", "Explore", {QKeySequence("Ctrl+1")});
    QAction* benchmark = makeAction(this, "benchmark", "Benchmark", {QKeySequence("Ctrl+2")});
    QAction* tune = makeAction(this, "tune", "Tune", {QKeySequence("Ctrl+3")});
    for (QAction* action : {explore, benchmark, tune}) {
        group->addAction(action)->setCheckable(true);
        QToolButton* button = toolButton(action, Qt::ToolButtonTextOnly);
        button->setFont(scaledFont(font(), 1, true));
        button->setMinimumSize(fontMetrics().horizontalAdvance("Benchmark") + 44, 28);
        tabs->layout()->addWidget(button);
    }
    explore->setChecked(true);
    connect(explore, &QAction::triggered, this, [this] { m_tabs->setCurrentWidget(m_explore); });
    connect(benchmark, &QAction::triggered, this, [this] {
        benchTab().setJob(m_model.job());
        const SourceKind kind = m_live.source().info.kind;
        if (const DisplayFramePtr shown = m_explore->viewer().shown();
            shown && (kind == SourceKind::Video || kind == SourceKind::Folder))
            m_bench->setShownFrame(shown->input, shown->frame.index);
        m_tabs->setCurrentWidget(m_bench);
    });
    connect(m_explore->recordedRunAction(), &QAction::triggered, this, [this, benchmark] {
        benchmark->trigger();
        m_bench->openRecorded();
    });
    connect(tune, &QAction::triggered, this, [this] { m_tabs->setCurrentWidget(&tuneTab()); });
    connect(m_tabs, &QStackedWidget::currentChanged, explore, [=, this](int index) {
        (index == 0 ? explore : m_tabs->widget(index) == m_tune ? tune : benchmark)->setChecked(true);
    });
    return tabs;
}

QWidget* MainWindow::makeExportButton() {
    auto* menu = new QMenu("Export", this);
    menu->setObjectName("Export");
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        menu->clear();
        menu->addActions(m_tabs->currentWidget() == m_bench  ? m_bench->exportActions()
                         : m_tabs->currentWidget() == m_tune ? m_tune->exportActions()
                                                             : m_exporter->exportActions());
    });
    return menuButton(menu, symbol("export"));
}

void MainWindow::connectParts() {
    const auto complain = [this](const QString& message) { m_notice->announce(Tone::Bad, message); };
    connect(m_exporter, &Exporter::announced, m_notice, &Notice::announce);
    connect(&m_explore->viewer(), &Viewer::failed, this, complain);
    connect(&m_truth, &TruthModel::announced, m_notice, &Notice::announce);
    connect(&m_workshop, &WorkshopModel::failed, this, complain);
    connect(&m_workshop, &WorkshopModel::measuringChanged, this, &MainWindow::pauseHiddenLiveView);
    connect(&m_opener, &Opener::truthOpened, &m_explore->truthFiles(), &TruthFiles::load);
    connect(&m_opener, &Opener::failed, this, complain);
    connect(&m_hosts, &HostModel::announced, m_notice, &Notice::announce);
    connect(&m_hosts, &HostModel::fileNamed, this, &MainWindow::open);
    connect(&m_opener, &Opener::started, m_notice, &QWidget::hide);
    connect(&m_opener, &Opener::explored, this, [this] { m_tabs->setCurrentWidget(m_explore); });
    connect(&m_opener, &Opener::benchmarkPresetOpened, this, [this](const Preset& preset) {
        m_tabs->setCurrentWidget(&benchTab());
        m_bench->openPreset(preset);
    });
    connect(&m_opener, &Opener::resultsOpened, this, [this](const QStringList& files) {
        m_tabs->setCurrentWidget(&benchTab());
        m_bench->openResults(files);
    });
    connect(&m_opener, &Opener::searchOpened, this, [this](const QString& file) {
        m_tabs->setCurrentWidget(&tuneTab());
        m_tune->openResults(file);
    });
    connect(&m_live, &LiveController::inputOpened, this,
            [this] { setWindowTitle(qs(m_live.source().info.name) + " – Framerace"); });
}

BenchTab& MainWindow::benchTab() {
    if (!m_bench) {
        m_bench = new BenchTab(m_model.catalog(), m_settings);
        m_bench->setJob(m_model.job());
        m_tabs->addWidget(m_bench);
        connect(&m_model, &SetupModel::changed, m_bench, [this] { m_bench->followHost(m_model.job()); });
        connect(&m_live, &LiveController::frameReady, m_bench, [this](const DisplayFramePtr& display) {
            if (m_live.source().info.kind == SourceKind::Camera)
                m_bench->setCameraFrame(m_live.sent().job.input, display->frame, m_live.source().info.fps);
        });
        connect(m_tabs, &QStackedWidget::currentChanged, m_bench, [this] { pauseHiddenLiveView(); });
        connect(&m_workshop, &WorkshopModel::revised, m_bench,
                [this] { m_bench->revise(m_model.job().algorithm); });
        connect(m_bench, &BenchTab::runningChanged, m_exporter, [this](bool running) {
            m_sweeping = running;
            pauseHiddenLiveView();
            if (running && m_exporter->batch().running())
                m_notice->announce(Tone::Bad, "An export is still running, and will distort these timings");
        });
    }
    return *m_bench;
}

TuneTab& MainWindow::tuneTab() {
    if (!m_tune) {
        m_tune = new TuneTab(m_model, m_truth, m_explore->truthFiles(), m_settings);
        m_tabs->addWidget(m_tune);
        connect(m_tabs, &QStackedWidget::currentChanged, m_tune, [this] { pauseHiddenLiveView(); });
        connect(m_tune, &TuneTab::runningChanged, m_exporter, [this](bool running) {
            m_searching = running;
            pauseHiddenLiveView();
        });
    }
    return *m_tune;
}

/// Pauses the live view while it is hidden. Otherwise it would keep running the job on every core. A stream
/// goes on, because it may be recorded, and because a sweep takes a camera's latest frame.
void MainWindow::pauseHiddenLiveView() {
    const bool unseen =
        m_tabs->currentWidget() != m_explore && m_live.source().info.kind == SourceKind::Still;
    m_workshop.setPaused(m_sweeping || m_searching);
    m_live.setSuspended(m_sweeping || m_searching || unseen || m_workshop.measuring());
}

void MainWindow::savePreset() {
    const Preset preset{.job = m_tabs->currentWidget() == m_bench ? m_bench->job() : m_model.job(),
                        .bench = m_tabs->currentWidget() == m_bench ? m_bench->sweepToJson() : Json(),
                        .view = viewToJson(m_model.setup(), m_model.look())};
    const auto write = [this, preset](const QString& path) {
        m_presetWriter.run(
            [preset, path](std::stop_token) {
                Preset named = preset;
                named.name = QFileInfo(path).completeBaseName().toStdString();
                checkOutputPath(path.toStdString(), filesOf(preset.job));
                framerace::savePreset(named, path.toStdString());
                return path;
            },
            [this](const QString& saved) {
                m_settings.addRecent(Opener::recentFiles, saved);
                m_notice->announce(Tone::Good, "Saved " + saved);
            },
            [this](const QString& message) { m_notice->announce(Tone::Bad, message); });
    };
    askToSave(this, m_settings, "Save preset", {"Presets (*.json)"}, m_exporter->suggestedStem(), write);
}

void MainWindow::restoreSettings() {
    applyTheme(m_settings.value("theme") == "light" ? Theme::Light : Theme::Dark);
    if (!restoreGeometry(m_settings.value("layout/geometry").toByteArray()))
        resize(preferredSize.boundedTo(screen()->availableSize() - QSize(0, 32))); // Room for a title bar.
    Look look;
    look.overlay.colour = m_settings.value("overlay/colour", look.overlay.colour).toUInt() & RGB_MASK;
    look.overlay.opacity =
        qBound(0.0, m_settings.value("overlay/opacity", look.overlay.opacity).toDouble(), 1.0);
    look.dimming = qBound(0.0, m_settings.value("overlay/dimming", look.dimming).toDouble(), 1.0);
    m_model.setLook(look);
    m_model.setRace(m_settings.value("race", true).toBool());
}

void MainWindow::resume(bool withInput) {
    if (const QString fault = restoreWork(m_settings, m_model, m_truth, m_kernels, withInput);
        !fault.isEmpty())
        m_notice->announce(Tone::Bad, fault);
}

void MainWindow::closeAtOnce() {
    m_truth.rescue();
    close();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_truth.unsaved() && !m_mayClose) {
        event->ignore();
        return m_explore->truthFiles().whenSaved([this] {
            m_mayClose = true;
            close();
        });
    }
    const Look& look = m_model.look();
    QVariantMap values{{"theme", currentTheme() == Theme::Light ? "light" : "dark"},
                       {"layout/geometry", saveGeometry()},
                       {"overlay/colour", look.overlay.colour},
                       {"overlay/opacity", look.overlay.opacity},
                       {"overlay/dimming", look.dimming},
                       {"race", m_model.setup().race}};
    values.insert(m_explore->layoutSettings());
    values.insert(savedWork(m_model, m_truth));
    m_settings.setValues(values);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!Opener::canOpen(*event->mimeData()))
        return;
    event->setDropAction(Qt::CopyAction); // Accepting a move would let the sender delete the file.
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    m_opener.open(*event->mimeData());
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace framerace::ui
