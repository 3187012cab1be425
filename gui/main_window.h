#pragma once

#include "gui/explore/state/hardware.h"
#include "gui/explore/state/host_model.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/truth/truth_model.h"
#include "gui/opener.h"
#include "gui/settings.h"
#include "gui/workshop/kernel_folders.h"
#include "gui/workshop/workshop_model.h"

#include <QWidget>

class QStackedWidget;

namespace framerace {
class BenchTab;
}

namespace framerace::ui {

class ExploreTab;
class Exporter;
class Notice;
class TuneTab;

/// Owns the models and controllers, and puts the tabs under one header.
class MainWindow : public QWidget {
public:
    /// It offers the algorithms of `catalog`, and adds the user's own to a copy.
    explicit MainWindow(const Catalog& catalog);
    ~MainWindow() override;

    /// Opens an input, a preset or a results file. A problem shows in the window.
    void open(const QString& name) { m_opener.open({name}); }

    /// Goes on with the work of the last launch. Without `withInput`, only its parameters come back.
    void resume(bool withInput = true);
    /// Closes without a question. Unsaved true boxes go into a file of their own.
    void closeAtOnce();

    TruthModel& truth() { return m_truth; }
    SetupModel& model() { return m_model; }
    WorkshopModel& workshop() { return m_workshop; }
    HostModel& hosts() { return m_hosts; }
    LiveController& live() { return m_live; }
    const Hardware& hardware() const { return m_hardware; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    QWidget* makeHeader();
    QWidget* makeTabSwitch();
    QWidget* makeExportButton();
    void connectParts();
    BenchTab& benchTab();
    TuneTab& tuneTab();
    void pauseHiddenLiveView();
    void savePreset();
    void restoreSettings();

    Settings m_settings;
    Catalog m_catalog;
    SetupModel m_model;
    Hardware m_hardware;
    HostModel m_hosts;
    LiveController m_live;
    TruthModel m_truth;
    WorkshopModel m_workshop;
    KernelFolders m_kernels;
    Opener m_opener;
    Background m_presetWriter;

    QStackedWidget* m_tabs = nullptr;
    ExploreTab* m_explore = nullptr;
    BenchTab* m_bench = nullptr; ///< Made on first use, which keeps it out of the time to the first result.
    TuneTab* m_tune = nullptr;   ///< Likewise.
    bool m_sweeping = false;
    bool m_searching = false;
    bool m_mayClose = false; ///< The user has answered for the unsaved true boxes.
    Exporter* m_exporter = nullptr;
    Notice* m_notice = nullptr;
};

} // namespace framerace::ui
