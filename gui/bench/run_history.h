#pragma once

// Every sweep of the window is kept as a result file in one folder. Nothing there is ever deleted.

#include "engine/bench/results.h"

#include <QList>
#include <QString>

namespace framerace::ui {

struct HistoryEntry {
    QString path;
    QString label; ///< The time and the title.
};

QString historyFolder();

/// It goes by the run's date and title, so a resumed run replaces its earlier state.
QString historyPathOf(const bench::Results& run);

/// The latest first.
QList<HistoryEntry> latestRuns(int most);

/// A name for the run that is short enough for a legend.
std::string historyNameOf(const bench::Results& run);

} // namespace framerace::ui
