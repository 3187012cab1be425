#pragma once

#include "engine/core/job.h"

#include <QWidget>

#include <memory>

namespace framerace {

struct Preset;

/// The Benchmark tab: a sweep's set-up, and its verdict, chart and table as they grow.
class LabTab : public QWidget {
    Q_OBJECT
public:
    explicit LabTab(QWidget* parent = nullptr);
    ~LabTab() override;

    /// The work that the next sweep measures. A sweep that is running keeps its own.
    void setJob(const Job& job);
    /// Sets up and starts a preset whose `bench` is not null. A problem shows in the tab.
    void openPreset(const Preset& preset);
    /// The set-up, for Preset::bench.
    Json sweepToJson() const;

    /// Shows result files, overlaid, in place of what was shown.
    void openResults(const QStringList& paths);
    static bool isResultsFile(const QString& path);

    QList<QAction*> exportActions();

Q_SIGNALS:
    /// While it is true, nothing else should use the processors.
    void runningChanged(bool running);
};

} // namespace framerace
