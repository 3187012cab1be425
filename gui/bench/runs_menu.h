#pragma once

#include "gui/bench/results_view.h"

#include <QMenu>

namespace framerace::ui {

class Settings;

/// Opens, overlays and pools result files, recorded runs and the runs of the history.
class RunsMenu : public QMenu {
    Q_OBJECT
public:
    /// `planned` gives the sweep that the form holds, for which a recorded run is chosen.
    RunsMenu(QWidget* parent, const Catalog& catalog, Settings& settings,
             std::function<bench::Results()> planned);

    /// Call it once, before anything else.
    void attach(ResultsView& view);

    /// Shows the files in place of what was shown, or with `overlay` beside it.
    void load(const QStringList& paths, bool overlay);
    void openRecorded();

    /// Adds the fitting recorded run, if the one run on show was measured without a GPU.
    void overlayRecorded();
    /// What to show with a run that is being measured. `fresh` means that it is not on show yet.
    Runs around(const bench::Results& run, bool fresh) const;

Q_SIGNALS:
    /// Other runs have taken the place of those that were shown. `path` is the file of the first, if it has
    /// one.
    void opened(const QString& path);
    void failed(const QString& message);

private:
    QAction* add(const QString& name, const QString& text, const std::function<void()>& chosen);
    void listHistory(QMenu& history);
    void take(const Runs& loaded, bool overlay, const QString& path);
    void inBackground(const std::function<Runs()>& read, const std::function<void(const Runs&)>& done);

    void copyFigure(const QString& path);
    void pool();

    const Catalog& m_catalog;
    Settings& m_settings;
    std::function<bench::Results()> m_planned;
    ResultsView* m_view = nullptr;
    QAction* m_keepRuns = nullptr;
    QAction* m_showRecorded = nullptr;

    Background m_loader;
};

} // namespace framerace::ui
