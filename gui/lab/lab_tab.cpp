#include "gui/lab/lab_tab.h"

#include "engine/bench/results.h"
#include "engine/core/preset.h"

namespace framerace {

LabTab::LabTab(QWidget* parent) : QWidget(parent) {}
LabTab::~LabTab() = default;
void LabTab::setJob(const Job&) {}
void LabTab::openPreset(const Preset&) {}
void LabTab::openResults(const QStringList&) {}

Json LabTab::sweepToJson() const {
    return bench::toJson(bench::Plan());
}

bool LabTab::isResultsFile(const QString& path) {
    return bench::looksLikeResults(path.toStdString());
}

QList<QAction*> LabTab::exportActions() {
    return {};
}

} // namespace framerace
