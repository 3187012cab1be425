#pragma once

#include "engine/custom/build.h"
#include "engine/custom/workshop/history.h"
#include "gui/explore/race/race_model.h"
#include "gui/explore/state/display_frame.h"
#include "gui/task.h"

#include <QFileSystemWatcher>
#include <QTimer>

namespace framerace::ui {

class Hardware;
class LiveController;
class SetupModel;

/// Follows the folder of the current algorithm, if it has one. Each saved state becomes a version and is
/// compiled, and unless that breaks a file it takes the place of the running one.
class WorkshopModel : public QObject {
    Q_OBJECT
public:
    WorkshopModel(Catalog& catalog, SetupModel& setup, LiveController& live, const Hardware& hardware);
    ~WorkshopModel() override;

    SetupModel& setup() const { return m_setup; }
    LiveController& live() const { return m_live; }

    /// The algorithm's id; empty for a built-in one.
    const std::string& folder() const { return m_folder; }
    /// A name for the folder in settings and files.
    QString folderKey() const;
    /// As they were last read. None until the first reading.
    const custom::Sources& files() const { return m_files; }

    bool compiling() const { return m_compiler.running(); }
    /// Of the files on disk.
    const std::vector<custom::FileBuild>& builds() const { return m_builds; }
    /// Those of the builds without repeats, and the manifest's mistake if there is one. Errors come first.
    std::vector<custom::Diagnostic> diagnostics() const;

    const custom::History& history() const { return m_history; }
    int savedVersion() const { return m_saved; }
    int runningVersion() const { return m_running; }
    /// custom::settingOf() what Explore shows; empty before it has shown anything.
    const std::string& setting() const { return m_setting; }
    void setTime(int version, const std::string& setting, const std::string& backend,
                 custom::VersionTime time);

    /// What Explore shows of this folder's algorithm; may be null.
    std::shared_ptr<const Scene> scene() const { return m_shown ? m_shown->scene : nullptr; }
    /// Gives, on any thread, the input that Explore shows, even if the code crashed on it. Unset before there
    /// is one.
    std::function<Input(const std::stop_token&)> input() const;
    const RaceModel& race() const { return m_race; }
    /// True unless the machine lacks the device.
    bool canRun(const BackendSpec& backend) const;

    /// Replaces these files, deletes the `removed`, and calls `written` if all went well. What they held
    /// stays in the history.
    void write(const custom::Sources& files, const std::vector<std::string>& removed = {},
               const std::function<void()>& written = {});

    /// While timings are taken, compilers would distort them. Saved files then wait.
    void setPaused(bool paused);
    bool waiting() const { return m_waiting; }
    /// Has measuring() follow a task that needs the machine to itself. It is cancelled when the folder
    /// changes.
    void watchMeasuring(Task& task);
    bool measuring() const;

Q_SIGNALS:
    void folderChanged();
    void filesChanged();
    void buildChanged();
    /// A new version has taken the place of the running one.
    void revised();
    void historyChanged();
    void measuringChanged();
    void failed(const QString& message);

private:
    void follow();
    void enter(const std::string& folder);
    void scan();
    void take(const custom::Sources& files);
    void compile();
    void adopt(const Algorithm& algorithm);
    bool breaksSomething(const Algorithm& algorithm) const;
    void followFrame(const DisplayFramePtr& display);
    void record(const std::vector<TimedRun>& runs);
    void touchHistory();
    void saveHistory();

    Catalog& m_catalog;
    SetupModel& m_setup;
    LiveController& m_live;
    const Hardware& m_hardware;
    std::string m_folder;
    custom::Sources m_files;
    QString m_problem; ///< Why the folder cannot be read or makes no algorithm; mostly empty.
    bool m_unreadable = false;
    std::vector<custom::FileBuild> m_builds;
    std::vector<std::string> m_broken; ///< The files of the running version that do not compile.
    Job m_compiled;                    ///< The job that was last compiled for.
    custom::History m_history;
    int m_saved = 0;
    int m_running = 0;
    std::string m_setting;
    DisplayFramePtr m_shown;
    RaceModel m_race;
    bool m_paused = false;
    bool m_waiting = false;
    std::vector<Task*> m_measurers;
    QFileSystemWatcher m_watcher;
    QTimer m_settle; ///< An editor may take several steps to save.
    QTimer m_poll;   ///< Network drives send no events.
    QTimer m_keep;
    Task m_compiler;
    Background m_disk;
};

} // namespace framerace::ui
