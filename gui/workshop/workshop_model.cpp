#include "gui/workshop/workshop_model.h"

#include "engine/custom/workshop/trial.h"
#include "engine/support/files.h"
#include "gui/explore/state/hardware.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/widgets.h"

#include <QCryptographicHash>
#include <QFile>
#include <QRegularExpression>
#include <QStandardPaths>

#include <filesystem>
#include <thread>

namespace framerace::ui {
namespace {

constexpr int settleMs = 40;
constexpr int pollMs = 1500;
constexpr int keepMs = 1000;

std::string historyPath(const QString& folderKey) {
    return (QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/versions/" +
            folderKey + ".cbor")
        .toStdString();
}

/// An editor that writes in place empties the file first, so a change counts only once it has stood still.
custom::Sources readSettled(const std::string& folder, custom::Sources known, const std::stop_token& stop) {
    for (custom::Sources files; (files = custom::readSources(folder)) != known; known = files) {
        throwIfStopped(stop);
        std::this_thread::sleep_for(std::chrono::milliseconds(settleMs));
    }
    return known;
}

/// True if the two jobs need the same builds of the same files.
bool compilesAlike(const Job& a, const Job& b) {
    return a.algorithm && a.host == b.host && a.resources.gpus == b.resources.gpus &&
           std::ranges::all_of(b.algorithm->params, [&](const ParamSpec& spec) {
               return !spec.tuning || !a.algorithm->findParam(spec.id) ||
                      a.params.at(spec.id) == b.params.at(spec.id);
           });
}

} // namespace

WorkshopModel::WorkshopModel(Catalog& catalog, SetupModel& setup, LiveController& live,
                             const Hardware& hardware)
    : m_catalog(catalog), m_setup(setup), m_live(live), m_hardware(hardware) {
    m_settle.setSingleShot(true);
    m_keep.setSingleShot(true);
    for (const auto changed : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
        connect(&m_watcher, changed, this, [this] { m_settle.start(settleMs); });
    connect(&m_settle, &QTimer::timeout, this, &WorkshopModel::scan);
    connect(&m_poll, &QTimer::timeout, this, [this] {
        if (!m_settle.isActive())
            scan();
    });
    connect(&m_keep, &QTimer::timeout, this, &WorkshopModel::saveHistory);
    connect(&m_compiler, &Task::runningChanged, this, &WorkshopModel::buildChanged);
    connect(&m_compiler, &Task::failed, this, [this](const QString& message) {
        m_problem = message;
        m_builds.clear();
        if (custom::Version* version = m_history.find(m_saved); version && m_saved != m_running)
            version->compiles = false;
        touchHistory();
    });
    connect(&setup, &SetupModel::changed, this, &WorkshopModel::follow);
    connect(&live, &LiveController::setupSent, this, [this] { m_race.begin(m_live.sent()); });
    connect(&live, &LiveController::frameReady, this, &WorkshopModel::followFrame);
    connect(&live, &LiveController::runsTimed, this, &WorkshopModel::record);
}

WorkshopModel::~WorkshopModel() {
    if (m_keep.isActive())
        saveHistory();
}

QString WorkshopModel::folderKey() const {
    return QCryptographicHash::hash(QByteArray::fromStdString(m_folder), QCryptographicHash::Sha256)
        .toHex()
        .left(20);
}

void WorkshopModel::follow() {
    const Job& job = m_setup.job();
    if (const std::string folder = custom::isCustom(*job.algorithm) ? job.algorithm->id : "";
        folder != m_folder)
        enter(folder);
    else if (m_saved > 0 && !compilesAlike(m_compiled, job))
        compile();
}

void WorkshopModel::enter(const std::string& folder) {
    if (m_keep.isActive())
        saveHistory();
    m_folder = folder;
    m_files.clear();
    m_problem.clear();
    m_builds.clear();
    m_broken.clear();
    m_history = {};
    m_saved = m_running = 0;
    m_setting.clear();
    m_disk.discard(std::exchange(m_shown, {}));
    m_unreadable = m_waiting = false;
    m_poll.stop();
    if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
        m_watcher.removePaths(watched);
    m_compiler.cancel();
    for (Task* task : m_measurers)
        task->cancel();
    Q_EMIT folderChanged();
    if (folder.empty())
        return;
    const auto read = [folder, path = historyPath(folderKey()),
                       running = m_setup.job().algorithm](const std::stop_token&) {
        custom::Sources files = running->sources;
        try {
            files = custom::readSources(folder);
        } catch (const InputError&) { // The next scan reports it.
        }
        return std::pair(custom::History::load(path), files);
    };
    m_disk.run(
        read,
        [this, folder](const std::pair<custom::History, custom::Sources>& found) {
            if (folder != m_folder || m_saved > 0)
                return;
            m_history = found.first;
            const custom::Sources& running = m_setup.algorithm().sources;
            m_running = running == found.second ? 0 : m_history.numberOf(running);
            if (m_running == 0)
                m_running = m_history.add(running);
            m_poll.start(pollMs);
            take(found.second);
        },
        [this](const QString& message) { Q_EMIT failed(message); });
}

void WorkshopModel::scan() {
    if (m_saved == 0)
        return;
    m_disk.run([folder = m_folder,
                known = m_files](const std::stop_token& stop) { return readSettled(folder, known, stop); },
               [this, folder = m_folder](const custom::Sources& files) {
                   if (folder == m_folder && m_saved > 0)
                       take(files);
               },
               [this, folder = m_folder](const QString& message) {
                   if (folder != m_folder || message == m_problem)
                       return;
                   m_unreadable = true;
                   m_problem = message;
                   Q_EMIT buildChanged();
               });
}

void WorkshopModel::take(const custom::Sources& files) {
    // A file that an editor replaces is no longer watched.
    QStringList paths{qs(m_folder)};
    for (const auto& [name, text] : files)
        paths += qs(m_folder + '/' + name);
    for (const QString& watched : m_watcher.files() + m_watcher.directories())
        paths.removeAll(watched);
    if (!paths.isEmpty())
        m_watcher.addPaths(paths);
    if (!std::exchange(m_unreadable, false) && files == m_files)
        return;
    m_files = files;
    m_saved = m_history.add(files);
    Q_EMIT filesChanged();
    touchHistory();
    compile();
}

void WorkshopModel::compile() {
    m_compiled = m_setup.job();
    m_waiting = m_paused || measuring();
    if (m_waiting) {
        m_compiler.cancel();
        Q_EMIT buildChanged();
        return;
    }
    const auto work = [job = m_compiled, files = m_files](const std::stop_token& stop) {
        const Job next = files == job.algorithm->sources
                             ? job
                             : custom::withVersion(job, std::make_shared<Algorithm>(
                                                            custom::openSources(job.algorithm->id, files)));
        return std::pair(next, custom::build(next, {}, stop));
    };
    m_compiler.start(work, [this](const std::pair<Job, std::vector<custom::FileBuild>>& built) {
        const Algorithm& algorithm = *built.first.algorithm;
        m_builds = built.second;
        m_problem.clear();
        const bool isNew = algorithm.sources != m_setup.algorithm().sources;
        const bool breaks = isNew && breaksSomething(algorithm);
        if (custom::Version* version = m_history.find(m_saved))
            version->compiles = !breaks;
        if (!breaks) {
            m_running = m_saved;
            m_broken.clear();
            for (const custom::FileBuild& file : m_builds)
                if (file.status == custom::BuildStatus::Failed)
                    m_broken.push_back(file.file);
        }
        if (isNew && !breaks) {
            m_compiled = built.first;
            adopt(algorithm);
        } else if (!breaks && std::ranges::all_of(m_builds, [](const custom::FileBuild& file) {
                       return file.cached || file.status == custom::BuildStatus::NoCompiler;
                   })) {
            record({});
        } else if (!breaks) {
            m_live.runAgain(); // The race so far has shared the cores with the compilers.
        }
        touchHistory();
    });
}

bool WorkshopModel::breaksSomething(const Algorithm& algorithm) const {
    return std::ranges::any_of(m_builds, [&](const custom::FileBuild& file) {
        return file.status == custom::BuildStatus::Failed && canRun(algorithm.backend(file.backend)) &&
               std::ranges::count(m_broken, file.file) == 0;
    });
}

bool WorkshopModel::canRun(const BackendSpec& backend) const {
    return m_hardware.whyOff(backend.kind).empty();
}

/// The picture turns to the contender that was just saved, since that is the one the user wants to see.
void WorkshopModel::adopt(const Algorithm& algorithm) {
    const std::vector<std::string> changed =
        custom::changedFiles(m_setup.algorithm().sources, algorithm.sources);
    m_setup.revise(m_catalog.add(algorithm));
    for (const BackendSpec& backend : algorithm.backends)
        if (changed == std::vector{custom::fileOfBackend(algorithm, backend.id)} && canRun(backend) &&
            backend.kind != BackendKind::Reference && backend.id != m_setup.setup().comparedBackend)
            m_setup.setBackend(backend.id);
    Q_EMIT revised();
}

std::vector<custom::Diagnostic> WorkshopModel::diagnostics() const {
    static const QRegularExpression line("line (\\d+)");
    std::vector<custom::Diagnostic> all;
    if (QString text = m_problem; !text.isEmpty()) {
        text.remove(qs(m_folder + ": ")).remove(qs(m_folder + '/'));
        const QString inManifest = qs(custom::manifestName + ": ");
        all.push_back(text.startsWith(inManifest)
                          ? custom::Diagnostic{.file = custom::manifestName,
                                               .line = line.match(text).captured(1).toInt(),
                                               .text = text.mid(inManifest.size()).toStdString()}
                          : custom::Diagnostic{.text = text.toStdString()});
    }
    for (const custom::FileBuild& file : m_builds) {
        std::vector<custom::Diagnostic> found = file.diagnostics;
        const auto isError = [](const custom::Diagnostic& one) {
            return one.severity == custom::Severity::Error;
        };
        if (file.status != custom::BuildStatus::Built && std::ranges::none_of(found, isError))
            found.push_back({.severity = file.status == custom::BuildStatus::Failed ? custom::Severity::Error
                                                                                    : custom::Severity::Note,
                             .file = file.file,
                             .text = file.problem});
        for (const custom::Diagnostic& one : found)
            if (std::ranges::count(all, one) == 0)
                all.push_back(one);
    }
    std::ranges::stable_sort(all, {}, &custom::Diagnostic::severity);
    return all;
}

void WorkshopModel::write(const custom::Sources& files, const std::vector<std::string>& removed,
                          const std::function<void()>& written) {
    const auto work = [files, removed, folder = m_folder](const std::stop_token&) {
        custom::Sources before; // Another editor may have saved since the last scan.
        try {
            before = custom::readSources(folder);
        } catch (const InputError&) { // Writing may be what repairs it.
        }
        for (const auto& [name, text] : files)
            writeFileAtomically(std::filesystem::path(folder) / name, text);
        for (const std::string& name : removed)
            if (QFile file(std::filesystem::path(folder) / name); file.exists() && !file.remove())
                throw InputError(name + " cannot be deleted: " + file.errorString().toStdString());
        return before;
    };
    m_disk.run(
        work,
        [this, written, folder = m_folder](const custom::Sources& before) {
            if (folder != m_folder)
                return;
            if (!before.empty() && m_history.numberOf(before) == 0)
                m_history.add(before);
            if (written)
                written();
            scan();
        },
        [this](const QString& message) { Q_EMIT failed("Not saved: " + message); });
}

void WorkshopModel::setPaused(bool paused) {
    m_paused = paused;
    const bool mustWait = paused || measuring();
    if (mustWait ? compiling() : m_waiting)
        compile();
}

void WorkshopModel::watchMeasuring(Task& task) {
    m_measurers.push_back(&task);
    connect(&task, &QObject::destroyed, this, [this, gone = &task] { std::erase(m_measurers, gone); });
    connect(&task, &Task::runningChanged, this, [this] {
        setPaused(m_paused);
        Q_EMIT measuringChanged();
    });
}

bool WorkshopModel::measuring() const {
    return std::ranges::any_of(m_measurers, &Task::running);
}

void WorkshopModel::followFrame(const DisplayFramePtr& display) {
    if (display->algorithm->id != m_folder)
        return;
    m_disk.discard(std::exchange(m_shown, display));
    if (!display->scene)
        return;
    const std::string setting = custom::settingOf(m_live.sent().job, display->scene->result.input.describe());
    if (std::exchange(m_setting, setting) != setting)
        Q_EMIT historyChanged();
}

std::function<Input(const std::stop_token&)> WorkshopModel::input() const {
    if (!m_shown)
        return {};
    return [shown = m_shown, job = m_setup.job()](const std::stop_token& stop) {
        return shown->scene ? shown->scene->result.input
                            : makeInput(shown->frame, job, HostMemory::Pageable, stop);
    };
}

void WorkshopModel::record(const std::vector<TimedRun>& runs) {
    if (m_folder.empty())
        return;
    for (const TimedRun& run : runs)
        m_race.add(run);
    // A compiler beside the race would spoil its times.
    if (m_setting.empty() || m_live.sent().job.algorithm != m_setup.job().algorithm || compiling())
        return;
    // Without the race, nothing has checked the answer.
    for (const BackendTimes& entry : m_race.entries()) {
        if (entry.backend == homeRival || m_live.sent().rivals.empty())
            continue;
        if (entry.isWrong())
            setTime(m_running, m_setting, entry.backend, {.right = false});
        else if (entry.current && entry.times && !entry.cold)
            setTime(m_running, m_setting, entry.backend, {entry.times->compute});
    }
}

void WorkshopModel::setTime(int version, const std::string& setting, const std::string& backend,
                            custom::VersionTime time) {
    if (custom::Version* found = m_history.find(version)) {
        found->setTime(setting, backend, time);
        touchHistory();
    }
}

void WorkshopModel::touchHistory() {
    if (!m_keep.isActive())
        m_keep.start(keepMs);
    Q_EMIT historyChanged();
}

void WorkshopModel::saveHistory() {
    m_keep.stop();
    m_disk.run(
        [history = m_history, path = historyPath(folderKey())](const std::stop_token&) {
            history.save(path);
            return true;
        },
        [](bool) {},
        [this](const QString& message) { Q_EMIT failed("The versions cannot be kept: " + message); });
}

} // namespace framerace::ui
