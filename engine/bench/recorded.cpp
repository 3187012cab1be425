#include "engine/bench/recorded.h"

#include "engine/bench/figure.h"
#include "engine/support/files.h"

#include <QDir>

namespace framerace::bench {

std::vector<Results> recordedRuns(const Catalog& catalog) {
    std::vector<Results> runs;
    const QDir folder(QString::fromStdString(dataPath("results")));
    for (const QFileInfo& file : folder.entryInfoList({"*.json"}, QDir::Files, QDir::Name)) {
        Results& run = runs.emplace_back(loadResults(file.filePath().toStdString(), catalog));
        run.recorded = true;
        run.name = "recorded on " + (run.machine.gpus.empty() ? run.machine.cpu : run.machine.gpus[0].name);
    }
    return runs;
}

std::optional<Results> recordedRunFor(const Results& run, bool overlay, const Catalog& catalog) {
    std::vector<Results> runs = recordedRuns(catalog);
    std::erase_if(runs, [&](const Results& other) {
        return other.job.algorithm->id != run.job.algorithm->id ||
               (overlay && (!whyNoOverlay(run, other).empty() || other.plan.firstCall != run.plan.firstCall));
    });
    const auto likeness = [&](const Results& other) {
        return std::tuple(other.plan.firstCall == run.plan.firstCall, other.plan.axes == run.plan.axes,
                          whyNoOverlay(run, other).empty(), other.plan.axes.size() == run.plan.axes.size(),
                          other.job.params == run.job.params);
    };
    if (runs.empty())
        return {};
    return *std::ranges::max_element(runs, {}, likeness);
}

} // namespace framerace::bench
