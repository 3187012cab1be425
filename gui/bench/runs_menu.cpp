#include "gui/bench/runs_menu.h"

#include "engine/bench/pool.h"
#include "engine/bench/recorded.h"
#include "gui/bench/run_history.h"
#include "gui/file_dialogs.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QDesktopServices>
#include <QUrl>

namespace framerace::ui {

namespace {

bool lackedGpu(const bench::Results& run) {
    return !run.points.empty() && !run.gpuRaced() && !run.machine.cudaOff.empty();
}

Runs asRuns(const std::optional<bench::Results>& run) {
    return run ? Runs{*run} : Runs();
}

} // namespace

RunsMenu::RunsMenu(QWidget* parent, const Catalog& catalog, Settings& settings,
                   std::function<bench::Results()> planned)
    : QMenu("Runs", parent), m_catalog(catalog), m_settings(settings), m_planned(std::move(planned)) {}

QAction* RunsMenu::add(const QString& name, const QString& text, const std::function<void()>& chosen) {
    QAction* action = addAction(text);
    action->setObjectName(name);
    connect(action, &QAction::triggered, this, chosen);
    return action;
}

void RunsMenu::attach(ResultsView& view) {
    m_view = &view;
    const auto ask = [this](const FileChosen& chosen) {
        askToOpen(m_view, m_settings, "Open results", {"Results (*.json)"}, chosen);
    };
    QMenu* history = addMenu("History");
    history->setObjectName("history");
    connect(history, &QMenu::aboutToShow, this, [this, history] { listHistory(*history); });
    add("openResults", "Open results…",
        [this, ask] { ask([this](const QString& path) { load({path}, false); }); });
    add("overlayResults", "Overlay results…",
        [this, ask] { ask([this](const QString& path) { load({path}, true); }); });
    add("openRecorded", "Open a run recorded on a GPU server", [this] { openRecorded(); });
    QAction* figure = add("copyFigure", "Use the figure of another file…",
                          [this, ask] { ask([this](const QString& path) { copyFigure(path); }); });
    addSeparator();
    m_keepRuns = add("keepRuns", "Overlay each new run on the earlier ones", [] {});
    m_keepRuns->setCheckable(true);
    m_showRecorded = add("overlayRecorded", "Overlay a recorded GPU run if there is no GPU", [this] {
        Runs runs = m_view->runs();
        if (runs.size() > 1)
            std::erase_if(runs, std::mem_fn(&bench::Results::recorded));
        if (runs.empty())
            return;
        m_view->setRuns(runs);
        overlayRecorded();
    });
    m_showRecorded->setCheckable(true);
    m_showRecorded->setChecked(true);
    QAction* pooling = add("poolRuns", "Pool the overlaid runs", [this] { pool(); });
    QAction* dropping = add("dropOverlays", "Remove overlays", [this] { m_view->dropOverlays(); });
    connect(this, &QMenu::aboutToShow, this, [=, this] {
        figure->setEnabled(!m_view->runs().empty());
        pooling->setEnabled(std::ranges::count(m_view->runs(), false, &bench::Results::recorded) > 1);
        dropping->setEnabled(m_view->runs().size() > 1);
    });
}

void RunsMenu::listHistory(QMenu& history) {
    constexpr int mostListed = 20;
    history.clear();
    for (const HistoryEntry& entry : latestRuns(mostListed))
        connect(history.addAction(literal(entry.label)), &QAction::triggered, this,
                [this, path = entry.path] { load({path}, m_keepRuns->isChecked()); });
    if (history.isEmpty())
        return history.addAction("Each run that you measure is kept here")->setEnabled(false);
    history.addSeparator();
    connect(history.addAction("Show the folder with all runs"), &QAction::triggered, this,
            [] { QDesktopServices::openUrl(QUrl::fromLocalFile(historyFolder())); });
}

void RunsMenu::inBackground(const std::function<Runs()>& read, const std::function<void(const Runs&)>& done) {
    m_loader.run([read](std::stop_token) { return read(); }, done,
                 [this](const QString& message) { Q_EMIT failed(message); });
}

void RunsMenu::load(const QStringList& paths, bool overlay) {
    const auto read = [paths, &catalog = m_catalog] {
        Runs runs;
        for (const QString& path : paths) {
            Runs loaded = bench::loadRuns(path.toStdString(), catalog);
            if (path.startsWith(historyFolder()))
                loaded[0].name = historyNameOf(loaded[0]);
            std::ranges::move(loaded, std::back_inserter(runs));
        }
        return runs;
    };
    inBackground(read, [this, overlay, path = paths.value(0)](const Runs& loaded) {
        take(loaded, overlay && !m_view->runs().empty(), path);
    });
}

void RunsMenu::take(const Runs& loaded, bool overlay, const QString& path) {
    Runs runs = overlay ? m_view->runs() : Runs();
    for (const bench::Results& run : loaded)
        bench::addRun(runs, run);
    if (overlay)
        return m_view->setRuns(std::move(runs));
    m_view->openRuns(runs);
    Q_EMIT opened(path);
    if (!runs[0].figure)
        overlayRecorded();
}

void RunsMenu::overlayRecorded() {
    const Runs& runs = m_view->runs();
    if (runs.size() > 1 || !lackedGpu(runs[0]) || !m_showRecorded->isChecked())
        return;
    inBackground(
        [run = runs[0], &catalog = m_catalog] { return asRuns(bench::recordedRunFor(run, true, catalog)); },
        [this, date = runs[0].date](const Runs& recorded) {
            if (!recorded.empty() && m_view->runs().size() == 1 && m_view->runs()[0].date == date)
                take(recorded, true, {});
        });
}

void RunsMenu::openRecorded() {
    const auto find = [planned = m_planned(), &catalog = m_catalog] {
        if (const auto recorded = bench::recordedRunFor(planned, false, catalog))
            return Runs{*recorded};
        throw InputError("There is no recorded run of " + planned.job.algorithm->title);
    };
    inBackground(find, [this](const Runs& recorded) { take(recorded, false, {}); });
}

void RunsMenu::copyFigure(const QString& path) {
    inBackground([path, &catalog = m_catalog] { return bench::loadRuns(path.toStdString(), catalog); },
                 [this, path](const Runs& loaded) {
                     if (loaded[0].figure)
                         m_view->setFigure(*loaded[0].figure);
                     else
                         Q_EMIT failed(path + " holds no figure");
                 });
}

void RunsMenu::pool() {
    Runs runs = m_view->runs();
    std::erase_if(runs, std::mem_fn(&bench::Results::recorded));
    if (runs.size() > 1)
        runs[0].figure.reset();
    inBackground([runs] { return Runs{bench::poolRuns(runs)}; },
                 [this](const Runs& pooled) { take(pooled, false, {}); });
}

Runs RunsMenu::around(const bench::Results& run, bool fresh) const {
    const Runs& shown = m_view->runs();

    Runs runs{run};
    for (const bench::Results& other : shown) {
        const bool kept =
            fresh ? m_keepRuns->isChecked() && !other.recorded && bench::whyNoOverlay(run, other).empty()
                  : other.name != run.name;
        if (kept && !other.points.empty())
            bench::addRun(runs, other);
    }
    return runs;
}

} // namespace framerace::ui
