#include "engine/data/model_file.h"
#include "engine/model/preset.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "engine/tune/run.h"
#include "engine/tune/summary.h"

#include <filesystem>

namespace framerace::tune {

bool savesModel(const Results& results) {
    return !results.job.algorithm->trainedBy.empty();
}

std::string saveBest(const Results& results, const Point& point, const Catalog& catalog,
                     const std::string& path, const Control& control) {
    checkOutput(results, path);
    Job job = results.jobOf(point);
    if (!savesModel(results)) {
        savePreset({.name = std::filesystem::path(path).stem(),
                    .description =
                        describeSetting(results, point.setting) + ": " + describeScore(results, point.score),
                    .job = job},
                   path);
        return "a preset with " + describeSetting(results, point.setting);
    }
    const Params chosen = job.params;
    job.algorithm = catalog.get(job.algorithm->trainedBy);
    job.params = {};
    for (const ParamSpec& spec : job.algorithm->params)
        job.params.set(spec.id, chosen.at(spec.id));
    Runner runner;
    runner.progress = control.progress;
    const Input input = makeTrainingInput(readFirstFrame(job, control.stop), job, control.stop);
    const auto trained = std::get<Labels>(runner.run(job, input, Timing::EndToEnd, control.stop).output);
    const std::string text = formatModelFile(*trained.trained());
    throwIfStopped(control.stop);
    writeFileAtomically(path, text);
    return trained.detail;
}

} // namespace framerace::tune
