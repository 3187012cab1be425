#include "gui/bench/run_history.h"

#include "engine/bench/verdict.h"
#include "gui/widgets.h"

#include <QDateTime>
#include <QDir>
#include <QRegularExpression>
#include <QStandardPaths>

namespace framerace::ui {

namespace {

/// In UTC, which sorts in the order of time.
const QString stampFormat = "yyyy-MM-dd HH-mm-ss";

QDateTime dateOf(const bench::Results& run) {
    return QDateTime::fromString(qs(run.date), Qt::ISODate);
}

} // namespace

QString historyFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/framerace/runs";
}

QString historyPathOf(const bench::Results& run) {
    constexpr int longestTitle = 60;
    static const QRegularExpression unsafe(R"([/\x00-\x1F])");
    return QString("%1/%2 %3%4.json")
        .arg(historyFolder(), dateOf(run).toUTC().toString(stampFormat),
             qs(bench::titleOf(run)).left(longestTitle).replace(unsafe, " "),
             run.pooledRuns > 1 ? QString(", %1 runs pooled").arg(run.pooledRuns) : "");
}

QList<HistoryEntry> latestRuns(int most) {
    const QDir folder(historyFolder());
    QList<HistoryEntry> entries;
    for (const QString& file :
         folder.entryList({"*.json"}, QDir::Files, QDir::Name | QDir::Reversed).mid(0, most)) {
        const QString name = QFileInfo(file).completeBaseName();
        QDateTime date = QDateTime::fromString(name.left(stampFormat.size()), stampFormat);
        date.setTimeSpec(Qt::UTC);
        entries.push_back({folder.filePath(file),
                           date.isValid()
                               ? date.toLocalTime().toString("d MMM, HH:mm  ") + name.mid(stampFormat.size())
                               : name});
    }
    return entries;
}

std::string historyNameOf(const bench::Results& run) {
    return dateOf(run).toLocalTime().toString("d MMM HH:mm").toStdString();
}

} // namespace framerace::ui
